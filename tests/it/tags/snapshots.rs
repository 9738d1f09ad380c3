//! Snapshot tags, from a Maven repository and from binary builds.

use super::{bases, held, move_base, versions, written};
use crate::support::*;

const FLOATING: [&str; 2] = ["feat_x-SNAPSHOT", "SNAPSHOT-feat_x"];

fn deploy(world: &World, stamp: &str) {
    world.maven.deploy_snapshot("no.example:orders:feat_x-SNAPSHOT", stamp, &Bundle::java("orders", stamp).zip());
}

fn binary_build(world: &World, bundle: &[u8], output: &str) -> Architect {
    architect([
        "build",
        "--file",
        "-",
        "--app-version",
        "feat_x-SNAPSHOT",
        "--from",
        &world.base.at("1"),
        "--output",
        output,
    ])
    .env("BUILDER_VERSION", "1.10.0")
    .stdin(bundle)
}

#[test]
fn a_deployed_snapshot_is_named_by_its_timestamp_and_build_number() {
    let world = World::new();
    deploy(&world, "20260105.101500-7");
    let report = world.build("feat_x-SNAPSHOT").json();
    let aurora = "SNAPSHOT-feat_x-20260105.101500-7-b1.10.0-wingnut-1.1.2";
    let checksum = maven::checksum_tag("feat_x-SNAPSHOT", &Bundle::java("orders", "20260105.101500-7").zip());
    assert_eq!(world.output.tags(), ["SNAPSHOT-feat_x", aurora, "SNAPSHOT-feat_x-7", "feat_x-SNAPSHOT", &checksum]);
    assert_eq!(report["appVersion"], "SNAPSHOT-feat_x-20260105.101500-7");
    assert_eq!(world.output.image(aurora).env("SNAPSHOT_TAG"), Some("feat_x-SNAPSHOT"));
}

#[test]
fn a_binary_snapshot_is_named_by_its_checksum_and_the_last_one_built_wins() {
    let world = World::new();
    deploy(&world, "20260105.101500-7");
    world.build("feat_x-SNAPSHOT").ok();
    for content in ["first", "second", "first"] {
        let bundle = Bundle::java("orders", content).zip();
        let version = format!("SNAPSHOT-feat_x-{}", &sha256(&bundle)[..8]);
        let report = binary_build(&world, &bundle, &world.output.name).json();
        assert_eq!(written(&report), [FLOATING[1], &format!("{version}-b1.10.0-wingnut-1.1.2"), FLOATING[0]]);
        assert_eq!(versions(&world, FLOATING), [version.as_str(); 2]);
    }
}

#[test]
fn the_rebase_of_an_older_binary_snapshot_does_not_take_the_tags_from_a_newer_one() {
    let world = World::new();
    let [older, newer] = ["older", "newer"]
        .map(|content| binary_build(&world, &Bundle::java("orders", content).zip(), &world.output.name).json());
    move_base(&world, "1.1.3");
    architect(["rebase", &world.output.at(older["auroraVersion"].as_str().unwrap())]).ok();
    assert_eq!(FLOATING.map(|tag| world.output.digest(tag)), [newer["digest"].as_str().unwrap(); 2]);

    architect(["rebase", &world.output.at(FLOATING[0])]).ok();
    assert_eq!(bases(&world, FLOATING), ["1.1.3"; 2]);
}

#[test]
fn an_output_tagged_latest_gives_latest_to_a_snapshot_only_where_there_is_no_release() {
    let world = World::new();
    let build =
        |content: &str| binary_build(&world, &Bundle::java("orders", content).zip(), &world.output.at("latest")).json();
    for content in ["first", "second"] {
        assert_eq!(build(content)["digest"], world.output.digest("latest"));
    }
    world.deploy("0.1.0", &Bundle::java("orders", "0.1.0"));
    assert_eq!(written(&world.build_with("0.1.0", &world.base.at("1"), &world.output.at("latest")).json()).len(), 5);
    assert_eq!(held(&build("third")), ["latest"]);
    binary_build(&world, &Bundle::java("orders", "forced").zip(), &world.output.at("latest"))
        .arg("--tag-overwrite")
        .ok();
    assert_eq!(versions(&world, ["latest"]), ["0.1.0"]);
}

#[test]
fn a_rebase_takes_along_the_latest_of_a_developers_project() {
    let world = World::new();
    binary_build(&world, &Bundle::java("orders", "dev").zip(), &world.output.at("latest")).ok();
    move_base(&world, "1.1.3");
    architect(["rebase", &world.output.at("latest")]).ok();
    assert_eq!(bases(&world, ["latest", FLOATING[0]]), ["1.1.3"; 2]);
}

#[test]
fn a_snapshot_without_a_dash_keeps_its_spelling_through_promotion_and_rebase() {
    let world = World::new();
    world.maven.deploy_snapshot(
        "no.example:orders:1.0.SNAPSHOT",
        "20260105.101500-7",
        &Bundle::java("orders", "1").zip(),
    );
    world.build("1.0.SNAPSHOT").args(["--tag-with", "try"]).ok();
    let report = architect(["retag", &world.output.at("try")]).json();
    let aurora = "SNAPSHOT-1.0-20260105.101500-7-b1.10.0-wingnut-1.1.2";
    let checksum = maven::checksum_tag("1.0.SNAPSHOT", &Bundle::java("orders", "1").zip());
    assert_eq!(written(&report), ["1.0.SNAPSHOT", &checksum, "SNAPSHOT-1.0", aurora, "SNAPSHOT-1.0-7"]);
    move_base(&world, "1.1.3");
    architect(["rebase", &world.output.at("1.0.SNAPSHOT")]).ok();
    assert_eq!(bases(&world, ["1.0.SNAPSHOT", "SNAPSHOT-1.0", "SNAPSHOT-1.0-7"]), ["1.1.3"; 3]);
    assert_eq!(world.output.image("1.0.SNAPSHOT").env("SNAPSHOT_TAG"), Some("1.0.SNAPSHOT"));
}

#[test]
fn the_checksum_tag_stays_with_its_bundle_and_follows_the_base() {
    let world = World::new();
    let tags = ["20260105.101500-7", "20260106.080000-8"].map(|stamp| {
        let zip = Bundle::java("orders", stamp).zip();
        let path = world.maven.deploy_snapshot("no.example:orders:feat_x-SNAPSHOT", stamp, &zip);
        std::fs::remove_file(world.maven.file(&format!("{path}.sha1"))).unwrap();
        world.maven.write(&format!("{path}.sha256"), sha256(&zip));
        world.build("feat_x-SNAPSHOT").ok();
        maven::checksum_tag("feat_x-SNAPSHOT", &zip)
    });
    let [older, newer] = tags.each_ref().map(String::as_str);
    move_base(&world, "1.1.3");
    assert_eq!(architect(["rebase", &world.output.at(older)]).json()["rebased"], 1);
    assert_eq!(bases(&world, [older, "SNAPSHOT-feat_x-7", newer, FLOATING[0]]), ["1.1.3", "1.1.3", "1.1.2", "1.1.2"]);

    world.build("feat_x-SNAPSHOT").ok().says(&["not downloaded"]);
    assert_eq!(bases(&world, [newer]), ["1.1.3"]);
    assert_eq!(
        versions(&world, [older, newer]),
        ["SNAPSHOT-feat_x-20260105.101500-7", "SNAPSHOT-feat_x-20260106.080000-8"]
    );
}
