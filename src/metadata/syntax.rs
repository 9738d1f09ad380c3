//! `openshift.json` as text: what is wrong with its JSON, and where in it a key stands.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::problems::{Problem, Problems, Severity};

/// The document, if it is a JSON object.
pub fn parse(text: &str, problems: &mut Problems) -> Option<Value> {
    let ((line, column), message) = match serde_json::from_str::<Value>(text) {
        Ok(document) if document.is_object() => {
            warn_of_repeats(text, "", problems);
            return Some(document);
        }
        Ok(_) => ((1, 1), "expected a JSON object. Put the sections between { and }.".to_owned()),
        Err(_) if text.trim().is_empty() => ((1, 1), "the file is empty. Write a JSON object in it.".to_owned()),
        Err(error) => explain(&error, text),
    };
    problems.push(Problem { severity: Severity::Error, key: None, line: Some(line), column: Some(column), message });
    None
}

/// The place of a syntax error, counted in characters as editors do, and its cause and remedy.
fn explain(error: &serde_json::Error, text: &str) -> ((usize, usize), String) {
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let up_to_fault = || line.char_indices().take_while(|(offset, _)| *offset < error.column());
    let cause = error.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default();
    let remedy = match up_to_fault().last().map(|(_, letter)| letter) {
        _ if error.is_eof() => "Close every bracket and quote",
        _ if cause.starts_with("trailing comma") => "Remove the comma before this",
        _ if cause.starts_with("invalid escape") => "Write a backslash as two",
        _ if cause.starts_with("recursion limit") => "Nest less deeply than 128 levels",
        Some('/' | '#') => "Remove the comment: JSON has none",
        Some('\'' | '“' | '”' | '‘' | '’' | '«') => "Use straight double quotes",
        Some('\u{a0}') => "Replace the no-break space with a plain one",
        _ => "Mend the file there",
    };
    ((error.line(), up_to_fault().count().max(1)), format!("not valid JSON: {cause}. {remedy}."))
}

/// After a bad merge a section may stand twice, and the first would be lost in silence.
fn warn_of_repeats(value: &str, path: &str, problems: &mut Problems) {
    let members = serde_json::Deserializer::from_str(value).deserialize_map(Members).unwrap_or_default();
    let mut seen = BTreeSet::new();
    for (key, value) in members {
        let path = join(path, &key);
        if !seen.insert(key) {
            problems.warning(&path, "the key stands twice, and only the last counts. Keep one.");
        }
        // Nothing that Architect reads lies deeper, and each level repeats the path.
        if path.len() < 1024 {
            warn_of_repeats(value.get(), &path, problems);
        }
    }
}

/// An object's keys and values in order, repeats included.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| object.next_entry().transpose()).collect()
    }
}

pub fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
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
