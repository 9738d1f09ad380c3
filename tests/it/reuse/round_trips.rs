//! How many requests each kind of run makes. `docs/performance.md` has these counts.

use super::service;
use crate::support::http::{Request, Response};
use crate::support::*;
use serde_json::json;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A base of three layers, all new, whose findings are attached.
fn publish_base(world: &World, version: &str) {
    Base::new(version).layer("a", &noise(version, 10)).layer("b", &noise(version, 20)).publish(&world.base, "1");
    architect(["check-base", &world.base.at("1"), "--attach"]).ok();
}

#[track_caller]
fn requests(world: &World, run: Architect) -> usize {
    world.clear_logs();
    run.ok();
    let log = world.registry_proxy.log();
    log.iter().for_each(|seen| println!("{} {:.90} {:?}", seen.request.method, seen.request.target, seen.status));
    println!("-- {} requests", log.len());
    log.len()
}

fn storage(world: &World, name: &str) -> String {
    world.registry.stored(&format!("shop/{name}"))
}

/// In the registry's storage a repository is only links to blobs.
fn copies(world: &World, prefix: &str, count: usize) {
    std::fs::create_dir_all(storage(world, prefix.rsplit_once('/').unwrap_or_default().0)).unwrap();
    for n in 0..count {
        output_of(tool("cp").args(["-r", &storage(world, "orders"), &storage(world, &format!("{prefix}{n}"))]));
    }
}

fn copy_tag(world: &World, tag: &str, names: impl Iterator<Item = String>) {
    let tags = format!("{}/_manifests/tags", storage(world, "orders"));
    let script = r#"cd "$1" && tag=$2 && shift 2 && for name; do cp -r "$tag" "$name"; done"#;
    output_of(tool("sh").args(["-c", script, "sh", &tags, tag]).args(names));
}

/// Serves the output's tag list as a registry with pages does, with `more` tags that name nothing.
fn paged(world: &World, more: Vec<String>, largest: usize) {
    world.registry_proxy.on("GET", "shop/orders/tags/list", move |request, upstream| {
        let real: serde_json::Value =
            serde_json::from_slice(&upstream.ask(&Request::new("GET", request.path())).body).unwrap();
        let real = real["tags"].as_array().into_iter().flatten().map(|tag| tag.as_str().unwrap());
        let mut tags: Vec<&str> = real.chain(more.iter().map(String::as_str)).collect();
        tags.sort_unstable();
        let size = request.params("n").first().map_or(100, |size| size.parse().unwrap());
        if size > largest {
            return Response::error(400, "PAGINATION_NUMBER_INVALID", "too many").into();
        }
        let rest =
            &tags[request.params("last").first().map_or(0, |last| tags.partition_point(|tag| *tag <= last.as_str()))..];
        let page = Response::new(200).json(&json!({"tags": rest[..size.min(rest.len())]}));
        match rest.get(size) {
            Some(_) => page
                .header("Link", format!("<{}?last={}&n={size}>; rel=\"next\"", request.path(), rest[size - 1]))
                .into(),
            None => page.into(),
        }
    });
}

#[test]
fn an_image_of_eleven_layers_is_built_changed_kept_and_rebased() {
    let world = World::new();
    publish_base(&world, "1");
    world.deploy("1.0.0", &service("1.0.0"));
    world.deploy("1.0.1", &service("1.0.1"));
    let first = requests(&world, world.build("1.0.0"));
    assert_eq!(world.output.image("1").layers().len(), 3 + 11);
    let (changed, same) = (requests(&world, world.build("1.0.1")), requests(&world, world.build("1.0.1")));
    assert_eq!(world.registry_proxy.count("GET", "") + world.registry_proxy.count("HEAD", ""), same);
    publish_base(&world, "2");
    let rebased = requests(&world, architect(["rebase", &world.output.at("1.0.1")]));
    assert_eq!([first, changed, same, rebased], [46, 37, 23, 42]);
}

#[test]
fn each_further_image_of_a_fleet_costs_little() {
    let world = World::new();
    publish_base(&world, "1");
    world.release("1.0.0").ok();
    copies(&world, "few/", 1);
    copies(&world, "many/", 11);
    publish_base(&world, "2");
    let each = |command: &str| {
        let [few, many] = ["few", "many"].map(|path| {
            requests(&world, architect([command, &format!("{}/shop/{path}/*", world.registry_proxy.host)]));
            // The base is asked for once, and its tag again each second.
            world.registry_proxy.log().iter().filter(|seen| seen.request.target.starts_with("/v2/shop/")).count()
        });
        (many - few) / 10
    };
    assert_eq!([each("status"), each("rebase"), each("rebase")], [7, 35, 7]);
}

#[test]
fn the_releases_of_one_repository_share_its_checks_and_each_keeps_its_own_tags() {
    let world = World::new();
    publish_base(&world, "1");
    let versions = Vec::from_iter((0..6).map(|patch| format!("1.0.{patch}")));
    versions.iter().for_each(|version| drop(world.release(version).ok()));
    publish_base(&world, "2");
    requests(&world, architect(["rebase", &world.output.at("*")]));

    // How many looks at the list and the floating tags are shared depends on timing.
    let log = world.registry_proxy.log();
    let once = |seen: &&proxy::Seen| seen.request.method == "HEAD" || seen.request.target.contains("mount=");
    let mut asked = Vec::from_iter(log.iter().filter(once).map(|seen| &seen.request.target));
    asked.retain(|target| target.starts_with("/v2/shop/"));
    assert_eq!(asked.len(), std::collections::HashSet::<_>::from_iter(&asked).len());
    for (tag, version) in
        versions.iter().map(|it| (it.as_str(), it)).chain(["1.0", "1", "latest"].map(|it| (it, &versions[5])))
    {
        let image = world.output.image(tag);
        image.assert_complete();
        assert_eq!(image.env("AURORA_VERSION").unwrap(), format!("{version}-b1.10.0-wingnut-2"));
    }
    assert!(requests(&world, architect(["rebase", &world.output.at("*")])) <= 2 * world.output.tags().len());
}

#[test]
#[ignore = "slow: make test-all"]
fn a_long_tag_list_is_read_twice_in_large_pages_and_still_holds_a_tag() {
    for (largest, expected) in [(1000, 1 + 2 * 21), (100, 1 + 2 * (201 + 1))] {
        let world = World::new();
        world.release("1.0.0").ok();
        paged(&world, (0..20_000).map(|n| format!("0.{n}.0")).chain(["9.0.0".to_owned()]).collect(), largest);
        world.clear_logs();
        let report = world.release("1.0.1").json();
        assert_eq!(world.registry_proxy.count("GET", "/tags/list"), expected);
        assert_eq!(
            report["heldTags"],
            json!([{"tag": "latest", "reason": "the repository has the higher release 9.0.0"}])
        );
        assert_eq!(super::uploaded_layers(&report), ["application", "generated"]);
    }
}

#[test]
fn temporary_tags_that_start_like_an_aurora_version_cost_one_look_and_hide_no_release() {
    let world = World::new();
    world.release("1.0.0").ok();
    let plain = requests(&world, world.release("1.0.1"));
    world.release("2.0.0").args(["--tag-with", "2.0.0-build-0-abc"]).ok();
    copy_tag(&world, "2.0.0-build-0-abc", (1..=499).map(|n| format!("2.0.0-build-{n}-abc")));
    assert!(requests(&world, world.release("1.0.2")) <= plain + 5);
    assert_eq!(world.output.digest("latest"), world.output.digest("1.0.2"));

    // A builder's version may be a word too.
    let release = world.build("2.0.0").env("BUILDER_VERSION", "zeta").args(["--extra-tags", "none"]);
    assert!(requests(&world, release) <= plain + 5);
    assert_eq!(world.release("1.0.3").json()["heldTags"][0]["tag"], "latest");
    world.build("2.0.0").args(["--tag-with", "2.0.0-bzeta-1"]).ok();
    world.deploy("2.0.0", &service("2.0.0"));
    world.build("2.0.0").fails(2, &["a release never changes"]);
}

#[test]
fn a_build_that_broke_off_before_its_first_tag_uploads_no_layer_again() {
    let world = World::new();
    world.deploy("1.0.0", &service("1.0.0"));
    world.registry_proxy.on_first(1, "PUT", "/manifests/", |_, _| Response::new(418).into());
    world.build("1.0.0").fails(1, &["418"]);
    assert_eq!(world.build("1.0.0").json()["uploadedBytes"], 0);
}

#[test]
fn a_rate_limit_slows_a_fleet_and_fails_no_image() {
    let world = World::new();
    world.release("1.0.0").ok();
    copies(&world, "app-", 12);
    Base::new("2").publish(&world.base, "1");
    // A hundred requests each second.
    let window = Mutex::new((Instant::now(), 0));
    world.registry_proxy.hook(move |request, upstream| {
        let mut window = window.lock().unwrap();
        if window.0.elapsed() > Duration::from_millis(100) {
            *window = (Instant::now(), 0);
        }
        window.1 += 1;
        if window.1 > 10 {
            return Response::new(429).into();
        }
        drop(window);
        upstream.pass(&request)
    });
    // More often than a request has tries.
    world.registry_proxy.on_first(7, "GET", "app-0/tags/list", |_, _| Response::new(429).into());
    world.clear_logs();
    let names = (0..12).map(|n| world.repo(&format!("shop/app-{n}")).at("latest"));
    let outcome = architect(["rebase", "--json"])
        .args(names)
        .arg("-q")
        .ok()
        .says(&["answered 429, so all requests to it slow down"]);
    assert_eq!(outcome.json()["rebased"], 12);
    let log = world.registry_proxy.log();
    let refused = log.iter().filter(|seen| seen.status == Some(429)).count();
    assert!(refused < log.len() / 2, "{refused} of {} were refused", log.len());
}

#[test]
fn a_limit_on_one_repository_holds_up_no_other() {
    let world = World::new();
    world.release("1.0.0").ok();
    copies(&world, "app-", 30);
    // It is refused until all the others have been read, and gives up after a minute.
    let read = std::sync::Arc::new(Mutex::new(std::collections::BTreeSet::new()));
    world.registry_proxy.on("GET", "/tags/list", move |request, upstream| {
        let mut read = read.lock().unwrap();
        read.insert(request.path().to_owned());
        if request.path().contains("/app-0/") && read.len() < 30 {
            Response::new(429).into()
        } else {
            upstream.pass(&request)
        }
    });
    let names = (0..30).map(|n| world.repo(&format!("shop/app-{n}")).at("latest"));
    assert_eq!(architect(["rebase", "--jobs=2"]).args(names).json()["current"], 30);
}

#[test]
fn a_scan_reads_several_tags_for_each_job_but_no_more_than_get_a_connection() {
    let world = World::new();
    world.release("1.0.0").ok();
    copy_tag(&world, "1.0.0", (1..=100).map(|n| format!("site-{n}")));
    // How many are open now, how many were at most, and how many each waits for.
    let counts = std::sync::Arc::new(Mutex::new((0, 0, 0)));
    let seen = counts.clone();
    world.registry_proxy.on("GET", "/manifests/site-", move |request, upstream| {
        let note = |change: i32| {
            let (open, most, _) = &mut *seen.lock().unwrap();
            *open += change;
            *most = (*open).max(*most);
        };
        note(1);
        wait_for("more reads", || Some(*seen.lock().unwrap()).filter(|(_, most, wanted)| most >= wanted));
        std::thread::sleep(Duration::from_millis(50));
        note(-1);
        upstream.pass(&request)
    });
    for (jobs, expected) in [("2", 8), ("64", 64)] {
        *counts.lock().unwrap() = (0, 0, expected);
        architect(["status", &world.output.at("*"), "--jobs", jobs]).ok();
        assert_eq!(counts.lock().unwrap().1, expected, "--jobs {jobs}");
    }
}
