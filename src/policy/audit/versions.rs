//! Whether an advisory affects a version, and which version ends that.

use std::cmp::Ordering;

use crate::input::advisories::{Affected, Event, VersionRange};
use crate::plan::libraries::{Ecosystem, compare};

/// `None` when that cannot be told.
pub fn is_affected(affected: &Affected, ecosystem: Ecosystem, version: &str) -> Option<bool> {
    let is_same = |listed: &String| listed == version || compare(ecosystem, version, listed) == Some(Ordering::Equal);
    // Commits have no order here, so a list of versions must stand for them.
    let ranges = affected.ranges.iter().filter(|range| range.kind != "GIT" || affected.versions.is_empty());
    let answers = Vec::from_iter(ranges.map(|range| is_in(range, ecosystem, version)));
    if answers.contains(&Some(true)) || affected.versions.iter().any(is_same) {
        return Some(true);
    }
    let is_pattern = |listed: &String| listed.contains(['*', '<', '>', '[', '(', ',']) || listed.ends_with(".x");
    if answers.is_empty() && (affected.versions.is_empty() || affected.versions.iter().any(is_pattern)) {
        return None;
    }
    // A text that is no version, such as `${revision}`, may stand for one that is listed.
    compare(ecosystem, version, version).filter(|_| !answers.contains(&None)).map(|_| false)
}

/// The first fix after `version`, or the last of all where that is not known.
pub fn fix_of<'a>(affected: &'a Affected, ecosystem: Ecosystem, version: Option<&str>) -> Option<&'a str> {
    let events = affected.ranges.iter().filter(|range| range.kind != "GIT").flat_map(|range| &range.events);
    let fixes = events.filter_map(|event| if let Event::Fixed(fix) = event { Some(fix.as_str()) } else { None });
    let order = |one: &&str, other: &&str| compare(ecosystem, one, other).unwrap_or(Ordering::Equal);
    match version.filter(|version| compare(ecosystem, version, version).is_some()) {
        Some(version) => fixes.filter(|fix| order(&version, fix).is_lt()).min_by(order),
        None => fixes.max_by(order),
    }
}

/// Events need not be sorted. The last start at or before the version counts, unless an end lies between the two.
fn is_in(range: &VersionRange, ecosystem: Ecosystem, version: &str) -> Option<bool> {
    let order = |one: &str, other: &str| match range.kind.as_str() {
        _ if one == "0" || other == "0" => Some((one != "0").cmp(&(other != "0"))),
        "SEMVER" => compare(Ecosystem::Npm, one, other).or_else(|| compare(ecosystem, one, other)),
        "ECOSYSTEM" => compare(ecosystem, one, other),
        _ => None,
    };
    let (mut start, mut is_within_limits) = (None, None);
    for event in &range.events {
        match event {
            Event::Introduced(at) if order(version, at)?.is_ge() => {
                start = if start.map_or(Some(Ordering::Less), |start| order(start, at))?.is_lt() {
                    Some(at.as_str())
                } else {
                    start
                };
            }
            Event::Limit(at) => {
                *is_within_limits.get_or_insert(false) |= at.contains('*') || order(version, at)?.is_lt()
            }
            _ => {}
        }
    }
    let Some(start) = start.filter(|_| is_within_limits != Some(false)) else { return Some(false) };
    for event in &range.events {
        match event {
            Event::Fixed(at) if order(version, at)?.is_ge() && order(start, at)?.is_lt() => return Some(false),
            Event::LastAffected(at) if order(version, at)?.is_gt() && order(start, at)?.is_le() => return Some(false),
            _ => {}
        }
    }
    Some(true)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use Ecosystem::{Maven, Npm};

    fn affected(kind: &str, events: &str, versions: &[&str]) -> Affected {
        let event = |word: &str| {
            let names = [('+', "introduced"), ('-', "fixed"), ('=', "last_affected"), ('|', "limit")];
            json!({ names.iter().find(|(sign, _)| word.starts_with(*sign)).unwrap().1: word[1..] })
        };
        let events: Vec<Value> = events.split_whitespace().map(event).collect();
        let ranges = Vec::from_iter((!events.is_empty()).then(|| json!({ "type": kind, "events": events })));
        serde_json::from_str(&json!({ "ranges": ranges, "versions": versions }).to_string()).unwrap()
    }

    #[test]
    fn events_are_a_timeline_in_any_order() {
        for (events, inside, outside) in [
            ("+0", "0.0.1-alpha 99", ""),
            ("+2.0-beta9 -2.15.0", "2.0-beta9 2.0-rc1 2.14.1 2.15.0-rc2", "2.0-beta8 2.15 2.15.0.Final"),
            ("-3.2.5 +3.0 -1.0.2 +1.0", "1.0.1 3.0 3.2.4", "0.9 1.0.2 2.9 3.2.5"),
            ("+2 -3 +1 -2", "1 2 2.9", "3"),
            ("+0 =2.1.214", "2.1.214", "2.1.215"),
            ("+1.5 =1.5", "1.5", "1.4 1.6"),
            ("+1 |2 |3", "1 2.5", "3"),
            ("+1 |*", "7", "0.5"),
        ] {
            let affected = affected("ECOSYSTEM", events, &[]);
            for (versions, expected) in [(inside, true), (outside, false)] {
                for version in versions.split_whitespace() {
                    assert_eq!(is_affected(&affected, Maven, version), Some(expected), "{version} in {events}");
                }
            }
        }
    }

    #[test]
    fn a_listed_version_counts_and_what_cannot_be_compared_is_in_doubt() {
        for (kind, events, listed, ecosystem, version, expected) in [
            ("ECOSYSTEM", "+2 -3", &["1.0"][..], Maven, "1.0.0", Some(true)),
            ("GIT", "+0 -ab12", &["1.0"], Maven, "1.1", Some(false)),
            ("GIT", "+0 -ab12", &[], Maven, "1.1", None),
            ("ECOSYSTEM", "", &["1.0"], Maven, "${revision}", None),
            ("SEMVER", "+0 -1.0.0", &[], Npm, "1.0.0-jre", Some(true)),
            ("SEMVER", "+0 -1.0.0", &[], Maven, "1.0", Some(false)),
            ("SEMVER", "+0 -1.0.0", &[], Npm, "latest", None),
        ] {
            assert_eq!(
                is_affected(&affected(kind, events, listed), ecosystem, version),
                expected,
                "{events} {version}"
            );
        }
    }

    #[test]
    fn the_fix_is_that_of_the_versions_own_branch() {
        let branches = affected("ECOSYSTEM", "+2.13 -2.15.0 +2.0 -2.3.1 +2.4 -2.12.2", &[]);
        let fixes = [Some("2.3"), Some("2.9"), Some("2.14.1"), None].map(|version| fix_of(&branches, Maven, version));
        assert_eq!(fixes, ["2.3.1", "2.12.2", "2.15.0", "2.15.0"].map(Some));
        assert_eq!(fix_of(&affected("ECOSYSTEM", "+0 =1.2.17", &[]), Maven, Some("1.2")), None);
    }
}
