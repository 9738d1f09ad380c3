//! The closing table of a rebase.

use std::fmt;

use super::rows::joined;
use crate::commands::rebase::{FleetEntry, FleetReport, Status};

impl fmt::Display for FleetReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.images.iter().map(|entry| entry.name.chars().count()).max().unwrap_or(0).min(100);
        writeln!(formatter, "{:width$}  {:9}  RESULT", "IMAGE", "STATUS")?;
        for FleetEntry { name, status, result, error, .. } in &self.images {
            let result = match (result, error) {
                (Some(report), _) if report.held_tags.is_empty() => joined(&report.tags),
                (Some(report), _) => {
                    format!("{}; held: {}", joined(&report.tags), joined(report.held_tags.iter().map(|held| &held.tag)))
                }
                (None, Some(error)) => error.replace('\n', " "),
                (None, None) => "--max-fail-percentage was passed".to_owned(),
            };
            writeln!(formatter, "{name:width$}  {:9}  {result}", status.word(self.dry_run))?;
        }
        let Self { rebased, current, failed, skipped, dry_run, .. } = self;
        writeln!(
            formatter,
            "\n{rebased} {}, {current} current, {failed} failed, {skipped} skipped",
            Status::Rebased.word(*dry_run)
        )
    }
}
