//! Advisories as people download and save them.

use super::*;
use crate::support::bundle::zip;

#[test]
fn files_directories_and_zips_give_the_same_answer() {
    let (offline, text) =
        (vulnerable(), format!("{:#}", with(log4shell(), json!({"related": null, "withdrawn": null}))));
    let (dir, bytes) = (&offline.dir, text.as_bytes());
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let packed = zip([("GHSA.json", 0o644, bytes), ("__MACOSX/._GHSA.json", 0o644, b"\0\x05"), ("README", 0o644, b"")]);
    dir.write("clone/advisories/2021/GHSA.JSON", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    dir.write("clone/README.md", "# Advisories");
    dir.write("clone/.github/ci.yml", "on: push");
    dir.write("downloads/all.zip", &packed);
    for path in [
        dir.write("plain", bytes),
        dir.write("wide.json", utf16),
        dir.write("all", &packed),
        dir.path("clone"),
        dir.path("downloads"),
    ] {
        let report = audit_with(&offline, &path).json();
        assert_eq!(matches(&report), ["GHSA-jfh8-c2jp-5v3q 2.14.1 lib/log4j-core-2.14.1.jar upgrade"], "{path}");
        assert_eq!((&report["advisoriesRead"], &report["damagedAdvisories"]), (&json!(1), &json!([])), "{path}");
        assert_eq!(report["advisories"][0]["summary"], log4shell()["summary"]);
    }
    assert_eq!(matches(&audit_with(&offline, "/dev/stdin").stdin(bytes).json()).len(), 1);
}

#[test]
fn a_damaged_advisory_is_named_and_fails_the_check_while_the_rest_is_read() {
    let (offline, harmless) = (vulnerable(), advisory("A", "org.example:other", "0", "1"));
    let with_events = |events: Value| {
        let mut advisory = log4shell();
        advisory["affected"][0]["ranges"][0]["events"] = events;
        advisory.to_string().into_bytes()
    };
    let (whole, good) = (log4shell().to_string(), offline.dir.write("good.json", harmless.to_string()));
    let packed = zip([("a.json", 0o644, whole.as_bytes())]);
    audit_with(&offline, &good).arg("--check").ok();
    for (name, bytes, cause) in [
        ("cut.json", whole.as_bytes()[..60].to_vec(), "EOF"),
        ("page.json", b"<!DOCTYPE html><html>".to_vec(), "HTML page"),
        ("reply.json", br#"{"vulns": []}"#.to_vec(), "missing field `id`"),
        ("event.json", with_events(json!([{"introduced": "0"}, {"fix": "3"}])), "is no event"),
        ("no-start.json", with_events(json!([{"fixed": "3"}])), "without an `introduced`"),
        ("name.json", whole.replace(LOG4J, "log4j-core").into_bytes(), "GROUP:ARTIFACT"),
        ("large.json", vec![b' '; 17 << 20], "limit of 16.00 MiB"),
        ("other.yaml", b"id: A".to_vec(), "only JSON"),
        ("cut.zip", packed[..packed.len() - 30].to_vec(), "cut off"),
        ("inside.zip", zip([("a.json", 0o644, &b"{"[..])]), "inside.zip!/a.json"),
    ] {
        let dir = Scratch::new();
        dir.write(name, bytes);
        let outcome = audit_with(&offline, &dir.path("")).args(["--advisories", &good, "--check"]).fails(1, &[]);
        assert!(outcome.stdout.contains(name) && outcome.stdout.contains(cause), "{name}: {outcome}");
        audit_with(&offline, &dir.path("")).fails(2, &["no advisory could be read", name]);
    }
}

#[test]
fn advisories_that_could_only_find_nothing_are_refused() {
    let offline = vulnerable();
    architect(["audit", &offline.output.at("*")]).fails(2, &["--advisories", "downloads none"]);
    audit_with(&offline, "lost.zip").fails(2, &["lost.zip"]);
    audit_with(&offline, &offline.dir.write("empty.zip", "")).fails(2, &["is empty"]);
    audit_with(&offline, &offline.dir.dir("empty")).fails(2, &["holds no advisory"]);
    let mut python = log4shell();
    python["affected"][0]["package"]["ecosystem"] = json!("PyPI");
    audit(&offline, &[python]).fails(2, &["no advisory is about Maven or npm"]);
    let of_npm = || audit(&offline, &[advisory("A", "lodash", "0", "5.0.0")]);
    assert_eq!(of_npm().json()["unaudited"], json!(["Maven"]));
    assert!(of_npm().arg("--check").fails(1, &[]).stdout.contains("no advisory is about Maven"));
}

#[test]
fn an_advisory_that_someone_wrote_loosely_still_matches() {
    let package = |name: &str| json!({"ecosystem": "Maven", "name": name});
    let ranges = json!([{"type": "ECOSYSTEM", "events": [{"introduced": "0", "fixed": "3"}]}]);
    let all = [
        json!({"package": package(&LOG4J.replace(':', ": ")), "ranges": ranges}),
        json!({"package": package(&format!("{LOG4J}:2.14.1")), "ranges": ranges}),
        json!({"package": package(LOG4J), "range": ranges}),
        json!({"package": package(LOG4J), "versions": ["2.14.*"]}),
    ];
    let all = Vec::from_iter(all.iter().zip('A'..).map(|(affected, id)| json!({"id": id, "affected": [affected]})));
    let found = matches(&audit(&vulnerable(), &all).json());
    assert_eq!(Vec::from_iter(found.iter().map(|line| line.ends_with("(version?)"))), [false, false, true, true]);
}
