//! `--sbom`, found by `oras` and read by `syft`.

use crate::corpus::sboms::read_by_trivy;
use crate::find::maven_jar;
use crate::support::*;
use serde_json::{Value, json};

const CYCLONEDX: &str = "application/vnd.cyclonedx+json";

fn deploy(world: &World) {
    let bundle = Bundle::java("orders", "1.2.3")
        .file("lib/guava-33.0.0-jre.jar", maven_jar(&["com.google.guava:guava:33.0.0-jre"]))
        .file("lib/shaded-2.0.jar", maven_jar(&["org.ow2.asm:asm:9.6", "org.example:shaded:2.0"]));
    world.deploy("1.2.3", &bundle);
}

/// The SBOMs that `oras discover` finds for an image, which is `oci:DIR:TAG` or in a registry.
fn sboms(repo: &Repo, tag: &str) -> Vec<Value> {
    let image = repo.at(tag);
    let target = image.strip_prefix("oci:").map_or(["--plain-http", &image], |layout| ["--oci-layout", layout]);
    let found = output_of(tool("oras").args(["discover", "--format=json", "--artifact-type", CYCLONEDX]).args(target));
    let found: Value = serde_json::from_str(&found).unwrap();
    let read = |referrer: &Value| {
        let artifact = repo.image(referrer["digest"].as_str().unwrap());
        assert_eq!(artifact.manifest["subject"]["digest"], repo.digest(tag));
        serde_json::from_slice(&repo.blob(&artifact.layers()[0])).unwrap()
    };
    // oras 1.3 renamed the list.
    ["referrers", "manifests"].iter().filter_map(|key| found[key].as_array()).flatten().map(read).collect()
}

#[track_caller]
fn sbom(repo: &Repo, tag: &str) -> Value {
    let mut found = sboms(repo, tag);
    assert_eq!(found.len(), 1, "at {tag}");
    found.remove(0)
}

/// The package URLs that `syft` finds in an SBOM.
fn package_urls(sbom: &Value) -> Vec<String> {
    let dir = Scratch::new();
    let mut syft = tool("syft");
    syft.env("SYFT_CHECK_FOR_APP_UPDATE", "false").env("HOME", dir.root());
    let listed = output_of(syft.args(["convert", &dir.write("sbom.json", sbom.to_string()), "--output", "purls"]));
    let mut urls: Vec<String> = listed.lines().map(str::to_owned).collect();
    urls.sort();
    urls
}

#[test]
fn every_jar_has_a_hash_and_only_those_that_state_their_group_have_a_package_url() {
    let world = World::new();
    deploy(&world);
    world.build("1.2.3").arg("--sbom").ok();
    let (image, sbom) = (world.output.image("latest"), sbom(&world.output, "latest"));
    let expected = [
        "pkg:maven/com.google.guava/guava@33.0.0-jre",
        "pkg:maven/org.example/shaded@2.0",
        "pkg:maven/org.ow2.asm/asm@9.6",
    ];
    assert_eq!(package_urls(&sbom), expected);

    for (name, file, group) in [
        ("guava", "guava-33.0.0-jre.jar", json!("com.google.guava")),
        ("shaded", "shaded-2.0.jar", json!("org.example")),
        ("commons", "commons-1.0.jar", Value::Null),
    ] {
        let component =
            sbom["components"].as_array().unwrap().iter().find(|component| component["name"] == name).unwrap();
        let hash =
            json!({"alg": "SHA-256", "content": sha256(&image.file(&format!("/u01/application/lib/{file}")).content)});
        assert!(component["hashes"].as_array().unwrap().contains(&hash), "{component}");
        assert_eq!((&component["group"], component["purl"].is_null()), (&group, group.is_null()));
    }
}

#[test]
fn jars_in_wars_and_in_other_jars_are_listed_and_the_sbom_says_that_it_is_complete() {
    let inner = maven_jar(&["org.example:shaded:2.0", "org.ow2.asm:asm:9.6"]);
    let war = jar(&[("WEB-INF/lib/shaded-2.0.jar", &inner)]);
    let offline = Offline::new();
    offline.build(&Bundle::java("orders", "1.2.3").file("shop.war", war).zip()).arg("--sbom").ok().hides(&["SBOM is"]);
    let sbom = sbom(&offline.output, "1.2.3");
    assert_eq!(package_urls(&sbom), ["pkg:maven/org.example/shaded@2.0", "pkg:maven/org.ow2.asm/asm@9.6"]);
    assert_eq!(
        Vec::from_iter(read_by_trivy(sbom.to_string().as_bytes())),
        ["org.example:shaded 2.0", "org.ow2.asm:asm 9.6"]
    );
    let parts = |reference: &Value| {
        sbom["dependencies"].as_array().unwrap().iter().find(|it| it["ref"] == *reference).unwrap()["dependsOn"].clone()
    };
    let [nested, folded] = [3, 4].map(|place| &sbom["components"][place]);
    assert_eq!(parts(&json!("application")), json!(["lib/commons-1.0.jar", "lib/orders-1.2.3.jar", "shop.war"]));
    assert_eq!(
        [parts(&json!("shop.war")), parts(&nested["bom-ref"])],
        [json!([nested["bom-ref"]]), json!([folded["bom-ref"]])]
    );
    assert_eq!(nested["evidence"]["occurrences"][0]["location"], "shop.war!/WEB-INF/lib/shaded-2.0.jar");
    assert_eq!(nested["hashes"][0]["content"], sha256(&inner));
    let says = json!([{"name": "architect:format", "value": "3"}, {"name": "architect:complete", "value": "true"}]);
    assert_eq!(sbom["metadata"]["properties"], says);
}

#[test]
fn every_npm_package_is_listed_and_nothing_that_only_looks_like_one() {
    let package = |name: &str, version: &str| json!({"name": name, "version": version}).to_string();
    let bundle = Bundle::empty("package")
        .metadata(&json!({"web": {"webapp": {"content": "build"}}}))
        .file("build/index.html", "")
        .file("node_modules/express/package.json", package("express", "4.18.2"))
        .file("node_modules/express/node_modules/ms/package.json", format!("\u{feff}{}", package("ms", "2.0.0")))
        .file("node_modules/express/test/package.json", package("fixture", "0.0.1"))
        .file("node_modules/@types/node/package.json", package("@types/node", "20.1.0"))
        .file("node_modules/broken/package.json", "{");
    let offline = Offline::new();
    offline.build(&bundle.tgz()).env("SBOM", "true").ok();
    let expected = ["pkg:npm/%40types/node@20.1.0", "pkg:npm/express@4.18.2", "pkg:npm/ms@2.0.0"];
    assert_eq!(package_urls(&sbom(&offline.output, "1.2.3")), expected);
}

#[test]
fn the_sbom_follows_the_image_through_retag_rebase_and_a_rebuild_without_the_bundle() {
    let world = World::new();
    deploy(&world);
    world.build("1.2.3").args(["--sbom", "--tag-with", "try"]).ok();
    let components = sbom(&world.output, "try")["components"].clone();
    world.clear_logs();

    architect(["retag", &world.output.at("try")]).ok();
    assert_eq!(sbom(&world.output, "latest")["components"], components);
    Base::new("1.1.3").publish(&world.base, "1");
    architect(["rebase", &world.output.at("latest")]).ok();
    assert_eq!(sbom(&world.output, "1.2.3-b1.10.0-wingnut-1.1.3")["components"], components);
    Base::new("1.1.4").publish(&world.base, "1");
    world.build("1.2.3").arg("--sbom").ok();
    assert_eq!(sbom(&world.output, "1.2.3-b1.10.0-wingnut-1.1.4")["components"], components);
    assert_eq!(crate::reuse::downloads(&world), 0);
}

#[test]
fn a_rerun_attaches_the_sbom_once_and_keeps_other_referrers() {
    let world = World::new();
    deploy(&world);
    let digest = world.build("1.2.3").json()["digest"].clone();
    assert_eq!(sboms(&world.output, "latest"), [(); 0].map(Value::from));

    world.dir.write("signature", "signed");
    let attach = [
        "attach",
        "--plain-http",
        "--artifact-type=application/vnd.example.signature",
        &world.output.at("latest"),
        "signature",
    ];
    output_of(tool("oras").args(attach).current_dir(world.dir.root()));
    for _ in 0..2 {
        assert_eq!(world.build("1.2.3").arg("--sbom").json()["digest"], digest);
        sbom(&world.output, "latest");
    }
    assert_eq!(
        world.output.image(&digest.as_str().unwrap().replace(':', "-")).manifest["manifests"].as_array().unwrap().len(),
        2
    );
}

#[test]
fn an_index_and_a_docker_manifest_get_an_sbom_too() {
    let world = World::new();
    deploy(&world);
    for base in [Base::new("1").docker(), Base::new("2").platforms(&["linux/amd64", "linux/arm64"])] {
        base.publish(&world.base, "1");
        world.build("1.2.3").args(["--sbom", "--platform", "all"]).ok();
        assert_eq!(sbom(&world.output, "latest")["bomFormat"], "CycloneDX");
    }
}

#[test]
fn an_sbom_of_other_bytes_stays_the_only_one_when_lost_layers_are_made_again_and_in_a_promotion() {
    let world = World::new();
    deploy(&world);
    world.build("1.2.3").ok();
    let other = json!({"bomFormat": "CycloneDX", "components": []});
    world.dir.write("other.json", other.to_string());
    let attach = ["attach", "--plain-http", "--artifact-type", CYCLONEDX, &world.output.at("latest")];
    output_of(tool("oras").args(attach).arg(format!("other.json:{CYCLONEDX}")).current_dir(world.dir.root()));

    world.output.delete_blob(world.output.image("latest").layers().last().unwrap());
    let report = world.build("1.2.3").arg("--sbom").json();
    assert_eq!(report["sbom"], digest_of(other.to_string().as_bytes()));
    assert_eq!(sbom(&world.output, "latest"), other);

    let production = world.repo("prod/orders");
    world.clear_logs();
    architect(["promote", &world.output.at("latest"), &production.name]).ok();
    assert_eq!(world.registry_proxy.count("GET", &format!("shop/orders/referrers/{}", production.digest("latest"))), 1);
    assert_eq!(sbom(&production, "latest"), other);
}
