//! When a shortcut cannot be trusted, the build is a full one, and never an error.

use super::{downloads, replace_record, service};
use crate::support::*;
use serde_json::{Value, json};

fn built() -> World {
    let world = World::new();
    world.deploy("1.2.3", &service("1.2.3"));
    world.build("1.2.3").ok();
    world
}

/// Builds on a new base, and asserts a download, a complete image, and the same layers as `expected`.
#[track_caller]
fn assert_full_build(world: &World, base: &str, expected: &[String]) {
    Base::new(base).publish(&world.base, "1");
    world.clear_logs();
    world.build("1.2.3").ok();
    let image = world.output.image("latest");
    image.assert_complete();
    assert_eq!((image.env("BASE_IMAGE_VERSION"), downloads(world)), (Some(base), 1));
    assert_eq!(&image.layers()[1..], expected);
}

#[test]
fn a_record_that_is_missing_damaged_or_of_another_format_means_a_full_build() {
    fn with(record: &str, key: &str, value: Value) -> Value {
        let mut record: Value = serde_json::from_str(record).unwrap();
        assert!(record.get(key).is_some(), "no {key} in {record}");
        record[key] = value;
        record.to_string().into()
    }
    type Edit = fn(&str) -> Value;
    let edits: [(&str, Edit); 6] = [
        ("missing", |_| Value::Null),
        ("cut", |record| record[..record.len() / 2].into()),
        ("foreign", |_| json!({"format": 1, "made by": "someone else"}).to_string().into()),
        ("future", |record| with(record, "format", 99.into())),
        ("divided-otherwise", |record| with(record, "division", 99.into())),
        ("without-layers", |record| with(record, "layers", json!([]))),
    ];
    let mut world = World::new();
    world.deploy("1.2.3", &service("1.2.3"));
    for (name, edit) in edits {
        world.output = world.repo(&format!("shop/{name}"));
        let digest = world.build("1.2.3").json()["digest"].as_str().unwrap().to_owned();
        replace_record(&world.output, "1.2.3", edit);
        assert_full_build(&world, name, &world.output.image(&digest).layers()[1..]);
    }
}

#[test]
fn a_deleted_blob_is_made_again() {
    let world = built();
    let layers = world.output.image("1.2.3").layers();
    world.output.delete_blob(&layers[3]);
    assert_full_build(&world, "1.1.3", &layers[1..]);

    world.output.delete_blob(&layers[4]);
    world.deploy("1.2.4", &service("1.2.4"));
    world.build("1.2.4").ok();
    world.output.image("1.2.4").assert_complete();
}

#[test]
fn a_rerun_gives_a_published_image_back_the_blobs_that_it_lost() {
    let world = built();
    let (before, image) = (world.output.state(), world.output.image("1.2.3"));
    image.layers().iter().for_each(|layer| world.output.delete_blob(layer));
    world.build("1.2.3").ok();
    image.assert_complete();
    assert_eq!(world.output.state(), before);
}

#[test]
fn a_deleted_config_means_a_full_build() {
    let world = built();
    let image = world.output.image("1.2.3");
    world.output.delete_blob(image.manifest["config"]["digest"].as_str().unwrap());
    assert_full_build(&world, "1.1.3", &image.layers()[1..]);
}

#[test]
fn a_rebase_that_lacks_a_blob_fails_and_moves_no_tag() {
    let world = built();
    let (before, layers) = (world.output.state(), world.output.image("1.2.3").layers());
    world.output.delete_blob(&layers[3]);
    Base::new("1.1.3").publish(&world.base, "1");
    assert_ne!(architect(["rebase", &world.output.at("latest")]).run().says(&["shop/orders"]).status, Some(0));
    assert_eq!(world.output.state(), before);
}

#[test]
fn without_a_published_checksum_the_bundle_is_downloaded() {
    let world = built();
    let path = world.deploy("1.2.3", &service("1.2.3"));
    for ending in ["sha1", "md5"] {
        std::fs::remove_file(world.maven.file(&format!("{path}.{ending}"))).unwrap();
    }
    assert_full_build(&world, "1.1.3", &world.output.image("1.2.3").layers()[1..]);
}

#[test]
fn a_snapshot_that_is_deployed_again_is_built_from_its_new_bundle() {
    let world = World::new();
    let bundle = |content: &str| service("x-SNAPSHOT").file("content", content);
    let built_content = |version: &str| {
        world.build(version).ok();
        world.output.image(version).text("/u01/application/content")
    };
    for (stamp, content) in [("20260105.101500-7", "seventh"), ("20260105.111500-8", "eighth")] {
        world.maven.deploy_snapshot("no.example:orders:x-SNAPSHOT", stamp, &bundle(content).zip());
        assert_eq!(built_content("x-SNAPSHOT"), content);
    }
    for content in ["under one file name", "under the same name"] {
        world.deploy("y-SNAPSHOT", &bundle(content));
        assert_eq!(built_content("y-SNAPSHOT"), content);
    }
}

#[test]
fn a_library_with_the_same_name_size_and_crc_is_still_told_apart() {
    // Adding the CRC's own polynomial changes the bytes and keeps the CRC.
    let first = jar(&[("data", &noise("library", 50_000))]);
    let mut second = first.clone();
    second[1000..].iter_mut().zip([0x41, 0x06, 0x71, 0xdb, 0x01]).for_each(|(byte, flip)| *byte ^= flip);
    assert_eq!(crc32fast::hash(&first), crc32fast::hash(&second));

    let offline = Offline::new();
    for (version, library) in [("1.0.0", first), ("1.0.1", second)] {
        let bundle = Bundle::java("orders", version).file("lib/twin-1.0.jar", library.clone());
        offline.build(&bundle.zip()).env("VERSION", version).ok();
        assert!(offline.output.image(version).file("/u01/application/lib/twin-1.0.jar").content == library);
    }
}
