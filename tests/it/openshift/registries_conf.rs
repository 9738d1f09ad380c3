//! The cluster's `registries.conf`: mirrors, insecure registries and blocked ones.

use super::pod::{Pod, SYSTEM_CONFIGS};
use crate::support::http::Response;
use crate::support::*;

fn pod(world: &World, conf: &str) -> Pod {
    Pod::within(world).mount(SYSTEM_CONFIGS, &[("registries.conf", conf)])
}

fn base_version(world: &World) -> String {
    world.output.image("latest").env("BASE_IMAGE_VERSION").unwrap().into()
}

#[test]
fn mirrors_are_tried_in_order_and_the_image_still_names_the_source() {
    let (world, mirrors) = (World::new(), Registry::start());
    Base::new("7.0.0").publish(&mirrors.repo("second/wingnut"), "1");
    let (source, mirror) = (&world.registry_proxy.host, &mirrors.host);
    let conf = format!(
        "unqualified-search-registries = ['docker.io']
         [[registry]]
         location = '{source}/aurora'
         [[registry.mirror]]
         location = '{mirror}/first'
         [[registry.mirror]]
         location = '{mirror}/second'"
    );
    pod(&world, &conf).architect().ok();
    assert_eq!(base_version(&world), "7.0.0");
    let image = world.output.image("latest");
    image.assert_complete();
    assert_eq!(image.label("org.opencontainers.image.base.name"), Some(world.base.at("1").as_str()));
    assert_eq!(world.registry_proxy.count("GET", "/aurora/"), 0);
}

#[test]
fn the_source_is_used_when_no_mirror_answers() {
    let world = World::new();
    let broken = server::Server::start(None, |_| Response::new(503).into());
    let (source, mirror) = (&world.registry_proxy.host, &broken.host);
    let conf = format!("[[registry]]\nlocation = '{source}'\n[[registry.mirror]]\nlocation = '{mirror}'");
    pod(&world, &conf).architect().ok();
    assert!(base_version(&world) == "1.1.2" && broken.connections() > 0);
}

#[test]
fn a_mirror_for_digests_serves_a_trigger_but_not_a_tag() {
    for (registry_key, mirror_key) in [("mirror-by-digest-only = true", ""), ("", "pull-from-mirror = 'digest-only'")] {
        let world = World::new();
        let digest = Base::new("7.0.0").publish(&world.repo("copy/wingnut"), "1");
        let host = &world.registry_proxy.host;
        let conf = format!(
            "[[registry]]\nprefix = ''\nlocation = '{host}/aurora/wingnut'\n{registry_key}
             [[registry.mirror]]\nlocation = '{host}/copy/wingnut'\n{mirror_key}"
        );
        pod(&world, &conf).architect().ok();
        assert_eq!(base_version(&world), "1.1.2");
        pod(&world, &conf).triggered_by("wingnut:1", &format!("{}@{digest}", world.base.name)).architect().ok();
        assert!(world.output.tags().contains(&"1.2.3-b1.10.0-wingnut-7.0.0".to_owned()));
    }
}

#[test]
fn an_insecure_registry_needs_no_trusted_certificate() {
    let (world, registry) = (World::new(), Registry::tls(Auth::None));
    Base::new("7.0.0").publish(&registry.repo("aurora/wingnut"), "1");
    let host = &registry.host;
    let formats = [
        format!("[[registry]]\nlocation = '{host}'\ninsecure = true"),
        format!("[registries.insecure]\nregistries = ['{host}']"),
    ];
    for (n, conf) in formats.iter().enumerate() {
        let output = registry.repo(&format!("shop/orders-{n}"));
        pod(&world, conf).output(&output.name).architect().ok();
        assert_eq!(output.tags().len(), 5);
    }
    let elsewhere = format!("[[registry]]\nlocation = '{}'\ninsecure = true", world.registry.host);
    let refused = pod(&world, &elsewhere).output(&registry.repo("shop/other").name).architect().run();
    assert_ne!(refused.says(&["certificate"]).status, Some(0));
}

#[test]
fn a_blocked_registry_is_never_contacted_but_its_mirror_is() {
    let (world, blocked) = (World::new(), World::new());
    let host = &blocked.registry_proxy.host;
    let conf = format!("[[registry]]\nlocation = '{host}'\nblocked = true\n");
    for conf in [&conf, &format!("[registries.block]\nregistries = ['{host}']")] {
        pod(&world, conf).set("BASE_IMAGE_REGISTRY", host).architect().fails(2, &[host, "blocked"]);
        pod(&world, conf).output(&blocked.output.name).architect().fails(2, &[host, "blocked"]);
    }
    let mirrored = format!("{conf}[[registry.mirror]]\nlocation = '{}'", world.registry.host);
    pod(&world, &mirrored).set("BASE_IMAGE_REGISTRY", host).architect().ok();
    assert_eq!(blocked.registry_proxy.connections(), 0);
}

#[test]
fn a_file_that_cannot_be_read_stops_the_build() {
    pod(&World::new(), "\n[[registry]\n").architect().fails(2, &["registries.conf", "line 2"]);
}
