//! The same input gives the same bytes.

use super::orders;
use crate::support::*;
use jiff::Timestamp;

#[test]
fn with_source_date_epoch_the_digest_is_the_same_from_any_repository_into_any_other() {
    let world = World::new();
    let bundle = Bundle::java("orders", "1.2.3").library(&format!("{}-1.0", "å".repeat(80)), 90_000);
    world.deploy("1.2.3", &bundle);
    let layout = Repo::layout(world.dir.path("out"));
    let build =
        |output: &Repo| world.build_with("1.2.3", &world.base.at("1"), &output.name).env("SOURCE_DATE_EPOCH", "86400");

    let digest = build(&world.output).json()["digest"].clone();
    assert_eq!(build(&layout).env("NEXUS_URL", &world.maven.url).env("TZ", "Asia/Tokyo").json()["digest"], digest);
    assert_eq!(layout.image("1.2.3").config["created"], "1970-01-02T00:00:00Z");
}

#[test]
fn without_it_created_is_the_build_time_and_the_layers_are_still_the_same() {
    let (first, second, start) = (Offline::new(), Offline::new(), Timestamp::now().as_second());
    let image = first.image_of(&orders());
    let created: Timestamp = image.config["created"].as_str().unwrap().parse().unwrap();
    assert!((start..=Timestamp::now().as_second()).contains(&created.as_second()));

    second.build(&orders()).env("SOURCE_DATE_EPOCH", "86400").ok();
    assert_eq!(second.output.image("1.2.3").layers(), image.layers());
}

#[test]
fn the_order_and_times_of_a_zips_entries_do_not_reach_the_layers() {
    let layers = |order: &str, day: &str| {
        let offline = Offline::new();
        Bundle::java("orders", "1.2.3").file("a", "a").file("b", "b").write_to(offline.dir.path("orders"));
        let script =
            format!("find orders -type f | sort {order} | tee list | xargs touch -d {day} && zip -q -@ b.zip <list");
        output_of(tool("sh").args(["-c", &script]).current_dir(offline.dir.root()));
        offline.image_of(&std::fs::read(offline.dir.path("b.zip")).unwrap()).layers()
    };
    assert_eq!(layers("", "2020-01-01"), layers("-r", "2024-06-01"));
}

#[test]
fn a_source_date_epoch_that_is_no_number_is_refused() {
    Offline::new().build(&orders()).env("SOURCE_DATE_EPOCH", "yesterday").fails(2, &["SOURCE_DATE_EPOCH"]);
}
