//! Wrench's Containerfile, on BusyBox with an `apk` that only says what it was asked for.

use crate::support::podman::podman;
use crate::support::wingnut::source;
use crate::support::*;

const STAND_IN: &str = r#". "$1"
start_rootfs "$2/root"
tar -C "$2/root" -cf "$2/root.tar" ."#;

#[test]
fn it_installs_nginx_and_node_and_needs_a_version() {
    let (dir, alpine, wrench) = (Scratch::new(), "localhost/stand-in-for-wrench", "localhost/wrench");
    Bundle::empty("")
        .file_with_mode("root/usr/bin/apk", 0o755, "#!/bin/sh\necho \"asked to $*\"\n")
        .write_to(dir.root());
    output_of(tool("sh").args(["-ec", STAND_IN, "sh", &source("base-images/rootfs.sh"), &dir.path("")]));
    output_of(podman().args(["import", &dir.path("root.tar"), alpine]));
    let build = || {
        let mut build = podman();
        build.args(["build", "--isolation=chroot", "--layers=false", "--pull-never", "--tag", wrench]);
        build.arg(format!("--build-arg=ALPINE_IMAGE={alpine}"));
        build
    };
    let context = source("base-images/wrench");
    let unversioned = build().arg(&context).output().unwrap();
    assert!(!unversioned.status.success() && String::from_utf8_lossy(&unversioned.stderr).contains("give --build-arg"));

    let log = output_of(build().args(["--build-arg=BASE_IMAGE_VERSION=2.0.1", &context]));
    assert!(log.contains("asked to add --no-cache nginx nodejs"), "{log}");
    let variables = output_of(podman().args(["image", "inspect", "--format={{.Config.Env}}", wrench]));
    assert!(variables.contains("BASE_IMAGE_VERSION=2.0.1"), "{variables}");
}
