//! No later run takes an upgrade away, unless it is told to.

use super::*;

fn upgraded(flags: &[&str]) -> World {
    let world = World::new();
    world.deploy("1.2.3", &bundle("1.2.3"));
    world.build("1.2.3").args(flags).ok();
    upgrade(&world.output, &world.dir, "1.1").ok();
    world
}

#[test]
fn a_rebase_a_refresh_and_every_kind_of_build_keep_it() {
    let world = upgraded(&["--sbom"]);
    let (output, all) = (&world.output, world.output.at("*"));
    let state = output.state();
    world.build("1.2.3").ok();
    world.build("1.2.3").arg("--no-reuse").ok();
    assert_eq!(output.state(), state);

    let runs = [
        architect(["rebase", &all]),
        architect(["rebase", &all, "--refresh", "--builder-version=1.10.0"]),
        world.build("1.2.3"),
        world.build("1.2.3").arg("--no-reuse"),
        world.build("1.2.3").args(["--jvm-opts=-Da=b", "--builder-version=1.11.0"]),
    ];
    for (patch, run) in (3..).zip(runs) {
        Base::new(&format!("1.1.{patch}")).publish(&world.base, "1");
        run.ok();
        assert!(output.image("latest").env("AURORA_VERSION").unwrap().ends_with(&format!("1.1.{patch}")));
        assert_has(output, "latest", "1.1");
    }
    world.build("1.2.3").arg("--tag-with=candidate").ok();
    assert_has(output, "candidate", "1.1");

    output.delete_blob(output.image("latest").record()["attachments"][0]["digest"].as_str().unwrap());
    Base::new("1.1.9").publish(&world.base, "1");
    architect(["rebase", &output.at("latest")]).ok();
    let sbom = output.blob(output.image("latest").record()["attachments"][0]["digest"].as_str().unwrap());
    assert!(String::from_utf8(sbom).unwrap().contains("architect:replaced-version"));
    assert_has(output, "latest", "1.1");
}

#[test]
fn a_release_without_its_own_tag_and_a_snapshot_keep_it_too() {
    let world = upgraded(&["--extra-tags=latest"]);
    Base::new("1.1.3").publish(&world.base, "1");
    world.build("1.2.3").arg("--extra-tags=latest").ok();
    assert_has(&world.output, "latest", "1.1");

    let offline = Offline::new();
    let build = |bundle: &Bundle| offline.build(&bundle.zip()).arg("--app-version=1-SNAPSHOT").ok();
    build(&bundle("1"));
    upgrade(&offline.output, &offline.dir, "1.1").ok();
    build(&bundle("1"));
    assert_has(&offline.output, "1-SNAPSHOT", "1.1");
    build(&bundle("1").file("new", "content")).says(&["brings the old one back"]);
    assert_has(&offline.output, "1-SNAPSHOT", "1.0");
}

#[test]
fn the_same_content_in_other_bytes_is_still_that_release_and_other_content_is_not() {
    let offline = Offline::new();
    offline.build(&bundle("1.2.3").zip()).ok();
    upgrade(&offline.output, &offline.dir, "1.1").ok();
    Base::new("1.1.3").publish(&offline.base, "1");
    offline
        .build(&bundle("1.2.3").file("lib/core-1.0.jar", core("1.0.1")).zip())
        .fails(2, &["other content", "core-1.0.jar"]);
    offline.build(&bundle("1.2.3").tgz()).ok().says(&["same content"]);
    assert_has(&offline.output, "latest", "1.1");
}

#[test]
fn an_image_from_before_it_gets_no_tag_by_a_promotion_or_a_retag() {
    let world = World::new();
    world.deploy("1.2.3", &bundle("1.2.3"));
    world.build("1.2.3").ok();
    let production = world.repo("prod/orders");
    let promote = || architect(["promote", &world.output.at("1.2.3"), &production.name]);
    promote().ok();
    Base::new("1.1.3").publish(&world.base, "1");
    world.build("1.2.3").arg("--tag-with=candidate").ok();
    upgrade(&production, &world.dir, "1.1").ok();
    architect(["rebase", &world.output.at("1.2.3"), "--upgrade", &world.dir.path("core-1.1.jar")]).ok();

    let held = architect(["retag", &world.output.at("candidate")]).json();
    assert!(held["heldTags"][0]["reason"].as_str().unwrap().contains("--drop upgrades"), "{held}");
    assert_has(&world.output, "latest", "1.1");

    architect(["rebase", &world.output.at("1.2.3"), "--drop=upgrades"]).ok();
    promote().ok();
    assert_has(&production, "latest", "1.1");
    promote().arg("--drop=upgrades").ok();
    assert_has(&production, "latest", "1.0");
}

#[test]
fn an_undo_gives_the_released_jar_back_and_lasts() {
    let world = upgraded(&["--sbom"]);
    let (output, first) = (&world.output, "1.2.3-b1.10.0-wingnut-1.1.2");
    let undo = || architect(["rebase", &output.at("*"), "--drop", "upgrades"]);
    undo().ok();
    world.build("1.2.3").ok();
    assert_eq!(output.digest("latest"), output.digest(first));

    // No image of the new base is without upgrades, so the jar comes from the layer that had it.
    for (base, version) in [("1.1.3", "1.1"), ("1.1.4", "1.2")] {
        Base::new(base).publish(&world.base, "1");
        upgrade(output, &world.dir, version).ok();
        assert_has(output, "latest", version);
    }
    undo().ok();
    assert_has(output, "latest", "1.0");
    assert_eq!(output.image("latest").env("AURORA_VERSION"), Some("1.2.3-b1.10.0-wingnut-1.1.4"));
}

#[test]
fn where_the_released_jar_is_lost_a_build_undoes_it() {
    let world = upgraded(&[]);
    let output = &world.output;
    output.delete_blob(
        output.image("latest").record()["upgrades"]["jars"][0]["replaced"]["layer"]["digest"].as_str().unwrap(),
    );
    Base::new("1.1.3").publish(&world.base, "1");
    architect(["rebase", &output.at("*"), "--drop=upgrades"]).fails(2, &["no longer has its core 1.0", "build again"]);
    assert_has(output, "latest", "1.1");
    world.build("1.2.3").arg("--drop=upgrades").ok();
    assert_has(output, "latest", "1.0");
}

#[test]
fn it_stays_when_its_base_is_withdrawn() {
    let world = World::new();
    world.deploy("1.2.3", &bundle("1.2.3"));
    world.build("1.2.3").ok();
    Base::new("1.1.3").publish(&world.base, "1");
    upgrade(&world.output, &world.dir, "1.1").ok();
    architect(["withdraw", &world.output.name, "--base-version=1.1.3"]).ok();
    assert_has(&world.output, "latest", "1.1");
    upgrade(&world.output, &world.dir, "1.2").ok();
    assert_has(&world.output, "latest", "1.2");
    assert!(world.output.image("latest").env("AURORA_VERSION").unwrap().ends_with("wingnut-1.1.2"));
}

#[test]
fn a_withdrawal_goes_back_to_the_upgraded_image_or_is_refused_if_there_is_none() {
    let world = upgraded(&["--extra-tags=latest"]);
    let plain = world.output.tags().into_iter().find(|tag| tag.starts_with("1.2.3-b") && !tag.contains(".u")).unwrap();
    Base::new("1.1.3").publish(&world.base, "1");
    architect(["rebase", &world.output.at(&plain)]).env("SOURCE_DATE_EPOCH", "4000000000").ok();
    let withdrawal = |version: &str, newer: &str| {
        world.deploy(version, &bundle(version));
        world.build(version).ok();
        architect(["rebase", &world.output.at(version), "--upgrade", newer]).ok();
        architect(["withdraw", &world.output.at(version)])
    };
    let newer = world.dir.write("core-1.1.jar", core("1.1"));
    withdrawal("1.2.4", &newer).ok().hides(&["the new one does not"]);
    assert_has(&world.output, "latest", "1.1");

    world.deploy("1.2.5", &bundle("1.2.5"));
    world.build("1.2.5").ok();
    let refused = withdrawal("1.2.6", &newer);
    let tags = world.output.tags();
    refused.fails(2, &["has core 1.1 in place of 1.0, and the new one does not", "--upgrade first", "--drop upgrades"]);
    assert_eq!(world.output.tags(), tags);
    assert_has(&world.output, "latest", "1.1");
    architect(["withdraw", &world.output.at("1.2.6"), "--drop=upgrades"]).ok();
    assert_eq!(world.output.digest("latest"), world.output.digest("1.2.5"));
}

#[test]
fn an_upgraded_image_that_was_made_without_an_sbom_gets_one_when_its_tags_need_it() {
    let offline = Offline::new();
    offline.build(&bundle("1.2.3").zip()).arg("--sbom").ok();
    upgrade(&offline.output, &offline.dir, "1.1").arg("--drop=sbom").ok();
    architect(["rebase", &offline.output.at("*"), "--drop=upgrades"]).ok();
    let report = upgrade(&offline.output, &offline.dir, "1.1").json();
    let sbom = offline.output.blob(report["images"][0]["sbom"].as_str().unwrap());
    assert!(String::from_utf8(sbom).unwrap().contains("architect:replaced-version"));
}
