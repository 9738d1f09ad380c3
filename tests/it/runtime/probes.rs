//! The readiness and liveness scripts against the real sample service, with BusyBox's tools and with bash alone.

use super::fixtures::*;
use crate::support::podman::{Container, Run};
use crate::support::*;

const READY: &str = "/u01/application/bin/readiness.sh";
const ALIVE: &str = "/u01/application/bin/liveness.sh";

fn serving(run: Run) -> Container {
    let mut container = run.flag("--read-only-tmpfs=false").env("http_proxy", "http://127.0.0.1:9").start();
    container.wait_for_output("Listening");
    container
}

fn probe(container: &Container, variables: &[&str], script: &str) -> Outcome {
    container.exec(&[&["env"], variables, &[script]].concat())
}

#[test]
fn probes_follow_the_state_of_the_service() {
    for shell in shells() {
        let service = serving(shell.sample());
        probe(&service, &[], READY).ok();
        probe(&service, &[], ALIVE).ok();
        probe(&service, &["HTTP_PORT=9"], ALIVE).fails(1, &["port 9"]);
        probe(&service, &["MANAGEMENT_HTTP_PORT=9"], READY).fails(1, &["port 9"]);
        probe(&service, &["READINESS_CHECK_URL=$(id)"], READY).fails(1, &["/$(id)", "404"]);
        probe(&service, &["HTTP_PORT=tcp://10.0.0.1:80"], ALIVE).fails(2, &["HTTP_PORT"]);

        probe(&service, &["READINESS_CHECK_URL=/drain"], READY).ok();
        probe(&service, &[], READY).fails(1, &["/health", "503"]);
        probe(&service, &[], ALIVE).ok();
        probe(&service, &["READINESS_ON_MANAGEMENT_PORT=false"], READY).ok();
        probe(&service, &["READINESS_CHECK_URL="], READY).ok();
        probe(&service, &["READINESS_CHECK_URL=", "HTTP_PORT=9"], READY).fails(1, &["port 9"]);
    }
}

#[test]
fn probes_use_the_ports_of_the_mounted_configuration() {
    let ports = [("configmap/1.properties", "HTTP_PORT=7070\nMANAGEMENT_HTTP_PORT=7071\nPATH=/nowhere\nIFS=7\na.b=c")];
    for shell in shells() {
        let service = serving(shell.sample().files("/u01/config", &ports));
        assert_eq!(probe(&service, &[], READY).ok().stderr, "");
        probe(&service, &[], ALIVE).ok();
    }
}

#[test]
fn configuration_that_breaks_after_the_start_fails_no_probe() {
    let dir = Scratch::new();
    let service = serving(Shell::Ash.sample().mount(&dir.path(""), "/u01/config"));
    dir.write("configmap/latest.properties", "A=\\u");
    probe(&service, &[], ALIVE).ok();
}

#[test]
fn a_probe_of_the_bundle_is_kept_and_can_be_run() {
    let bundle = inspector_bundle().file_with_mode("bin/liveness.sh", 0o644, "#!/bin/sh\necho my own\n");
    let image = Shell::Ash.build(bundle.zip(), &[]);
    assert_eq!(image.run().args([ALIVE]).output().ok().stdout, "my own\n");
    image.run().args([READY]).output().fails(1, &["port 8080"]);
}
