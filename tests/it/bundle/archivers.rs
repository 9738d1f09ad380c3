//! Bundles from the archivers that teams use all give the same files.

use super::files_of;
use super::raw_zip::{DOS, Item, STREAMED, UTF8, zip};
use crate::support::*;
use std::fs;

const TOP: &str = "orders-1.2.3";
const DIRECTORIES: [&str; 4] = ["", "conf/", "lib/", "metadata/"];

fn contents() -> [(&'static str, Vec<u8>); 5] {
    [
        ("conf/blåbær.properties", "name = value\r\n".repeat(500).into()),
        ("conf/empty", Vec::new()),
        ("lib/commons-1.0.jar", jar(&[("org/example/Library.class", &noise("commons", 200_000))])),
        ("lib/orders-1.2.3.jar", jar(&[("no/example/Main.class", b"main")])),
        ("metadata/openshift.json", super::METADATA.into()),
    ]
}

/// The directories and files, in the order that archivers write them.
fn items(file: impl Fn(String, Vec<u8>) -> Item) -> Vec<Item> {
    let directories = DIRECTORIES.map(|name| Item::directory(&format!("{TOP}/{name}")));
    directories.into_iter().chain(contents().map(|(name, content)| file(format!("{TOP}/{name}"), content))).collect()
}

#[track_caller]
fn assert_same_files(bundle: &[u8], made_by: &str) {
    assert!(files_of(bundle) == files_of(&zip(&items(Item::stored))), "other files from {made_by}");
}

#[test]
fn real_archivers_give_the_same_files() {
    let dir = Scratch::new();
    for (name, content) in contents() {
        dir.write(&format!("{TOP}/{name}"), content);
    }
    for program in ["jar", "zip", "python3", "tar"] {
        tools::tool_path(program);
    }
    for command in [
        "jar cfM bundle.zip $TOP",
        "jar cfM0 bundle.zip -C $TOP .",
        "zip -qr bundle.zip $TOP",
        "zip -qr9D bundle.zip $TOP",
        "zip -qr -fz bundle.zip $TOP",
        "zip -qr - $TOP | cat >bundle.zip",
        "python3 -m zipfile -c bundle.zip $TOP",
        "python3 -c \"import shutil; shutil.make_archive('bundle', 'zip', '$TOP')\"",
        "tar -czf bundle.zip $TOP",
        "tar --format=pax -czf bundle.zip -C $TOP .",
    ] {
        output_of(tool("sh").args(["-c", command]).env("TOP", TOP).env("LC_ALL", "C.UTF-8").current_dir(dir.root()));
        assert_same_files(&fs::read(dir.path("bundle.zip")).unwrap(), command);
        fs::remove_file(dir.path("bundle.zip")).unwrap();
    }
}

#[test]
fn the_style_of_mavens_assembly_plugin_gives_the_same_files() {
    // It flags names as UTF-8, may store jars as they are, and writes a directory again for each file set.
    let mut items = items(|name, content| {
        let item = if name.ends_with(".jar") { Item::stored(name, content) } else { Item::deflated(name, content) };
        Item { flags: UTF8, ..item }.mode(0o100_664)
    });
    items.push(Item::directory(&format!("{TOP}/lib/")).mode(0o040_777));
    assert_same_files(&zip(&items), "Maven");
}

#[test]
fn the_styles_of_windows_give_the_same_files() {
    let from_dos =
        |item: Item| Item { system: DOS, attributes: if item.name.ends_with(b"/") { 0x10 } else { 0x20 }, ..item };
    let in_code_page = |letter| match letter {
        'å' => 0x86,
        'æ' => 0x91,
        _ => letter as u8,
    };
    let explorer = items(|name, content| Item::deflated(name.chars().map(in_code_page).collect::<Vec<u8>>(), content));
    assert_same_files(&zip(&explorer.into_iter().map(from_dos).collect::<Vec<_>>()), "Explorer");

    let powershell = contents().map(|(name, content)| Item {
        flags: UTF8,
        ..from_dos(Item::deflated(format!("{TOP}/{name}").replace('/', "\\"), content))
    });
    assert_same_files(&zip(&powershell), "Compress-Archive");
}

#[test]
fn the_style_of_macos_gives_the_same_files() {
    let mut items = items(|name, content| Item { flags: STREAMED, ..Item::deflated(name, content) });
    let litter =
        [format!("__MACOSX/._{TOP}"), format!("__MACOSX/{TOP}/lib/._commons-1.0.jar"), format!("{TOP}/.DS_Store")];
    items.extend(litter.map(|name| Item { flags: STREAMED, ..Item::deflated(name, "\0\x05\x16\x07") }));
    assert_same_files(&zip(&items), "Archive Utility");
}
