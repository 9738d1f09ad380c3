//! What happens in the repository while a rebase runs.

use super::{aurora, bases, move_base, versions};
use crate::support::*;
use std::sync::{Arc, Barrier};

/// A repository with 1.2.3, whose base has been patched since.
fn stale() -> World {
    let world = World::new();
    world.release("1.2.3").ok();
    move_base(&world, "1.1.3");
    world
}

/// Rebases `latest`, and does something else while the write of `tag` is on its way.
fn during_write_of(world: &World, tag: &str, meanwhile: impl FnOnce()) -> Outcome {
    let (gate, path) = (Arc::new(Barrier::new(2)), format!("/manifests/{tag}"));
    let held = gate.clone();
    world.clear_logs();
    world.registry_proxy.on_first(1, "PUT", &path, move |request, upstream| {
        held.wait();
        upstream.pass(&request)
    });
    let rebase = architect(["rebase", "--json", &world.output.at("latest")]).spawn();
    wait_for("the write", || (world.registry_proxy.count("PUT", &path) > 0).then_some(()));
    meanwhile();
    gate.wait();
    rebase.wait().ok()
}

#[test]
fn a_release_that_is_tagged_before_the_rebase_writes_is_never_written_over() {
    let world = stale();
    let report = during_write_of(&world, "1.2.3-b", || drop(world.release("1.3.0").ok())).json();
    assert_eq!(versions(&world, ["1.2", "1", "latest"]), ["1.2.3", "1.3.0", "1.3.0"]);
    assert_eq!(world.registry_proxy.count("PUT", "/manifests/latest"), 1);
    assert_eq!(report["images"][0]["status"], "held");
}

#[test]
fn a_release_that_the_rebase_writes_over_gets_its_tag_back() {
    let world = stale();
    during_write_of(&world, "latest", || drop(world.release("1.3.0").ok())).says(&["goes to", "1.3.0"]);
    assert_eq!(versions(&world, ["1.2", "1", "latest"]), ["1.2.3", "1.3.0", "1.3.0"]);
}

#[test]
fn a_new_build_of_the_same_version_that_the_rebase_writes_over_gets_its_tag_back() {
    let world = stale();
    during_write_of(&world, "latest", || drop(world.build("1.2.3").env("BUILDER_VERSION", "2").ok()));
    assert_eq!(aurora(&world, "latest"), "1.2.3-b2-wingnut-1.1.3");

    move_base(&world, "1.1.4");
    during_write_of(&world, "latest", || {
        move_base(&world, "1.1.5");
        world.build("1.2.3").env("BUILDER_VERSION", "2").ok();
    });
    assert_eq!(bases(&world, ["1.2.3", "latest"]), ["1.1.5"; 2]);
}

#[test]
fn a_candidate_a_lower_fix_or_another_rebase_during_the_run_does_not_undo_a_rollback() {
    let world = World::new();
    world.release("1.2.3").ok();
    world.release("1.3.0").ok();
    world.output.tag("1.2.3", "latest");
    move_base(&world, "1.1.3");
    during_write_of(&world, "latest", || {
        architect(["rebase", &world.output.at("1.3.0")]).ok();
        world.release("2.0.0").args(["--tag-with", "2.0.0-build-17-a"]).ok();
        world.release("1.2.4").ok();
    });
    assert_eq!(aurora(&world, "latest"), "1.2.3-b1.10.0-wingnut-1.1.3");
}

#[test]
fn a_tag_that_is_moved_by_hand_during_the_run_stays_where_it_was_put() {
    let world = World::new();
    world.release("1.2.2").ok();
    world.release("1.2.3").ok();
    move_base(&world, "1.1.3");
    during_write_of(&world, "1.2.3-b", || world.output.tag("1.2.2", "latest"));
    assert_eq!(versions(&world, ["1", "latest"]), ["1.2.3", "1.2.2"]);
}
