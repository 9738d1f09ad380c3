//! The problems that `check` found.

use std::fmt;

use crate::commands::check::CheckReport;
use crate::support::problems::Severity;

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
