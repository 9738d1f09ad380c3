//! `audit`: every match is told with its remedy, and only a whole, clean answer passes the check.

mod inputs;
mod matching;
mod report;

use crate::find::log4j;
use crate::support::*;
use serde_json::{Value, json};

pub const LOG4J: &str = "org.apache.logging.log4j:log4j-core";

/// For the versions from `introduced` up to `fixed`. A name without a colon is an npm package's.
pub fn advisory(id: &str, package: &str, introduced: &str, fixed: &str) -> Value {
    let (ecosystem, kind) = if package.contains(':') { ("Maven", "ECOSYSTEM") } else { ("npm", "SEMVER") };
    let ranges = json!([{"type": kind, "events": [{"introduced": introduced}, {"fixed": fixed}]}]);
    let affected = json!([{"package": {"ecosystem": ecosystem, "name": package}, "ranges": ranges}]);
    json!({"schema_version": "1.6.0", "id": id, "modified": "2026-01-01T00:00:00Z", "affected": affected})
}

pub fn with(mut advisory: Value, fields: Value) -> Value {
    advisory.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    advisory
}

pub fn log4shell() -> Value {
    let score = json!([{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H"}]);
    let fields = json!({"aliases": ["CVE-2021-44228"], "summary": "Messages can run code – fjernt", "severity": score});
    with(advisory("GHSA-jfh8-c2jp-5v3q", LOG4J, "2.0-beta9", "2.15.0"), fields)
}

/// An image with log4j-core 2.14.1.
fn vulnerable() -> Offline {
    let offline = Offline::new();
    offline.build(&Bundle::java("orders", "1.2.3").file("lib/log4j-core-2.14.1.jar", log4j("2.14.1")).zip()).ok();
    offline
}

fn audit(offline: &Offline, advisories: &[Value]) -> Architect {
    audit_with(offline, &offline.dir.write("advisories.json", json!(advisories).to_string()))
}

fn audit_with(offline: &Offline, path: &str) -> Architect {
    architect(["audit", &offline.output.at("*"), "--advisories", path])
}

/// Each match as `ID VERSION PATH REMEDY`, with its doubt if it has one.
pub fn matches(report: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    let list = |value: &Value| value.as_array().unwrap().clone();
    for advisory in list(&report["advisories"]) {
        for library in list(&advisory["libraries"]) {
            for image in list(&library["images"]) {
                let words = [&advisory["id"], &library["version"], &image["path"], &library["remedy"]];
                let line =
                    words.map(|word| word.as_str().unwrap_or("-").trim_start_matches("/u01/application/")).join(" ");
                lines.push(line + &library["doubt"].as_str().map(|it| format!(" ({it}?)")).unwrap_or_default());
            }
        }
    }
    lines
}
