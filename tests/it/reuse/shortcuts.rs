//! Work that is not done again, counted at the servers.

use super::{downloads, replace_record, service, site, tool_bundle, uploaded_layers};
use crate::support::*;

fn built() -> World {
    let world = World::new();
    world.deploy("1.2.3", &service("1.2.3"));
    world.build("1.2.3").ok();
    world.clear_logs();
    world
}

#[test]
fn a_new_base_or_builder_downloads_no_bundle_of_any_technology() {
    let world = World::new();
    for (artifact, kind, bundle) in [
        ("service", maven::JAVA, service("1.2.3").zip()),
        ("site", maven::WEB, site("hello").tgz()),
        ("tool", maven::DOOZER, tool_bundle("x").zip()),
    ] {
        world.maven.deploy_as("no.example:orders:1.2.3", kind, &bundle);
        let output = world.repo(&format!("shop/{artifact}"));
        let build = || world.build_with("1.2.3", &world.base.at("1"), &output.name).args(["--classifier", kind.0]);
        build().ok();

        world.clear_logs();
        Base::new(artifact).publish(&world.base, "1");
        for (builder, report) in
            ["1.10.0", "1.11.0"].map(|builder| (builder, build().env("BUILDER_VERSION", builder).json()))
        {
            assert_eq!(report["auroraVersion"], format!("1.2.3-b{builder}-wingnut-{artifact}"));
            assert_eq!(uploaded_layers(&report), [""; 0], "{artifact}");
        }
        assert_eq!(downloads(&world), 0, "{artifact}");
        output.image("latest").assert_complete();
    }
}

#[test]
fn a_new_trust_store_uploads_only_architects_own_layers() {
    let world = built();
    let (certificate, _) = pki::CA.write(&world.dir, "ca");
    let report = world.build("1.2.3").env("BUILDER_VERSION", "1.11.0").args(["--trust-cert", &certificate]).json();
    assert_eq!((uploaded_layers(&report), downloads(&world)), (vec!["architect", "trust"], 0));
    assert!(world.output.image("latest").files().contains_key("/u01/architect/cacerts"));
}

#[test]
fn a_new_application_jar_uploads_no_dependency() {
    let world = built();
    for version in ["1.2.4", "2.0.0", "1.0.0", "3.0.0-rc.1", "x-SNAPSHOT"] {
        world.deploy(version, &service(version));
        world.clear_logs();
        let report = world.build(version).json();
        assert!(!uploaded_layers(&report).iter().any(|name| name.starts_with("dependencies")), "{version}: {report:#}");
        assert!(world.registry_proxy.uploaded() < 60_000, "{version}");
        world.output.image(report["digest"].as_str().unwrap()).assert_complete();
    }
}

#[test]
fn one_upgraded_library_uploads_one_layer_of_dependencies() {
    let world = built();
    world.deploy("1.2.4", &service("1.2.4").without("lib/library7-1.0.jar").library("library7-1.1", 20_000));
    let report = world.build("1.2.4").json();
    assert_eq!(uploaded_layers(&report).iter().filter(|name| name.starts_with("dependencies")).count(), 1);
    assert!(world.registry_proxy.uploaded() < 800_000 / 4);
}

#[test]
fn a_changed_page_does_not_upload_node_modules_again() {
    let world = World::new();
    for version in ["1.0.0", "1.0.1"] {
        world.maven.deploy_as(&format!("no.example:orders:{version}"), maven::WEB, &site(version).tgz());
        world.clear_logs();
        world.build(version).ok();
    }
    assert!(world.registry_proxy.uploaded() < 60_000);
    assert_eq!(world.output.image("latest").text("/u01/application/build/index.html"), "1.0.1");
}

#[test]
fn an_unchanged_layer_is_taken_from_the_earlier_image_without_being_made() {
    // Only a layer that is made again would come out in Architect's own compression.
    let world = built();
    let image = world.output.image("1.2.3");
    let holds_library =
        |layer: &String| image.entries(layer).iter().any(|entry| entry.path.ends_with("/library7-1.0.jar"));
    let place = image.layers().iter().position(holds_library).unwrap();
    let mut marked = world.output.blob(&image.layers()[place]);
    marked[4] ^= 1;
    let original = image.layers().remove(place);
    let mut manifest = image.manifest.clone();
    manifest["layers"][place] =
        world.output.put_blob(manifest["layers"][place]["mediaType"].as_str().unwrap(), &marked);
    world.output.put_manifest(Some("1.2.3"), manifest.to_string().as_bytes());
    replace_record(&world.output, "1.2.3", |record| record.replace(&original, &digest_of(&marked)).into());

    for (version, flags, reused) in [("1.2.4", &[][..], true), ("1.2.5", &["--no-reuse"], false)] {
        world.deploy(version, &service(version));
        world.build(version).args(flags).ok();
        assert_eq!(world.output.image(version).layers().contains(&digest_of(&marked)), reused);
    }
}

#[test]
fn when_nothing_changed_a_few_requests_write_nothing() {
    let world = built();
    let report = world.build("1.2.3").json();
    assert!(report["layers"].as_array().unwrap().iter().all(|layer| layer["action"] == "present"));
    assert_eq!((downloads(&world), world.registry_proxy.uploaded()), (0, 0));
    let (layers, blob_checks) =
        (report["layers"].as_array().unwrap().len(), world.registry_proxy.count("HEAD", "/blobs/"));
    assert!(blob_checks <= layers, "each layer is asked for once");
    assert!(world.registry_proxy.log().len() - blob_checks <= 15, "{:#?}", world.registry_proxy.log());
}

#[test]
fn the_layers_of_the_base_are_mounted_and_never_downloaded() {
    let world = World::new();
    architect(["check-base", &world.base.at("1"), "--attach"]).ok();
    world.clear_logs();

    let report = world.release("1.2.3").json();
    let layer = world.base.image("1").layers().remove(0);
    assert_eq!(world.registry_proxy.count("GET", &layer), 0);
    assert_eq!((&report["layers"][0]["digest"], &report["layers"][0]["action"]), (&layer.into(), &"mounted".into()));
}

#[test]
fn no_reuse_downloads_the_bundle_again() {
    let world = built();
    Base::new("1.1.3").publish(&world.base, "1");
    world.build("1.2.3").env("NO_REUSE", "true").ok();
    assert_eq!(downloads(&world), 1);
}
