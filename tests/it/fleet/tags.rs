//! What the rebase of a pattern does to tags, and what it reports.

use super::*;

#[test]
fn a_dry_run_gives_the_counts_of_the_real_run_and_a_rollback_gives_every_tag_its_digest_again() {
    let world = fleet(&["shop/orders", "shop/vat"], &["1.2.3", "1.3.0", "2.0.0", "x-SNAPSHOT"]);
    Base::new("9").publish(&world.repo("shop/foreign"), "1.0");
    world.output.tag("1.2.3", "production");
    let (before, old_base) = (world.output.state(), world.base.digest("1"));
    patch(&world);
    let all = pattern(&world, "shop/*");
    let choice = [&*all];
    let rebase = || architect(["rebase", "--move-tag=production"]).args(choice);
    let expected = json!({"rebased": 8, "foreign": 1});
    assert_eq!(counts(&rebase().arg("--dry-run").json()), expected);
    assert_eq!(world.output.state(), before);

    let outcome = rebase().arg("--json").ok().says(&["(8 of 8)"]);
    assert_eq!(counts(&outcome.json()), expected);
    let report = outcome.json();
    let latest =
        report["images"].as_array().unwrap().iter().find(|it| it["name"] == world.output.at("latest")).unwrap();
    assert_eq!(latest["previousDigest"], before["latest"]);
    architect(["status", "--check"]).args(choice).ok();
    assert_eq!(counts(&rebase().json()), json!({"current": 8, "foreign": 1}));

    world.base.tag(&old_base, "1");
    assert!(rebase().ok().stdout.contains(&format!("was {}", latest["digest"].as_str().unwrap())));
    let after = world.output.state();
    assert!(before.iter().all(|(tag, digest)| after[tag] == *digest), "{before:#?} {after:#?}");
}

#[test]
fn two_names_of_one_image_count_once_and_both_name_the_previous_digest() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    let before = world.output.digest("latest");
    patch(&world);
    for flag in ["--dry-run", "--quiet"] {
        let report = architect(["rebase", "-j1", flag, &world.output.at("1"), &world.output.at("latest")]).json();
        assert_eq!(counts(&report), json!({"rebased": 1}));
        assert_eq!([&report["images"][0]["previousDigest"], &report["images"][1]["previousDigest"]], [&*before; 2]);
    }
}

#[test]
fn a_moved_tag_goes_to_the_rebase_of_its_own_image_and_other_custom_tags_stay() {
    let world = fleet(&["shop/orders"], &["1.2.3", "1.3.0"]);
    ["production", "staging"].iter().for_each(|tag| world.output.tag("1.2.3", tag));
    patch(&world);
    let rebase = |tag: &str| architect(["rebase", &world.output.at("latest"), "--move-tag", tag]);
    rebase("1.2.3-b1.10.0-wingnut-1.1.2").fails(2, &["never moves"]);
    assert_eq!(counts(&rebase("production").json()), json!({"rebased": 2}));
    assert_eq!(world.output.digest("production"), world.output.digest("1.2.3-b1.10.0-wingnut-1.1.3"));
    assert_eq!(base_of(&world.output, "staging"), "1.1.2");
    architect(["rebase", &world.output.at("staging")]).ok().says(&["--move-tag staging"]);
}

#[test]
fn a_covered_tag_that_cannot_move_is_reported_and_a_named_foreign_image_still_fails() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    world.output.tag("1.2.3", "7");
    Base::new("9").publish(&world.output, "0.9");
    patch(&world);
    let outcome = architect(["rebase", "--json", &world.output.at("*")]).ok().says(&["7 is a custom tag"]);
    assert_eq!(counts(&outcome.json()), json!({"rebased": 1, "held": 1, "foreign": 1}));
    architect(["rebase", &world.output.at("*"), &world.output.at("0.9")]).fails(2, &["no build record"]);
}

#[test]
fn two_images_of_one_build_each_name_their_own_previous_digest() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    world.output.tag("1.2.3", "production");
    patch(&world);
    architect(["rebase", &world.output.at("*")]).ok();
    let before = world.output.state();
    Base::new("1.1.4").publish(&world.base, "1");
    let report = architect(["rebase", &world.output.at("*"), "--move-tag=production"]).json();
    let previous = [0, 1].map(|row| report["images"][row]["previousDigest"].clone());
    assert_eq!(previous, [&*before["latest"], &*before["production"]]);
}

#[test]
fn a_promoted_candidate_is_patched_after_its_aurora_version_was_deleted() {
    let world = World::new();
    world.release("1.2.3").arg("--tag-with=pr-12").ok();
    architect(["retag", &world.output.at("pr-12")]).ok();
    let tags = format!("{}/_manifests/tags", world.registry.stored("shop/orders"));
    std::fs::remove_dir_all(format!("{tags}/1.2.3-b1.10.0-wingnut-1.1.2")).unwrap();
    patch(&world);
    assert_eq!(counts(&architect(["rebase", &world.output.at("*")]).json()), json!({"rebased": 1}));
}
