//! Variables, and the settings that they and the flags give.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::system;

/// It has no `Debug`: some values are secrets.
#[derive(Clone, Default)]
pub struct Variables(pub BTreeMap<String, String>);

/// A value, with the name of the flag or variable that gave it.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

impl Variables {
    pub fn from_process() -> Self {
        Self(
            std::env::vars_os()
                .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
                .flat_map(|(name, value)| {
                    system::variable_names(name).into_iter().map(move |name| (name, value.clone()))
                })
                .collect(),
        )
    }

    /// A blank variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.raw(name).map(str::trim).filter(|value| !value.is_empty())
    }

    pub fn raw(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The first of these variables that is set.
    pub fn first<'a>(&'a self, names: &[&'a str]) -> Option<Setting<'a>> {
        names.iter().find_map(|name| Some(Setting { name, value: self.get(name)? }))
    }

    /// The flag, else the first of its variables that is set.
    pub fn or_flag<'a>(&'a self, flag: &'a str, value: &'a Option<String>, names: &[&'a str]) -> Option<Setting<'a>> {
        value.as_deref().map(|value| Setting { name: flag, value }).or_else(|| self.first(names))
    }
}

impl Problems {
    /// `None` when the setting is absent, or wrong.
    pub fn parse<T>(&mut self, setting: Option<Setting<'_>>, parse: impl FnOnce(&str) -> Result<T>) -> Option<T> {
        setting.and_then(|Setting { name, value }| self.check(name, parse(value)))
    }
}

pub fn parse_switch(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err(input!("{text:?} is neither true nor false. Write one of them.")),
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e9);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| input!("{text:?} is not a number of seconds. Write one above zero, such as 900."))
}

pub fn parse_pair(text: &str) -> Result<(String, String)> {
    let pair = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    // The text is not repeated: it may be a secret that lacks its name.
    pair.map(|(name, value)| (name.trim().to_owned(), value.to_owned()))
        .ok_or_else(|| input!("a value is not NAME=VALUE. Write it so."))
}
