//! An old binary and today's do the same work. Every JSON field of the old reports is in today's, with its type.

use super::binaries::{Binary, RELEASES};
use crate::support::*;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Lines such as `build.layers[].size: number`, from work that fills each list and each optional field.
fn fields(binary: &Binary) -> BTreeSet<String> {
    let world = World::new();
    let mut found = BTreeSet::new();
    let mut note = |step: &str, status: i32, command: Architect| {
        collect(&command.arg("--json").fails(status, &[]).json(), step, &mut found);
    };
    let build = |version: &str| {
        world.deploy(version, &Bundle::java("orders", version));
        let (gav, base) = (format!("no.example:orders:{version}"), world.base.at("1"));
        binary
            .run(["build", "--gav", &gav, "--from", &base, "-o", &world.output.name])
            .env("NEXUS_URL", world.maven_url())
    };
    let [candidate, older, absent] = ["candidate", "1.2.3", "absent"].map(|tag| world.output.at(tag));

    note("build", 0, build("1.3.0"));
    note("rerun", 0, build("1.3.0"));
    note("dry run", 0, build("1.2.3").args(["--sbom", "--dry-run"]));
    note("build that holds tags", 0, build("1.2.2").arg("--sbom"));
    note("temporary build", 0, build("1.2.3").args(["--sbom", "--tag-with", "candidate"]));
    note("dry retag", 0, binary.run(["retag", &candidate, "--dry-run"]));
    note("retag", 0, binary.run(["retag", &candidate]));

    Base::new("1.1.3").publish(&world.base, "1");
    note("inspect", 0, binary.run(["inspect", &older]));
    note("inspect without a record", 0, binary.run(["inspect", &world.base.at("1")]));
    note("dry rebase", 0, binary.run(["rebase", &older, "--dry-run"]));
    note("rebase", 0, binary.run(["rebase", &older]));
    note("rebase with nothing to do", 0, binary.run(["rebase", &older]));
    note("failed rebase", 2, binary.run(["rebase", &absent, &older, "--jobs=1", "--max-fail-percentage=0"]));

    let good = Bundle::java("orders", "1.2.3");
    let bad = good.clone().metadata(&json!({"java": {"mainClass": "no.example.Absent", "jvmOpt": ""}}));
    note("check", 0, binary.run(["check", &world.dir.write("good.zip", good.zip())]));
    note("failed check", 2, binary.run(["check", &world.dir.write("bad.zip", bad.zip())]));
    found
}

fn collect(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    found.insert(path.to_owned());
    let kind = match value {
        // It shows that the field exists, but not its type.
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| collect(item, &format!("{path}[]"), found));
            "array"
        }
        Value::Object(fields) => {
            for (key, inner) in fields {
                // A key that is a file's path is data, and no field.
                collect(inner, &format!("{path}.{}", if key.contains('/') { "*" } else { key }), found);
            }
            "object"
        }
    };
    found.insert(format!("{path}: {kind}"));
}

#[test]
fn every_json_field_is_still_reported_with_the_same_type() {
    let today = fields(&Binary::today());
    for release in &*RELEASES {
        let old = fields(release);
        // Fields that show only when the work above does what it is there for.
        for rare in [
            "dry run.layers[].generated.*: string",
            "retag.heldTags[].reason: string",
            "inspect.sbom: string",
            "failed rebase.images[].error: string",
            "failed check.problems[].column: number",
        ] {
            assert!(old.contains(rare), "{} did not report {rare}: {old:#?}", release.version);
        }
        let lost: Vec<_> = old.difference(&today).collect();
        assert!(lost.is_empty(), "lost since {}: {lost:#?}", release.version);
    }
}
