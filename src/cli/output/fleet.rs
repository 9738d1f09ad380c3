//! The closing table of a rebase.

use std::fmt;

use super::rows::joined;
use crate::commands::rebase::{FleetEntry, FleetReport, Status};

impl fmt::Display for FleetReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.images.iter().map(|entry| entry.name.chars().count()).max().unwrap_or(0).min(100);
        writeln!(formatter, "{:width$}  {:9}  RESULT", "IMAGE", "STATUS")?;
        for FleetEntry { name, status, reason, result, error, .. } in &self.images {
            let cannot_start = result.as_ref().is_some_and(|report| !report.start_check.found.mismatches.is_empty());
            let result = match (result.as_ref().filter(|_| reason.is_none()), error.as_ref().or(reason.as_ref())) {
                (Some(report), _) if report.held_tags.is_empty() => joined(&report.tags),
                (Some(report), _) => {
                    format!("{}; held: {}", joined(&report.tags), joined(report.held_tags.iter().map(|held| &held.tag)))
                }
                (None, Some(error)) => error.replace('\n', " "),
                (None, None) => "--max-fail-percentage was passed".to_owned(),
            };
            writeln!(
                formatter,
                "{name:width$}  {:9}  {result}{}",
                status.word(self.dry_run),
                if cannot_start { "; CANNOT START" } else { "" }
            )?;
        }
        let Self { rebased, current, held, failed, skipped, dry_run, .. } = self;
        writeln!(
            formatter,
            "\n{rebased} {}, {current} current, {held} held, {failed} failed, {skipped} skipped",
            Status::Rebased.word(*dry_run)
        )
    }
}
