//! Names, modes and links in a zip.

use super::raw_zip::{DOS, Item, UTF8, bundle_with, essentials, pack, zip};
use super::{assert_refused, class_path, files_of};
use crate::support::*;
use tar::EntryType;

#[test]
fn backslashes_separate_names() {
    let mut items = essentials("app/");
    items.extend([Item::directory("app/empty/"), Item::deflated("app/lib/a.jar", jar(&[]))]);
    for item in &mut items {
        item.name = String::from_utf8_lossy(&item.name).replace('/', "\\").into();
        (item.system, item.attributes) = (DOS, 0);
    }
    let files = files_of(&zip(&items));
    assert_eq!(files["lib/a.jar"].content, jar(&[]));
    assert_eq!(files["empty"].kind, EntryType::Directory);
    assert_refused(&bundle_with([Item::stored(r"app\..\..\x", "")]), &[r"app\..\..\x"]);
}

#[test]
fn entries_without_a_mode_get_the_usual_ones() {
    for system in [DOS, super::raw_zip::UNIX] {
        let items = [
            Item::stored("app/metadata/openshift.json", "{}"),
            Item::stored("app/conf/", ""),
            Item::stored("app/conf/a.txt", "a"),
            Item::stored("app/bin/start", "#!/bin/sh\n"),
        ];
        let files = files_of(&zip(&items.map(|item| Item { system, attributes: 0, ..item })));
        assert_eq!((files["conf"].kind, files["conf"].mode), (EntryType::Directory, 0o755));
        assert_eq!(files["conf/a.txt"].mode, 0o644);
        assert_eq!(files["bin/start"].mode, 0o755);
    }
}

#[test]
fn every_file_is_readable_by_all_and_none_is_setuid_or_writable_by_the_world() {
    let files = files_of(&bundle_with([
        Item::stored("app/private", "").mode(0o100_600),
        Item::stored("app/private-tool", "").mode(0o100_700),
        Item::stored("app/setuid", "").mode(0o106_777),
        Item::stored("app/shared", "").mode(0o100_666),
        Item::directory("app/closed/").mode(0o040_700),
        Item::directory("app/open/").mode(0o043_777),
    ]));
    let modes = ["private", "private-tool", "setuid", "shared", "closed", "open"].map(|name| files[name].mode);
    assert_eq!(modes, [0o644, 0o755, 0o755, 0o644, 0o755, 0o755]);
}

#[test]
fn names_reach_the_layer_as_utf_8_whatever_the_zip_used() {
    let unicode_path = |name: &str, of: &[u8]| {
        let header = pack(&[(0x7075, 2), (name.len() as u64 + 5, 2), (1, 1), (crc32fast::hash(of).into(), 4)]);
        [&header, name.as_bytes()].concat()
    };
    let files = files_of(&bundle_with([
        Item::stored(b"app/caf\x82", "cp437"),
        Item::stored("app/blåbær", "utf-8 without the flag"),
        Item { flags: UTF8, ..Item::stored("app/søk", "utf-8") },
        Item { extra: unicode_path("app/日本", b"app/??"), ..Item::stored("app/??", "field") },
        Item { extra: unicode_path("app/before", b"app/other"), ..Item::stored("app/renamed", "stale field") },
    ]));
    let contents =
        ["café", "blåbær", "søk", "日本", "renamed"].map(|name| String::from_utf8_lossy(&files[name].content));
    assert_eq!(contents, ["cp437", "utf-8 without the flag", "utf-8", "field", "stale field"]);
}

#[test]
fn what_a_mac_adds_is_dropped_before_the_top_directory_is_found() {
    let offline = Offline::new();
    let litter = [".DS_Store", "__MACOSX/", "__MACOSX/app/lib/._a.jar", "app/lib/._a.jar", "app/lib/.DS_Store"];
    let image = offline.image_of(&bundle_with(litter.map(|name| Item::stored(name, ""))));
    assert_eq!(class_path(&image), ["lib/app-1.2.3.jar"]);
    assert!(!image.files().keys().any(|path| ["._", "MACOSX", "DS_Store"].iter().any(|part| path.contains(part))));
}

#[test]
fn a_bundle_gives_the_same_files_with_or_without_a_top_directory() {
    let flat = files_of(&zip(&essentials("")));
    assert_eq!(flat["lib"].kind, EntryType::Directory);
    for top in ["app-1.2.3/", "./", "./app-1.2.3/", "lib/", "metadata/"] {
        assert_eq!(files_of(&zip(&essentials(top))), flat, "under {top}");
    }
}

#[test]
fn a_directory_of_the_layout_is_never_taken_for_the_top_directory() {
    let metadata = r#"{"java": {"startScript": "metadata/run"}}"#;
    let only_metadata =
        zip(&[Item::stored("metadata/openshift.json", metadata), Item::stored("metadata/run", "#!/bin/sh\n")]);
    assert!(files_of(&only_metadata).contains_key("metadata/openshift.json"));
}

#[test]
fn identical_copies_of_a_name_are_listed_once() {
    let offline = Offline::new();
    let copies = [Item::stored("app/lib/a.jar", jar(&[])), Item::deflated("./app//lib/a.jar", jar(&[]))];
    let image = offline.image_of(&bundle_with(copies));
    let entries = image.layers().into_iter().flat_map(|layer| image.entries(&layer));
    assert_eq!(entries.filter(|entry| entry.path.ends_with("/a.jar")).count(), 1);
    assert_eq!(class_path(&image), ["lib/app-1.2.3.jar", "lib/a.jar"]);
}

#[test]
fn one_name_for_two_things_is_refused() {
    let file = Item::stored;
    assert_refused(
        &bundle_with([file("app/lib/a.jar", "one"), file("./app/lib/a.jar", "two")]),
        &["lib/a.jar", "twice"],
    );
    assert_refused(&bundle_with([file("app/conf", ""), file("app/conf/a", "")]), &["conf", "both a file"]);
    assert_refused(&bundle_with([file("app/conf", ""), Item::directory("app/conf/")]), &["conf"]);
}

#[test]
fn a_link_that_stays_inside_is_kept_as_a_link() {
    let files = files_of(&bundle_with([
        Item::stored("app/lib/a-1.0.jar", jar(&[])),
        Item::link("app/lib/a.jar", "a-1.0.jar"),
        Item::link("app/conf/jars", "../lib"),
    ]));
    for (name, target) in [("lib/a.jar", "a-1.0.jar"), ("conf/jars", "../lib")] {
        assert_eq!((files[name].kind, files[name].link.as_deref()), (EntryType::Symlink, Some(target)));
    }
}

#[test]
fn a_link_that_leaves_the_application_is_refused() {
    for target in ["/etc", "..", "../app/lib", "lib/../../x", "conf"] {
        assert_refused(&bundle_with([Item::link("app/conf", target)]), &["link conf"]);
    }
    let by_way_of_another = [Item::link("app/deep/top", ".."), Item::link("app/out", "deep/top/..")];
    assert_refused(&bundle_with(by_way_of_another), &["link out"]);
}

#[test]
fn an_entry_that_runs_through_a_link_is_refused_in_either_order() {
    for target in ["/etc", "lib"] {
        let (link, file) = (Item::link("app/conf", target), Item::stored("app/conf/passwd", "x"));
        assert_refused(&bundle_with([link.clone(), file.clone()]), &["conf/passwd", "link"]);
        assert_refused(&bundle_with([file, link]), &["conf/passwd", "link"]);
    }
}

#[test]
fn a_name_that_escapes_or_deletes_is_refused_and_shown() {
    for name in ["../../etc/passwd", "app/lib/../a", "/etc/passwd", r"C:\x", "app/lib/.wh.a.jar", "app/.wh..wh..opq"] {
        assert_refused(&bundle_with([Item::stored(name, "x")]), &[name]);
    }
    assert_refused(&bundle_with([Item::stored("app/a.jar\0.txt", "x")]), &["app/a.jar", "NUL"]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let bundle = bundle_with([Item::stored("../\x1b[2Jgone", "x")]);
    let offline = Offline::new();
    offline.build(&bundle).fails(2, &["gone"]).hides(&["\x1b"]);
    architect(["check", &offline.dir.path("bundle")]).fails(2, &[]).hides(&["\x1b"]);
}

#[test]
fn a_crlf_shebang_fails_only_in_a_script_that_will_run() {
    let script = "#!/bin/sh\r\nexec java\r\n";
    let own_start = [Item::stored("metadata/openshift.json", "{}"), Item::stored("bin/start.sh", script)];
    assert_refused(&zip(&own_start), &["bin/start.sh", "CRLF"]);
    assert_refused(&bundle_with([Item::stored("app/bin/readiness.sh", script)]), &["bin/readiness.sh", "CRLF"]);

    let files = files_of(&bundle_with([Item::deflated("app/bin/start.sh", script)]));
    assert_eq!(files["bin/start.sh"].content, script.as_bytes());
}

#[test]
fn snapshot_jars_keep_their_names_and_share_a_layer_in_both_spellings() {
    let offline = Offline::new();
    let jars = ["lib/other-1.0-SNAPSHOT.jar", "lib/released-1.0.jar", "lib/util-1.0-20240105.101500-7.jar"];
    let image =
        offline.image_of(&bundle_with(jars.map(|name| Item::deflated(format!("app/{name}"), jar(&[(name, b"")])))));
    assert_eq!(class_path(&image), [&["lib/app-1.2.3.jar"], &jars[..]].concat());

    let layer_of = |jar: &str| {
        image.layers().iter().position(|layer| image.entries(layer).iter().any(|entry| entry.path.ends_with(jar)))
    };
    assert_eq!(layer_of(jars[0]), layer_of(jars[2]));
    assert!(layer_of(jars[1]) < layer_of(jars[0]) && layer_of(jars[0]) < layer_of("app-1.2.3.jar"));
}
