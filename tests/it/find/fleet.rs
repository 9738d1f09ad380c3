//! Many images in a registry: what is told of each, and what is downloaded.

use super::{lines, log4j};
use crate::support::*;
use serde_json::{Value, json};

/// Builds `shop/NAME` at 1.0.0, with this log4j.
fn build(world: &World, name: &str, held: &str) -> Architect {
    let bundle = Bundle::java(name, "1.0.0").file(&format!("lib/log4j-core-{held}.jar"), log4j(held));
    let file = world.dir.write(&format!("{name}-1.0.0.zip"), bundle.zip());
    architect(["build", "-f", &file, "--from", &world.base.at("1"), "-o", &world.repo(&format!("shop/{name}")).name])
}

fn downloads(world: &World, built: &Value) -> Vec<usize> {
    let layers = built["layers"].as_array().unwrap().iter();
    layers.map(|layer| world.registry_proxy.count("GET", layer["digest"].as_str().unwrap())).collect()
}

#[test]
fn each_layer_is_read_once_for_the_fleet_and_none_where_the_sbom_is_complete() {
    let world = World::new();
    let built =
        [("a", "2.14.1"), ("b", "2.14.1"), ("c", "2.17.1")].map(|(name, held)| build(&world, name, held).json());
    let with_sbom = build(&world, "d", "2.3").arg("--sbom").json();
    world.clear_logs();
    let pattern = world.repo("shop/*").name;
    let report = architect(["find", "log4j-core<2.17.1", &pattern]).json();

    let expected = json!({
        "image": world.repo("shop/a").name, "digest": built[0]["digest"], "tags": report["matches"][0]["tags"],
        "group": "org.apache.logging.log4j", "name": "log4j-core", "version": "2.14.1",
        "path": "/u01/application/lib/log4j-core-2.14.1.jar", "doubt": null, "inBase": false,
    });
    assert_eq!(report["matches"][0], expected);
    assert!(["latest", "1", "1.0"].iter().all(|tag| expected["tags"].as_array().unwrap().contains(&json!(tag))));
    assert_eq!(lines(&report)[1..], ["2.14.1 lib/log4j-core-2.14.1.jar", "2.3 lib/log4j-core-2.3.jar"]);
    assert_eq!((&report["searched"], &report["unread"]), (&json!(4), &json!([])));
    for built in &built {
        let counts = downloads(&world, built);
        assert_eq!((counts[0], counts.iter().max()), (1, Some(&1)), "the base is read too, and nothing twice");
    }
    let own = |layer: &&Value| !built[0]["layers"].as_array().unwrap().iter().any(|it| it["digest"] == layer["digest"]);
    let own: Vec<&Value> = with_sbom["layers"].as_array().unwrap().iter().filter(own).collect();
    assert_eq!(downloads(&world, &json!({ "layers": own })).iter().max(), Some(&0));

    let text = architect(["find", "log4j-core<2.17.1", &pattern]).ok().stdout;
    assert!(text.contains("log4j-core 2.3  /u01/application/lib/log4j-core-2.3.jar"), "{text}");
    assert!(text.contains("Found in 3 images. 4 searched"), "{text}");
}

#[test]
fn another_tools_image_never_looks_as_if_it_was_searched() {
    let world = World::new();
    build(&world, "a", "2.17.1").ok();
    let other = world.repo("shop/other");
    Base::new("1").layer("app/log4j-core-2.3.jar", &log4j("2.3")).publish(&other, "latest");

    let find = |images: &str| architect(["find", "log4j-core<2.17.1", images]);
    let report = find(&world.repo("shop/*").name).arg("--json").fails(1, &[]).json();
    assert_eq!(report["foreign"], json!([{"image": other.name, "digest": other.digest("latest"), "tags": ["latest"]}]));
    assert_eq!((&report["searched"], &report["matches"]), (&json!(1), &json!([])));
    let outcome = find(&world.repo("shop/*").name).fails(1, &["warning", "not searched", "--exclude"]);
    assert!(outcome.stdout.contains("1 foreign and not searched"), "{outcome}");
    let excepted = find(&world.repo("shop/*").name).arg("--exclude=shop/other").json();
    assert_eq!((&excepted["leftOut"]["excludedRepositories"], &excepted["basesSearched"]), (&json!(1), &json!(true)));

    let named = find(&other.at("latest")).fails(1, &[]);
    assert!(named.stdout.contains("not read: the image has no build record"), "{named}");
    find(&other.at("*")).fails(1, &["not searched"]);
}
