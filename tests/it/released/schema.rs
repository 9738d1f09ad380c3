//! Every key of `openshift.json` that an old schema names, today's names too.

use super::binaries::{Binary, RELEASES};
use serde_json::Value;
use std::collections::BTreeSet;

fn keys(binary: &Binary) -> BTreeSet<String> {
    let schema = binary.run(["schema"]).ok().json();
    let mut found = BTreeSet::new();
    collect(&schema, &schema, "", &mut found);
    found
}

fn collect(root: &Value, schema: &Value, path: &str, found: &mut BTreeSet<String>) {
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        found.insert(format!("{path}.{key}"));
        collect(root, inner, &format!("{path}.{key}"), found);
    }
    for inner in ["additionalProperties", "items"].into_iter().filter_map(|word| schema.get(word)) {
        collect(root, inner, &format!("{path}.*"), found);
    }
    let named = schema["$ref"].as_str().and_then(|name| root.pointer(name.strip_prefix('#')?));
    let parts = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|word| schema[word].as_array()).flatten();
    parts.chain(named).for_each(|part| collect(root, part, path, found));
}

#[test]
fn every_key_is_still_in_the_schema() {
    let today = keys(&Binary::today());
    for release in &*RELEASES {
        let old = keys(release);
        assert!(old.contains(".web.locations.*.gzip.use_static"), "the schema was misread: {old:#?}");
        let lost: Vec<_> = old.difference(&today).collect();
        assert!(lost.is_empty(), "lost since {}: {lost:#?}", release.version);
    }
}
