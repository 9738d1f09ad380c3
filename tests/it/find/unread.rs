//! Silence means absence: what cannot be read is reported, and makes the status 1.

use super::{lines, log4j};
use crate::support::bundle::{gzip, tar};
use crate::support::*;
use serde_json::{Value, json};

/// The report of a search that is not complete, and each part that it could not read.
#[track_caller]
fn incomplete(image: &str) -> (Value, Vec<String>) {
    let report = architect(["find", "log4j-core", image, "--json"]).fails(1, &[]).json();
    let line = |unread: &Value| {
        let path = unread["path"].as_str().unwrap_or("-").trim_start_matches("/u01/application/");
        format!("{path}: {}", unread["error"].as_str().unwrap())
    };
    let unread = report["unread"].as_array().unwrap().iter().map(line).collect();
    (report, unread)
}

/// Changes a field of the last record in a zip's directory.
fn with_field(mut zip: Vec<u8>, offset: usize, value: &[u8]) -> Vec<u8> {
    let record = zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    zip[record + offset..][..value.len()].copy_from_slice(value);
    zip
}

#[test]
fn an_archive_that_cannot_be_read_is_named_and_the_rest_is_still_searched() {
    let holder = || jar(&[("inner.jar", &log4j("2.1"))]);
    let nest = |depth| (1..depth).fold(log4j("2.2"), |inner, _| jar(&[("a.jar", &inner)]));
    // A build refuses a library that is not whole, but does not open its entries.
    let cases = [
        ("bomb", with_field(holder(), 24, &10_u32.to_le_bytes()), "bomb-1.jar!/inner.jar: it is damaged"),
        ("crc", with_field(holder(), 16, b"1234"), "crc-1.jar!/inner.jar: it is damaged"),
        ("cut", jar(&[("cut.jar", &holder()[..200])]), "cut.jar: it is no zip, or it is cut off"),
        ("deep", nest(9), "a.jar: it lies deeper than the limit of 8 archives"),
        ("encrypted", with_field(jar(&[("data", b"x")]), 8, &[1]), "encrypted-1.jar!/data: it is encrypted"),
        ("method", with_field(holder(), 10, &[12]), "method-1.jar!/inner.jar: its compression method"),
        ("overlap", with_field(holder(), 20, &100_000_u32.to_le_bytes()), "its entries overlap"),
        ("text", jar(&[("text.jar", b"version https://git-lfs")]), "text.jar: it is no zip"),
    ];
    let bundle =
        Bundle::java("orders", "1.2.3").file("sound.jar", nest(8)).file("empty.jar", jar(&[("empty.jar", b"")]));
    let bundle =
        cases.iter().fold(bundle, |bundle, (name, bytes, _)| bundle.file(&format!("{name}-1.jar"), &bytes[..]));
    let offline = Offline::new();
    offline.build(&bundle.zip()).arg("--sbom").ok().says(&["the SBOM is not complete", "bomb-1.jar", "and 7 more"]);

    let (report, unread) = incomplete(&offline.output.at("1.2.3"));
    assert_eq!(lines(&report), [format!("2.2 sound.jar{}", "!/a.jar".repeat(7))]);
    assert_eq!(unread.len(), cases.len(), "{unread:#?}");
    for (line, (.., expected)) in unread.iter().zip(cases) {
        assert!(line.contains(expected), "{line}");
    }
    assert_eq!(report["searched"], 0);
    let text = architect(["find", "absent", &offline.output.at("1.2.3")]).fails(1, &[]).stdout;
    assert!(text.contains("not read: /u01/application/cut-1.jar") && text.contains("1 not read in full"), "{text}");
}

#[test]
fn archives_that_multiply_end_at_a_limit() {
    let names: Vec<String> = (0..20).map(|index| format!("{index}{}.jar", "x".repeat(2000))).collect();
    let multiply = |inner: Vec<u8>, _| jar(&names.iter().map(|name| (&**name, &inner[..])).collect::<Vec<_>>());
    let offline = Offline::new();
    offline.build(&Bundle::java("orders", "1.2.3").file("bomb.jar", (0..5).fold(jar(&[]), multiply)).zip()).ok();
    let (_, unread) = incomplete(&offline.output.at("1.2.3"));
    assert!(matches!(&unread[..], [only] if only.contains("the search ended here, at the limit of")));
}

#[test]
fn a_small_zip_that_expands_without_end_is_given_up_and_hides_nothing_else() {
    let names: Vec<String> = (0..16).map(|index| format!("{index}.zip")).collect();
    let multiply = |inner: Vec<u8>, _| jar(&names.iter().map(|name| (&**name, &inner[..])).collect::<Vec<_>>());
    let bomb = (0..6).fold(jar(&[("noise", &noise("", 1024))]), multiply);
    let bundle = Bundle::java("orders", "1.2.3").file("a.zip", bomb).file("z.jar", log4j("2.3"));
    let offline = Offline::new();
    offline.build(&bundle.zip()).ok();
    let (report, unread) = incomplete(&offline.output.at("1.2.3"));
    assert!(matches!(&unread[..], [only] if only.starts_with("a.zip!/") && only.contains("100 times")), "{unread:?}");
    assert_eq!(lines(&report), ["2.3 z.jar"]);
}

#[test]
fn a_lost_layer_or_image_is_reported_and_a_lost_sbom_only_costs_time() {
    let offline = Offline::new();
    let bundle = Bundle::java("orders", "1.2.3").file("lib/log4j-core-2.3.jar", log4j("2.3"));
    let built = offline.build(&bundle.zip()).arg("--sbom").json();
    let (output, name) = (&offline.output, offline.output.at("1.2.3"));
    output.delete_blob(built["sbom"].as_str().unwrap());
    assert_eq!(lines(&architect(["find", "log4j-core", &name]).json()), ["2.3 lib/log4j-core-2.3.jar"]);

    let layers = built["layers"].as_array().unwrap();
    let lost = layers.iter().find(|layer| layer["name"] == "application").unwrap()["digest"].as_str().unwrap();
    output.delete_blob(lost);
    let (report, unread) = incomplete(&name);
    assert_eq!(lines(&report), ["2.3 lib/log4j-core-2.3.jar"]);
    assert!(matches!(&unread[..], [only] if only.starts_with(&format!("layer {lost}: it is no longer"))), "{unread:?}");
    assert!(incomplete(&output.at("9.9.9")).1[0].contains("not found"));
}

#[test]
fn every_platform_of_an_index_is_searched() {
    let offline = Offline::on(&Base::new("1.1.2").platforms(&["linux/amd64", "linux/arm64"]));
    let output = &offline.output;
    for (version, held) in [("1.0.0", "2.3"), ("2.0.0", "2.4")] {
        let bundle = Bundle::java("orders", version).file("lib/log4j-core.jar", log4j(held));
        offline.build(&bundle.zip()).args(["--platform", "all", "--app-version", version]).ok();
    }
    let find = |tag| lines(&architect(["find", "log4j-core", &output.at(tag)]).json());
    assert_eq!(find("1.0.0"), ["2.3 lib/log4j-core.jar"]);

    let index = |tag| serde_json::from_slice::<Value>(&output.manifest(tag)).unwrap();
    let mut mixed = index("1.0.0");
    mixed["manifests"][1] = index("2.0.0")["manifests"][1].clone();
    output.put_manifest(Some("mixed"), mixed.to_string().as_bytes());
    assert_eq!(find("mixed"), ["2.3 lib/log4j-core.jar", "2.4 lib/log4j-core.jar"]);

    output.delete_blob(mixed["manifests"][1]["digest"].as_str().unwrap());
    let (report, unread) = incomplete(&output.at("mixed"));
    assert_eq!((json!(lines(&report)), unread.len()), (json!(["2.3 lib/log4j-core.jar"]), 1));
}

#[test]
fn a_tar_is_searched_and_one_that_cannot_be_is_named() {
    let plain = tar([("./log4j-core.jar", 0o644, &log4j("2.3")[..])]);
    let mut header = tar::Header::new_gnu();
    header.set_size(1 << 30);
    header.set_cksum();
    let bomb = gzip(header.as_bytes());
    let bundle = Bundle::java("orders", "1.2.3")
        .file("a", plain.clone())
        .file("b", gzip(&plain))
        .file("c.gz", gzip(b"text"))
        .file("d.zip", jar(&[("e.tar.zst", &zstd::encode_all(&plain[..], 1).unwrap())]))
        .file("f.tar.xz", b"\xfd7zXZ")
        .file("g.tgz", &gzip(&plain)[..200])
        .file("h.tgz", bomb);
    let offline = Offline::new();
    offline.build(&bundle.zip()).ok();
    let (report, unread) = incomplete(&offline.output.at("1.2.3"));
    assert_eq!(lines(&report)[..3], ["a", "b", "d.zip!/e.tar.zst"].map(|path| format!("2.3 {path}!/log4j-core.jar")));
    for (path, cause) in [("f.tar.xz", "not searched"), ("g.tgz", "no sound tar"), ("h.tgz", "zip bomb")] {
        assert!(unread.iter().any(|it| it.starts_with(path) && it.contains(cause)), "{path}: {unread:?}");
    }
}

#[test]
fn a_query_that_could_only_find_nothing_is_refused() {
    let offline = Offline::new();
    offline.build(&Bundle::java("orders", "1.2.3").file("lib/a.jar", log4j("2.14.1")).zip()).ok();
    let find = |query| architect(["find", query, &offline.output.at("1.2.3")]);
    for query in ["log4j-core:2", "log4j-core:v2.14.1", "log4j-core=2.14.1.jar", "org.apache.logging.log4j"] {
        find(query).fails(2, &["Write "]);
    }
    assert_eq!(lines(&find("org.apache.logging.log4j<2.17").json()), ["2.14.1 lib/a.jar (name?)"]);
}
