//! What a mismatch leads to, in each mode and command.

use super::*;

fn working() -> World {
    let world = World::new();
    world.deploy("1.2.3", &orders("1.2.3", 17));
    world.build("1.2.3").ok().hides(&["warning"]);
    world
}

#[test]
fn a_base_with_no_shell_and_no_awk_takes_no_tag_from_a_working_image_and_all_that_is_missing_is_named() {
    let world = working();
    base("1.1.3", &[("bin/.wh.sh", EMPTY), ("usr/bin/.wh.awk", EMPTY)]).publish(&world.base, "1");
    let words = ["/bin/sh", "awk", "Install it in the base", "No tag was written"];
    assert_refused(&world, rebase(&world), &words);
    assert_refused(&world, rebase(&world).arg("--dry-run"), &words);
    assert_refused(&world, world.build("1.2.3"), &words);
    assert_refused(&world, world.release("2.0.0").arg(REGRESSIONS), &["awk", "take latest from"]);
}

#[test]
fn a_java_image_is_not_rebased_onto_a_web_base_while_the_rest_of_the_list_is() {
    let (world, wrench) = (working(), base("2.0.0", &[("usr/bin/.wh.java", EMPTY)]));
    let (shop, wrench_repo) = (world.repo("shop/site"), world.repo("aurora/wrench"));
    wrench.publish(&wrench_repo, "1");
    architect(["build", "-f", "-", "--app-version=1.0.0", "--from", &world.base.at("1"), "-o", &shop.name])
        .stdin(site(true).tgz())
        .ok();
    let both = rebase(&world).args([&shop.at("latest"), "--from", &wrench_repo.at("1")]);
    assert_refused(&world, both, &["needs Java", "Wingnut"]);
    assert_eq!(shop.image("latest").env("BASE_IMAGE_VERSION"), Some("2.0.0"));
}

#[test]
fn in_the_mode_regressions_a_build_on_a_stand_in_base_passes_with_a_warning_that_cannot_be_missed() {
    let world = World::new();
    Base::new("1").bare().publish(&world.base, "1");
    let first = world.release("1.2.3").args(["--quiet", REGRESSIONS]).ok().says(&[
        "warning: THIS IMAGE CANNOT START",
        "/bin/sh",
        "needs Java",
    ]);
    assert!(first.stdout.contains("CANNOT START"), "{first}");
    let check = world.release("1.2.4").arg(REGRESSIONS).json()["startCheck"].take();
    assert_eq!(
        json!([check["mode"], check["mismatches"][0]["need"], check["mismatches"][0]["platform"]]),
        json!(["regressions", "tool:/bin/sh", "linux/amd64"])
    );
    Base::new("2").bare().publish(&world.base, "1");
    assert!(rebase(&world).arg(REGRESSIONS).ok().stdout.contains("CANNOT START"));
}

#[test]
fn one_more_mismatch_is_a_regression_even_where_the_tag_has_another() {
    let world = World::new();
    base("1", &[("usr/bin/.wh.mv", EMPTY)]).publish(&world.base, "1");
    world.release("1.2.3").arg(REGRESSIONS).ok();
    base("2", &[("usr/bin/.wh.mv", EMPTY), ("usr/bin/.wh.tr", EMPTY)]).publish(&world.base, "1");
    assert_refused(&world, rebase(&world).arg(REGRESSIONS), &["need tr", "would take"]);
}

#[test]
fn by_default_even_a_first_delivery_bundle_is_refused_and_off_looks_for_nothing() {
    let world = World::new();
    Base::new("1").bare().publish(&world.base, "1");
    assert_refused(&world, world.release("1.2.3"), &["cannot start", "awk"]);
    assert_refused(&world, world.build("1.2.3").env("START_CHECK", "STRICT"), &["cannot start"]);
    assert_refused(
        &world,
        world.build("1.2.3").env("START_CHECK", "maybe"),
        &["START_CHECK", "strict, regressions or off"],
    );

    let world = working();
    Base::new("2").bare().publish(&world.base, "1");
    world.clear_logs();
    rebase(&world).env("START_CHECK", "strict").args(["--start-check", "off"]).ok().hides(&["warning"]);
    assert_eq!(world.registry_proxy.count("GET", &world.base.image("1").layers()[0]), 0);
    assert_refused(&world, rebase(&world).env("START_CHECK", "strict"), &["cannot start"]);
}

#[test]
fn a_candidate_that_cannot_start_is_not_promoted_over_a_working_image_even_if_it_was_built_unchecked() {
    let world = working();
    base("1.1.3", &[("usr/bin/.wh.awk", EMPTY)]).publish(&world.base, "1");
    for mode in ["regressions", "off"] {
        world.release("1.2.4").args(["--tag-with", mode, "--start-check", mode]).ok();
        assert_refused(&world, architect(["retag", &world.output.at(mode)]), &["awk"]);
        assert_refused(&world, architect(["retag", &world.output.at(mode), REGRESSIONS]), &["awk", "latest"]);
    }
    architect(["retag", &world.output.at("off"), "--start-check", "off"]).ok();
}

#[test]
fn a_temporary_tag_is_guarded_like_any_other() {
    let world = World::new();
    world.release("1.2.3").args(["--tag-with", "try"]).ok();
    Base::new("2").bare().publish(&world.base, "1");
    assert_refused(&world, world.build("1.2.3").args(["--tag-with", "try", REGRESSIONS]), &["take try from"]);
}

#[test]
fn another_tools_image_is_taken_to_work_unless_it_has_no_runtime() {
    for (theirs, status) in [(base("9", &[("usr/bin/.wh.awk", EMPTY)]), 2), (Base::new("9").bare(), 0)] {
        let world = World::new();
        theirs.publish(&world.output, "latest");
        base("2", &[("usr/bin/.wh.awk", EMPTY)]).publish(&world.base, "1");
        world.release("1.2.3").arg(REGRESSIONS).fails(status, &["awk"]);
    }
}

#[test]
fn each_platform_is_checked_and_named() {
    let world = World::new();
    let both = ["linux/amd64", "linux/arm64"];
    Base::new("1").platforms(&both).publish(&world.base, "1");
    world.release("1.2.3").args(["--platform", "all"]).ok();
    base("2", &[("usr/bin/java", File(0o755, &elf(AMD64, "")))]).platforms(&both).publish(&world.base, "1");
    assert_refused(&world, rebase(&world), &["linux/arm64: /usr/bin/java is compiled for amd64"]);
    world.release("2.0.0").fails(2, &["runs on linux/arm64", "--drop platforms"]);
    world.build("2.0.0").arg("--drop=platforms").ok().hides(&["warning"]);
}

#[test]
fn a_web_image_needs_a_recent_nginx_with_its_types_and_node_only_for_a_backend() {
    let no_node = base("1", &[("usr/bin/.wh.node", EMPTY)]);
    assert_fits(&site(false), &no_node);
    assert_eq!(found(&site(true), &no_node).0, ["node"]);
    let old = [noise("code", 200_000), b"\0nginx version: nginx/1.16.1\0".to_vec()].concat();
    for (item, need) in [
        (("usr/bin/nginx", File(0o755, &old)), "nginx-version"),
        (("usr/bin/.wh.nginx", EMPTY), "nginx"),
        (("etc/.wh.nginx", EMPTY), "mime-types"),
        (("usr/bin/.wh.mktemp", EMPTY), "tool:mktemp"),
    ] {
        assert_eq!(found(&site(false), &base("1", &[item])).0, [need]);
    }
    let (unmet, warnings) = found(&site(false), &base("1", &[("usr/bin/nginx", PROGRAM)]));
    assert!(unmet.is_empty() && warnings.contains("cannot tell the version of the base's nginx"));
}

#[test]
fn another_tools_image_keeps_its_tag_where_one_of_its_platforms_has_java() {
    let world = World::new();
    let entries = [("amd64", Base::new("0")), ("arm64", Base::new("0").bare())].map(|(architecture, image)| {
        image.config(move |config| config["architecture"] = architecture.into()).publish(&world.output, architecture);
        let mut entry =
            world.output.put_manifest(None, world.output.image(architecture).manifest.to_string().as_bytes());
        entry["platform"] = json!({"os": "linux", "architecture": architecture});
        entry
    });
    let index = json!({"schemaVersion": 2, "mediaType": image::OCI_INDEX, "manifests": entries});
    world.output.put_manifest(Some("latest"), index.to_string().as_bytes());
    base("2", &[("usr/bin/.wh.awk", EMPTY)]).publish(&world.base, "1");
    world.maven.deploy("no.example:orders:1.2.3", &orders("1.2.3", 17).zip());
    assert_refused(&world, world.build("1.2.3").args(["--tag-overwrite", REGRESSIONS]), &["need awk", "take latest"]);
}
