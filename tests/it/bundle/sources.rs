//! `--file`: a bundle, a directory or stdin, and where the version comes from.

use crate::support::*;
use std::os::unix::fs::symlink;

fn orders() -> Bundle {
    Bundle::java("orders", "1.2.3").file_with_mode("bin/tool", 0o755, "#!/bin/sh\n")
}

#[test]
fn a_zip_a_directory_and_stdin_give_the_same_files() {
    let files = |build: &dyn Fn(&Offline) -> Architect| {
        let offline = Offline::new();
        build(&offline).args(["--app-version", "1.2.3"]).ok();
        application_files(&offline.output.image("1.2.3"))
    };
    let expected = files(&|offline| offline.build(&orders().zip()));
    assert_eq!(expected["bin/tool"].mode, 0o755);
    assert_eq!(files(&|offline| offline.build_path("-").stdin(orders().zip())), expected);
    assert_eq!(files(&|offline| offline.build_path("-").stdin(orders().tgz())), expected);

    let dir = Scratch::new();
    orders().write_to(dir.path("unpacked/orders"));
    dir.write("target/orders-1.2.3-Leveransepakke.zip", orders().zip());
    for path in ["unpacked/orders", "unpacked", "target"] {
        assert_eq!(files(&|offline| offline.build_path(&dir.path(path))), expected, "{path}");
    }
    assert_eq!(files(&|offline| offline.build_path(".").current_dir(dir.path("unpacked/orders"))), expected);
}

#[test]
fn the_format_is_told_from_the_bytes_and_not_the_name() {
    let offline = Offline::new();
    offline.build_path(&offline.dir.write("orders-1.2.3-Leveransepakke.zip", orders().tgz())).ok();
    assert_eq!(offline.output.image("1.2.3").text("/u01/application/bin/tool"), "#!/bin/sh\n");
}

#[test]
fn the_version_comes_from_the_flag_else_the_file_name_else_the_top_directory() {
    let version = |name: &str, flags: &[&str]| {
        let offline = Offline::new();
        offline.build_path(&offline.dir.write(name, orders().zip())).args(flags).json()["appVersion"].clone()
    };
    assert_eq!(version("orders-2.0.0-Leveransepakke.zip", &["--app-version", "3.0.0"]), "3.0.0");
    assert_eq!(version("orders-2.0.0-Leveransepakke.zip", &[]), "2.0.0");
    assert_eq!(version("my-2fa-api-2.0.0-rc.1-Leveransepakke.zip", &[]), "2.0.0-rc.1");
    assert_eq!(version("bundle.zip", &[]), "1.2.3");
    assert_eq!(Offline::new().build_path("-").stdin(orders().zip()).json()["appVersion"], "1.2.3");
}

#[test]
fn a_bundle_that_shows_no_version_asks_for_one() {
    let bundle = Bundle::empty("app").file("metadata/openshift.json", super::METADATA);
    Offline::new().build_path("-").stdin(bundle.zip()).fails(2, &["--app-version"]);
}

#[test]
fn empty_or_cut_off_stdin_is_refused() {
    let (offline, zip) = (Offline::new(), orders().zip());
    offline.build_path("-").stdin("").fails(2, &["stdin", "empty"]);
    offline.build_path("-").stdin(&zip[..zip.len() - 30]).fails(2, &["stdin", "cut off"]);
    assert_eq!(offline.output.tags(), [""; 0]);
}

#[test]
fn a_link_in_a_directory_is_never_followed_out_of_it() {
    let offline = Offline::new();
    let dir = offline.dir.path("orders-1.2.3");
    orders().write_to(&dir);
    symlink(offline.dir.write("private", "not for the image"), format!("{dir}/notes")).unwrap();
    offline.build_path(&dir).fails(2, &["link notes"]);
}

#[test]
fn a_directory_is_the_same_bundle_until_its_content_changes() {
    let offline = Offline::new();
    let dir = offline.dir.path("orders");
    let build = |bundle: Bundle| {
        bundle.write_to(&dir);
        offline.build_path(&dir).args(["--app-version", "dev-SNAPSHOT"]).json()["appVersion"].clone()
    };
    let first = build(orders());
    assert_eq!(build(orders()), first);
    assert_ne!(build(orders().file_with_mode("bin/tool", 0o644, "#!/bin/sh\n")), first);
}

#[test]
fn an_unknown_classifier_is_cut_off_or_asked_about() {
    let (offline, zip) = (Offline::new(), Bundle::java("shop", "1").zip());
    let build = |name: &str| offline.build_path(&offline.dir.write(name, &zip));
    build("shop-0.0.1-SNAPSHOT-Pakke.zip").ok();
    assert!(offline.output.tags().contains(&"0.0.1-SNAPSHOT".into()));
    build("shop-1.2.3-Pakke.zip").fails(2, &["1.2.3-Pakke", "classifier", "--app-version"]);
    assert_eq!(build("shop-1.2.3-Pakke.zip").args(["--app-version", "1.2.3"]).json()["appVersion"], "1.2.3");
}
