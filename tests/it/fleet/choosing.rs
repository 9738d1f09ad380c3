//! Which images a pattern and its flags lead to.

use super::*;
use crate::support::http::Response;

#[test]
fn a_path_covers_every_repository_below_it_on_every_page_and_each_image_once() {
    let world = fleet(&["shop/orders", "shop/eu/vat", "shopping/list"], &["1.2.3"]);
    world.registry_proxy.on("GET", "_catalog", |mut request, upstream| {
        let last = request.params("last").first().map(|last| format!("&last={last}")).unwrap_or_default();
        request.target = format!("{}?n=1{last}", request.path());
        upstream.pass(&request)
    });
    let both = ["shop/eu/vat latest,1,1.2,1.2.3 current", "shop/orders latest,1,1.2,1.2.3 current"];
    assert_eq!(status(&[&pattern(&world, "shop/*")]), both);
    assert!(world.registry_proxy.count("GET", "_catalog") >= 4);
    assert_eq!(status(&[&pattern(&world, "shop/*"), &world.output.at("*"), &pattern(&world, "shop/eu/*")]), both);
    assert_eq!(status(&[&pattern(&world, "*")]).len(), 4);
}

#[test]
fn tags_say_which_images_a_pattern_covers() {
    let world = fleet(&["shop/orders"], &["1.2.3", "1.2.4", "1.3.0", "x-SNAPSHOT"]);
    let all = world.output.at("*");
    assert_eq!(status(&[&all]).len(), 4);
    assert_eq!(
        status(&[&all, "--tags=latest,major,minor"]),
        ["shop/orders latest,1,1.3 current", "shop/orders 1.2 current"]
    );
    assert_eq!(status(&[&all, "--tags=patch"]).len(), 3);
    assert_eq!(status(&[&all, "--tags=snapshot"]).len(), 1);
    world.output.tag("1.2.3", "production");
    assert_eq!(status(&[&all, "--tags=custom"]), ["shop/orders production current"]);
    let with_production = status(&[&all, "--tags=latest", "--also-tag=production"]);
    assert_eq!(with_production, ["shop/orders latest current", "shop/orders production current"]);
}

#[test]
fn a_list_takes_patterns_digests_and_layouts() {
    let (world, offline) = (fleet(&["shop/orders"], &["1.2.3"]), Offline::new());
    offline.build(&Bundle::java("orders", "1.2.3").zip()).ok();
    let running = format!("{}@{}", world.output.name, world.output.digest("latest"));
    let list =
        format!("\u{feff}# running\r\n{running}\r\ndocker-pullable://{running}\r\n{}\r\n", offline.output.at("*"));
    let report = architect(["status", "--list", "-"]).stdin(list).json();
    assert_eq!(
        (&report["current"], &report["images"][1]["tags"]),
        (&json!(2), &json!(["latest", "1", "1.2", "1.2.3"]))
    );
}

#[test]
fn shards_divide_the_repositories_and_together_patch_each_once() {
    let names = ["shop/a", "shop/b", "shop/c", "shop/d", "shop/e"];
    let world = fleet(&names, &["1.2.3"]);
    patch(&world);
    let rebased = |shard: &str| {
        let report = architect(["rebase", &pattern(&world, "shop/*"), "--shard", shard]).json();
        assert_eq!(report["current"], 0);
        report["rebased"].as_u64().unwrap()
    };
    // Pods of different releases must agree, so the division is fixed.
    assert_eq!(["0/3", "1/3", "2/3"].map(rebased), [0, 2, 3]);
    architect(["status", &pattern(&world, "shop/*"), "--check"]).ok();
    assert_eq!(status(&[&pattern(&world, "shop/*"), "--shard=0/100000"]), [""; 0]);
}

#[test]
fn only_base_chooses_and_a_move_to_another_base_needs_it() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    let (other, web, all) = (world.repo("aurora/wrench"), world.repo("shop/web"), pattern(&world, "shop/*"));
    Base::new("7").publish(&other, "1");
    world.build_with("1.2.3", &other.at("1"), &web.name).ok();
    for name in ["wingnut", "aurora/wingnut:1", &world.base.name] {
        assert_eq!(status(&[&all, "--only-base", name]), ["shop/orders latest,1,1.2,1.2.3 current"]);
    }
    for name in ["wingnut:2", "other/wingnut", "elsewhere.example/aurora/wingnut"] {
        architect(["status", &all, "--only-base", name]).fails(2, &["no chosen image", "aurora/wrench:1"]);
    }

    Base::new("2.0.0").publish(&world.base, "2");
    let move_all = || architect(["rebase", &all, "--from", "aurora/wingnut:2"]);
    move_all().fails(2, &["--only-base"]);
    assert_eq!(counts(&move_all().arg("--only-base=wingnut:1").json()), json!({"rebased": 1}));
    assert_eq!(counts(&move_all().arg("--only-base=wingnut:1").json()), json!({}));
    assert_eq!([base_of(&world.output, "latest"), base_of(&web, "latest")], ["2.0.0", "7"]);
}

#[test]
fn a_refused_catalog_is_named_with_the_form_that_needs_none() {
    let world = World::with(Auth::Bearer);
    let as_user = |run: Architect, login: Login| run.docker_config(&login.config(&world.registry_proxy.host));
    as_user(world.release("1.2.3"), Login::PUSH).ok();
    let all = || architect(["status", &pattern(&world, "shop/*")]);
    as_user(all(), Login::PUSH).ok();
    as_user(all(), Login::PULL).fails(2, &["refuses its catalog", &pattern(&world, "shop/NAME:*")]);
    as_user(architect(["status", &world.output.at("*")]), Login::PULL).ok();
    world.registry_proxy.on("GET", "_catalog", |_, _| Response::new(404).into());
    as_user(all(), Login::PUSH).fails(2, &["has no catalog", "NAME:*"]);
}

#[test]
fn what_matches_nothing_or_is_no_pattern_is_an_error() {
    let world = fleet(&["shop/orders"], &["1.2.3"]);
    for command in ["status", "rebase"] {
        for (path, flags, cause) in [
            ("shoe/*", "", "matches no repository"),
            ("shop/order:*", "", "matches no tag"),
            ("shop/*", "--tags=snapshot", "matches no tag of the kinds snapshot"),
            ("shop/ord*", "", "is no pattern"),
            ("shop/*:latest", "", "--tags"),
            ("shop/orders:1:*", "", "is no pattern"),
            ("Shop/*", "", "lower-case"),
            ("shop/*", "--tags=all", "no kind of tag"),
            ("shop/orders", "--tags=patch", "there is none"),
            ("shop/*", "--shard=3/3", "counts from 0"),
            ("shop/*", "--shard=0/1 --only-base=wingnutt", "no chosen image"),
            ("shop/*", "--exclude=shop/a,shop/b", "neither a repository nor a tag"),
            ("shop/*", "--also-tag=prodution", "has the tag prodution"),
        ] {
            architect([command, &pattern(&world, path)]).args(flags.split_whitespace()).fails(2, &[cause]);
        }
        architect([command, "shop/*"]).fails(2, &["HOST/PATH/*"]);
    }
}
