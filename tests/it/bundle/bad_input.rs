//! The common mistakes each give one clear message, and no tag moves.

use super::assert_refused;
use crate::support::*;
use serde_json::json;

#[test]
fn a_bad_release_gives_one_message_and_moves_no_tag() {
    let world = World::new();
    world.release("1.2.3").ok();
    let before = world.output.state();
    let good = Bundle::java("orders", "1.3.0");
    let bad: [(Vec<u8>, &[&str]); 5] = [
        (b"just some text".into(), &["not a zip", "orders-1.3.0-Leveransepakke.zip"]),
        (Vec::new(), &["empty"]),
        (good.clone().without("metadata/openshift.json").zip(), &["metadata/openshift.json"]),
        (good.clone().file("metadata/openshift.json", "{\n  \"java\": {,}\n}").zip(), &["line 2", "column 12"]),
        (good.metadata(&json!({"java": {}})).zip(), &["java.mainClass", "bin/start"]),
    ];
    for (bundle, words) in bad {
        world.maven.deploy("no.example:orders:1.3.0", &bundle);
        let outcome = world.build("1.3.0").arg("--quiet").fails(2, words);
        assert_eq!((outcome.stderr.lines().count(), outcome.stdout.as_str()), (1, ""), "{outcome}");
        assert_eq!(world.output.state(), before);
    }
}

#[test]
fn a_missing_base_is_named_and_moves_no_tag() {
    let world = World::new();
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    for base in [world.base.at("9"), world.repo("aurora/absent").at("1"), format!("oci:{}", world.dir.path("absent"))] {
        let name = base.rsplit('/').next().unwrap();
        world.build_with("1.2.3", &base, &world.output.name).fails(2, &[name]);
    }
    assert_eq!(world.output.tags(), [""; 0]);
}

#[test]
fn a_saved_login_page_is_named_as_html() {
    assert_refused(b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>", &["HTML", "credentials"]);
}

#[test]
fn misplaced_metadata_is_pointed_out() {
    let bundle = Bundle::java("orders", "1.2.3").without("metadata/openshift.json").file("conf/openshift.json", "{}");
    assert_refused(&bundle.zip(), &["metadata/openshift.json", "conf/openshift.json"]);
}

#[test]
fn a_gzip_file_that_holds_no_tar_is_refused() {
    assert_refused(&bundle::gzip(&noise("not a tar", 2000)), &["tar"]);
}

#[test]
fn a_file_that_does_not_exist_is_named() {
    Offline::new().build_path("orders-1.2.3-Leveransepakke.zip").fails(2, &["orders-1.2.3-Leveransepakke.zip"]);
}
