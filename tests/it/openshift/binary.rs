//! Binary builds: the bundle arrives on stdin from `oc start-build`.

use super::pod::Pod;
use crate::support::bundle::tar;
use crate::support::*;
use serde_json::json;

fn snapshot_pod(output: &Repo) -> Pod {
    Pod::building_into(&output.at("latest")).set("VERSION", "feat_x-SNAPSHOT").binary()
}

fn java() -> Bundle {
    Bundle::java("orders", "feat_x-SNAPSHOT").library("large-1.0", 100_000)
}

/// As `--from-dir` packs a directory.
fn packed(fill: impl FnOnce(&Scratch)) -> Vec<u8> {
    let dir = Scratch::new();
    fill(&dir);
    tool("tar").args(["-czf", "-", "-C", &dir.path(""), "."]).output().unwrap().stdout
}

#[test]
fn each_shape_that_oc_sends_gives_the_bundles_files() {
    let world = World::new();
    let zip = java().zip();
    let target = |dir: &Scratch| {
        dir.write("orders-feat_x-SNAPSHOT-Leveransepakke.zip", &zip);
        dir.write("orders-feat_x-SNAPSHOT-sources.zip", jar(&[]));
        dir.write("classes/Main.class", "");
    };
    let shapes = [zip.clone(), java().tgz(), packed(target), packed(|dir| java().write_to(dir.root()))];
    for (n, bytes) in shapes.into_iter().enumerate() {
        let output = world.repo(&format!("shop/shape-{n}"));
        snapshot_pod(&output).architect().stdin(bytes).ok();
        let image = output.image("latest");
        assert_eq!(image.text("/u01/architect/main-class"), "no.example.Main\n");
        assert!(image.file("/u01/application/lib/large-1.0.jar").content.len() > 100_000);
        assert_eq!(image.digest, output.digest("feat_x-SNAPSHOT"));
    }
    assert_eq!(world.maven_proxy.connections(), 0);
}

#[test]
fn a_web_bundle_arrives_as_a_file_or_inside_a_directory() {
    let world = World::new();
    let tgz = Bundle::empty("package").metadata(&json!({"web": {"static": "a"}})).file("a/index.html", "a").tgz();
    let in_directory = packed(|dir| drop(dir.write("site-1.0.0.tgz", &tgz)));
    for bytes in [tgz, in_directory] {
        snapshot_pod(&world.output).architect().stdin(bytes).ok();
        assert_eq!(world.output.image("latest").text("/u01/application/a/index.html"), "a");
    }
}

#[test]
fn a_stream_that_is_cut_off_publishes_nothing() {
    let world = World::new();
    let pod = snapshot_pod(&world.output);
    let plain =
        tar([("metadata/openshift.json", 0o644, &br#"{"web": {"static": "."}}"#[..]), ("index.html", 0o644, b"a")]);
    let mut streams = vec![Vec::new(), plain[..1024].to_vec()];
    for whole in [java().zip(), java().tgz(), packed(|dir| drop(dir.write("orders.zip", java().zip())))] {
        streams.extend([3, whole.len() / 2, whole.len() - 9, whole.len() - 1].map(|length| whole[..length].to_vec()));
    }
    for stream in streams {
        let outcome = pod.architect().stdin(stream).run();
        assert!(outcome.status != Some(0) && outcome.stderr.contains("stdin"), "{outcome}");
    }
    assert!(world.output.tags().is_empty());
}

#[test]
fn a_release_is_refused_unless_the_build_type_allows_it() {
    let world = World::new();
    let pod = snapshot_pod(&world.output).set("VERSION", "1.2.3");
    pod.architect().stdin(java().zip()).fails(2, &["BINARY_BUILD_TYPE"]);
    assert_eq!(world.registry_proxy.connections(), 0);

    // The version may also be the bundle's own.
    let pod = pod.unset("VERSION").set("BINARY_BUILD_TYPE", "Snapshot");
    let release = Bundle::java("orders", "1.2.3").zip();
    pod.architect().stdin(release.clone()).fails(2, &["VERSION"]);
    assert!(world.output.tags().is_empty());

    let pod = pod.set("VERSION", "1.2.3").set("BINARY_BUILD_TYPE", "Release");
    pod.architect().stdin(release).ok();
    assert_eq!(world.output.digest("1.2.3"), world.output.digest("latest"));
}

#[test]
fn stdin_is_read_only_when_the_build_has_a_binary_source() {
    let world = World::new();
    let pod = Pod::within(&world).edit(|build| build["spec"]["source"] = json!({"type": "Binary"}));
    pod.architect().stdin(java().zip()).ok();
    assert!(world.output.image("1.2.3").files().contains_key("/u01/application/lib/orders-1.2.3.jar"));
}
