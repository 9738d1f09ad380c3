//! An archive through builds and rebases: kept while it is alive, and never after.

use super::*;
use crate::runtime::fixtures::AGENT;
use crate::runtime::java_versions::on_java;
use crate::support::bundle::tar;
use crate::support::podman::pull;

#[test]
#[ignore = "slow: make test-all"]
fn an_archive_follows_the_jvm_and_the_jars() {
    let offline = on_wingnut();
    let (output, latest) = (&offline.output, offline.output.at("latest"));
    let rebase = || architect(["rebase", "--verbose", &latest]);
    let build = |version: &str, bundle: &Bundle| {
        offline.dir.write(&format!("maven/no/example/app/{version}/app-{version}-Leveransepakke.zip"), bundle.zip());
        let (gav, maven) = (format!("no.example:app:{version}"), format!("file://{}", offline.dir.path("maven")));
        let places = ["--maven-repo", &maven, "--from", &offline.base.at("1"), "--output", &output.name];
        architect(["build", "--gav", &gav, "--builder-version", "1"]).args(places).env("CDS", "true")
    };
    let bundle = inspector_bundle();
    build("1.2.3", &bundle).ok().says(&["Java 17", MADE]);
    let first = output.image("latest");
    let image = pull(&latest);
    let debugged = image.run().env("ENABLE_REMOTE_DEBUG", "true").env("JAVA_OPTS", format!("-javaagent:{AGENT}"));
    assert!(starts_from_archive(debugged));
    // Whatever does not fit costs only speed.
    assert!(!starts_from_archive(image.run().env("JAVA_OPTS", "-XX:+UseZGC")));
    assert!(!starts_from_archive(on_java(image.run(), 21)));
    assert!(!starts_from_archive(on_java(image.run(), 25).env("JAVA_OPTS", "-XX:AOTCache=/none.aot")));
    build("1.2.3", &bundle).env("CDS", "false").fails(2, &["the settings differ (--cds)"]);

    // The same JVM on a new base, and new files of Architect's.
    patch(&offline.base, "1.0.1", &tar([("etc/patch", 0o644, &b""[..])]), &[]);
    rebase().ok().says(&[KEPT]).hides(&[MADE]);
    rebase().args(["--refresh", "--builder-version", "2"]).ok().says(&[KEPT]).hides(&[MADE, "Unpacking"]);
    let archive =
        |image: &Image| image.record()["layers"].as_array().unwrap().iter().find(|it| it["name"] == "cds").cloned();
    assert_eq!(archive(&output.image("latest")).unwrap(), archive(&first).unwrap());
    rebase().arg("--no-cds").ok().says(&["exists with a class-data archive"]);

    // Another JVM, whose dumps are reproducible.
    patch_to_java(&offline.base, 21);
    let before = output.state();
    let plan = rebase().arg("--dry-run").env("SOURCE_DATE_EPOCH", "1").json();
    assert_eq!(output.state(), before);
    rebase().env("SOURCE_DATE_EPOCH", "1").ok().says(&["Java 21", MADE]);
    assert_eq!(plan["images"][0]["digest"], output.digest("latest"));
    assert!(starts_from_archive(pull(&latest).run()));

    // Without it, and back to an AuroraVersion that has one.
    let on_21 = (output.digest("latest"), offline.base.digest("1"));
    patch(&offline.base, "21.0.1", &tar([("opt/jdk/bin/.wh.java", 0o644, &b""[..])]), &["JAVA_HOME=/opt/java"]);
    rebase().arg("--no-cds").ok().hides(&["Unpacking"]);
    assert!(!has_archive(&output.image("1.2.3")) && has_archive(&first));
    rebase().args(["--from", &format!("{}@{}", offline.base.at("1"), on_21.1)]).ok();
    assert_eq!(output.digest("latest"), on_21.0);

    // A jar of the same name, size and time is one that the JVM would take for the old.
    offline.base.tag(first.label("org.opencontainers.image.base.digest").unwrap(), "1");
    let with = |text: &[u8]| inspector_bundle().file("lib/z.jar", jar(&[("text", text)]));
    build("2.0.0", &with(b"old")).ok().says(&[MADE]);
    build("2.0.1", &with(b"old")).ok().says(&[KEPT]);
    build("2.0.2", &with(b"new")).ok().says(&[MADE]);
    let on_itself = ["build", "-f", "-", "--app-version", "3.0.0", "--from", &latest, "-o", &output.name];
    architect(on_itself).arg("--allow-rename").stdin(bundle.zip()).ok();
    assert_eq!(output.image("3.0.0").env("ARCHITECT_CDS"), None);
}

#[test]
#[ignore = "slow: make test-all"]
fn java_25_starts_directly_from_an_archive_that_fits_its_options() {
    let offline = on_wingnut();
    patch_to_java(&offline.base, 25);
    // The manifest's option makes it start through launcher.jar.
    let own = offline.dir.write("own.jar", fs::read(&*crate::runtime::fixtures::INSPECTOR_JAR).unwrap());
    output_of(tool("jar").args(["ufm", &own, &offline.dir.write("manifest", "Add-Opens: java.base/java.lang\n")]));
    let bundle = inspector_bundle().file("lib/inspector-1.2.3.jar", fs::read(own).unwrap());
    let options = "--jvm-opts=-XX:+UseZGC -XX:+UseCompactObjectHeaders";
    offline.build(&bundle.zip()).args(["--cds", "--launch", "direct", options]).ok().says(&["Java 25", MADE]);
    assert!(offline.output.image("1.2.3").config["config"]["Entrypoint"].to_string().contains("launcher.jar"));
    let image = pull(&offline.output.at("1.2.3"));
    assert!(starts_from_archive(image.run()));
    let agents =
        format!("-javaagent:{AGENT} -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:5005");
    assert!(starts_from_archive(image.run().env("JAVA_TOOL_OPTIONS", agents)));
}
