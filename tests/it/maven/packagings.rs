//! `G:A:V:PACKAGING[:CLASSIFIER]`.

use super::{Nexus, RELEASE, bundle};
use crate::support::*;
use serde_json::{Value, json};

fn recorded(nexus: &Nexus) -> Value {
    nexus.output.image("latest").record()["bundle"]["coordinates"].clone()
}

#[test]
fn the_packaging_and_the_classifier_name_the_file() {
    let nexus = Nexus::new();
    let marked = |mark: &str| Bundle::java("orders", "1").file("mark", mark);
    for packaging in ["jar", "war", "zip", "tar.gz", "tgz"] {
        let bytes = if packaging.ends_with("gz") { marked(packaging).tgz() } else { marked(packaging).zip() };
        nexus.maven.deploy_as(RELEASE, ("", packaging), &bytes);
        nexus.build(&format!("{RELEASE}:{packaging}")).ok().hides(&["no published checksum"]);
        assert_eq!((nexus.built(), recorded(&nexus)), (packaging.into(), json!(format!("{RELEASE}:{packaging}"))));
    }
    nexus.build(RELEASE).env("PACKAGING", "jar").ok();
    assert_eq!((nexus.built(), recorded(&nexus)), ("release".into(), json!(RELEASE)));

    let path = nexus.maven.deploy_as(RELEASE, ("exec", "jar"), &bundle("exec"));
    let (four, five) = (format!("{RELEASE}:jar"), format!("{RELEASE}:jar:exec"));
    let runs: [&dyn Fn() -> run::Architect; 4] = [
        &|| nexus.build(&five).env("CLASSIFIER", "other"),
        &|| nexus.build(&five).args(["--classifier", "exec"]),
        &|| nexus.build(&four).args(["--classifier", "exec"]),
        &|| nexus.build(&four).env("CLASSIFIER", "exec"),
    ];
    for run in runs {
        run().ok();
        assert_eq!((nexus.built(), recorded(&nexus)), ("exec".into(), json!(five)));
    }
    nexus.build(&five).args(["--classifier", "other"]).fails(2, &["different classifiers"]);
    nexus.maven.write(&path, bundle("damaged"));
    nexus.build(&five).fails(2, &["wrong checksum"]);
}

#[test]
fn a_build_names_the_packaging_in_a_variable() {
    let world = World::new();
    world.maven.deploy_as(RELEASE, ("", "jar"), &bundle("jar"));
    let env = [("GROUP_ID", "no.example"), ("ARTIFACT_ID", "orders"), ("VERSION", "1.2.3"), ("PACKAGING", "jar")];
    let env = env.map(|(name, value)| json!({"name": name, "value": value}));
    let build = json!({"kind": "Build", "spec": {
        "strategy": {"customStrategy": {"env": env}},
        "output": {"to": {"kind": "DockerImage", "name": world.output.name}},
    }});
    let base = format!("DOCKER_BASE_IMAGE={}", world.base.name);
    architect(["bc", "-f", &world.dir.write("build.json", build.to_string())])
        .args(["--env", &base, "--env", "DOCKER_BASE_VERSION=1"])
        .env("NEXUS_URL", &world.maven.url)
        .ok();
    assert_eq!(world.output.image("1.2.3").text("/u01/application/mark"), "jar");
}

#[test]
fn snapshots_and_newest_versions_are_resolved_for_a_file_with_no_classifier() {
    let (nexus, snapshot) = (Nexus::new(), "no.example:orders:2-SNAPSHOT");
    nexus.maven.deploy_snapshot_as(snapshot, "20260105.101500-7", ("", "jar"), &bundle("seventh"));
    nexus.maven.deploy_snapshot_as(snapshot, "20260106.101500-8", ("sources", "jar"), b"other");
    nexus.maven.deploy_snapshot_as(snapshot, "20260107.101500-9", ("", "pom"), b"other");
    nexus.maven.deploy_as(RELEASE, ("", "jar"), &bundle("jar"));
    let newest = "<metadata><versioning><latest>2-SNAPSHOT</latest><release>1.2.3</release></versioning></metadata>";
    nexus.maven.write("no/example/orders/maven-metadata.xml", newest);
    for version in ["2-SNAPSHOT", "LATEST", "2-20260105.101500-7"] {
        let report = nexus.build(&format!("no.example:orders:{version}:jar")).json();
        assert_eq!(report["appVersion"], "SNAPSHOT-2-20260105.101500-7");
        assert_eq!(nexus.built(), "seventh");
    }
    nexus.build("no.example:orders:RELEASE:jar").ok();
    assert_eq!((nexus.built(), recorded(&nexus)), ("jar".into(), json!("no.example:orders:1.2.3:jar")));
}

#[test]
fn three_parts_never_mean_a_jar_and_wrong_coordinates_get_a_remedy() {
    let nexus = Nexus::new();
    for (gav, said) in [
        ("a:b:jar:1.0", "Write a:b:1.0:jar."),
        ("a:b:jar:exec:1.0", "Write a:b:1.0:jar:exec."),
        ("a:b:1:jar:exec:more", "PACKAGING[:CLASSIFIER]"),
        ("a:b:1:", "not a Maven name"),
        ("a:b:1:jar/../x", "not a Maven name"),
        ("a:b:1:jar:", "not a Maven name"),
    ] {
        nexus.build(gav).fails(2, &[said]);
    }
    nexus.maven.deploy_as("no.example:orders:2", ("", "jar"), &bundle("jar"));
    nexus.build("no.example:orders:2").fails(2, &["--gav no.example:orders:2:jar", "PACKAGING=jar"]);
    assert_eq!(nexus.proxy.count("GET", ".jar") + nexus.proxy.count("GET", "/a/b/"), 0);
    nexus.build(&format!("{RELEASE}:war")).fails(2, &["not found", "orders-1.2.3.war"]).hides(&["PACKAGING"]);
    nexus.assert_nothing_built();
}
