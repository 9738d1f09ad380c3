//! Layouts that also hold images with names of their own.

use super::orders;
use crate::support::*;
use serde_json::{Value, json};

fn copy(from: &str, to: &str) {
    output_of(tool("skopeo").args(["copy", "--insecure-policy", "--quiet", from, to]));
}

fn index(offline: &Offline) -> Value {
    serde_json::from_str(&offline.dir.read("out/index.json")).unwrap()
}

fn entries(offline: &Offline) -> Vec<Value> {
    index(offline)["manifests"].as_array().unwrap().clone()
}

fn digest_by_skopeo(image: &str) -> String {
    digest_of(output_of(tool("skopeo").args(["inspect", "--raw", image])).as_bytes())
}

#[test]
fn other_images_names_are_neither_changed_nor_counted() {
    let offline = Offline::new();
    for name in ["other/app:latest", "other/app:1.2", "other/app:1.2.3", "other/app:9.0.0", "app:1"] {
        copy(&offline.base.at("1"), &offline.output.at(name));
    }
    let before = entries(&offline);
    let ours = offline.build(&orders()).json()["digest"].clone();
    assert_eq!(entries(&offline)[..before.len()], before);
    for tag in ["latest", "1", "1.2", "1.2.3"] {
        assert_eq!(digest_by_skopeo(&offline.output.at(tag)), ours);
        assert_eq!(architect(["inspect", &offline.output.at(tag)]).json()["digest"], ours);
    }
}

#[test]
fn a_bare_tag_that_docker_gave_another_image_is_kept_beside_ours() {
    let offline = Offline::new();
    for tag in ["latest", "9.0.0"] {
        copy(&offline.base.at("1"), &offline.output.at(tag));
    }
    let mut named = index(&offline);
    for (entry, tag) in named["manifests"].as_array_mut().unwrap().iter_mut().zip(["latest", "9.0.0"]) {
        entry["annotations"]["io.containerd.image.name"] = json!(format!("docker.io/other/app:{tag}"));
    }
    offline.dir.write("out/index.json", named.to_string());
    let before = entries(&offline);

    offline.build(&orders()).ok().says(&["docker.io/other/app:latest", "is kept"]);
    assert!(before.iter().all(|entry| entries(&offline).contains(entry)));
    assert_eq!(digest_by_skopeo(&offline.output.at("latest")), offline.output.digest("1.2.3"));
}

#[test]
fn a_tag_reads_the_image_whose_whole_name_ends_in_it_unless_two_do() {
    let offline = Offline::new();
    let (pulled, other) = (Repo::layout(offline.dir.path("pulled")), Repo::layout(offline.dir.path("other")));
    for name in ["registry.example/aurora/wingnut:1", "mirror.example:5000/wingnut:1"] {
        copy(&offline.base.at("1"), &pulled.at(name));
    }
    let build = |base: &str| {
        architect(["build", "--file", "-", "--from", base, "--output", &offline.output.name]).stdin(orders())
    };
    build(&pulled.at("1")).ok();
    let digest = digest_by_skopeo(&pulled.at("registry.example/aurora/wingnut:1"));
    assert_eq!(architect(["inspect", &pulled.at("1")]).json()["digest"], digest);

    Base::new("2.0.0").publish(&other, "2");
    copy(&other.at("2"), &pulled.at("other/app:1"));
    let by_digest = format!("{}@{digest}", pulled.name);
    build(&pulled.at("1")).fails(2, &["ambiguous", "aurora/wingnut:1", "other/app:1", &by_digest]);
    assert_eq!(architect(["inspect", &by_digest]).json()["digest"], digest);
}

#[test]
fn an_unpacked_archive_is_read_and_rebased_by_its_tag() {
    let offline = Offline::new();
    let archive = offline.dir.path("orders.tar");
    let build =
        ["build", "--file", "-", "--from", &offline.base.at("1"), "--output", &format!("oci-archive:{archive}")];
    let digest = architect(build).stdin(orders()).json()["digest"].clone();
    output_of(tool("tar").args(["-xf", &archive, "-C", &offline.dir.dir("out")]));
    let image = offline.output.at(offline.output.tags()[0].rsplit(':').next().unwrap());
    assert_eq!(architect(["inspect", &image]).json()["digest"], digest);

    Base::new("1.1.3").publish(&offline.base, "1");
    let outcome = architect(["rebase", &image]).ok();
    assert!(offline.output.tags().iter().any(|tag| tag.ends_with("wingnut-1.1.3")), "{outcome}");
}

#[test]
fn a_rebase_parses_the_index_once_however_many_tags_it_reads_and_writes() {
    let offline = Offline::new();
    for version in ["1.2.3", "2.0.0"] {
        offline.build(&Bundle::java("orders", version).zip()).env("VERSION", version).ok();
    }
    let mut many = index(&offline);
    for number in 0..2000 {
        let mut entry = many["manifests"][0].clone();
        entry["annotations"]["org.opencontainers.image.ref.name"] = json!(format!("shop-{number}-production"));
        many["manifests"].as_array_mut().unwrap().push(entry);
    }
    many["annotations"] = json!({"kept": "as it is"});
    offline.dir.write("out/index.json", many.to_string());
    Base::new("1.1.3").publish(&offline.base, "1");
    let outcome = architect(["rebase", &offline.output.at("*"), "-v"]).run();
    assert_eq!(outcome.stderr.matches(&format!("Parsing {}", offline.dir.path("out/index.json"))).count(), 1);
    for tag in ["1.2.3", "latest"] {
        assert_eq!(offline.output.image(tag).env("BASE_IMAGE_VERSION"), Some("1.1.3"));
    }
    assert_eq!(index(&offline)["annotations"], many["annotations"]);
}
