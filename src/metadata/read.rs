//! Reads `openshift.json`, reporting every wrong value and unknown key with its position.

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use serde_json::Value;
use serde_json::value::RawValue;
use serde_path_to_error::Segment;

use super::Metadata;
use crate::problems::{Problem, Problems, Severity};

const WRONG_VALUES_SHOWN: usize = 50;

/// What can be read of `text`. `None` when that is nothing, and then `problems` has an error.
pub fn read(text: &str, problems: &mut Problems) -> Option<Metadata> {
    problems.locate_in(text);
    let mut document = parse(text).map_err(|problem| problems.push(problem)).ok()?;
    // Serde stops at the first wrong value, so each is taken out and the rest is read again.
    for _ in 0..WRONG_VALUES_SHOWN {
        let mut unknown = Vec::new();
        let mut note_unknown = |path: serde_ignored::Path<'_>| unknown.push(segments(&path));
        match serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&document, &mut note_unknown)) {
            Ok(metadata) => {
                warn_of_unknown(&unknown, problems);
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

fn parse(text: &str) -> Result<Value, Problem> {
    let fault = |line: usize, column: usize, message: String| Problem {
        severity: Severity::Error,
        key: None,
        line: Some(line),
        column: Some(column),
        message,
    };
    match serde_json::from_str::<Value>(text) {
        Ok(document) if document.is_object() => Ok(document),
        Ok(_) => Err(fault(1, 1, "expected a JSON object. Put the sections between { and }.".to_owned())),
        Err(error) => {
            let cause = error.to_string();
            let cause = cause.split(" at line ").next().unwrap_or_default();
            Err(fault(error.line(), error.column(), format!("not valid JSON: {cause}. Mend the file there.")))
        }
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

fn warn_of_unknown(paths: &[Vec<String>], problems: &mut Problems) {
    let schema = if paths.is_empty() { return } else { schema() };
    for path in paths {
        let advice = near_match(&schema, path).map_or("Remove it.".to_owned(), |key| format!("Did you mean {key}?"));
        problems.warning(&path.join("."), format_args!("unknown key, ignored. {advice}"));
    }
}

/// A sibling with nearly this name, else a key of this very name in another section.
fn near_match(schema: &Value, path: &[String]) -> Option<String> {
    let (typed, parents) = path.split_last()?;
    let parent = parents
        .iter()
        .fold(schema, |schema, key| schema["properties"].get(key).unwrap_or_else(|| &schema["additionalProperties"]));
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

/// The line and column of the value at the dotted `key`, or of its nearest parent that `text` has.
pub fn position(text: &str, key: &str) -> Option<(usize, usize)> {
    let (mut value, mut rest) = (text, key);
    // Names of labels and locations hold dots themselves, so the longest name that fits is taken.
    while let Some((name, child)) = serde_json::from_str::<BTreeMap<String, &RawValue>>(value).ok().and_then(|object| {
        let fits =
            |name: &str| rest.strip_prefix(name).is_some_and(|after| after.is_empty() || after.starts_with(['.', '[']));
        object.into_iter().rfind(|(name, _)| !rest.is_empty() && fits(name))
    }) {
        value = child.get();
        rest = rest[name.len()..].strip_prefix('.').unwrap_or_default();
    }
    let before = &text[..value.as_ptr().addr() - text.as_ptr().addr()];
    let column = before.rsplit('\n').next()?.chars().count() + 1;
    (!before.is_empty()).then(|| (before.split('\n').count(), column))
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
