//! The problems that `check` found.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::plan::Technology;
use crate::problems::{Problem, Severity};

#[derive(Serialize)]
pub struct CheckReport {
    bundle: String,
    #[serde(rename = "type")]
    technology: Option<Technology>,
    errors: usize,
    warnings: usize,
    problems: Vec<Problem>,
}

impl CheckReport {
    pub fn new(bundle: &Path, technology: Option<Technology>, mut problems: Vec<Problem>) -> Self {
        problems.sort_by_key(|problem| {
            (problem.severity == Severity::Warning, problem.line.is_none(), problem.line, problem.column)
        });
        let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
        Self { bundle: bundle.display().to_string(), technology, errors, warnings: problems.len() - errors, problems }
    }

    pub fn exit_status(&self) -> u8 {
        if self.errors > 0 { 2 } else { 0 }
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for problem in &self.problems {
            writeln!(
                formatter,
                "{}: {problem}",
                if problem.severity == Severity::Error { "error" } else { "warning" }
            )?;
        }
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        writeln!(formatter, "{}: {}, {}", self.bundle, counted(self.errors, "error"), counted(self.warnings, "warning"))
    }
}
