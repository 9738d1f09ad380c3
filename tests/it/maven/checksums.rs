//! Published checksums, in the shapes that tools write them.

use super::{Nexus, RELEASE, ZIP, bundle};
use crate::support::http::Response;
use crate::support::sha256;
use sha2::Digest;
use std::fs::remove_file;

fn sha1() -> String {
    hex::encode(sha1::Sha1::digest(bundle("release")))
}

#[test]
fn a_checksum_is_found_in_every_usual_shape() {
    let nexus = Nexus::new();
    remove_file(nexus.maven.file(&format!("{ZIP}.md5"))).unwrap();
    let shapes: [fn(&str) -> String; 6] = [
        |hex| format!("{}\r\n", hex.to_uppercase()),
        |hex| format!("{hex}  app.zip\n"),
        |hex| format!("\u{feff}{hex} *app.zip"),
        |hex| format!("SHA1(app.zip)= {hex}\n"),
        |hex| format!("SHA1 (/build/{}/app.zip) = {hex}\n", "a".repeat(40)),
        |hex| format!("{hex}  /build/{}/app.zip\n", "a".repeat(40)),
    ];
    for shape in shapes {
        nexus.maven.write(&format!("{ZIP}.sha1"), shape(&sha1()));
        nexus.build(RELEASE).ok().hides(&["no published checksum"]);
        nexus.maven.write(&format!("{ZIP}.sha1"), shape(&"b".repeat(40)));
        nexus.build(RELEASE).fails(2, &[&"b".repeat(40), &sha1()]);
        nexus.assert_nothing_built();
    }
}

#[test]
fn the_strongest_checksum_on_offer_decides() {
    let (nexus, zip) = (Nexus::new(), bundle("release"));
    remove_file(nexus.maven.file(&format!("{ZIP}.sha1"))).unwrap();
    for (algorithm, right) in [
        ("md5", hex::encode(md5::Md5::digest(&zip))),
        ("sha1", sha1()),
        ("sha256", sha256(&zip)),
        ("sha512", hex::encode(sha2::Sha512::digest(&zip))),
    ] {
        let (file, wrong) = (format!("{ZIP}.{algorithm}"), "0".repeat(right.len()));
        nexus.maven.write(&file, &right);
        nexus.build(RELEASE).ok();
        nexus.maven.write(&file, &wrong);
        nexus.build(RELEASE).fails(2, &["checksum", &wrong]);
    }
}

#[test]
fn no_checksum_at_all_is_a_warning() {
    let nexus = Nexus::new();
    for algorithm in ["sha1", "md5"] {
        remove_file(nexus.maven.file(&format!("{ZIP}.{algorithm}"))).unwrap();
    }
    nexus.build(RELEASE).ok().says(&["warning", "no published checksum"]);
    assert_eq!(nexus.built(), "release");
}

#[test]
fn a_checksum_that_cannot_be_read_is_not_taken_for_none() {
    let nexus = Nexus::new();
    remove_file(nexus.maven.file(&format!("{ZIP}.md5"))).unwrap();
    nexus.maven.write(&format!("{ZIP}.sha1"), &sha1()[..39]);
    nexus.build(RELEASE).fails(2, &[".sha1"]);
    nexus.proxy.on("GET", ".sha1", |_, _| Response::new(500).into());
    nexus.build(RELEASE).fails(1, &[".sha1", "500"]);
    nexus.assert_nothing_built();
}

#[test]
fn a_server_that_refuses_the_newer_checksums_still_serves() {
    let nexus = Nexus::new();
    nexus.proxy.on("GET", ".sha512", |_, _| Response::new(400).into());
    nexus.proxy.on("GET", ".sha256", |_, _| Response::new(403).into());
    nexus.build(RELEASE).ok().hides(&["no published checksum"]);
}

#[test]
fn a_directory_repository_is_verified_too() {
    let nexus = Nexus::new();
    nexus.maven.write(ZIP, bundle("swapped"));
    nexus.build(RELEASE).env("NEXUS_URL", format!("file://{}", nexus.maven.file(""))).fails(2, &["checksum", &sha1()]);
}
