//! The same answers as Maven and syft give.

use super::{Twins, lines, maven_jar};
use crate::support::*;
use serde_json::Value;
use std::collections::BTreeSet;

const VERSIONS: &str = "1 1.0.0 1-0 1.0.1 1.1 1.01 1.10 1-1 1-0.1 1-ga-1 1.0.Final 1.RELEASE 1-GA 1-sp 1.0.SP2 1-a1 1-alpha-1 \
    1-a 1-alpha 1.0-beta9 1.0b10 1.0.0.M2 1-milestone-3 1.0.RC1 1-cr2 1-rc 1-SNAPSHOT 1-rc1-SNAPSHOT 1-jre 1-android 1.0.y.1 \
    1.0.v20240101 1.0.1-1 1.0-1.1 1_1 1+b2 1.0.0-rc.1 1.Final-redhat-1 1.99999999999999999999999 2 0.9 1--1";

#[test]
fn versions_are_in_the_order_that_maven_gives_them() {
    let versions: Vec<&str> = VERSIONS.split_whitespace().collect();
    let pairs = versions.iter().flat_map(|bound| versions.iter().flat_map(move |version| [version, bound]));
    let said = output_of(tool("java").args(["-jar", "/usr/share/java/maven3-artifact.jar"]).args(pairs));
    let said: BTreeSet<&str> = said.lines().map(str::trim).collect();

    let coordinates: Vec<String> = versions.iter().map(|version| format!("g:library:{version}")).collect();
    let bundle = coordinates.iter().enumerate().fold(Bundle::java("orders", "1.2.3"), |bundle, (index, it)| {
        bundle.file(&format!("lib/{index:02}.jar"), maven_jar(&[it]))
    });
    let offline = Offline::new();
    offline.build(&bundle.zip()).ok();
    for bound in &versions {
        let found = lines(&architect(["find", &format!("library<{bound}"), &offline.output.at("1.2.3")]).json());
        let found: Vec<&str> = found.iter().map(|line| line.split(' ').next().unwrap()).collect();
        let older = versions.iter().copied().filter(|version| said.contains(&*format!("{version} < {bound}")));
        assert_eq!(found, older.collect::<Vec<_>>(), "before {bound}");
    }
}

#[test]
fn every_library_that_syft_sees_in_real_jars_is_found() {
    // Debian links each name to a file with the version in its own.
    let real = |name: &str| {
        let path = std::fs::canonicalize(format!("/usr/share/java/{name}.jar")).unwrap();
        (path.file_name().unwrap().to_str().unwrap().to_owned(), std::fs::read(&path).unwrap())
    };
    let war = ["guava", "commons-lang3", "slf4j-api"].map(real).into_iter();
    let war = war.fold(Bundle::empty(""), |war, (name, bytes)| war.file(&format!("WEB-INF/lib/{name}"), bytes));
    let plain = ["logback-core", "logback-classic", "commons-io", "commons-cli"].map(real).into_iter();
    let bundle = plain
        .fold(Bundle::java("orders", "1.2.3"), |bundle, (name, bytes)| bundle.file(&format!("lib/{name}"), bytes))
        .file("shop-1.0.war", war.file("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\n").zip());
    let (twins, dir) = (Twins::of(&bundle), Scratch::new());
    bundle.write_to(dir.path("bundle"));

    let mut syft = tool("syft");
    syft.env("SYFT_CHECK_FOR_APP_UPDATE", "false").env("HOME", dir.root());
    syft.args(["scan", &format!("dir:{}", dir.path("bundle")), "--output", "syft-json"]);
    let listed: Value = serde_json::from_str(&output_of(&mut syft)).unwrap();
    let artifacts = listed["artifacts"].as_array().unwrap();
    assert!(artifacts.len() >= 8, "{artifacts:?}");
    for artifact in artifacts {
        let [name, version] = ["name", "version"].map(|key| artifact[key].as_str().unwrap());
        let place = artifact["metadata"]["virtualPath"].as_str().unwrap().trim_start_matches('/').replace(':', "!/");
        let found = twins.find(&format!("{name}={version}"));
        assert_eq!(found, [format!("{version} {place}")], "{name}");
    }
}
