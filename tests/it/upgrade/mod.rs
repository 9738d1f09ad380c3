//! `rebase --upgrade`: which jars are replaced, what is refused, and that the upgrade lasts.

mod choosing;
mod inputs;
mod lasting;
mod links;
mod real;

use crate::find::{lines, pom};
use crate::support::*;
use serde_json::{Value, json};

const PATH: &str = "/u01/application/lib/core-1.0.jar";

/// A library with no classes, so that nothing is to link.
fn library(coordinates: &str) -> Vec<u8> {
    let (name, text) = pom(coordinates);
    jar(&[(&name, &text), ("data", &noise(coordinates, 5000))])
}

fn core(version: &str) -> Vec<u8> {
    library(&format!("org.example:core:{version}"))
}

fn bundle(version: &str) -> Bundle {
    Bundle::java("orders", version).file("lib/core-1.0.jar", core("1.0"))
}

/// Upgrades every image of `repo` to this version of `core`, from a file.
fn upgrade(repo: &Repo, dir: &Scratch, version: &str) -> Architect {
    architect(["rebase", &repo.at("*"), "--upgrade", &dir.write(&format!("core-{version}.jar"), core(version))])
}

/// The image's file, its record and the search must all say that this is the version.
#[track_caller]
fn assert_has(repo: &Repo, tag: &str, version: &str) {
    let image = repo.image(tag);
    image.assert_complete();
    assert!(image.file(PATH).content == core(version), "{tag} has another jar than {version}");
    assert_eq!(image.record()["upgrades"]["jars"][0]["version"].as_str().unwrap_or("1.0"), version);
    assert_eq!(lines(&architect(["find", "core", &repo.at(tag)]).json()), [format!("{version} lib/core-1.0.jar")]);
}

fn statuses(report: &Value) -> Value {
    report["images"].as_array().unwrap().iter().map(|image| json!(image["status"])).collect()
}
