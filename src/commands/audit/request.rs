//! What an audit is asked to do.

use std::path::PathBuf;

use crate::fleet::selection::Selection;
use crate::policy::audit::{Finding, Severity};
use crate::support::error::{Result, input};
use crate::support::limits;

pub struct AuditRequest {
    pub selection: Selection,
    pub advisories: Vec<PathBuf>,
    /// The lowest that counts.
    pub severity: Option<Severity>,
    /// Empty for all.
    pub ids: Vec<String>,
    pub accepted: Vec<Acceptance>,
    pub check: bool,
}

pub struct Acceptance {
    pub id: String,
    pub reason: String,
}

impl AuditRequest {
    /// One that states no severity may be of any.
    pub fn takes(&self, finding: &Finding) -> bool {
        finding.severity.is_none_or(|severity| Some(severity) >= self.severity)
            && (self.ids.is_empty() || self.ids.iter().any(|id| finding.is_called(id)))
    }
}

impl Acceptance {
    /// Some identifiers hold a colon, so the first space ends it.
    pub fn parse(text: &str) -> Result<Self> {
        let parts = text.trim().split_once(char::is_whitespace).filter(|(id, _)| id.contains('-'));
        let (id, reason) = parts.ok_or_else(|| {
            input!("{text:?} lacks an identifier or a reason. Write it like 'CVE-2021-44228: lookups are turned off'.")
        })?;
        if reason.chars().count() > limits::REASON_LETTERS {
            return Err(input!(
                "a reason is longer than the limit of {} characters. Shorten it.",
                limits::REASON_LETTERS
            ));
        }
        Ok(Self { id: id.trim_end_matches(':').to_owned(), reason: reason.trim().to_owned() })
    }
}
