//! The closing table of a rebase.

use std::fmt;

use super::rows::{joined, table};
use crate::commands::rebase::{FleetEntry, FleetReport, RebaseStatus};

impl fmt::Display for FleetReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |entry: &FleetEntry| [entry.name.clone(), entry.status.word(self.dry_run).to_owned(), result(entry)];
        table(formatter, ["IMAGE", "STATUS", "RESULT"], &Vec::from_iter(self.images.iter().map(row)))?;
        let Self { rebased, current, held, unmended, failed, skipped, foreign, dry_run, .. } = self;
        let rare = [(foreign, "foreign"), (unmended, "unmended")].into_iter().filter(|(count, _)| **count > 0);
        let rare: String = rare.map(|(count, word)| format!(", {count} {word}")).collect();
        // The totals stay the last line, where scripts look for them.
        writeln!(
            formatter,
            "\n{}{rebased} {}, {current} current, {held} held, {failed} failed, {skipped} skipped{rare}",
            self.omissions,
            RebaseStatus::Rebased.word(*dry_run)
        )?;
        self.check.iter().try_for_each(|check| write!(formatter, "\n{check}"))
    }
}

pub fn result(FleetEntry { status, previous_digest, reason, result, error, .. }: &FleetEntry) -> String {
    let Some(report) = result else {
        let otherwise =
            if *status == RebaseStatus::Foreign { "another tool built it" } else { "--max-fail-percentage was passed" };
        return error.as_deref().or(reason.as_deref()).unwrap_or(otherwise).to_owned();
    };
    let has_held_tags = reason.is_none() && !report.held_tags.is_empty();
    let holder = if reason.is_some() { format!("{} ", report.aurora_version) } else { String::new() };
    let parts = [
        Some(reason.clone().unwrap_or_else(|| joined(&report.tags))),
        (!report.upgrades.is_empty()).then(|| format!("{holder}has {}", joined(&report.upgrades))),
        has_held_tags.then(|| format!("held: {}", joined(report.held_tags.iter().map(|held| &held.tag)))),
        previous_digest
            .as_ref()
            .filter(|previous| **previous != report.digest)
            .map(|previous| format!("was {previous}")),
        (!report.start_check.found.mismatches.is_empty()).then(|| "CANNOT START".to_owned()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}
