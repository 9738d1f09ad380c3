//! `--load`, into real podman, and into stand-ins that fail.

use super::*;
use crate::runtime::fixtures::{INSPECTOR_JAR, Report};
use crate::support::podman::{Pulled, podman};
use crate::support::wingnut::WINGNUT;
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// A directory for `PATH`, with one script.
fn with_program(dir: &Scratch, name: &str, script: &str) -> String {
    let path = dir.write(&format!("{name}-bin/{name}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    dir.path(&format!("{name}-bin"))
}

#[test]
fn an_image_is_loaded_with_every_tag_and_runs() {
    let (dir, command) = (Scratch::new(), podman());
    let words: Vec<&str> =
        [command.get_program()].into_iter().chain(command.get_args()).map(|it| it.to_str().unwrap()).collect();
    let path = with_program(&dir, "podman", &format!("PATH=/usr/bin:/usr/sbin exec {} \"$@\"", words.join(" ")));
    let file = dir.write("Loaded-1.2.3.jar", fs::read(&*INSPECTOR_JAR).unwrap());
    let build = architect([
        "build",
        "-f",
        &file,
        "--main-class",
        "no.example.Inspector",
        "--from",
        &format!("oci:{}:1", *WINGNUT),
    ]);
    let report = build.args(["--load", "--also-tag", "abc1234"]).env("PATH", path).json();

    assert_eq!((&report["image"], report["tags"].as_array().unwrap().len()), (&"localhost/loaded".into(), 6));
    let listed = output_of(podman().args(["images", "--format={{.Tag}}", "localhost/loaded"]));
    for tag in report["tags"].as_array().unwrap() {
        assert!(listed.lines().any(|line| line == tag), "{tag} is not among {listed}");
    }
    let outcome = Pulled { id: "localhost/loaded:latest".into() }.run().output().ok();
    assert_eq!(Report::of(&outcome).env("APP_VERSION"), Some("1.2.3"));
}

#[test]
fn what_cannot_be_loaded_is_refused_before_any_work() {
    let (offline, dir) = (Offline::new(), Scratch::new());
    let file = dir.write("shop-1.2.3.jar", runnable("", &[]));
    let load =
        |path: &str| architect(["build", "-f", &file, "--from", &offline.base.at("1"), "--load"]).env("PATH", path);
    load(&dir.dir("empty")).fails(2, &["no podman or docker on PATH"]);
    let path = with_program(&dir, "docker", "echo 'Cannot connect to the daemon.' >&2; exit 1");
    load(&path).fails(2, &["docker version failed: Cannot connect to the daemon. Start it"]);
    load(&path).args(["-o", "oci:out"]).fails(2, &["--load writes no file"]);
    load(&path).args(["--platform", "all"]).fails(2, &["one platform"]);
    load(&path).arg("--sbom").fails(2, &["no SBOM"]);

    with_program(&dir, "docker", "[ $1 = version ] || { echo 'no space left' >&2; exit 1; }");
    load(&path).args(["-o", "registry.invalid/shop"]).fails(1, &["docker load failed: no space left"]);
}
