//! `rebase` makes the image that a build on the new base would, or says why not.

use super::{aurora, bases, move_base, put_foreign, versions};
use crate::support::*;
use serde_json::json;

fn rebase(world: &World, tag: &str) -> Architect {
    architect(["rebase", &world.output.at(tag)])
}

#[test]
fn a_rebase_gives_the_image_that_a_build_on_the_new_base_would() {
    let world = World::new();
    let (certificate, _) = pki::CA.write(&world.dir, "ca");
    let flags = ["--trust-cert", &certificate, "--label", "team=shop", "--extra-tags", "patch,major"];
    let old_base = Base::new("1.1.2").layer("dropped", b"x").config(|config| {
        config["config"]["Env"].as_array_mut().unwrap().extend(["OLD=1".into(), "TZ=UTC".into()]);
        config["config"]["Labels"] = json!({"old": "1"});
        config["config"]["User"] = "185".into();
    });
    old_base.publish(&world.base, "1");
    world.release("1.2.3").args(flags).ok();
    let old = world.output.image("1.2.3");

    move_base(&world, "1.1.3");
    world.clear_logs();
    rebase(&world, "1").env("SOURCE_DATE_EPOCH", "1000").env("BUILDER_VERSION", "7.0.0").ok();
    assert!(world.maven_proxy.log().is_empty());
    assert_eq!(world.registry_proxy.count("PUT", "/blobs/"), 1, "only the config is new");
    assert_eq!(world.output.tags(), ["1", "1.2.3", "1.2.3-b1.10.0-wingnut-1.1.2", "1.2.3-b1.10.0-wingnut-1.1.3"]);

    let (rebased, fresh) = (world.output.image("1"), world.repo("shop/fresh"));
    assert_eq!(rebased.layers()[1..], old.layers()[2..]);
    world.build_with("1.2.3", &world.base.at("1"), &fresh.name).args(flags).env("SOURCE_DATE_EPOCH", "1000").ok();
    assert_eq!(rebased.config, fresh.image("1").config);
    assert_eq!(rebased.digest, fresh.digest("1"));
}

#[test]
fn the_rebase_of_an_old_release_leaves_the_higher_tags_alone() {
    let world = World::new();
    world.release("1.2.3").ok();
    world.release("1.3.0").ok();
    move_base(&world, "1.1.3");
    rebase(&world, "1.2.3").ok();
    assert_eq!(bases(&world, ["1.2.3", "1.2", "1", "latest"]), ["1.1.3", "1.1.3", "1.1.2", "1.1.2"]);
    assert_eq!(versions(&world, ["1", "latest"]), ["1.3.0"; 2]);
}

#[test]
fn from_names_another_base_which_later_rebases_then_follow() {
    let world = World::new();
    world.release("1.2.3").ok();
    let other = world.repo("aurora/wingnut21");
    Base::new("2.0.0").publish(&other, "2");
    rebase(&world, "latest").args(["--from", &other.at("2")]).ok();
    Base::new("2.0.1").publish(&other, "2");
    rebase(&world, "latest").ok();
    assert_eq!(aurora(&world, "latest"), "1.2.3-b1.10.0-wingnut21-2.0.1");
}

#[test]
fn an_image_that_is_already_on_its_base_is_left_as_it_is() {
    let world = World::new();
    world.release("1.2.3").ok();
    world.clear_logs();
    rebase(&world, "latest").ok();
    assert_eq!(world.registry_proxy.count("PUT", ""), 0);
}

#[test]
fn a_base_that_changed_under_the_same_version_is_refused() {
    let world = World::new();
    world.release("1.2.3").ok();
    let before = world.output.state();
    Base::new("1.1.2").layer("patch", b"x").publish(&world.base, "1");
    rebase(&world, "latest").fails(2, &["BASE_IMAGE_VERSION"]);
    assert_eq!(world.output.state(), before);
}

#[test]
fn a_temporary_build_is_refused_until_it_is_promoted() {
    let world = World::new();
    world.release("1.2.3").env("TAG_WITH", "try").ok();
    move_base(&world, "1.1.3");
    rebase(&world, "try").fails(2, &["temporary", "retag"]);
    assert_eq!(world.output.tags(), ["try"]);

    architect(["retag", &world.output.at("try")]).ok();
    rebase(&world, "1.2.3").ok();
    assert_eq!(bases(&world, ["latest", "try"]), ["1.1.3", "1.1.2"]);
}

#[test]
fn a_rejected_candidate_is_refused_even_when_its_aurora_version_exists() {
    let world = World::new();
    world.release("2.0.0-rc.1").env("TAG_WITH", "rejected").ok();
    world.deploy("2.0.0-rc.1", &Bundle::java("orders", "2.0.0-rc.1").file("fix", "x"));
    world.build("2.0.0-rc.1").ok();
    move_base(&world, "1.1.3");
    rebase(&world, "rejected").fails(2, &["temporary"]);
}

#[test]
fn an_image_with_no_record_is_refused_by_name() {
    let world = World::new();
    put_foreign(&world, "1.2.3", Some("1.2.3"));
    rebase(&world, "1.2.3").fails(2, &["shop/orders:1.2.3", "record"]);
}

#[test]
fn an_image_made_from_a_built_one_does_not_pass_for_it() {
    let world = World::new();
    world.release("1.2.3").ok();
    let (patch, direct) =
        (world.dir.write("patch.tar", bundle::tar([("patch", 0o644, &b"x"[..])])), world.registry.repo("shop/orders"));
    output_of(tool("crane").args(["append", "-b", &direct.at("1.2.3"), "-f", &patch, "-t", &direct.at("patched")]));
    move_base(&world, "1.1.3");
    rebase(&world, "patched").fails(2, &["patched", "record"]);
}

#[test]
fn a_doozer_image_is_refused_when_its_destination_would_change() {
    let world = World::new();
    let base = |version, destination: &'static str| {
        let labelled = move |config: &mut serde_json::Value| {
            config["config"]["Labels"] = json!({"www.skatteetaten.no-destinationPath": destination});
        };
        Base::new(version).config(labelled).publish(&world.base, "1");
    };
    let bundle = Bundle::empty("tool").metadata(&json!({"doozer": {"fileName": "tool"}})).file("tool", "x");
    world.maven.deploy_as("no.example:orders:1.2.3", maven::DOOZER, &bundle.zip());
    base("1", "/opt/a");
    world.build("1.2.3").ok();
    base("2", "/opt/a");
    rebase(&world, "latest").ok();

    base("3", "/opt/b");
    rebase(&world, "latest").fails(2, &["/opt/b"]);
    assert_eq!(bases(&world, ["latest"]), ["2"]);
    world.build("1.2.3").ok();
    assert_eq!(world.output.image("latest").text("/opt/b/tool"), "x");
}
