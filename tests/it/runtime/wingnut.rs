//! Wingnut's Containerfile, on a stand-in for Alpine whose `apk` installs nothing.

use super::fixtures::INSPECTOR_JAR;
use crate::support::podman::{Pulled, podman, pull};
use crate::support::wingnut::{WINGNUT, source};
use crate::support::*;
use std::fs;

#[test]
fn the_containerfile_takes_only_the_agent_with_the_given_checksum() {
    let (dir, agent) = (Scratch::new(), fs::read(&*INSPECTOR_JAR).unwrap());
    let checksum = sha256(&agent);
    let server = server::Server::start(None, move |_| http::Response::new(200).body(agent.clone()).into());
    let apk =
        "#!/bin/sh\nmkdir -p /usr/lib/jvm && ln -s /opt/java /usr/lib/jvm/default-jvm && echo \"$@\" >/installed\n";
    let layer = dir.write("apk.tar", bundle::tar([("usr/bin/apk", 0o755, apk.as_bytes())]));
    let alpine = format!("{}:1", dir.path("alpine"));
    output_of(tool("cp").args(["-R", &WINGNUT, &dir.path("alpine")]));
    output_of(tool("umoci").args(["raw", "add-layer", "--no-history", "--image", &alpine, &layer]));
    output_of(tool("umoci").args(["config", "--no-history", "--image", &alpine, "--clear=config.env"]));
    let alpine = pull(&format!("oci:{alpine}")).id;

    let build = |checksum: &str| {
        let mut build = podman();
        build.args(["build", "--quiet", "--isolation=chroot", "--layers=false", "--http-proxy=false", "--pull=never"]);
        let url = format!("{}/agent.jar", server.url);
        let arguments = [("ALPINE_IMAGE", &*alpine), ("BASE_IMAGE_VERSION", "1.1.2"), ("JAVA_VERSION", "17")];
        let arguments = arguments.into_iter().chain([("JOLOKIA_URL", &*url), ("JOLOKIA_SHA256", checksum)]);
        build.args(arguments.map(|(name, value)| format!("--build-arg={name}={value}")));
        let output = build.arg(source("base-images/wingnut")).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    };
    for (wrong, cause) in [("", "set JOLOKIA_SHA256"), (&*sha256(b"other"), "did not match")] {
        assert_ne!(build(wrong).says(&[cause]).status, Some(0));
    }

    let image = Pulled { id: build(&checksum).ok().stdout.lines().last().unwrap().into() };
    let show = "cat /installed; echo $BASE_IMAGE_VERSION $JAVA_VERSION_MAJOR; sha256sum <$JOLOKIA_PATH; $JAVA_HOME/bin/java -version";
    let shown = image.run().args(["sh", "-c", show]).output().ok().stdout;
    assert_eq!(shown, format!("add --no-cache openjdk17-jre-headless tzdata\n1.1.2 17\n{checksum}  -\n"));
}
