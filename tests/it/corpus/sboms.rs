//! What Trivy reads in an SBOM is what Maven has resolved.

use super::*;
use serde_json::Value;
use std::collections::BTreeSet;

/// As `GROUP:ARTIFACT VERSION`. It asks no server.
pub fn read_by_trivy(sbom: &[u8]) -> BTreeSet<String> {
    let (dir, mut trivy) = (Scratch::new(), tool("trivy"));
    let flags = "sbom --skip-version-check --disable-telemetry --skip-db-update --skip-java-db-update --offline-scan \
        --scanners license --list-all-pkgs --format json";
    trivy.env("HOME", dir.root()).args(flags.split_whitespace()).arg(dir.write("sbom.json", sbom));
    let read: Value = serde_json::from_str(&output_of(&mut trivy)).unwrap();
    let packages = read["Results"].as_array().unwrap().iter().filter_map(|it| it["Packages"].as_array()).flatten();
    packages.map(|it| format!("{} {}", it["Name"].as_str().unwrap(), it["Version"].as_str().unwrap())).collect()
}

/// Gives how many libraries Maven has resolved, and those of them that Trivy does not list.
fn compare(name: &str, file: &str, flags: &[&str]) -> (usize, Vec<String>) {
    let offline = Offline::new();
    let built = offline.build_path(&sample(name, file)).args(["--sbom", "--start-check=off"]).args(flags).json();
    let sbom = offline.output.blob(built["sbom"].as_str().unwrap());
    let listed = read_by_trivy(&sbom);

    let resolved = std::fs::read_to_string(installed(&format!("applications/{name}/resolved.txt"))).unwrap();
    let coordinates =
        resolved.lines().filter_map(|line| match line.split_whitespace().next()?.split(':').collect::<Vec<_>>()[..] {
            [group, artifact, "jar", .., version, _scope] => Some(format!("{group}:{artifact} {version}")),
            _ => None,
        });
    // Spring's plugin packs no starter, since those hold no code, and adds a jar of its own.
    let resolved = BTreeSet::from_iter(coordinates.filter(|it| !it.contains(":spring-boot-starter")));
    let is_added = |it: &&String| {
        it.starts_with("no.example:shop ") || it.starts_with("org.springframework.boot:spring-boot-jarmode-")
    };
    let sbom: Value = serde_json::from_slice(&sbom).unwrap();
    for extra in listed.difference(&resolved).filter(|it| !is_added(it)) {
        let url = format!("pkg:maven/{}", extra.replace(':', "/").replace(' ', "@"));
        let component = sbom["components"].as_array().unwrap().iter().find(|it| it["purl"] == url).unwrap();
        assert_eq!(component["properties"][0]["name"], "architect:folded", "{name}: Maven has not resolved {extra}");
    }
    (resolved.len(), resolved.difference(&listed).cloned().collect())
}

#[test]
fn every_library_of_a_spring_boot_jar_is_listed() {
    for name in ["boot-3-devtools", "boot-log4j"] {
        let (count, missed) = compare(name, "shop-1.2.3.jar", &[]);
        assert!(count > 25 && missed.is_empty(), "{name}: {missed:?} of {count}");
    }
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn nineteen_in_twenty_of_the_corpus_are_listed() {
    let main = ["--main-class", "no.example.shop.Shop", "--app-version", "1.2.3"];
    let (jar, war, mut totals) = ("shop-1.2.3.jar", "shop-1.2.3.war", (0, 0));
    let boot = ["boot-3", "boot-4", "boot-log4j"]
        .map(|name| (name, jar))
        .into_iter()
        .chain(["boot-3-war", "boot-4-war"].map(|name| (name, war)));
    for (name, file) in
        boot.chain([("quarkus", ""), ("micronaut", ""), ("helidon", ""), ("dropwizard", jar), ("hadoop", "shop")])
    {
        let (count, missed) = compare(name, file, if name == "hadoop" { &main } else { &[] });
        println!("{name}: {} of {count}, without {missed:?}", count - missed.len());
        // Shading leaves no trace of the version of a library that has no pom.properties.
        let is_shaded = ["micronaut", "dropwizard"].contains(&name);
        assert!(count > 15 && (is_shaded || missed.len() * 20 <= count), "{name}: {missed:?} of {count}");
        totals = (totals.0 + count, totals.1 + missed.len());
    }
    assert!(totals.1 * 20 <= totals.0, "{totals:?}");
}
