//! What every command that writes tags is told.

use super::verify::Verifier;
use crate::policy::Choices;
use crate::store::Access;

#[derive(Default)]
pub struct Options {
    pub choices: Choices,
    pub verifier: Option<Verifier>,
    pub dry_run: bool,
    /// The base's JVM may run where no sandbox works.
    pub allows_no_sandbox: bool,
    /// The user has fixed the time, so the same inputs are to give the same bytes.
    pub is_reproducible: bool,
}

impl Options {
    pub fn access(&self) -> Access {
        if self.dry_run { Access::DryRun } else { Access::Write }
    }
}
