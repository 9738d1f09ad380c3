//! Faults in a bundle are gathered, not returned one by one, so that its team mends them all in one round.

use std::fmt;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::log::warning;
use crate::metadata;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub severity: Severity,
    /// The path of the key in `openshift.json`, such as `java.mainClass`.
    pub key: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The cause, then the remedy.
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Problems {
    found: Vec<Problem>,
    metadata_text: String,
}

impl Problems {
    /// From here on, keys get their line and column from this text.
    pub fn locate_in(&mut self, metadata_text: &str) {
        metadata_text.clone_into(&mut self.metadata_text);
    }

    /// An empty `key` stands for a fault of the bundle's files.
    pub fn error(&mut self, key: &str, message: impl fmt::Display) {
        self.add(Severity::Error, key, message);
    }

    pub fn warning(&mut self, key: &str, message: impl fmt::Display) {
        self.add(Severity::Warning, key, message);
    }

    pub fn add(&mut self, severity: Severity, key: &str, message: impl fmt::Display) {
        // Finding a position reads the text again, which is too slow to do for every key of a file full of faults.
        let position = (self.found.len() < 100).then(|| metadata::position(&self.metadata_text, key)).flatten();
        let key = (!key.is_empty()).then(|| key.to_owned());
        let (line, column) = position.unzip();
        self.push(Problem { severity, key, line, column, message: message.to_string() });
    }

    pub fn push(&mut self, problem: Problem) {
        self.found.push(problem);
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
        Error::all(errors)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line.zip(self.column), &self.key) {
            (Some((line, column)), _) => write!(formatter, "{}, line {line}, column {column}: ", metadata::PATH)?,
            (None, Some(_)) => write!(formatter, "{}: ", metadata::PATH)?,
            (None, None) => {}
        }
        if let Some(key) = &self.key {
            write!(formatter, "{key}: ")?;
        }
        formatter.write_str(&self.message)
    }
}
