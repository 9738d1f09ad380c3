//! How bad an advisory says that its fault is.

use clap::ValueEnum;
use serde::Serialize;

use crate::input::advisories::{Advisory, Score};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    // GitHub's word for it.
    #[value(alias = "moderate")]
    Medium,
    High,
    Critical,
}

impl Severity {
    /// The highest that its scores and its database give.
    pub fn of(advisory: &Advisory, of_package: &[Score]) -> Option<Self> {
        let of_score = |Score { score }: &Score| {
            Some(match score.parse::<cvss::Cvss>().ok()?.severity() {
                cvss::Severity::None | cvss::Severity::Low => Self::Low,
                cvss::Severity::Medium => Self::Medium,
                cvss::Severity::High => Self::High,
                cvss::Severity::Critical => Self::Critical,
            })
        };
        let word = advisory.database_specific["severity"].as_str().and_then(|word| Self::from_str(word, true).ok());
        advisory.severity.iter().chain(of_package).filter_map(of_score).chain(word).max()
    }
}
