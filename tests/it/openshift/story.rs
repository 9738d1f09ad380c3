//! The life of one application in one project, with every tag checked at every step.

use super::pod::Pod;
use super::template::Processed;
use crate::support::*;
use std::collections::BTreeMap;

/// Which AuroraVersion each tag of a repository is expected to name.
struct Ledger {
    repo: Repo,
    expected: BTreeMap<String, String>,
    digests: BTreeMap<String, String>,
}

impl Ledger {
    fn of(repo: Repo) -> Self {
        Self { repo, expected: BTreeMap::new(), digests: BTreeMap::new() }
    }

    /// These tags now name that AuroraVersion, no other tag has changed, and no AuroraVersion has a second digest.
    #[track_caller]
    fn gains(&mut self, aurora_version: &str, tags: &[&str]) {
        self.expected.extend(tags.iter().map(|tag| (tag.to_string(), aurora_version.to_owned())));
        let mut found = BTreeMap::new();
        for tag in self.repo.tags() {
            let image = self.repo.image(&tag);
            let version = image.env("AURORA_VERSION").unwrap().to_owned();
            assert_eq!(self.digests.entry(version.clone()).or_insert(image.digest.clone()), &image.digest, "{tag}");
            found.insert(tag, version);
        }
        assert_eq!(found, self.expected);
    }

    #[track_caller]
    fn gains_release(&mut self, aurora_version: &str, others: &[&str]) {
        self.gains(aurora_version, &[&[aurora_version], others].concat());
    }
}

#[test]
fn releases_patches_upgrades_snapshots_and_a_promotion() {
    let world = World::new();
    let host = &world.registry_proxy.host;
    let template = Processed::with(host);
    let pod = |architect: &str, version: &str| -> Pod {
        world.deploy(version, &Bundle::java("orders", version));
        let pod = template.pod("orders", host).nexus_secret(&world.maven_url(), Maven::LOGIN);
        pod.process_env("APP_VERSION", architect).set("VERSION", version)
    };
    let mut tags = Ledger::of(world.output.clone());

    pod("1.10.0", "1.2.3").architect().ok();
    tags.gains_release("1.2.3-b1.10.0-wingnut-1.1.2", &["1.2.3", "1.2", "1", "latest"]);
    pod("1.10.0", "1.3.0").architect().ok();
    tags.gains_release("1.3.0-b1.10.0-wingnut-1.1.2", &["1.3.0", "1.3", "1", "latest"]);

    // The base is patched. The old version is rebuilt first, and must not take latest.
    let patched = format!("{}@{}", world.base.name, Base::new("1.1.3").publish(&world.base, "1"));
    world.clear_logs();
    pod("1.10.0", "1.2.3").triggered_by("wingnut:1", &patched).architect().ok().says(&["latest", "architect rebase"]);
    tags.gains_release("1.2.3-b1.10.0-wingnut-1.1.3", &["1.2.3", "1.2"]);
    pod("1.10.0", "1.3.0").triggered_by("wingnut:1", &patched).architect().ok().hides(&["architect rebase"]);
    tags.gains_release("1.3.0-b1.10.0-wingnut-1.1.3", &["1.3.0", "1.3", "1", "latest"]);

    // Architect is upgraded.
    let architect_image = format!("{host}/aurora/architect@{}", digest_of(b"Architect 1.11.0"));
    pod("1.11.0", "1.3.0").triggered_by("architect:1", &architect_image).architect().ok();
    tags.gains_release("1.3.0-b1.11.0-wingnut-1.1.3", &["1.3.0", "1.3", "1", "latest"]);
    pod("1.11.0", "1.2.3").triggered_by("architect:1", &architect_image).architect().ok().hides(&["architect rebase"]);
    tags.gains_release("1.2.3-b1.11.0-wingnut-1.1.3", &["1.2.3", "1.2"]);
    assert!(world.maven_proxy.log().iter().all(|seen| !seen.request.path().ends_with(".zip")), "a rebuild downloaded");

    // A developer sends a snapshot, which gets latest in the development stream alone.
    let zip = Bundle::java("orders", "dev-SNAPSHOT").zip();
    let snapshot = format!("SNAPSHOT-dev-{}-b1.11.0-wingnut-1.1.3", &sha256(&zip)[..8]);
    let development = template.pod("orders-dev", host).process_env("APP_VERSION", "1.11.0");
    development.architect().stdin(zip.clone()).ok();
    Ledger::of(world.repo("shop/orders-dev")).gains_release(&snapshot, &["dev-SNAPSHOT", "SNAPSHOT-dev", "latest"]);
    let among_releases = development.output(&world.output.at("latest"));
    among_releases.architect().stdin(zip).ok();
    tags.gains_release(&snapshot, &["dev-SNAPSHOT", "SNAPSHOT-dev"]);

    // A candidate is built, tested and promoted, with no rebuild.
    pod("1.11.0", "2.0.0").set("TAG_WITH", "candidate-7").architect().ok();
    tags.gains("2.0.0-b1.11.0-wingnut-1.1.3", &["candidate-7"]);
    world.clear_logs();
    pod("1.11.0", "2.0.0").set("RETAG_WITH", "candidate-7").architect().ok();
    tags.gains_release("2.0.0-b1.11.0-wingnut-1.1.3", &["2.0.0", "2.0", "2", "latest"]);
    assert_eq!((world.maven_proxy.log().len(), world.registry_proxy.count("PUT", "/blobs/")), (0, 0));
}

#[test]
fn a_trigger_for_the_base_builds_on_its_digest_from_the_configured_repository() {
    let world = World::new();
    let streams = Proxy::before(&world.registry.host);
    let imported = format!("{}/shop/wingnut@{}", streams.host, Base::new("1.1.3").publish(&world.base, "1"));
    Base::new("1.1.4").publish(&world.base, "1");
    let other = format!("{}/shop/other@{}", streams.host, digest_of(b"other"));
    let base_of = |pod: Pod, repository: &str| {
        let output = world.repo(repository);
        pod.output(&output.name).architect().ok();
        let image = output.image("1.2.3");
        assert_eq!(image.label("org.opencontainers.image.base.name"), Some(world.base.at("1").as_str()));
        image.env("BASE_IMAGE_VERSION").unwrap().to_owned()
    };
    let pod = || Pod::within(&world);
    assert_eq!(base_of(pod().triggered_by("architect:1", &other).triggered_by("wingnut:1", &imported), "a/a"), "1.1.3");
    assert_eq!(base_of(pod().triggered_by("wingnut:2", &other).triggered_by("wingnut11:1", &other), "a/b"), "1.1.4");
    // The base may also be the default, or come from the bundle.
    let by_default = pod().unset("DOCKER_BASE_IMAGE").unset("DOCKER_BASE_VERSION");
    assert_eq!(base_of(by_default.triggered_by("wingnut:1", &imported), "a/c"), "1.1.3");
    assert_eq!(streams.connections(), 0);
}

#[test]
fn a_retried_pod_of_an_older_trigger_does_not_undo_a_patch() {
    let world = World::new();
    let older = format!("{}@{}", world.base.name, world.base.digest("1"));
    Base::new("1.1.3").publish(&world.base, "1");
    let mut tags = Ledger::of(world.output.clone());
    Pod::within(&world).architect().ok();
    tags.gains_release("1.2.3-b1.10.0-wingnut-1.1.3", &["1.2.3", "1.2", "1", "latest"]);
    Pod::within(&world).triggered_by("wingnut:1", &older).architect().ok();
    tags.gains_release("1.2.3-b1.10.0-wingnut-1.1.2", &[]);
}
