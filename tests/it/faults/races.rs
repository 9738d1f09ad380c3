//! Builds of different versions at the same time.

use crate::support::*;
use std::sync::{Arc, Barrier};

const VERSIONS: [&str; 16] = [
    "1.9.0", "2.0.10", "1.2.3", "2.1.0", "1.10.0", "2.0.9", "1.2.10", "0.9.0", "1.10.1", "2.1.1", "1.2.9", "0.9.1",
    "1.9.7", "2.0.0", "1.2.0", "0.10.0",
];
const FLOATING: [(&str, &str); 11] = [
    ("latest", "2.1.1"),
    ("2", "2.1.1"),
    ("2.1", "2.1.1"),
    ("2.0", "2.0.10"),
    ("1", "1.10.1"),
    ("1.10", "1.10.1"),
    ("1.9", "1.9.7"),
    ("1.2", "1.2.10"),
    ("0", "0.10.0"),
    ("0.10", "0.10.0"),
    ("0.9", "0.9.1"),
];

fn race(world: &World, output: &Repo) {
    for version in VERSIONS {
        world.deploy(version, &Bundle::java("orders", version));
    }
    let builds = VERSIONS.map(|version| world.build_with(version, &world.base.at("1"), &output.name).spawn());
    builds.into_iter().for_each(|build| drop(build.wait().ok()));
    for (tag, version) in FLOATING {
        assert_eq!(output.image(tag).env("APP_VERSION"), Some(version), "at {tag}");
    }
    for version in VERSIONS {
        let image = output.image(version);
        image.assert_complete();
        assert_eq!(image.digest, output.digest(&format!("{version}-b1.10.0-wingnut-1.1.2")));
    }
    assert_eq!(output.tags().len(), 2 * VERSIONS.len() + FLOATING.len());
}

#[test]
fn sixteen_builds_into_one_repository_leave_every_floating_tag_on_the_highest_release() {
    let world = World::new();
    race(&world, &world.output);
}

#[test]
fn sixteen_builds_that_all_decide_before_any_writes_end_the_same() {
    let world = World::new();
    let everyone = Barrier::new(VERSIONS.len());
    world.registry_proxy.on_first(VERSIONS.len(), "PUT", "-wingnut-", move |request, upstream| {
        everyone.wait();
        upstream.pass(&request)
    });
    race(&world, &world.output);
}

#[test]
fn sixteen_builds_into_one_layout_leave_every_floating_tag_on_the_highest_release() {
    let world = World::new();
    race(&world, &Repo::layout(world.dir.path("out")));
}

/// Starts a build, and holds back its write of `latest` until the returned function is called.
fn held_at_latest(world: &World, version: &str) -> impl FnOnce() + use<> {
    let gate = Arc::new(Barrier::new(2));
    let held = gate.clone();
    world.registry_proxy.on_first(1, "PUT", "/manifests/latest", move |request, upstream| {
        held.wait();
        upstream.pass(&request)
    });
    world.clear_logs();
    let build = world.release(version).spawn();
    wait_for("the write of latest", || (world.registry_proxy.count("PUT", "/manifests/latest") > 0).then_some(()));
    move || {
        gate.wait();
        build.wait().ok();
    }
}

#[test]
fn a_slow_build_that_overwrites_a_higher_release_gives_the_tag_back() {
    let world = World::new();
    let finish = held_at_latest(&world, "1.2.3");
    world.release("1.3.0").ok();
    finish();
    assert_eq!(world.output.digest("latest"), world.output.digest("1.3.0"));
}

#[test]
fn a_release_that_appears_while_a_tag_is_being_given_back_still_ends_up_with_it() {
    let world = World::new();
    let finish = held_at_latest(&world, "1.2.3");
    world.release("1.3.0").ok();
    let (gate, giving_back) = (Arc::new(Barrier::new(2)), world.output.manifest("1.3.0"));
    let held = gate.clone();
    world.registry_proxy.on_first(1, "PUT", "/manifests/latest", move |request, upstream| {
        assert_eq!(request.body, giving_back);
        held.wait();
        upstream.pass(&request)
    });
    world.clear_logs();
    std::thread::scope(|scope| {
        scope.spawn(finish);
        wait_for("the tag to be given back", || (world.registry_proxy.count("PUT", "/latest") > 0).then_some(()));
        let third = world.release("1.4.0").run();
        gate.wait();
        third.ok();
    });
    assert_eq!(world.output.digest("latest"), world.output.digest("1.4.0"));
}

#[test]
fn a_build_that_is_overtaken_by_one_on_a_newer_base_gives_every_tag_back() {
    let world = World::new();
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    let direct = world.registry.repo("shop/orders");
    let rival = world.build_with("1.2.3", &world.base.at("1"), &direct.name);
    let (base, rival) = (world.base.clone(), std::sync::Mutex::new(Some(rival)));
    world.registry_proxy.on_first(1, "PUT", "-wingnut-1.1.2", move |request, upstream| {
        Base::new("1.1.3").publish(&base, "1");
        rival.lock().unwrap().take().unwrap().ok();
        upstream.pass(&request)
    });
    assert_eq!(world.build("1.2.3").json()["tags"], serde_json::json!(["1.2.3-b1.10.0-wingnut-1.1.2"]));
    for tag in ["1.2.3", "1.2", "1", "latest"] {
        assert_eq!(world.output.digest(tag), world.output.digest("1.2.3-b1.10.0-wingnut-1.1.3"), "{tag}");
    }
}

#[test]
fn one_version_on_two_bases_is_rebased_to_one_digest_whichever_image_is_read_first() {
    let world = World::new();
    world.release("1.2.3").ok();
    Base::new("1.1.3").publish(&world.base, "1");
    world.build("1.2.3").args(["--extra-tags", "patch"]).ok();
    Base::new("1.1.4").publish(&world.base, "1");
    let digests = [("a", "latest"), ("b", "1.2.3")].map(|(name, slow)| {
        let copy = world.repo(&format!("shop/{name}"));
        output_of(tool("cp").args([
            "-r",
            &world.registry.stored("shop/orders"),
            &world.registry.stored(&format!("shop/{name}")),
        ]));
        world.registry_proxy.on("GET", &format!("/{name}/manifests/{}", copy.digest(slow)), |request, upstream| {
            std::thread::sleep(std::time::Duration::from_millis(300));
            upstream.pass(&request)
        });
        architect(["rebase", &copy.at("*")]).env("SOURCE_DATE_EPOCH", "1").ok();
        assert_eq!(copy.digest("latest"), copy.digest("1.2.3"));
        copy.digest("latest")
    });
    assert_eq!(digests[0], digests[1]);
}
