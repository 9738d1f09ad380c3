//! Variables, and the settings that they and the flags give.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::support::error::{Error, Result, input};
use crate::support::log::step;
use crate::support::problems::Problems;
use crate::support::{key_text, system};

/// These say where things are on this machine, or how to log. They are no settings of the work.
const SURROUNDINGS: [&str; 8] =
    ["BUILD", "DEBUG", "HOME", "NO_COLOR", "USERPROFILE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"];

/// It has no `Debug`: some values are secrets.
#[derive(Clone, Default)]
pub struct Variables {
    pub values: BTreeMap<String, String>,
    /// An OpenShift Build has these for Architect alone. Elsewhere a `VERSION` may be meant for any other program.
    pub is_of_build: bool,
    /// Those that were asked for, and set.
    used: Arc<Mutex<BTreeSet<String>>>,
}

/// A value, with the name of the flag or variable that gave it.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

impl Variables {
    pub fn from_process() -> Self {
        let values = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
            .flat_map(|(name, value)| system::variable_names(name).into_iter().map(move |name| (name, value.clone())));
        Self { values: values.collect(), ..Self::default() }
    }

    pub fn of_build() -> Self {
        Self { is_of_build: true, ..Self::default() }
    }

    pub fn unused(self) -> Self {
        Self { used: Arc::default(), ..self }
    }

    /// A blank variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).filter(|value| !value.trim().is_empty())?;
        self.raw(name).map(str::trim)
    }

    /// Asking counts as using, so ask only where no flag has decided.
    pub fn raw(&self, name: &str) -> Option<&str> {
        let value = self.values.get(name)?;
        self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        Some(value)
    }

    /// Logs the names of those that gave a setting. One that holds a key is refused, before a message can quote it.
    pub fn account_for_used(&self) -> Result<()> {
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let names: Vec<&str> = used.iter().map(String::as_str).filter(|name| !SURROUNDINGS.contains(name)).collect();
        if !names.is_empty() {
            step!("Settings from variables: {}", names.join(", "));
        }
        let holds_key = |name: &&str| {
            !name.ends_with("PASSWORD") && self.values.get(*name).is_some_and(|it| key_text::is_pasted(it.trim()))
        };
        names.into_iter().find(holds_key).map_or(Ok(()), |name| Err(pasted_key(name)))
    }

    /// The first of these variables that is set.
    pub fn first<'a>(&'a self, names: &[&'a str]) -> Option<Setting<'a>> {
        names.iter().find_map(|name| Some(Setting { name, value: self.get(name)? }))
    }

    pub fn at_home(&self, path: &str) -> Option<PathBuf> {
        self.first(&system::HOME_VARIABLES).map(|home| Path::new(home.value).join(path))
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

pub fn pasted_key(place: &str) -> Error {
    input!("{place}: it holds a key itself, so it is not shown. Where a file is wanted, give the file's path.")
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
