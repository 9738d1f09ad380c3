//! Past a limit, a bundle is refused at once, and the message names the limit.

use super::raw_zip::{Item, bundle_with, essentials, zip, zip64};
use super::{assert_refused, files_of};
use crate::support::*;
use std::fs::File;

fn with_metadata(text: &str) -> Vec<u8> {
    zip(&[Item::deflated("metadata/openshift.json", text)])
}

#[test]
fn a_bundle_file_past_the_size_limit_is_refused_unread() {
    let offline = Offline::new();
    let sparse = offline.dir.write("app-1.2.3-Leveransepakke.zip", bundle_with([]));
    File::options().write(true).open(&sparse).unwrap().set_len(9 << 30).unwrap();
    offline.build_path(&sparse).fails(2, &["limit", "8.00 GiB"]);
}

#[test]
fn a_zip_that_would_unpack_past_the_limit_is_refused_uninflated() {
    let bombs = (0..50).map(|n| Item { size: 1 << 30, ..Item::deflated(format!("app/bomb-{n}"), "x") });
    assert_refused(&zip64(&[essentials("app/"), bombs.collect()].concat()), &["unpacks", "16.00 GiB"]);
}

#[test]
fn too_many_entries_are_refused() {
    let many: Vec<Item> = (0..200_001).map(|n| Item::stored(n.to_string(), "")).collect();
    assert_refused(&zip64(&many), &["entries", "200000"]);
}

#[test]
fn a_path_may_be_as_long_as_the_limit_and_no_longer() {
    let longest = format!("{}/{}", vec!["d".repeat(200); 4].join("/"), "f".repeat(216));
    assert!(files_of(&bundle_with([Item::stored(format!("app/{longest}"), "")])).contains_key(&longest));
    assert_refused(&bundle_with([Item::stored(format!("app/{longest}f"), "")]), &["limit of 1024 bytes"]);
    assert_refused(&bundle_with([Item::stored(format!("app/{}", "f".repeat(256)), "")]), &["limit of 255 bytes"]);
}

#[test]
fn metadata_that_is_too_large_or_too_deep_is_refused() {
    assert_refused(&with_metadata(&format!("{{{}}}", " ".repeat(10 << 20))), &["openshift.json", "limit"]);
    let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(50_000), "]".repeat(50_000));
    assert_refused(&with_metadata(&deep), &["openshift.json", "limit"]);
}

#[test]
fn a_bundle_full_of_faults_gives_a_message_of_bounded_length() {
    let offline = Offline::new();
    let bundle = bundle_with((0..5000).map(|n| Item::stored(format!("../{n}"), "")));
    assert!(offline.build(&bundle).fails(2, &["../0"]).stderr.lines().count() < 40);
}

#[test]
fn a_jar_with_too_many_entries_is_refused_unread() {
    let mut jar = zip64(&[Item::stored("a", "")]);
    let end = jar.windows(4).position(|mark| mark == b"PK\x06\x06").unwrap();
    jar[end + 24..end + 40].copy_from_slice(&[3_000_000_u64.to_le_bytes(); 2].concat());
    assert_refused(&bundle_with([Item::stored("app/lib/many.jar", jar)]), &["many.jar", "limit of 1000000 entries"]);
}
