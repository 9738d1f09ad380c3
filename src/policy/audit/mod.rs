//! Decides which advisories concern a fleet's libraries, by OSV's rules.

mod aliases;
mod matcher;
mod severity;
mod versions;

pub use matcher::{Finding, Hit, Matcher};
pub use severity::Severity;
