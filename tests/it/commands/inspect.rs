//! `inspect` tells what an image was made from.

use super::wrote;
use crate::support::*;
use serde_json::{Value, json};

#[test]
fn it_shows_the_versions_the_bundle_and_the_layers() {
    let world = World::new();
    let built = world.release("1.2.3").json();
    world.clear_logs();
    let checksum = sha256(&Bundle::java("orders", "1.2.3").zip());

    let shown = architect(["inspect", &world.output.at("latest")]).ok().stdout;
    for part in
        ["1.2.3-b1.10.0-wingnut-1.1.2", "no.example:orders:1.2.3", &checksum, &world.base.at("1"), "application"]
    {
        assert!(shown.contains(part), "no {part} in:\n{shown}");
    }
    let report = architect(["inspect", &world.output.at("latest")]).json();
    let versions = json!([report["appVersion"], report["builderVersion"], report["base"]["version"], report["digest"]]);
    assert_eq!(versions, json!(["1.2.3", "1.10.0", "1.1.2", built["digest"]]));
    let layers = |report: &Value| -> Vec<Value> {
        report["layers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|layer| json!([layer["name"], layer["digest"], layer["size"]]))
            .collect()
    };
    assert_eq!(layers(&report), layers(&built));
    assert!(!wrote(&world) && world.maven_proxy.log().is_empty());
}

#[test]
fn it_names_the_version_that_the_base_tag_has_moved_to() {
    let world = World::new();
    world.release("1.2.3").ok();
    let inspect = || architect(["inspect", &world.output.at("1.2.3")]);
    assert_eq!(inspect().json()["base"]["moved"], false);

    Base::new("1.1.3").publish(&world.base, "1");
    let base = inspect().json()["base"].clone();
    assert_eq!(json!([base["moved"], base["currentVersion"]]), json!([true, "1.1.3"]));
    let shown = inspect().ok().stdout;
    assert!(shown.contains("1.1.3") && shown.contains("rebase"), "{shown}");
}

#[test]
fn a_base_that_is_gone_does_not_hide_the_rest() {
    let offline = Offline::new();
    offline.image_of(&Bundle::java("orders", "1.2.3").zip());
    std::fs::remove_dir_all(offline.dir.path("wingnut")).unwrap();
    let report =
        architect(["inspect", &offline.output.at("latest"), "--json"]).ok().says(&["warning", "wingnut"]).json();
    assert_eq!(json!([report["appVersion"], report["base"]["moved"]]), json!(["1.2.3", null]));
}

#[test]
fn a_missing_image_is_named() {
    let offline = Offline::new();
    architect(["inspect", &offline.base.at("absent")]).fails(2, &["absent"]);
}
