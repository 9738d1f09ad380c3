//! OCI layouts and archives in place of a registry.

use super::orders;
use crate::support::*;
use serde_json::Value;

#[test]
fn a_layout_holds_every_tag_and_is_named_in_the_aurora_version_when_it_is_the_base() {
    let offline = Offline::new();
    offline.image_of(&orders()).assert_complete();
    offline.build(&Bundle::java("orders", "1.1.0").zip()).args(["--app-version", "1.1.0"]).ok();
    let expected =
        ["1", "1.1", "1.1.0", "1.1.0-b1.10.0-wingnut-1.1.2", "1.2", "1.2.3", "1.2.3-b1.10.0-wingnut-1.1.2", "latest"];
    assert_eq!(offline.output.tags(), expected);

    let inspected: Value =
        serde_json::from_str(&output_of(tool("skopeo").args(["inspect", &offline.output.at("latest")]))).unwrap();
    assert_eq!(inspected["Digest"], offline.output.digest("1.2.3"));
    let image = offline.dir.path("out:1.1");
    output_of(tool("umoci").args(["unpack", "--rootless", "--image", &image, &offline.dir.path("unpacked")]));
    assert!(offline.dir.root().join("unpacked/rootfs/u01/application/lib/orders-1.1.0.jar").is_file());
}

#[test]
fn a_base_goes_from_a_layout_to_a_registry_and_the_other_way() {
    let world = World::new();
    let (base, output) = (Repo::layout(world.dir.path("local")), Repo::layout(world.dir.path("out")));
    Base::new("9").publish(&base, "only");
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));

    world.build_with("1.2.3", &base.name, &world.output.name).ok();
    world.output.image("1.2.3-b1.10.0-local-9").assert_complete();
    world.build_with("1.2.3", &world.base.at("1"), &output.name).ok();
    output.image("1.2.3-b1.10.0-wingnut-1.1.2").assert_complete();
}

#[test]
fn a_layout_with_several_images_needs_a_tag_to_be_the_base() {
    let offline = Offline::new();
    Base::new("2.0.0").publish(&offline.base, "2");
    architect(["build", "--file", "-", "--from", &offline.base.name, "--output", &offline.output.name])
        .stdin(orders())
        .fails(2, &["wingnut", "tag"]);
}

#[test]
fn a_directory_that_is_not_a_layout_is_left_alone() {
    let offline = Offline::new();
    offline.dir.write("out/index.json", "my own notes");
    offline.build(&orders()).fails(2, &["no OCI layout"]);
    assert_eq!(offline.dir.read("out/index.json"), "my own notes");
}

#[test]
fn an_archive_loads_in_podman_and_reads_as_dockers_own_format() {
    for base in [Base::new("1.1.2"), Base::new("1.1.2").docker()] {
        let offline = Offline::on(&base);
        let archive = offline.dir.path("orders.tar");
        let build =
            ["build", "--file", "-", "--from", &offline.base.name, "--output", &format!("oci-archive:{archive}")];
        architect(build).stdin(orders()).ok();

        let podman = |args: &[&str]| output_of(podman::podman().args(args));
        let loaded = podman(&["load", "--input", &archive]);
        let name = loaded.lines().last().unwrap().rsplit([' ', ',']).next().unwrap();
        assert!(podman(&["image", "inspect", "--format={{.Config.Env}}", name]).contains("APP_VERSION=1.2.3"));
        let as_docker = output_of(tool("skopeo").args(["inspect", &format!("docker-archive:{archive}")]));
        assert!(as_docker.contains("APP_VERSION=1.2.3"));
    }
}

#[test]
fn a_blob_that_is_cut_off_or_damaged_is_written_again() {
    let offline = Offline::new();
    let first = offline.image_of(&orders());
    for (number, flags) in [("1.2.3", &[][..]), ("1.2.4", &[]), ("1.2.5", &["--no-reuse"])] {
        for (position, layer) in first.layers().iter().enumerate() {
            let path = offline.dir.path(&format!("out/blobs/{}", layer.replace(':', "/")));
            let size = std::fs::metadata(&path).unwrap().len() as usize;
            std::fs::write(path, vec![0; size * (position % 2)]).unwrap();
        }
        offline.build(&orders()).args(["--app-version", number]).args(flags).ok();
        offline.output.image("latest").assert_complete();
    }
}
