//! `rebase` over many images.

use crate::support::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

struct Fleet {
    world: World,
    repos: Vec<Repo>,
}

impl Fleet {
    /// So many applications on base 1.1.2, whose tag has since moved to 1.1.3.
    fn of(count: usize) -> Self {
        let world = World::new();
        world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
        let repos: Vec<Repo> = (0..count).map(|n| world.repo(&format!("shop/app-{n}"))).collect();
        for repo in &repos {
            world.build_with("1.2.3", &world.base.at("1"), &repo.name).ok();
        }
        Base::new("1.1.3").publish(&world.base, "1");
        world.clear_logs();
        Self { world, repos }
    }

    fn rebase(&self) -> Architect {
        architect(["rebase"]).args(self.repos.iter().map(|repo| repo.at("latest")))
    }

    fn bases(&self) -> Vec<String> {
        self.repos.iter().map(|repo| repo.image("latest").env("BASE_IMAGE_VERSION").unwrap().to_owned()).collect()
    }

    fn refuse(&self, repo: &str) {
        let denied = |_, _: &_| http::Response::error(403, "DENIED", "quota exceeded").into();
        self.world.registry_proxy.on("PUT", &format!("/{repo}/manifests/"), denied);
    }
}

fn statuses(report: &serde_json::Value) -> Vec<&str> {
    report["images"].as_array().unwrap().iter().map(|image| image["status"].as_str().unwrap()).collect()
}

#[test]
fn a_fleet_is_rebased_from_the_registry_alone_and_listed_in_a_table() {
    let fleet = Fleet::of(3);
    let table = fleet.rebase().ok().stdout;
    assert_eq!(fleet.bases(), ["1.1.3"; 3]);
    for repo in &fleet.repos {
        assert!(table.lines().any(|line| line.contains(&repo.name) && line.contains("wingnut-1.1.3")), "{table}");
        repo.image("latest").assert_complete();
    }
    assert!(fleet.world.maven_proxy.log().is_empty());
    assert_eq!(fleet.world.registry_proxy.count("GET", "/aurora/wingnut/blobs/"), 2, "its config and its layer");
}

#[test]
fn one_failure_does_not_stop_the_rest_and_a_rerun_does_only_what_is_left() {
    let fleet = Fleet::of(4);
    fleet.refuse("app-1");
    let outcome = fleet.rebase().args(["--json", "--jobs", "1"]).run();
    assert_ne!(outcome.status, Some(0));
    assert_eq!(statuses(&outcome.json()), ["rebased", "failed", "rebased", "rebased"]);
    assert!(outcome.json()["images"][1]["error"].as_str().unwrap().contains("quota exceeded"));
    assert_eq!(fleet.bases(), ["1.1.3", "1.1.2", "1.1.3", "1.1.3"]);

    fleet.world.registry_proxy.reset();
    assert_eq!(statuses(&fleet.rebase().json()), ["current", "rebased", "current", "current"]);
    assert!(fleet.world.registry_proxy.seen("PUT", "").iter().all(|put| put.request.target.contains("/app-1/")));
}

#[test]
fn a_failed_look_up_of_the_base_fails_one_image_and_is_not_remembered() {
    for (times, status) in [(1, 403), (6, 503)] {
        let fleet = Fleet::of(3);
        let refuse = move |_, _: &_| http::Response::new(status).into();
        fleet.world.registry_proxy.on_first(times, "GET", "/aurora/wingnut/manifests/1", refuse);
        let report = fleet.rebase().arg("--json").run().json();
        assert_eq!((&report["failed"], &report["rebased"]), (&1.into(), &2.into()), "{report}");
    }
}

#[test]
fn a_base_that_stays_down_is_not_tried_by_each_waiting_image_in_turn() {
    let fleet = Fleet::of(6);
    fleet.world.registry_proxy.on("GET", "/aurora/wingnut/manifests/1", |_, _| http::Response::new(503).into());
    assert_eq!(fleet.rebase().arg("--json").run().json()["failed"], 6);
    assert!(fleet.world.registry_proxy.count("GET", "/aurora/wingnut/manifests/1") <= 3 * 6);
}

#[test]
fn past_the_share_of_failures_no_more_images_are_started() {
    let fleet = Fleet::of(4);
    fleet.refuse("app-0");
    fleet.refuse("app-2");
    let outcome = fleet.rebase().args(["--json", "--jobs", "1", "--max-fail-percentage", "25"]).run();
    assert_ne!(outcome.status, Some(0));
    assert_eq!(statuses(&outcome.json()), ["failed", "rebased", "failed", "skipped"]);
    assert_eq!(fleet.bases(), ["1.1.2", "1.1.3", "1.1.2", "1.1.2"]);
}

#[test]
fn jobs_is_the_number_of_images_in_hand_at_once() {
    let fleet = Fleet::of(5);
    let [started, finished, most] = [(); 3].map(|()| Arc::new(AtomicUsize::new(0)));
    let (seen_most, done) = (most.clone(), finished.clone());
    fleet.world.registry_proxy.on("PUT", "/manifests/1.2.3-b", move |request, upstream| {
        most.fetch_max(started.fetch_add(1, SeqCst) + 1 - finished.load(SeqCst), SeqCst);
        wait_for("a second image", || (started.load(SeqCst) >= 2).then_some(()));
        upstream.pass(&request)
    });
    fleet.world.registry_proxy.on("PUT", "/manifests/latest", move |request, upstream| {
        done.fetch_add(1, SeqCst);
        upstream.pass(&request)
    });
    fleet.rebase().args(["--jobs", "2"]).ok();
    assert_eq!(seen_most.load(SeqCst), 2);
}

#[test]
fn a_dry_run_tells_what_would_be_rebased_and_writes_nothing() {
    let fleet = Fleet::of(2);
    let report = fleet.rebase().arg("--dry-run").json();
    assert_eq!(report["images"][1]["auroraVersion"], "1.2.3-b1.10.0-wingnut-1.1.3");
    assert!(
        fleet.world.registry_proxy.log().iter().all(|seen| ["GET", "HEAD"].contains(&seen.request.method.as_str()))
    );
}

#[test]
fn several_versions_of_one_application_end_with_each_tag_on_its_highest() {
    let world = World::new();
    let versions = ["1.2.3", "1.3.0", "1.2.4", "2.0.0"];
    for version in versions {
        world.release(version).ok();
    }
    Base::new("1.1.3").publish(&world.base, "1");
    architect(["rebase"]).args(versions.iter().chain(&["latest", "1", "latest"]).map(|tag| world.output.at(tag))).ok();
    for (tag, version) in
        [("1.2.3", "1.2.3"), ("1.2", "1.2.4"), ("1", "1.3.0"), ("2.0.0", "2.0.0"), ("latest", "2.0.0")]
    {
        assert_eq!(world.output.digest(tag), world.output.digest(&format!("{version}-b1.10.0-wingnut-1.1.3")), "{tag}");
    }
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let fleet = Fleet::of(2);
    let [first, second] = [0, 1].map(|n| fleet.repos[n].at("latest"));
    let planned = |list: &[u8]| {
        let report = architect(["rebase", "--dry-run", "--list", &fleet.world.dir.write("list", list)])
            .env("SOURCE_DATE_EPOCH", "1")
            .json();
        report["images"].clone()
    };
    let expected = planned(format!("{first}\n{second}\n").as_bytes());
    assert_eq!(expected.as_array().unwrap().len(), 2);

    let untidy = format!("\u{feff}# the shop\r\n\r\n  {first} \t\r\n\r\n{second}\r\n{first}");
    assert_eq!(planned(untidy.as_bytes()), expected);
    assert_eq!(planned(&untidy.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()), expected);

    architect(["rebase", &first, "--list", "-"]).stdin(second).ok();
    assert_eq!(fleet.bases(), ["1.1.3"; 2]);
}

#[test]
fn a_bad_line_in_a_list_is_named_before_anything_is_rebased() {
    let fleet = Fleet::of(1);
    let list = fleet.world.dir.write("list", format!("{}\n\nImages to patch\n", fleet.repos[0].at("latest")));
    architect(["rebase", "--list", &list]).fails(2, &["line 3", "no image's name"]);
    architect(["rebase", "--list", &fleet.world.dir.write("empty", "\n")]).fails(2, &["no image"]);
    assert!(fleet.world.registry_proxy.log().is_empty());
}
