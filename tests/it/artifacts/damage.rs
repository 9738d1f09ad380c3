//! Nothing that is cut off, corrupt or without its main class gets a tag.

use super::*;
use crate::support::bundle::{gzip, tar};
use serde_json::json;
use std::fs;
use std::io::Write;

const SCRIPT: &[u8] = b"#!/bin/sh\nexec java -jar \"$0\"\n";

/// With its entries stored, as Spring Boot has its libraries.
fn stored(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ::zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        let options = ::zip::write::SimpleFileOptions::default().compression_method(::zip::CompressionMethod::Stored);
        writer.start_file(*name, options).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn boot(last_library: &[u8]) -> Vec<u8> {
    stored(&[
        (MANIFEST, format!("{}\n", boot_attributes(LAUNCHER, "BOOT-INF")).as_bytes()),
        ("org/springframework/boot/loader/Loader.class", b"the loader"),
        ("BOOT-INF/classes/a/Main.class", &class(17)),
        ("BOOT-INF/lib/tool-1.0.jar", &runnable("", &[])),
        ("BOOT-INF/lib/last-1.0.jar", last_library),
    ])
}

fn library() -> Vec<u8> {
    jar(&[("b/B.class", &noise("library", 20_000))])
}

fn place_of(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

fn flipped(mut bytes: Vec<u8>, place: usize) -> Vec<u8> {
    bytes[place] ^= 4;
    bytes
}

/// Asserts that a build and `check` both refuse what is at `path`, and that no tag is written.
#[track_caller]
fn assert_refused(offline: &Offline, path: &str, flags: &[&str], words: &[&str]) {
    offline.build_path(path).arg("--app-version=1.2.3").args(flags).fails(2, words);
    assert_eq!(offline.output.tags(), [""; 0]);
    let checked = architect(["check", path]).args(flags).fails(2, &[]);
    assert!(words.iter().all(|word| checked.to_string().contains(word)), "check lacks one of {words:?}: {checked}");
}

#[test]
fn a_boot_jar_that_is_cut_off_in_a_library_is_refused_however_it_is_given() {
    let world = World::new();
    let offline = Offline::new();
    for prefix in [&[][..], SCRIPT] {
        let whole = [prefix, &boot(&library())].concat();
        let cut = &whole[..whole.len() - 10_000];
        assert_refused(&offline, &offline.dir.write("target/shop-1.2.3.jar", cut), &[], &["cut off"]);
        assert_refused(&offline, &offline.dir.path("target"), &[], &["shop-1.2.3.jar", "cut off"]);
        for piped in [cut.to_vec(), gzip(&tar([("shop.jar", 0o644, cut)]))] {
            offline.build_path("-").arg("--app-version=1.2.3").stdin(piped).fails(2, &["cut off"]);
        }
        world.maven.deploy_as("no.example:orders:1.2.3", ("", "jar"), cut);
        world.build("1.2.3:jar").fails(2, &["cut off"]);
    }
    assert_eq!([world.output.tags(), offline.output.tags()].concat(), [""; 0]);
}

#[test]
fn a_library_that_is_not_whole_is_refused_in_every_kind_of_artifact() {
    let offline = Offline::new();
    let (dir, large) = (&offline.dir, jar(&[("b/B.class", &noise("large", 5 << 20))]));
    let pointer = b"version https://git-lfs".to_vec();
    for bad in [library()[..10_000].to_vec(), large[..large.len() - 30].to_vec(), Vec::new(), pointer] {
        let refused = |path: &str, flags: &[&str]| assert_refused(&offline, path, flags, &["last-1.0.jar", "cut off"]);
        let bundle = Bundle::java("orders", "1.2.3").file("lib/last-1.0.jar", bad.clone());
        refused(&dir.write("bundle.zip", bundle.zip()), &[]);
        refused(&dir.write("bundle.tgz", bundle.tgz()), &[]);
        bundle.write_to(dir.path("unpacked"));
        refused(&dir.path("unpacked"), &[]);
        refused(&dir.write("boot.jar", boot(&bad)), &[]);
        refused(&dir.write("unpacked/a.jar", runnable("Class-Path: lib/last-1.0.jar", &[])), &[]);
        refused(&dir.write("a.jar", runnable("", &[])), &[&format!("--add={}:/opt", dir.path("unpacked/lib"))]);
    }
}

#[test]
fn a_flipped_bit_in_an_entry_or_its_name_is_refused_and_the_entry_is_named() {
    let offline = Offline::new();
    let (dir, name) = (&offline.dir, "a/Other.class");
    let sound = runnable("", &[(name, "a class that deflates well ".repeat(200).as_bytes())]);
    let (own_name, directory) = (place_of(&sound, name.as_bytes()), place_of(&sound, b"PK\x01\x02"));
    let listed_name = directory + place_of(&sound[directory..], name.as_bytes());
    for place in (own_name + name.len() + 8..directory - 4).step_by(7).chain([listed_name + 8]) {
        let path = dir.write("target/shop-1.2.3.jar", flipped(sound.clone(), place));
        assert_refused(&offline, &path, &[], &[name, "damaged"]);
    }
    let bad = flipped(sound.clone(), directory - 10);
    dir.write("target/shop-1.2.3.jar", &bad);
    assert_refused(&offline, &dir.path("target"), &[], &["shop-1.2.3.jar", name, "damaged"]);
    offline.build_path("-").arg("--app-version=1.2.3").stdin(bad).fails(2, &[name, "damaged"]);

    let sound = boot(&library());
    for (part, entry) in [(&b"the loader"[..], "Loader.class"), (&class(17), "Main.class"), (b"b/B.class", "last-1.0")]
    {
        let path = dir.write("boot.jar", flipped(sound.clone(), place_of(&sound, part)));
        assert_refused(&offline, &path, &[], &[entry, "damaged"]);
    }
}

#[test]
fn an_archive_that_add_names_is_checked_to_its_last_entry() {
    let offline = Offline::new();
    let application = offline.dir.write("shop.jar", runnable("", &[]));
    let tgz = gzip(&tar([("a", 0o644, &noise("a", 20_000)[..])]));
    let mut sound = offline.build_path(&application).arg("--app-version=1.2.3");
    for (name, bytes) in [("agent.jar", library()), ("data.zip", library()), ("data.tgz", tgz)] {
        for bad in [bytes[..10_000].to_vec(), flipped(bytes.clone(), 10_000)] {
            let add = format!("--add={}:/opt/", offline.dir.write(name, bad));
            assert_refused(&offline, &application, &[&add], &[name, "again"]);
        }
        sound = sound.arg(format!("--add={}:/opt/", offline.dir.write(name, bytes)));
    }
    sound.ok();
}

#[test]
fn a_main_class_that_is_empty_or_missing_is_refused() {
    let offline = Offline::new();
    let dir = &offline.dir;
    let empty = archive("Main-Class: a.Main", &[("a/Main.class", b"")]);
    assert_refused(&offline, &dir.write("empty.jar", empty), &[], &["a/Main.class", "it is empty"]);
    let bundle = Bundle::java("orders", "1.2.3").metadata(&json!({"java": {"mainClass": "a.Gone"}}));
    assert_refused(&offline, &dir.write("bundle.zip", bundle.zip()), &[], &["no jar under lib/ or repo/ holds a.Gone"]);

    let thin = dir.write("thin.jar", archive("Main-Class: a.Main\nClass-Path: /opt/core.jar", &[]));
    let core = dir.write("core.jar", runnable("", &[]));
    assert_refused(&offline, &thin, &[&format!("--add={core}:/opt/other.jar")], &["holds the main class a.Main"]);
    offline.build_path(&thin).args(["--app-version=1.2.3", &format!("--add={core}:/opt/")]).ok();
}

#[test]
fn a_project_is_no_bundle_even_with_a_main_class() {
    let offline = Offline::new();
    let dir = &offline.dir;
    dir.write("project/pom.xml", "<project/>");
    dir.write("project/src/main/java/a/Main.java", "");
    dir.write("project/lib/vendored-1.0.jar", runnable("", &[]));
    for flags in [&[][..], &["--main-class", "a.Main"]] {
        assert_refused(&offline, &dir.path("project"), flags, &["It has pom.xml", "-f target"]);
    }
    offline.build_path(&dir.path("project")).fails(2, &[]).hides(&["--main-class"]);

    dir.write("jars/lib/shop-1.2.3.jar", runnable("", &[]));
    dir.write("jars/README", "");
    let build = || offline.build_path(&dir.path("jars")).arg("--app-version=1.2.3");
    build().fails(2, &["Give --main-class"]);
    build().arg("--main-class=a.Main").ok();
    assert_eq!(architect(["inspect", &offline.output.at("1")]).json()["kind"], "distribution");
}

#[test]
fn a_file_that_is_overwritten_after_it_was_hashed_fails_the_build() {
    let version =
        |mark: &[u8]| stored(&[(MANIFEST, b"Main-Class: a.Main\n"), ("a/Main.class", &class(17)), ("m", mark)]);
    for (given, changed) in
        [("shop-1.2.4.jar", "shop-1.2.4.jar"), ("", "shop-1.2.4.jar"), ("", "notes"), ("", "../added")]
    {
        let world = World::new();
        let build = |path: &str| {
            let add = format!("--add={}:/opt/", world.dir.path("added"));
            architect(["build", "-f", path, &add, "--from", &world.base.at("1"), "-o", &world.output.name])
        };
        for name in ["shop-1.2.3.jar", "added", "app/shop-1.2.4.jar", "app/notes"] {
            world.dir.write(name, version(b"old"));
        }
        build(&world.dir.path("shop-1.2.3.jar")).ok();
        let (before, file, new) = (world.output.state(), world.dir.path(&format!("app/{changed}")), version(b"new"));
        // An earlier image of this line is looked for only once the artifact has given its version and its checksum.
        world.registry_proxy.on_first(1, "GET", "orders/manifests/1.2", move |request, upstream| {
            fs::write(&file, &new).unwrap();
            upstream.pass(&request)
        });
        build(&world.dir.path(&format!("app/{given}"))).fails(2, &["changed while it was being read"]);
        assert_eq!(world.output.state(), before);
    }
}

#[test]
fn a_flipped_bit_in_an_own_jar_or_a_module_is_refused_in_a_zip_and_on_a_class_path() {
    let offline = Offline::new();
    let (dir, bad) = (&offline.dir, flipped(library(), 10_000));
    for name in ["lib/orders-api-1.2.3.jar", "lib/core-1.2.3.jar", "lib/util.jar", "lib/util-2.0-SNAPSHOT.jar"] {
        let words = [name, "b/B.class", "damaged"];
        let bundle = Bundle::java("orders", "1.2.3").file(name, bad.clone());
        assert_refused(&offline, &dir.write("bundle.zip", bundle.zip()), &[], &words);
        dir.write(name, &bad);
        let main = dir.write("shop-1.2.3.jar", runnable(&format!("Class-Path: {name}"), &[]));
        assert_refused(&offline, &main, &[], &words);
    }
}

#[test]
fn a_main_class_that_is_cut_off_is_refused() {
    let offline = Offline::new();
    for cut in [&class(17)[..3], &[&class(17)[..], b"\0\x20\x01\0\x10java/la"].concat()] {
        let path = offline.dir.write("cut.jar", archive("Main-Class: a.Main", &[("a/Main.class", cut)]));
        assert_refused(&offline, &path, &[], &["a/Main.class", "cut off"]);
    }
}
