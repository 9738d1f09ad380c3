//! `--also-tag` and `--digest-file`.

use super::*;

#[test]
fn a_free_tag_is_written_last_moves_with_a_build_and_stays_in_a_rebase() {
    let world = World::new();
    let file = world.dir.write("digest", "stale");
    let report =
        world.release("1.2.3").args(["--also-tag", "0a1b2c3", "--also-tag", "main", "--digest-file", &file]).json();
    assert_eq!(report["writtenTags"].as_array().unwrap()[4..], ["latest", "0a1b2c3", "main"]);
    let first = world.output.digest("1.2.3");
    assert_eq!((world.dir.read("digest"), world.output.digest("main")), (first.clone(), first.clone()));
    assert_eq!(
        world.build("1.2.3").args(["--also-tag", "main", "--also-tag", "late"]).json()["writtenTags"],
        serde_json::json!(["late"])
    );

    Base::new("1.1.3").publish(&world.base, "1");
    architect(["rebase", &world.output.at("1.2.3")]).ok();
    assert_ne!(world.output.digest("latest"), first);
    assert_eq!(world.output.digest("0a1b2c3"), first);
    world.release("1.0.0").args(["--also-tag", "main", "--tag-with", "trial"]).ok();
    assert_eq!(world.output.digest("main"), world.output.digest("trial"));
}

#[test]
fn a_tag_that_the_rules_own_is_refused_and_leaves_no_digest() {
    let world = World::new();
    world.release("2026.01.5").ok();
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    let (before, file) = (world.output.state(), world.dir.write("digest", "stale"));
    let owned = [
        "latest",
        "7",
        "1.9",
        "2.0.0",
        "2_lts",
        "2026.01",
        "9.0.0-b1-wingnut-1",
        "SNAPSHOT-x",
        "x-SNAPSHOT",
        "sha256-0.sig",
    ];
    for tag in owned {
        world
            .build("1.2.3")
            .args(["--also-tag", tag, "--digest-file", &file])
            .fails(2, &["--also-tag", "that the rules give"]);
    }
    assert_eq!((world.output.state(), world.dir.read("digest")), (before, String::new()));
}
