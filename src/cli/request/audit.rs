//! What `audit` is to read, and what counts.

use super::selection;
use crate::cli::arguments::AuditFlags;
use crate::commands::audit::{Acceptance, AuditRequest};
use crate::input::advisories;
use crate::support::problems::Problems;

pub fn resolve(flags: &AuditFlags, problems: &mut Problems) -> AuditRequest {
    if flags.advisories.is_empty() {
        problems.refuse("no advisories are named, and Architect downloads none. Give OSV's zip with --advisories.");
    }
    for path in &flags.advisories {
        problems.check("--advisories", advisories::check(path));
    }
    AuditRequest {
        selection: selection::resolve(&flags.selection, &flags.images, problems),
        advisories: flags.advisories.clone(),
        severity: flags.severity,
        ids: flags.id.iter().map(|id| id.trim().to_owned()).collect(),
        accepted: flags.accept.iter().filter_map(|text| problems.check("--accept", Acceptance::parse(text))).collect(),
        check: flags.check,
    }
}
