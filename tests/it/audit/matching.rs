//! OSV's rules, and what mends each kind of copy.

use super::*;
use crate::find::maven_jar;
use crate::support::bundle::zip;

#[test]
fn each_copy_is_told_with_what_mends_it_whether_or_not_there_is_an_sbom() {
    let bundle = Bundle::java("orders", "1.2.3")
        .file("lib/log4j-core-2.14.1.jar", log4j("2.14.1"))
        .file("lib/log4j-core-2.17.1.jar", log4j("2.17.1"))
        .file("lib/log4j-core-2.9.jar", jar(&[("other/Thing.class", b"")]))
        .file("lib/shaded-1.0.jar", maven_jar(&["org.example:shaded:1.0", &format!("{LOG4J}:2.3")]))
        .file("lib/stripped-1.0.jar", jar(&[("hidden/log4j/core/lookup/JndiLookup.class", b"")]))
        .file("lib/other-2.5.jar", maven_jar(&["org.example:log4j-core:2.5"]))
        .file("shop.war", jar(&[("WEB-INF/lib/log4j-core-2.4.jar", &log4j("2.4"))]))
        .file("node_modules/@scope/pad/package.json", r#"{"name": "@scope/pad", "version": "1.0.0"}"#);
    let mut unfixed = advisory("B", "org.example:shaded", "0", "");
    unfixed["affected"][0]["ranges"][0]["events"][1] = json!({"last_affected": "1.0"});
    let advisories = [advisory("A", LOG4J, "2.0", "2.15.0"), unfixed, advisory("C", "@scope/pad", "0", "1.0.1")];
    for sbom in ["false", "true"] {
        let offline = Offline::on(&Base::new("1").layer("opt/log4j-core-2.8.jar", &log4j("2.8")));
        offline.build(&bundle.zip()).env("SBOM", sbom).ok();
        let report = audit(&offline, &advisories).json();
        let expected = [
            "A 2.9 lib/log4j-core-2.9.jar upgrade (group?)",
            "A - lib/stripped-1.0.jar build (version?)",
            "A 2.14.1 lib/log4j-core-2.14.1.jar upgrade",
            "A 2.3 lib/shaded-1.0.jar build",
            "A 2.4 shop.war!/WEB-INF/lib/log4j-core-2.4.jar build",
            "A 2.8 /opt/log4j-core-2.8.jar base",
            "B 1.0 lib/shaded-1.0.jar -",
            "C 1.0.0 node_modules/@scope/pad/package.json build",
        ];
        assert_eq!(matches(&report), expected);
        assert_eq!(report["upgrades"], json!([format!("{LOG4J}:2.15.0")]));
    }
}

#[test]
fn aliases_are_one_vulnerability_also_through_a_record_that_matches_nothing() {
    let first = with(
        advisory("GHSA-1", LOG4J, "0", "2.15.0"),
        json!({"aliases": ["OSV-2"], "database_specific": {"severity": "MODERATE"}}),
    );
    let between = json!({"id": "CVE-2021-1", "modified": "2026-01-01T00:00:00Z", "aliases": ["OSV-2", "OWN-3"]});
    let last = with(advisory("OWN-3", LOG4J, "0", "2.16.0"), json!({"database_specific": {"severity": "HIGH"}}));
    let report = audit(&vulnerable(), &[last, between, first]).json();
    let [found] = &report["advisories"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!((&found["id"], &found["cves"]), (&json!("GHSA-1"), &json!(["CVE-2021-1"])));
    assert_eq!(found["aliases"], json!(["CVE-2021-1", "OSV-2", "OWN-3"]));
    assert_eq!((&found["severity"], &found["libraries"][0]["fixed"]), (&json!("high"), &json!("2.16.0")));
}

#[test]
fn the_latest_record_of_an_advisory_counts_in_any_order_and_a_withdrawn_one_does_not() {
    let (offline, old) = (vulnerable(), advisory("A", LOG4J, "0", "2.15.0"));
    let later = json!({"modified": "2026-01-01T00:00:00.5Z"});
    let withdrawn = |time: &str| with(with(old.clone(), later.clone()), json!({"withdrawn": time}));
    for (new, count) in [
        (with(advisory("A", LOG4J, "0", "2.14.0"), later.clone()), 0),
        (withdrawn("2026-01-01T00:00:00Z"), 0),
        (withdrawn("2999-01-01T00:00:00Z"), 1),
        (withdrawn("0001-01-01T00:00:00Z"), 1),
        (old.clone(), 1),
    ] {
        for pair in [[old.clone(), new.clone()], [new.clone(), old.clone()]] {
            assert_eq!(matches(&audit(&offline, &pair).json()).len(), count, "{pair:?}");
        }
    }
}

#[test]
fn a_check_is_narrowed_by_severity_or_identifier_and_an_unknown_severity_always_counts() {
    let scored = |id: &str, score: &str| {
        with(advisory(id, LOG4J, "0", "3"), json!({"severity": [{"type": "CVSS", "score": score}]}))
    };
    let low = scored("LOW-1", "CVSS:4.0/AV:N/AC:H/AT:P/PR:H/UI:A/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N");
    let all = [low, scored("MEDIUM-1", "AV:N/AC:L/Au:N/C:N/I:N/A:P"), log4shell(), advisory("MAL-1", LOG4J, "0", "3")];
    let offline = vulnerable();
    let ids = |flags: &[&str]| {
        let report = audit(&offline, &all).args(flags).json();
        Vec::from_iter(matches(&report).iter().map(|line| line.split('-').next().unwrap().to_owned()))
    };
    assert_eq!(ids(&[]), ["GHSA", "MEDIUM", "LOW", "MAL"]);
    assert_eq!(ids(&["--severity", "Moderate"]), ["GHSA", "MEDIUM", "MAL"]);
    assert_eq!(ids(&["--id", "cve-2021-44228", "--id", "LOW-1"]), ["GHSA", "LOW"]);
    audit(&offline, &all).args(["--check", "--id=LOW-1"]).fails(1, &[]);
    audit(&offline, &all).args(["--check", "--id=LOW-1", "--severity=high"]).ok();
    audit(&offline, &all).args(["--check", "--id=CVE-2021-4422"]).fails(2, &["no advisory is called CVE-2021-4422"]);
}

#[test]
fn what_find_takes_for_the_library_matches_too() {
    let (offline, manifest) = (Offline::new(), b"Bundle-SymbolicName: org.example.web-socket\nBundle-Version: 1.0\n");
    let renamed = zip([("META-INF/MANIFEST.MF", 0o644, &manifest[..])]);
    offline.build(&Bundle::java("orders", "1.2.3").file("lib/processed_web-socket-1.0.jar", renamed).zip()).ok();
    let all = [advisory("A", "org.example:web-socket", "0", "2"), advisory("B", "org.example:socket", "0", "2")];
    assert_eq!(matches(&audit(&offline, &all).json()), ["A 1.0 lib/processed_web-socket-1.0.jar upgrade (name?)"]);
}

#[test]
fn every_record_of_a_vulnerability_counts_for_its_severity_and_its_names() {
    let (offline, graded) = (vulnerable(), |word: &str| json!({"database_specific": {"severity": word}}));
    let named = |alias: &str| with(with(advisory("A", LOG4J, "0", "3"), graded("LOW")), json!({"aliases": [alias]}));
    let withdrawn = with(advisory("W", LOG4J, "0", "3"), json!({"withdrawn": "2026-01-01T00:00:00Z"}));
    let all = [named("B"), named("CVE-1"), with(json!({"id": "CVE-1"}), graded("HIGH")), withdrawn, json!({"id": "X"})];
    audit(&offline, &all).args(["--check", "--severity=high", "--id=CVE-1"]).fails(1, &[]);
    for id in ["W", "X"] {
        audit(&offline, &all).args(["--id", id]).fails(2, &["withdrawn or about no library"]);
    }
}
