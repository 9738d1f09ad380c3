//! Class-data archives, made by real JVMs and loaded in containers. A dump takes seconds, so each test tells a long story.

mod libraries;
mod lifecycle;
mod refusals;
mod sandbox;
mod trained;

use crate::runtime::fixtures::{Report, inspector_bundle};
use crate::support::podman::Run;
use crate::support::wingnut::WINGNUT;
use crate::support::*;
use serde_json::json;
use std::fs;

const MADE: &str = "Made a class-data archive";
const KEPT: &str = "class-data archive is kept";

/// With the real Wingnut, which has Java 17, at the tag `1`.
pub fn on_wingnut() -> Offline {
    let dir = Scratch::new();
    output_of(tool("cp").args(["-R", &WINGNUT, &dir.path("wingnut")]));
    Offline { base: Repo::layout(dir.path("wingnut")), output: Repo::layout(dir.path("out")), dir }
}

/// Moves the base's tag to a new version with one more layer.
pub fn patch(base: &Repo, version: &str, tar: &[u8], variables: &[&str]) {
    let Image { mut manifest, mut config, .. } = base.image("1");
    let environment = config["config"]["Env"].as_array_mut().unwrap();
    for variable in variables.iter().copied().chain([&*format!("BASE_IMAGE_VERSION={version}")]) {
        environment.retain(|old| old.as_str().unwrap().split('=').next() != variable.split('=').next());
        environment.push(json!(variable));
    }
    let layer = base.put_blob("application/vnd.oci.image.layer.v1.tar", tar);
    config["rootfs"]["diff_ids"].as_array_mut().unwrap().push(layer["digest"].clone());
    manifest["layers"].as_array_mut().unwrap().push(layer);
    manifest["config"] = base.put_blob("application/vnd.oci.image.config.v1+json", config.to_string().as_bytes());
    base.put_manifest(Some("1"), manifest.to_string().as_bytes());
}

/// As the base's version `N.0.0`.
pub fn patch_to_java(base: &Repo, version: u32) {
    let launcher = fs::canonicalize(jdk(version).join("bin/java")).unwrap();
    let mut tar = tool("tar");
    tar.current_dir(launcher.ancestors().nth(2).unwrap()).args(["-ch", "--transform=s,^,opt/jdk/,"]);
    tar.args(["*.jsa", "*.zip", "*.sym"].map(|it| format!("--exclude={it}")))
        .args(["bin/java", "conf", "lib", "release"]);
    let variables = ["JAVA_HOME=/opt/jdk", "PATH=/opt/jdk/bin:/usr/bin"];
    patch(base, &format!("{version}.0.0"), &tar.output().unwrap().stdout, &variables);
}

/// Whether the inspector, which must start, has a library's class from the archive.
#[track_caller]
fn starts_from_archive(run: Run) -> bool {
    let outcome = run.env("JDK_JAVA_OPTIONS", "-Xlog:class+load:stderr").env("ACTION", "log").output().ok();
    Report::of(&outcome);
    outcome.stderr.contains(" ch.qos.logback.classic.Logger source: shared objects file")
}

fn has_archive(image: &Image) -> bool {
    let has_layer = image.config["history"].to_string().contains("architect: cds");
    assert_eq!(has_layer, image.config["config"].to_string().contains("classes.jsa"));
    has_layer
}
