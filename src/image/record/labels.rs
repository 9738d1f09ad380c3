//! How a record lies in an image's labels.
//!
//! Format 1 has all of it in one label, which containerd refuses beyond 4,096 bytes. In format 2 that label only says
//! how many numbered labels hold the text. They are in the config too, so reading them costs no request.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{RECORD_FORMAT, Record};
use crate::support::limits;

pub const RECORD_LABEL: &str = "no.skatteetaten.aurora.architect.record";

#[derive(Deserialize)]
struct Head {
    format: u32,
    #[serde(default)]
    parts: usize,
}

/// Four digits are enough for the largest config, and make the names sort in order.
fn part_label(number: usize) -> String {
    format!("{RECORD_LABEL}.{number:04}")
}

pub fn is_of_record(label: &str) -> bool {
    label == RECORD_LABEL || is_part(label)
}

pub fn is_part(label: &str) -> bool {
    label.strip_prefix(RECORD_LABEL).is_some_and(|rest| rest.starts_with('.'))
}

/// Always in today's format, whichever the record was read from.
pub fn write(record: &Record) -> BTreeMap<String, String> {
    let mut document = json!(record);
    document["format"] = RECORD_FORMAT.into();
    split(&document.to_string())
}

fn split(mut text: &str) -> BTreeMap<String, String> {
    let mut labels = BTreeMap::new();
    while !text.is_empty() {
        let name = part_label(labels.len() + 1);
        let room = (limits::LABEL_BYTES - name.len()).min(text.len());
        let (part, rest) = text.split_at((0..=room).rfind(|end| text.is_char_boundary(*end)).unwrap_or(room));
        labels.insert(name, part.to_owned());
        text = rest;
    }
    labels.insert(RECORD_LABEL.to_owned(), json!({ "format": RECORD_FORMAT, "parts": labels.len() }).to_string());
    labels
}

fn head(labels: &Value) -> Option<Head> {
    serde_json::from_str(labels[RECORD_LABEL].as_str()?).ok()
}

pub fn is_of_later_format(labels: &Value) -> bool {
    let format =
        labels[RECORD_LABEL].as_str().and_then(|it| serde_json::from_str::<Value>(it).ok()?["format"].as_u64());
    format > Some(RECORD_FORMAT.into())
}

fn text(labels: &Value, head: &Head) -> Option<String> {
    match head.format {
        1 => labels[RECORD_LABEL].as_str().map(str::to_owned),
        RECORD_FORMAT => (1..=head.parts).map(|number| labels[part_label(number)].as_str()).collect(),
        _ => None,
    }
}

/// `None` unless it is whole, and of a format that this Architect knows.
pub fn read(labels: &Value) -> Option<Record> {
    let head = head(labels)?;
    serde_json::from_str(&text(labels, &head)?).ok().filter(|record: &Record| record.format == head.format)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(labels: &Value) -> Option<String> {
        text(labels, &head(labels)?)
    }

    #[test]
    fn a_text_of_any_size_fits_containerds_limit_and_is_joined_again() {
        for whole in ["{}".to_owned(), "å€".repeat(3000), " ".repeat(9000), "x".repeat(limits::CONFIG_BYTES as usize)]
        {
            let labels = split(&whole);
            assert!(labels.iter().all(|(name, value)| name.len() + value.len() <= 4096 && is_of_record(name)));
            assert!(labels.values().skip(1).map(String::as_str).collect::<String>() == whole, "sorted by name");
            assert!(joined(&json!(labels)) == Some(whole));
        }
    }

    #[test]
    fn a_record_that_lacks_a_part_is_none() {
        let mut labels = split(&"x".repeat(9000));
        labels.remove(&part_label(2));
        assert_eq!(joined(&json!(labels)), None);
        assert_eq!(joined(&json!({ RECORD_LABEL: format!(r#"{{"format":2,"parts":{}}}"#, usize::MAX) })), None);
    }
}
