//! Where a library can lie, and how it is recognised.

use super::{Twins, lines, log4j, maven_jar, pom};
use crate::support::*;
use serde_json::json;

const NOTHING: [&str; 0] = [];

fn with_manifest(attributes: &str) -> Vec<u8> {
    Bundle::empty("").file("META-INF/MANIFEST.MF", format!("Manifest-Version: 1.0\r\n{attributes}\r\n\r\n")).zip()
}

#[test]
fn a_library_is_found_in_nested_shaded_renamed_and_unpacked_archives() {
    let war = jar(&[("WEB-INF/lib/log4j-core-2.3.jar", &log4j("2.3")), ("large", &noise("war", 3 << 20))]);
    let boot = jar(&[("BOOT-INF/lib/log4j-core-2.4.jar", &log4j("2.4"))]);
    let (unpacked, text) = pom("org.apache.logging.log4j:log4j-core:2.7");
    let twins = Twins::of(
        &Bundle::java("orders", "1.2.3")
            .file("lib/log4j-core-2.17.1.jar", log4j("2.17.1"))
            .file("lib/log4j-core-2.9.jar", log4j("2.9"))
            .file("lib/log4j-api-2.9.jar", maven_jar(&["org.apache.logging.log4j:log4j-api:2.9"]))
            .file("lib/agent-1.0.jar", maven_jar(&["a:agent:1.0", "org.apache.logging.log4j:log4j-core:2.0-rc1"]))
            .file("lib/renamed.jar", log4j("2.5"))
            .file("deploy/shop.EAR", jar(&[("shop.war", &war)]))
            .file("tools/boot", [b"#!/bin/sh\nexit\n".to_vec(), boot].concat())
            .file("tools/plugins.zip", Bundle::empty("").file("payload.bin", log4j("2.6")).zip())
            .file("tools/script", "#!/bin/sh\n")
            .file("tools/._script.jar", "\0\x05\x16\x07")
            .file(&format!("unpacked/{unpacked}"), text)
            .file("logs/log4j-core-2.8.jar", log4j("2.8")),
    );
    let expected = [
        "2.3 deploy/shop.EAR!/shop.war!/WEB-INF/lib/log4j-core-2.3.jar",
        "2.0-rc1 lib/agent-1.0.jar",
        "2.9 lib/log4j-core-2.9.jar",
        "2.5 lib/renamed.jar",
        "2.4 tools/boot!/BOOT-INF/lib/log4j-core-2.4.jar",
        "2.6 tools/plugins.zip!/payload.bin",
        "2.7 unpacked/META-INF/maven/org.apache.logging.log4j/log4j-core/pom.properties",
    ];
    assert_eq!(twins.find("log4j-core<2.17.1"), expected);
    assert_eq!(twins.find("org.apache.logging.log4j:log4j-core < 2.17.1"), expected);
    assert_eq!(twins.find("log4j-core>=2.10"), ["2.17.1 lib/log4j-core-2.17.1.jar"]);
    assert_eq!(twins.find("Log4j-Core").len(), expected.len() + 1);
    assert_eq!(twins.find("org.example:log4j-core"), NOTHING);
    assert_eq!(twins.find("log4j"), NOTHING);
}

#[test]
fn a_jar_without_coordinates_is_known_by_its_name_and_manifest_and_doubt_is_a_match() {
    let twins = Twins::of(
        &Bundle::java("orders", "1.2.3")
            .file("lib/spring-beans-5.3.17.jar", jar(&[]))
            .file("lib/spring-beans-5.3.18.jar", jar(&[]))
            .file("lib/spring-beans-5.3.18-20220301.101500-7.jar", jar(&[]))
            .file("lib/org.springframework.spring-beans-5.2.0.RELEASE.jar", jar(&[]))
            .file("lib/a.jar", with_manifest("Automatic-Module-Name: spring.be\r\n ans\r\nBundle-Version: 5.1"))
            .file("old/spring-beans.jar", with_manifest("Implementation-Version: 4.3.1 built on Monday"))
            .file("older/spring-beans.jar", jar(&[]))
            .file("lib/starter-3.0.jar", with_manifest("Automatic-Module-Name: spring.boot.starter.json"))
            .file("lib/native-2.0.Final-linux-x86_64.jar", jar(&[])),
    );
    let expected = [
        "5.1 lib/a.jar (name?)",
        "5.2.0.RELEASE lib/org.springframework.spring-beans-5.2.0.RELEASE.jar (name?)",
        "5.3.17 lib/spring-beans-5.3.17.jar",
        "5.3.18-20220301.101500-7 lib/spring-beans-5.3.18-20220301.101500-7.jar (version?)",
        "4.3.1 old/spring-beans.jar",
        "- older/spring-beans.jar (version?)",
    ];
    assert_eq!(twins.find("spring-beans<5.3.18"), expected);
    let of_group = twins.find("org.springframework:spring-beans=5.3.17");
    assert_eq!(of_group, ["5.3.17 lib/spring-beans-5.3.17.jar (group?)", expected[5]]);
    assert_eq!(twins.find("native<=2.0"), ["2.0.Final-linux-x86_64 lib/native-2.0.Final-linux-x86_64.jar (version?)"]);
    assert_eq!(twins.find("json"), NOTHING);
    let text = architect(["find", "spring-beans<5", &twins.0[0].output.at("1.2.3")]).ok().stdout;
    assert!(text.contains("/u01/application/older/spring-beans.jar (its version may be outside the range)"), "{text}");
}

#[test]
fn a_well_known_library_is_found_by_its_classes_where_nothing_names_it() {
    let class = "org/apache/logging/log4j/core/lookup/JndiLookup.class";
    let bundle = Bundle::java("orders", "1.2.3")
        .file("lib/all-1.0.jar", jar(&[(&format!("shaded/{class}"), b"")]))
        .file("lib/log4j-core-2.14.1.jar", jar(&[(class, b"")]))
        .file("lib/log4j-core-2.17.1.jar", jar(&[(class, b"")]))
        .file(&format!("classes/{class}"), "");
    let expected = [
        format!("- classes/{class} (version?)"),
        "- lib/all-1.0.jar (version?)".into(),
        "2.14.1 lib/log4j-core-2.14.1.jar".into(),
    ];
    assert_eq!(Twins::of(&bundle).find("org.apache.logging.log4j:log4j-core<2.17.1"), expected);
}

#[test]
fn npm_packages_are_found_by_scope_alias_and_directory() {
    let package = |name: &str, version: &str| json!({"name": name, "version": version}).to_string();
    let twins = Twins::of(
        &Bundle::empty("package")
            .metadata(&json!({"web": {"webapp": {"content": "build"}}}))
            .file("build/index.html", "")
            .file("package.json", package("shop", "1.2.3"))
            .file("node_modules/lodash/package.json", package("lodash", "4.17.21"))
            .file("node_modules/a/node_modules/lodash/package.json", package("lodash", "4.17.21-next.1"))
            .file("node_modules/a/test/package.json", package("lodash", "0.0.1"))
            .file("node_modules/b/node_modules/lodash/package.json", "{")
            .file("node_modules/old/package.json", package("lodash", "3.0.0"))
            .file("node_modules/@types/lodash/package.json", package("@types/lodash", "4.0.0")),
    );
    let expected = [
        "4.17.21-next.1 node_modules/a/node_modules/lodash/package.json",
        "- node_modules/b/node_modules/lodash/package.json (version?)",
        "3.0.0 node_modules/old/package.json",
    ];
    assert_eq!(twins.find("lodash<4.17.21"), expected);
    assert_eq!(twins.find("@types/lodash=4"), ["4.0.0 node_modules/@types/lodash/package.json"]);
    assert_eq!(twins.find("old"), ["3.0.0 node_modules/old/package.json (name?)"]);
    assert_eq!(twins.find("shop"), ["1.2.3 package.json"]);
}

#[test]
fn a_class_is_found_by_its_simple_name_wherever_it_was_moved() {
    let moved =
        jar(&[("shaded/log4j/JndiLookup.class", b""), ("a/NoJndiLookup.class", b""), ("JndiLookup$1.class", b"")]);
    let bundle = Bundle::java("orders", "1.2.3")
        .file("lib/boot.jar", jar(&[("BOOT-INF/lib/agent.jar", &moved)]))
        .file("classes/a/Outer$JndiLookup.class", "");
    let offline = Offline::new();
    offline.build(&bundle.zip()).arg("--sbom").ok();
    for name in ["JndiLookup", "org.apache.logging.log4j.core.lookup.JndiLookup", "JndiLookup.class"] {
        let found = lines(&architect(["find", "--class", name, &offline.output.at("1.2.3")]).json());
        let nested = "- lib/boot.jar!/BOOT-INF/lib/agent.jar!/shaded/log4j/JndiLookup.class";
        assert_eq!(found, ["- classes/a/Outer$JndiLookup.class", nested]);
    }
}

#[test]
fn a_doozer_image_is_searched_for_what_it_holds_and_not_for_the_rest_of_its_bundle() {
    let doozer = json!({"fileName": "shop.war", "destPath": "/tomcat/webapps", "destFilename": "ROOT.war"});
    let twins = Twins::of(
        &Bundle::empty("shop")
            .metadata(&json!({ "doozer": doozer }))
            .file("shop.war", jar(&[("WEB-INF/lib/log4j-core-2.3.jar", &log4j("2.3"))]))
            .file("left-out/log4j-core-2.4.jar", log4j("2.4")),
    );
    assert_eq!(twins.find("log4j-core"), ["2.3 /tomcat/webapps/ROOT.war!/WEB-INF/lib/log4j-core-2.3.jar"]);
}

#[test]
fn an_advisory_or_a_name_with_its_version_is_refused_with_the_right_form() {
    for (query, words) in [
        ("CVE-2021-44228", ["is an advisory", "log4j-core>="]),
        ("ghsa-jfh8-c2jp-5v3q", ["is an advisory", "log4j-core>="]),
        ("log4j-core-2.14.1", ["has a version in it", "log4j-core=2.14.1"]),
        ("org.springframework:spring-core-5.3.1.RELEASE", ["has a version in it", "spring-core=5.3.1.RELEASE"]),
        ("--class=CVE-2021-44228", ["is not a class's name", "JndiLookup"]),
        ("--class=log4j-core-2.14.1", ["is not a class's name", "JndiLookup"]),
        ("--class=JndiLookup.java", ["is not a class's name", "JndiLookup"]),
    ] {
        architect(["find", query, "oci:none:1"]).fails(2, &words);
    }
}

#[test]
fn a_query_that_could_only_find_nothing_is_refused() {
    for query in ["lodash@4.17.20", "g:a:1.0", "log4j-core:2.14.1", "log4j*", "a.jar", "registry.example/shop/a", "<2"]
    {
        architect(["find", query, "oci:none:1"]).fails(2, &["is not a library's name"]);
    }
    architect(["find", "lodash^4", "oci:none:1"]).fails(2, &["is not a range of versions"]);
    architect(["find", "a<2,>3", "oci:none:1"]).fails(2, &["Put || between alternatives"]);
    architect(["find", "--class", "Jndi*", "oci:none:1"]).fails(2, &["is not a class's name"]);
    architect(["find", "log4j-core"]).fails(2, &["image"]);
    architect(["find"]).fails(2, &["LIBRARY"]);
}
