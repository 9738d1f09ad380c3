//! Keys of `openshift.json` that are not read: unknown ones, and all but the last of a name.

use std::collections::BTreeMap;

use serde_json::Value;

use super::syntax::{join, members};
use crate::support::problems::{Problems, Severity};

/// These sections choose the kind of application, so their keys say nothing of a file that lacks them.
const OF_OTHER_KINDS: [&str; 2] = ["doozer", "web"];

/// The key that the writer may have meant.
struct MeantKey {
    name: String,
    is_certain: bool,
}

pub fn schema_of<'a>(section: &'a Value, key: &str) -> &'a Value {
    section["properties"].get(key).unwrap_or_else(|| &section["additionalProperties"])
}

/// After a bad merge a section may stand twice, and the first would be lost in silence.
pub fn report_repeats(text: &str, (schema, path): (&Value, &str), of_loss: Severity, problems: &mut Problems) {
    let mut seen = BTreeMap::new();
    for (key, value) in members(text) {
        let (path, schema) = (join(path, &key), schema_of(schema, &key));
        if let Some(earlier) = seen.insert(key, value) {
            let [earlier, later] = [earlier, value].map(|it| serde_json::from_str(it.get()).unwrap_or(Value::Null));
            let is_lost = schema.is_object() && earlier != later && !is_blank(&earlier);
            let severity = if is_lost { of_loss } else { Severity::Warning };
            problems.add(severity, &path, "the key stands twice, and only the last counts. Keep one.");
        }
        // Nothing that Architect reads lies deeper, and each level repeats the path.
        if path.len() < 1024 {
            report_repeats(value.get(), (schema, &path), of_loss, problems);
        }
    }
}

/// Real files have keys for other tools, so one is an error only if it was surely meant for Architect.
pub fn report_unknown(
    paths: &[Vec<String>],
    (document, schema): (&Value, &Value),
    of_loss: Severity,
    problems: &mut Problems,
) {
    for path in paths {
        let Some((typed, parents)) = path.split_last() else { continue };
        let guesses = [misspelt(typed, parents, schema), misplaced(typed, parents, document, schema)];
        let meant = guesses.into_iter().flatten().min_by_key(|meant| !meant.is_certain);
        // JSON has no comments, so people put a sign before a key to switch it off.
        let is_set =
            typed.starts_with(char::is_alphanumeric) && !is_blank(path.iter().fold(document, |value, key| &value[key]));
        let is_lost = is_set && meant.as_ref().is_some_and(|meant| meant.is_certain);
        let advice = meant.map_or("Remove it.".to_owned(), |meant| format!("Did you mean {}?", meant.name));
        match if is_lost { of_loss } else { Severity::Warning } {
            Severity::Error => {
                problems.error(&path.join("."), format_args!("unknown key. {advice} If not, remove it."))
            }
            Severity::Warning => problems.warning(&path.join("."), format_args!("unknown key, ignored. {advice}")),
        }
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(section) => section.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// A sibling with nearly this name.
fn misspelt(typed: &str, parents: &[String], schema: &Value) -> Option<MeantKey> {
    let (typed, parent) = (typed.to_lowercase(), parents.iter().fold(schema, |section, key| schema_of(section, key)));
    let siblings = parent["properties"].as_object()?.keys();
    let distances = siblings.map(|key| (strsim::osa_distance(&key.to_lowercase(), &typed), key));
    let (far, key) = distances.filter(|(far, key)| *far <= key.len().div_ceil(3)).min()?;
    let starts_alike = typed.get(..3) == key.to_lowercase().get(..3);
    let is_near = far <= if starts_alike { 3 } else { (key.len() / 3).min(2) };
    Some(MeantKey { name: key.clone(), is_certain: is_near && !key.starts_with('$') })
}

/// A key of this very name in another section, and first of all in the same part of the file.
fn misplaced(typed: &str, parents: &[String], document: &Value, schema: &Value) -> Option<MeantKey> {
    let sections = schema["properties"].as_object()?.iter();
    let places = sections.filter_map(|(top, section)| Some((top, place_of(typed, top, section)?)));
    let (top, name) = places.min_by_key(|(top, _)| parents.first() != Some(top))?;
    Some(MeantKey { name, is_certain: !OF_OTHER_KINDS.contains(&top.as_str()) || document[top].is_object() })
}

fn place_of(typed: &str, path: &str, section: &Value) -> Option<String> {
    let keys = section["properties"].as_object()?;
    let deeper = || keys.iter().find_map(|(key, inner)| place_of(typed, &join(path, key), inner));
    keys.contains_key(typed).then(|| join(path, typed)).or_else(deeper)
}
