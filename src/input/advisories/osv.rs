//! The fields of an OSV record that decide whether a library is affected, and how badly.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::support::error::{Result, input};
use crate::support::{limits, text};

#[derive(Deserialize)]
pub struct Advisory {
    pub id: String,
    #[serde(default, deserialize_with = "time")]
    pub modified: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    pub withdrawn: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_empty")]
    pub aliases: Vec<String>,
    pub summary: Option<String>,
    #[serde(default, deserialize_with = "or_empty")]
    pub severity: Vec<Score>,
    #[serde(default, deserialize_with = "or_empty")]
    pub affected: Vec<Affected>,
    /// GitHub's has a word for the severity.
    #[serde(default)]
    pub database_specific: Value,
}

#[derive(Deserialize)]
pub struct Score {
    pub score: String,
}

#[derive(Deserialize)]
pub struct Affected {
    /// `None` where only a git repository is named.
    package: Option<Package>,
    #[serde(default, deserialize_with = "or_empty")]
    pub severity: Vec<Score>,
    #[serde(default, deserialize_with = "or_empty")]
    pub ranges: Vec<VersionRange>,
    #[serde(default, deserialize_with = "or_empty")]
    pub versions: Vec<String>,
}

#[derive(Deserialize)]
struct Package {
    ecosystem: String,
    name: String,
}

#[derive(Deserialize)]
pub struct VersionRange {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(deserialize_with = "events")]
    pub events: Vec<Event>,
}

pub enum Event {
    Introduced(String),
    Fixed(String),
    LastAffected(String),
    Limit(String),
}

/// Each should have one key, but people write a start and its end together.
fn events<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Event>, D::Error> {
    let event = |(key, version): (String, String)| match key.as_str() {
        "introduced" => Ok(Event::Introduced(version)),
        "fixed" => Ok(Event::Fixed(version)),
        "last_affected" => Ok(Event::LastAffected(version)),
        "limit" => Ok(Event::Limit(version)),
        _ => Err(serde::de::Error::custom(format_args!("{key:?} is no event of a range"))),
    };
    Vec::<BTreeMap<String, String>>::deserialize(list)?.into_iter().flatten().map(event).collect()
}

/// Programs in Go write `null` for an empty list.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(list: D) -> Result<Vec<T>, D::Error> {
    Option::deserialize(list).map(Option::unwrap_or_default)
}

/// They also write the year 1 for no time.
fn time<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Timestamp>, D::Error> {
    let time = Option::<String>::deserialize(text)?.map(|text| text.parse::<Timestamp>()).transpose();
    Ok(time.map_err(serde::de::Error::custom)?.filter(|time| *time > Timestamp::UNIX_EPOCH))
}

impl Affected {
    /// Its group and its artifact.
    pub fn maven_name(&self) -> Option<(&str, &str)> {
        let mut parts = self.name_in("Maven")?.split(':').map(str::trim);
        parts.next().zip(parts.next())
    }

    pub fn is_library(&self) -> bool {
        self.name_in("Maven").or(self.npm_name()).is_some()
    }

    pub fn npm_name(&self) -> Option<&str> {
        self.name_in("npm")
    }

    /// A repository's address may follow the ecosystem.
    fn name_in(&self, wanted: &str) -> Option<&str> {
        let Package { ecosystem, name } = self.package.as_ref()?;
        ecosystem.split(':').next()?.eq_ignore_ascii_case(wanted).then_some(name.trim())
    }

    /// Why it could only match nothing, which would read as good news.
    fn fault(&self) -> Option<&'static str> {
        let has_start = |range: &VersionRange| range.events.iter().any(|it| matches!(it, Event::Introduced(_)));
        match self.name_in("Maven") {
            _ if !self.is_library() => None,
            Some(name) if !name.contains(':') => Some("names a Maven package that is not GROUP:ARTIFACT"),
            _ if !self.ranges.iter().all(has_start) => Some("has a range without an `introduced` event"),
            _ => None,
        }
    }
}

/// One advisory, or a list of them.
pub fn parse(bytes: &[u8]) -> Result<Vec<Advisory>> {
    let text = text::decode(bytes)?;
    let all = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::from_str(&text).map(|one| vec![one])
    };
    let all: Vec<Advisory> = all.map_err(|error| match text::is_html(bytes) {
        true => input!("it is an HTML page. Check its address, and download it again."),
        false => input!("it is not OSV's JSON ({:.200}). Mend it, or download it again.", error.to_string()),
    })?;
    for Advisory { id, aliases, affected, .. } in &all {
        let (length, count) = (limits::ADVISORY_ID_BYTES, limits::ADVISORY_ALIASES);
        if id.is_empty() || aliases.len() > count || aliases.iter().chain([id]).any(|id| id.len() > length) {
            return Err(input!("an identifier has 1 to {length} bytes, and at most {count} aliases. Mend it."));
        }
        if let Some(fault) = affected.iter().find_map(Affected::fault) {
            return Err(input!("{id} {fault}. Mend it."));
        }
    }
    Ok(all)
}
