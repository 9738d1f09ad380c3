//! `openshift.json` as text: what is wrong with its JSON, and where in it a key stands.

use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::support::limits;
use crate::support::problems::{Problems, Severity};

/// The document, if it is a JSON object.
pub fn parse(text: &str, problems: &mut Problems) -> Option<Value> {
    let (place, message) = match serde_json::from_str::<Value>(text) {
        Ok(document) if document.is_object() => return Some(document),
        Ok(_) => ((1, 1), "expected a JSON object. Put the sections between { and }.".to_owned()),
        Err(_) if text.trim().is_empty() => ((1, 1), "the file is empty. Write a JSON object in it.".to_owned()),
        Err(error) => explain(&error, text),
    };
    problems.add_at(Severity::Error, "", Some(place), message);
    None
}

/// The place of a syntax error, counted in characters as editors do, and its cause and remedy.
fn explain(error: &serde_json::Error, text: &str) -> ((usize, usize), String) {
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let up_to_fault = || text[line_start..].char_indices().take_while(|(offset, _)| *offset < error.column());
    let (offset, letter) = up_to_fault().last().unzip();
    let before = &text[..line_start + offset.unwrap_or(0)];
    // A wrong `\u` is noticed only after the four characters that follow it.
    let is_in_escape = before.ends_with('\\') || before.rsplit_once("\\u").is_some_and(|(_, rest)| rest.len() < 4);
    let depth = before.matches(['{', '[']).count().saturating_sub(before.matches(['}', ']']).count());
    let remedy = match letter {
        _ if error.is_eof() => "Close every bracket and quote",
        _ if is_in_escape => "Write a backslash as two",
        Some('}' | ']') if before.trim_end().ends_with(',') => "Remove the comma before this",
        Some('{' | '[') if depth + 1 >= limits::JSON_DEPTH => {
            &format!("Nest less deeply than {} levels", limits::JSON_DEPTH)
        }
        Some('/' | '#') => "Remove the comment: JSON has none",
        Some('\'' | '“' | '”' | '‘' | '’' | '«') => "Use straight double quotes",
        Some('\u{a0}') => "Replace the no-break space with a plain one",
        _ => "Mend the file there",
    };
    // The parser's own place counts bytes.
    let cause = error.to_string().replace(&format!(" at line {} column {}", error.line(), error.column()), "");
    ((error.line(), up_to_fault().count().max(1)), format!("not valid JSON: {cause}. {remedy}."))
}

/// None, unless the text is an object.
pub fn members(text: &str) -> Vec<(String, &RawValue)> {
    serde_json::Deserializer::from_str(text).deserialize_map(Members).unwrap_or_default()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remedy_comes_from_the_text_at_the_fault() {
        for (text, remedy) in [
            ("{\"a\": 1,\n}", "Remove the comma"),
            ("{\"a\": [1, ]}", "Remove the comma"),
            (r#"{"a": "C:\dir"}"#, "backslash as two"),
            (r#"{"a": "C:\users\me"}"#, "backslash as two"),
            (&format!("{{\"a\": {}", "[".repeat(200)), "Nest less deeply than 128"),
            ("{\"å\": 1 // one\n}", "Remove the comment"),
            ("{\"a\": 1 [", "Mend the file"),
            ("{\"a\": [1", "Close every bracket"),
        ] {
            let (_, message) = explain(&serde_json::from_str::<Value>(text).unwrap_err(), text);
            assert!(message.contains(remedy) && !message.contains("at line"), "{text}: {message}");
        }
    }
}
