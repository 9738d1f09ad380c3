//! Reads `openshift.json`, reporting every wrong value and unknown key with its position.

use schemars::generate::SchemaSettings;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::{Metadata, PATH, syntax};
use crate::support::problems::Problems;

const WRONG_VALUES_SHOWN: usize = 50;

/// What can be read of `text`. `None` when that is nothing, and then `problems` has an error.
pub fn read(text: &str, problems: &mut Problems) -> Option<Metadata> {
    read_from(PATH, text, problems)
}

pub fn read_from(file: &str, text: &str, problems: &mut Problems) -> Option<Metadata> {
    problems.locate_in(file, text);
    let mut document = syntax::parse(text, problems)?;
    let schema = schema();
    clear_odd_sections(&mut document, &schema, "", problems);
    // Serde stops at the first wrong value, so each is taken out and the rest is read again.
    for _ in 0..WRONG_VALUES_SHOWN {
        let mut unknown = Vec::new();
        let mut note_unknown = |path: serde_ignored::Path<'_>| unknown.push(segments(&path));
        match serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&document, &mut note_unknown)) {
            Ok(metadata) => {
                warn_of_unknown(&schema, &unknown, problems);
                return Some(metadata);
            }
            Err(error) => {
                problems.error(&error.path().to_string(), format_args!("{}.", error.inner()));
                remove(&mut document, &error.path().iter().collect::<Vec<_>>())?;
            }
        }
    }
    None
}

/// Where a section belongs, a blank string means unset. A list is refused, since serde would take its items for the
/// section's keys in turn.
fn clear_odd_sections(value: &mut Value, schema: &Value, path: &str, problems: &mut Problems) {
    let is_section = schema["properties"].is_object() || schema["additionalProperties"].is_object();
    match value {
        _ if !is_section => {}
        Value::Object(section) => {
            for (key, value) in section {
                clear_odd_sections(value, schema_of(schema, key), &syntax::join(path, key), problems);
            }
        }
        Value::String(text) if text.trim().is_empty() => *value = Value::Null,
        Value::Array(_) => {
            problems.error(path, "expected an object, not a list. Write it between { and }.");
            *value = Value::Null;
        }
        _ => {}
    }
}

fn schema_of<'a>(section: &'a Value, key: &str) -> &'a Value {
    section["properties"].get(key).unwrap_or_else(|| &section["additionalProperties"])
}

fn remove(document: &mut Value, path: &[&Segment]) -> Option<Value> {
    match (path, document) {
        ([Segment::Map { key }], Value::Object(object)) => object.remove(key),
        ([Segment::Seq { index }], Value::Array(items)) => (*index < items.len()).then(|| items.remove(*index)),
        ([Segment::Map { key }, rest @ ..], document) => remove(document.get_mut(key)?, rest),
        ([Segment::Seq { index }, rest @ ..], document) => remove(document.get_mut(index)?, rest),
        _ => None,
    }
}

fn segments(path: &serde_ignored::Path<'_>) -> Vec<String> {
    use serde_ignored::Path;
    match path {
        Path::Root => Vec::new(),
        Path::Map { parent, key } => [segments(parent), vec![key.clone()]].concat(),
        Path::Seq { parent, index } => [segments(parent), vec![index.to_string()]].concat(),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => segments(parent),
    }
}

fn warn_of_unknown(schema: &Value, paths: &[Vec<String>], problems: &mut Problems) {
    for path in paths {
        let advice = near_match(schema, path).map_or("Remove it.".to_owned(), |key| format!("Did you mean {key}?"));
        problems.warning(&path.join("."), format_args!("unknown key, ignored. {advice}"));
    }
}

/// A sibling with nearly this name, else a key of this very name in another section.
fn near_match(schema: &Value, path: &[String]) -> Option<String> {
    let (typed, parents) = path.split_last()?;
    let parent = parents.iter().fold(schema, |section, key| schema_of(section, key));
    let distance = |known: &str| strsim::osa_distance(&known.to_lowercase(), &typed.to_lowercase());
    let siblings = parent["properties"].as_object()?.keys();
    let sibling = siblings.map(|key| (distance(key), key)).filter(|(far, key)| *far <= key.len().div_ceil(3)).min();
    sibling.map(|(_, key)| key.clone()).or_else(|| {
        let mut sections = schema["properties"].as_object()?.iter();
        sections
            .find(|(_, section)| section["properties"].get(typed).is_some())
            .map(|(name, _)| format!("{name}.{typed}"))
    })
}

pub fn schema() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Metadata>().to_value()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_wrong_value_and_unknown_key_is_reported_where_it_stands() {
        let text = "{\n \"java\": {\"mainclass\": \"a\",\n  \"jvmOpts\": []},\n \"docker\": {\"labels\": {\"a.b\": {}}},\n \"jvmOpts\": 1}";
        let mut problems = Problems::default();
        assert!(read(text, &mut problems).is_some());
        let lines: Vec<String> = problems.into_list().iter().map(ToString::to_string).collect();
        assert_eq!(lines.len(), 4, "{lines:?}");
        assert!(lines[0].contains("line 4, column 31: docker.labels.a.b: expected a string"), "{lines:?}");
        assert!(lines[1].contains("line 3, column 14: java.jvmOpts: expected a string"), "{lines:?}");
        assert!(lines[2].ends_with("java.mainclass: unknown key, ignored. Did you mean mainClass?"), "{lines:?}");
        assert!(lines[3].ends_with("Did you mean java.jvmOpts?"), "{lines:?}");
    }
}
