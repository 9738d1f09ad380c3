//! Spring Boot applications with Log4Shell are found, upgraded, started and found clean.

use super::*;
use crate::audit::{log4shell, matches};
use crate::corpus::bases::TEMURIN;
use crate::corpus::{answer, installed};
use crate::support::http::Request;
use crate::support::podman::pull;

/// What the image's Log4j says of its version, and what it has logged for a message with a lookup in it.
fn ask(image: &str) -> (String, String) {
    let (pulled, port) = (pull(image), free_port());
    let run = pulled.run().network("host").env("SERVER_ADDRESS", "127.0.0.1").env("SERVER_PORT", port.to_string());
    let mut container = run.env("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC").start();
    let version = answer(&mut container, port, Request::new("GET", "/log"));
    container.wait_for_output("looked up: ");
    let log = container.stop().stdout;
    (version.trim().to_owned(), log.split("looked up: ").nth(1).unwrap().lines().next().unwrap().to_owned())
}

fn mend(sample: &str, file: &str, flags: &[&str]) {
    let (dir, target) = (Scratch::new(), installed(&format!("applications/{sample}/target")));
    let output = Repo::layout(dir.path("shop"));
    architect(["build", "-f", &format!("{target}/{file}"), "--from", &TEMURIN.name(), "-o", &output.name])
        .args(flags)
        .ok();
    let advisories = dir.write("log4shell.json", log4shell().to_string());
    let audit = || architect(["audit", &output.at("*"), "--advisories", &advisories, "--check", "--json"]);
    let upgrade = |jars: &[&str]| {
        architect(["rebase", &output.at("*")]).args(jars.iter().map(|it| format!("--upgrade={target}/newer/{it}.jar")))
    };
    let found = matches(&audit().fails(1, &[]).json());
    assert!(matches!(&found[..], [only] if only.ends_with("lib/log4j-core-2.14.1.jar upgrade")), "{found:?}");
    assert_eq!(ask(&output.at("latest")), ("200 2.14.1".to_owned(), "YES".to_owned()));

    // Each of these three is known to stop such an application.
    let state = output.state();
    upgrade(&["log4j-core-2.17.1", "snakeyaml-2.0", "spring-beans-5.3.18"]).fails(
        2,
        &[
            "log4j-core-2.17.1.jar needs org.apache.logging.log4j.util.Constants.EMPTY_BYTE_ARRAY",
            "uses org.yaml.snakeyaml.constructor.Constructor.<init>()",
            "ClassUtils.getInterfaceMethodIfPossible(Method, Class)",
        ],
    );
    assert_eq!(output.state(), state);

    upgrade(&["log4j-core-2.17.1", "log4j-api-2.17.1"]).ok();
    assert_eq!(ask(&output.at("latest")), ("200 2.17.1".to_owned(), "${upper:yes}".to_owned()));
    assert_eq!(audit().ok().json()["searched"], 1);
}

#[test]
fn a_jar_is_mended() {
    mend("boot-log4j", "shop-1.2.3.jar", &["--sbom"]);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn a_war_with_a_class_data_archive_is_mended() {
    mend("boot-log4j-war", "shop-1.2.3.war", &["--cds"]);
}
