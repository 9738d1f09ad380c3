//! A tgz gets the same checks as a zip.

use super::{METADATA, assert_refused, files_of};
use crate::support::bundle::gzip;
use crate::support::*;
use tar::{EntryType, Header};

/// One entry as tar bytes. The name goes in as it is, which the `tar` crate would not allow.
fn entry(kind: EntryType, name: &str, link: &str, content: &[u8]) -> Vec<u8> {
    let mut bytes = header(kind, name, link, content.len() as u64);
    bytes.extend(content);
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn header(kind: EntryType, name: &str, link: &str, size: u64) -> Vec<u8> {
    let mut header = Header::new_ustar();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_link_name_literal(link).unwrap();
    header.set_entry_type(kind);
    header.set_mode(0o600);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn file(name: &str, content: &str) -> Vec<u8> {
    entry(EntryType::Regular, name, "", content.as_bytes())
}

fn pax(kind: EntryType, key: &str, value: &str) -> Vec<u8> {
    let rest = format!(" {key}={value}\n");
    let length = (rest.len()..).find(|length| length.to_string().len() + rest.len() == *length).unwrap();
    entry(kind, "PaxHeader/entry", "", format!("{length}{rest}").as_bytes())
}

fn tar_with(entries: &[Vec<u8>]) -> Vec<u8> {
    let main = entry(EntryType::Regular, "package/lib/app.jar", "", &jar(&[("no/example/Main.class", b"main")]));
    [file("package/metadata/openshift.json", METADATA), main, entries.concat(), vec![0; 1024]].concat()
}

fn tgz_with(entries: &[Vec<u8>]) -> Vec<u8> {
    gzip(&tar_with(entries))
}

#[test]
fn a_tgz_a_plain_tar_and_a_zip_give_the_same_files() {
    let bundle =
        Bundle::java("orders", "1.2.3").file_with_mode("bin/tool", 0o700, "x").file(&"long/name".repeat(30), "y");
    let expected = files_of(&bundle.zip());
    assert_eq!(files_of(&bundle.tgz()), expected);

    let mut plain = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&bundle.tgz()[..]), &mut plain).unwrap();
    assert_eq!(files_of(&plain), expected);
    let (first, second) = plain.split_at(700);
    assert_eq!(files_of(&[gzip(first), gzip(second)].concat()), expected, "in two gzip members");
    assert_eq!(files_of(&[bundle.tgz(), vec![0; 2000]].concat()), expected, "padded, as bsdtar does in a pipe");
}

#[test]
fn pax_headers_give_the_name_and_may_be_large() {
    let name = format!("package/{}/blåbær.txt", "d".repeat(200));
    let files = files_of(&tgz_with(&[
        pax(EntryType::XGlobalHeader, "comment", "made by git archive"),
        pax(EntryType::XHeader, "path", &name),
        file("package/cut-short", "long"),
        pax(EntryType::XHeader, "NODETAR.package.readme", &"text\n".repeat(60_000)),
        file("package/package.json", "{}"),
    ]));
    assert_eq!(files[&name["package/".len()..]].content, b"long");
    assert_eq!((&files["package.json"].content[..], files["package.json"].mode), (&b"{}"[..], 0o644));
    assert!(!files.keys().any(|path| path.contains("PaxHeader") || path.contains("cut-short")));
}

#[test]
fn a_pax_size_wins_over_the_size_in_the_header() {
    let mut sized = [pax(EntryType::XHeader, "size", "5"), header(EntryType::Regular, "package/a", "", 0)].concat();
    sized.extend(b"hello".iter().chain(&[0; 507]));
    assert_eq!(files_of(&tgz_with(&[sized]))["a"].content, b"hello");
}

#[test]
fn links_that_stay_inside_are_kept() {
    let files = files_of(&tgz_with(&[
        file("package/modules/tool/cli.js", "tool"),
        entry(EntryType::Symlink, "package/modules/.bin/tool", "../tool/cli.js", b""),
        entry(EntryType::Link, "package/copy.js", "package/modules/tool/cli.js", b""),
    ]));
    assert_eq!(files["modules/.bin/tool"].link.as_deref(), Some("../tool/cli.js"));
    assert_eq!(files["copy.js"].content, b"tool");
}

#[test]
fn links_that_leave_and_entries_through_links_are_refused() {
    let link = |kind, target| entry(kind, "package/conf", target, b"");
    assert_refused(&tgz_with(&[link(EntryType::Symlink, "/etc")]), &["link conf"]);
    assert_refused(&tgz_with(&[link(EntryType::Symlink, "../..")]), &["link conf"]);
    assert_refused(&tgz_with(&[link(EntryType::Link, "/etc/passwd")]), &["package/conf", "/etc/passwd"]);
    assert_refused(&tgz_with(&[link(EntryType::Symlink, "."), file("package/conf/a", "")]), &["conf/a", "link"]);
}

#[test]
fn bad_names_are_refused_also_when_a_pax_header_brings_them() {
    for name in ["../../etc/passwd", "/etc/passwd", r"C:\x", "package/.wh.a"] {
        assert_refused(&tgz_with(&[file(name, "x")]), &[name]);
        assert_refused(&tgz_with(&[pax(EntryType::XHeader, "path", name), file("package/fine", "x")]), &[name]);
    }
    assert_refused(&tgz_with(&[file("package/a", "one"), file("./package/a", "two")]), &["package/a", "twice"]);
}

#[test]
fn devices_and_pipes_are_refused() {
    for kind in [EntryType::Char, EntryType::Block, EntryType::Fifo] {
        assert_refused(&tgz_with(&[entry(kind, "package/odd", "", b"")]), &["package/odd", "special file"]);
    }
}

#[test]
fn a_size_past_the_limit_is_refused_before_it_is_read() {
    assert_refused(&tgz_with(&[header(EntryType::Regular, "package/huge", "", 50 << 30)]), &["package/huge", "limit"]);
    assert_refused(&tgz_with(&[pax(EntryType::XHeader, "comment", &"x".repeat(5 << 20))]), &["header", "limit"]);
}

#[test]
fn a_cut_off_or_damaged_archive_is_refused_wherever_it_ends() {
    let entries = [entry(EntryType::Regular, "package/data", "", &noise("data", 4096))];
    let (tar, mut tgz) = (tar_with(&entries), tgz_with(&entries));
    for length in [20, tgz.len() / 2, tgz.len() - 8, tgz.len() - 1] {
        assert_refused(&tgz[..length], &["cut off"]);
    }
    for length in [1024, 3000, tar.len() - 1024] {
        assert_refused(&tar[..length], &["cut off"]);
    }
    let middle = tgz.len() / 2;
    tgz[middle] ^= 1;
    assert_refused(&tgz, &["damaged"]);
}
