//! Choosing the base, and what is kept of it.

use super::{assert_crane_validates, orders};
use crate::support::image::{DOCKER_MANIFEST, OCI_MANIFEST};
use crate::support::*;
use serde_json::{Value, json};

const ZSTD: &str = "application/vnd.oci.image.layer.v1.tar+zstd";

fn media_types(image: &Image) -> Vec<&str> {
    let parts =
        [&image.manifest, &image.manifest["config"]].into_iter().chain(image.manifest["layers"].as_array().unwrap());
    parts.map(|part| part["mediaType"].as_str().unwrap()).collect()
}

#[test]
fn one_family_of_media_types_is_used_throughout_and_sent_as_the_content_type() {
    let world = World::new();
    let mixed = |manifest: &mut Value| {
        manifest["layers"][0]["mediaType"] = "application/vnd.oci.image.layer.v1.tar+gzip".into()
    };
    for (version, base, manifest_type, family) in [
        ("1.0.0", Base::new("1"), OCI_MANIFEST, "application/vnd.oci."),
        ("1.0.1", Base::new("2").docker(), DOCKER_MANIFEST, "application/vnd.docker."),
        ("1.0.2", Base::new("3").docker().manifest(mixed), DOCKER_MANIFEST, "application/vnd.docker."),
        ("1.0.3", Base::new("4"), OCI_MANIFEST, "application/vnd.oci."),
    ] {
        base.publish(&world.base, "1");
        world.clear_logs();
        world.release(version).ok();
        let image = world.output.image(version);
        assert!(media_types(&image).iter().all(|kind| kind.starts_with(family)), "{}", image.manifest);
        let puts = world.registry_proxy.seen("PUT", "/manifests/");
        assert!(
            puts.len() >= 5 && puts.iter().all(|put| put.request.headers.get("content-type") == Some(manifest_type))
        );
        assert_crane_validates(&world.registry, &format!("shop/orders:{version}"));
    }
}

#[test]
fn the_history_has_one_entry_for_each_layer_whatever_the_base_had() {
    let (full, empty) = (json!({"created_by": "ADD"}), json!({"created_by": "ENV", "empty_layer": true}));
    let seven = json!([full, empty, empty, full, empty, full, empty]);
    for history in [seven, json!([full]), json!([]), Value::Null] {
        let kept = history.as_array().cloned().unwrap_or_default();
        let base = Base::new("1.1.2").layer("same", b"x").layer("same", b"x");
        let offline = Offline::on(&base.config(move |config| config["history"] = history.clone()));
        let image = offline.image_of(&orders());
        image.assert_complete();
        assert_eq!(image.layers()[..3], offline.base.image("1").layers(), "a repeated layer is kept");

        let history = image.config["history"].as_array().unwrap();
        assert_eq!(history.iter().filter(|entry| entry["empty_layer"] != true).count(), image.layers().len());
        assert!(history.starts_with(&kept));
    }
}

#[test]
fn the_config_of_the_base_is_edited_in_place() {
    let inherited = json!({
        "Env": ["PATH=/opt/bin:/usr/bin", "HOME=/root", "TZ=UTC", "APP_VERSION=of the base", "BASE_IMAGE_VERSION=7"],
        "Healthcheck": {"Test": ["CMD", "true"], "Interval": 30_000_000_000_u64},
        "ExposedPorts": {"8080/tcp": {}},
        "StopSignal": "SIGTERM",
        "Labels": null,
        "Cmd": ["jshell"],
        "Entrypoint": ["/__cacert_entrypoint.sh"],
    });
    let given = inherited.clone();
    let offline = Offline::on(&Base::new("7").config(move |config| {
        config["config"] = given.clone();
        config["com.example.vendor"] = json!({"build": [1, 2]});
    }));
    let image = offline.image_of(&orders());
    let config = &image.config["config"];
    assert_eq!(image.config["com.example.vendor"], json!({"build": [1, 2]}));
    for key in ["Healthcheck", "ExposedPorts", "StopSignal"] {
        assert_eq!(config[key], inherited[key]);
    }
    assert_eq!(
        json!([config["Entrypoint"], config["Cmd"]]),
        json!([["/u01/architect/run"], ["/u01/application/bin/start"]])
    );
    let variables = ["PATH", "HOME", "TZ", "APP_VERSION"].map(|name| image.env(name).unwrap());
    assert_eq!(variables, ["/opt/bin:/usr/bin", "/u01", "UTC", "1.2.3"]);
    assert_eq!(
        config["Env"].as_array().unwrap().iter().filter(|pair| pair.as_str().unwrap().starts_with("HOME=")).count(),
        1
    );
}

#[test]
fn labels_are_merged_with_those_of_the_base_by_key() {
    let labels = json!({"tier": "Aurora", "maintainer": "Platform", "org.opencontainers.image.version": "1.1.2"});
    let offline = Offline::on(&Base::new("1.1.2").config(move |config| config["config"]["Labels"] = labels.clone()));
    let image = offline.image_of(&orders());
    let labels = ["tier", "maintainer", "org.opencontainers.image.version"].map(|name| image.label(name).unwrap());
    assert_eq!(labels, ["Aurora", "Team <team@example.org>", "1.2.3"]);
}

#[test]
fn a_new_entrypoint_clears_the_inherited_command() {
    let offline = Offline::on(&Base::new("1.1.2").config(|config| config["config"]["Cmd"] = json!(["sh"])));
    let metadata = json!({"doozer": {"fileName": "tool", "destPath": "/opt", "entrypoint": "/opt/tool"}});
    let image = offline.image_of(&Bundle::empty("tool").metadata(&metadata).file("tool", "#!/bin/sh").zip());
    assert_eq!(
        json!([image.config["config"]["Entrypoint"], image.config["config"]["Cmd"]]),
        json!([["/opt/tool"], null])
    );
}

#[test]
fn the_user_is_that_of_the_base_unless_it_is_root() {
    let kept = [("185", "185"), ("185:root", "185:root"), ("1001:0", "1001:0")];
    for (of_base, expected) in
        ["", "root", "0", "0:0", "root:root"].map(|root| (root, "1001:0")).into_iter().chain(kept)
    {
        let offline = Offline::on(&Base::new("1.1.2").config(move |config| config["config"]["User"] = of_base.into()));
        assert_eq!(offline.image_of(&orders()).config["config"]["User"], expected, "on {of_base:?}");
    }
}

#[test]
fn a_zstd_layer_passes_untouched_in_an_oci_manifest() {
    for base in [Base::new("1.1.2"), Base::new("1.1.2").docker()] {
        let offline = Offline::on(&base.manifest(|manifest| manifest["layers"][0]["mediaType"] = ZSTD.into()));
        let image = offline.image_of(&orders());
        assert_eq!(image.manifest["layers"][0], offline.base.image("1").manifest["layers"][0]);
        assert!(media_types(&image).iter().all(|kind| kind.starts_with("application/vnd.oci.")), "{}", image.manifest);
    }
}

#[test]
fn a_foreign_layer_keeps_its_descriptor_and_is_not_copied() {
    let foreign = json!({
        "mediaType": "application/vnd.oci.image.layer.nondistributable.v1.tar+gzip",
        "digest": digest_of(b"held elsewhere"),
        "size": 14,
        "urls": [format!("http://127.0.0.1:{}/layer", free_port())],
    });
    let descriptor = foreign.clone();
    let offline = Offline::on(&Base::new("1.1.2").manifest(move |manifest| manifest["layers"][0] = descriptor.clone()));
    offline.build(&orders()).fails(2, &["kept outside the registry", "--start-check off"]);
    offline.build(&orders()).arg("--start-check=off").ok();
    assert_eq!(offline.output.image("1.2.3").manifest["layers"][0], foreign);
    assert!(!offline.dir.root().join("out/blobs/sha256").join(sha256(b"held elsewhere")).exists());
}

#[test]
fn the_base_comes_from_the_flag_else_the_variables_or_the_metadata_else_the_default() {
    let world = World::new();
    for name in ["flag", "variable", "metadata"] {
        Base::new("2.0.0").publish(&world.repo(&format!("aurora/{name}")), "2");
    }
    let plain = Bundle::java("orders", "1.2.3");
    let docker = json!({"baseImage": "aurora/metadata", "baseVersion": "2"});
    let choosy = plain.clone().metadata(&json!({"docker": docker, "java": {"mainClass": bundle::MAIN_CLASS}}));
    let build = |bundle: &Bundle| {
        architect([
            "build",
            "--file",
            "-",
            "--output",
            &world.output.name,
            "--tag-with",
            "try",
            "--builder-version",
            "1",
        ])
        .stdin(bundle.zip())
    };
    let with_variables =
        |bundle| build(bundle).env("DOCKER_BASE_IMAGE", "aurora/variable").env("DOCKER_BASE_VERSION", "2");
    for (command, expected) in [
        (with_variables(&choosy).args(["--from", "aurora/flag:2"]), "1.2.3-b1-flag-2.0.0"),
        (with_variables(&plain), "1.2.3-b1-variable-2.0.0"),
        (build(&choosy).env("DOCKER_BASE_IMAGE", ""), "1.2.3-b1-metadata-2.0.0"),
        (build(&plain), "1.2.3-b1-wingnut-1.1.2"),
    ] {
        assert_eq!(command.json()["auroraVersion"], expected);
    }
}
