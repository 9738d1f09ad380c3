//! The example for `--verify`, with podman and a real JVM.

use super::*;
use crate::support::podman::{podman, run_flags};
use crate::support::wingnut::{WINGNUT, sample_zip, source};

#[test]
fn the_smoke_test_passes_an_image_that_gets_ready_and_stops_one_that_dies() {
    let world = World::new();
    // The tests' podman has a store of its own.
    let real = podman();
    let words: Vec<_> =
        [real.get_program()].into_iter().chain(real.get_args()).map(|it| it.to_string_lossy()).collect();
    let shim = world.dir.write("bin/podman", format!("#!/bin/sh\nexec {} \"$@\"\n", words.join(" ")));
    output_of(tool("chmod").args(["+x", &shim]));
    let build = |version: &str, flags: &str| {
        let command = format!(
            "{} --tls-verify=false {} --log-driver=k8s-file {flags}",
            source("scripts/smoke-test"),
            run_flags()
        );
        architect(["build", "-f", &sample_zip(), "--from", &format!("oci:{}:1", *WINGNUT), "-o", &world.output.name])
            .args(["--app-version", version, "--verify", &command])
            .env("PATH", format!("{}:/usr/bin:/bin:/usr/sbin", world.dir.path("bin")))
    };
    build("1.0.0", "").ok().says(&["is ready"]);
    let before = world.output.state();
    build("1.0.1", "--env=JAVA_OPTS=-XX:+NoSuchThing").fails(1, &["NoSuchThing", "ended before it was ready"]);
    assert_eq!(world.output.state(), before);
    assert_eq!(output_of(podman().args(["ps", "--all", "--quiet", "--filter=name=smoke-test"])), "");
}
