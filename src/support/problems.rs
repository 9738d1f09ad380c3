//! Faults in flags, archives and metadata are gathered, not returned one by one, so that all are mended in one round.

use std::fmt;

use serde::Serialize;

use crate::support::error::{Result, input};
use crate::support::json;
use crate::support::log::warning;

/// Further faults are neither given their place in a file nor compared with each other.
const MOST_PLACED: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub severity: Severity,
    #[serde(skip)]
    file: Option<String>,
    /// What is at fault: a flag, a variable, or a key of the file, such as `java.mainClass`.
    pub key: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The cause, then the remedy.
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Problems {
    found: Vec<Problem>,
    /// The name and the text of the JSON file that keys stand in.
    document: Option<(String, String)>,
    /// The keys whose values came from flags, with those flags.
    flags: Vec<(String, &'static str)>,
}

impl Problems {
    /// From here on, keys get their line and column from this text.
    pub fn locate_in(&mut self, file: &str, text: &str) {
        self.document = Some((file.to_owned(), text.to_owned()));
    }

    /// From here on, a fault of this key is told of the flag.
    pub fn given_by(&mut self, key: String, flag: &'static str) {
        self.flags.push((key, flag));
    }

    /// An error whose message says itself what is at fault.
    pub fn refuse(&mut self, message: impl fmt::Display) {
        self.error("", message);
    }

    /// The value, or `None` with an error added.
    pub fn check<T>(&mut self, key: &str, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.error(key, error)).ok()
    }

    pub fn error(&mut self, key: &str, message: impl fmt::Display) {
        self.add(Severity::Error, key, message);
    }

    pub fn warning(&mut self, key: &str, message: impl fmt::Display) {
        self.add(Severity::Warning, key, message);
    }

    pub fn add(&mut self, severity: Severity, key: &str, message: impl fmt::Display) {
        // Finding a position reads the text again, which is too slow to do for every key of a file full of faults.
        let document = self.document.as_ref().filter(|_| self.found.len() < MOST_PLACED);
        self.add_at(severity, key, document.and_then(|(_, text)| json::position(text, key)), message);
    }

    pub fn add_at(&mut self, severity: Severity, key: &str, place: Option<(usize, usize)>, message: impl fmt::Display) {
        let flag = self.flags.iter().find(|(given, _)| given == key).map(|(_, flag)| *flag);
        let (key, place) =
            ((!key.is_empty()).then(|| flag.unwrap_or(key).to_owned()), place.filter(|_| flag.is_none()));
        let is_in_file = flag.is_none() && (key.is_some() || place.is_some());
        let file = self.document.as_ref().filter(|_| is_in_file).map(|(file, _)| file.clone());
        let (line, column) = place.unzip();
        let problem = Problem { severity, file, key, line, column, message: message.to_string() };
        // Two steps may stumble over the same damaged file.
        if !self.found.iter().take(MOST_PLACED).any(|known| *known == problem) {
            self.found.push(problem);
        }
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn into_list(self) -> Vec<Problem> {
        self.found
    }

    /// Logs the warnings so far, and fails with the errors, if there are any.
    pub fn settle(&mut self) -> Result<()> {
        let mut errors = Vec::new();
        for problem in self.found.drain(..) {
            match problem.severity {
                Severity::Error => errors.push(problem.to_string()),
                Severity::Warning => warning!("{problem}"),
            }
        }
        match errors.as_slice() {
            [] => Ok(()),
            [only] => Err(input!("{only}")),
            several => Err(input!("{} problems:\n  {}", several.len(), several.join("\n  "))),
        }
    }

    /// Settles, and gives `value`, which is `None` only where an error has been added.
    pub fn finish<T>(&mut self, value: Option<T>) -> Result<T> {
        self.settle()?;
        value.ok_or_else(|| input!("the input is incomplete"))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line.zip(self.column)) {
            (Some(file), Some((line, column))) => write!(formatter, "{file}, line {line}, column {column}: ")?,
            (Some(file), None) => write!(formatter, "{file}: ")?,
            (None, _) => {}
        }
        if let Some(key) = &self.key {
            write!(formatter, "{key}: ")?;
        }
        formatter.write_str(&self.message)
    }
}
