//! Reads `openshift.json`, reporting every wrong value and unknown key with its position.

use schemars::generate::SchemaSettings;
use serde_json::Value;
use serde_path_to_error::Segment;

use super::keys::{self, schema_of};
use super::{Metadata, PATH, syntax};
use crate::support::problems::{Problems, Severity};

const WRONG_VALUES_SHOWN: usize = 50;

/// What can be read of `text`. `None` when that is nothing, and then `problems` has an error.
///
/// A setting that is lost only warns here, since the record of an existing image must stay readable.
pub fn read(text: &str, problems: &mut Problems) -> Option<Metadata> {
    read_with(PATH, text, Severity::Warning, problems)
}

/// For a new image, which must lose no setting to a misspelt, misplaced or repeated key.
pub fn read_from(file: &str, text: &str, problems: &mut Problems) -> Option<Metadata> {
    read_with(file, text, Severity::Error, problems)
}

fn read_with(file: &str, text: &str, of_loss: Severity, problems: &mut Problems) -> Option<Metadata> {
    problems.locate_in(file, text);
    let mut document = syntax::parse(text, problems)?;
    let schema = schema();
    keys::report_repeats(text, (&schema, ""), of_loss, problems);
    clear_odd_sections(&mut document, &schema, "", problems);
    // Serde stops at the first wrong value, so each is taken out and the rest is read again.
    for _ in 0..WRONG_VALUES_SHOWN {
        let mut unknown = Vec::new();
        let mut note_unknown = |path: serde_ignored::Path<'_>| unknown.push(segments(&path));
        match serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&document, &mut note_unknown)) {
            Ok(metadata) => {
                keys::report_unknown(&unknown, (&document, &schema), of_loss, problems);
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

    #[test]
    fn only_a_key_that_surely_loses_a_setting_is_an_error_and_never_in_a_record() {
        for (text, is_lost) in [
            (r#"{"web": {"excludes": ["a"]}}"#, true),
            (r#"{"web": {"webapp": {"exclude": ["a"]}}}"#, true),
            (r#"{"web": {"content": "a"}}"#, true),
            (r#"{"java": {"jvmOptions": "-Da"}}"#, true),
            (r#"{"jvmOpts": "-Da"}"#, true),
            (r#"{"java": {"jvmOpts": "-Da"}, "java": {}}"#, true),
            (r#"{"docker": {"labels": {"a": "1", "a": "2"}}}"#, true),
            (r#"{"domain": "a", "data": "a", "path": "a", "schema": "a"}"#, false),
            (r#"{"java": {"_jvmOpts": "-Da", "jvmOpt": ""}}"#, false),
            (r#"{"openshift": {"livenessUrl": "/a"}}"#, false),
            (r#"{"//": "a", "//": "b"}"#, false),
            (r#"{"java": {"jvmOpts": "-Da", "jvmOpts": "-Da"}}"#, false),
        ] {
            for (of_loss, is_error) in [(Severity::Error, is_lost), (Severity::Warning, false)] {
                let mut problems = Problems::default();
                read_with(PATH, text, of_loss, &mut problems).unwrap();
                let found = problems.into_list();
                assert!(!found.is_empty(), "{text}");
                assert_eq!(found.iter().any(|it| it.severity == Severity::Error), is_error, "{text}");
            }
        }
    }
}
