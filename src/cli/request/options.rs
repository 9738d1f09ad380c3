//! What every command that writes tags is told.

use clap::ValueEnum;

use super::variables::Variables;
use super::verify;
use crate::cli::arguments::{CheckingFlags, PublishingFlags};
use crate::execute::Options;
use crate::policy::start::Mode;
use crate::policy::{Choices, Droppable};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::text::parse_switch;

/// Each command has these among its own flags.
pub struct Flags<'a> {
    pub start_check: Option<Mode>,
    pub verify: &'a Option<String>,
    pub dry_run: bool,
    /// `None` for a command that runs no JVM.
    pub cds_without_sandbox: Option<bool>,
    pub publishing: &'a PublishingFlags,
}

pub fn resolve(flags: &Flags<'_>, variables: &Variables, problems: &mut Problems) -> Options {
    let PublishingFlags { signing, drop, allow_rename, .. } = flags.publishing;
    let start_check = flags.start_check.or_else(|| problems.parse(variables.first(&["START_CHECK"]), parse_mode));
    let dropped = Some(drop.clone()).filter(|given| !given.is_empty());
    let dropped = dropped.or_else(|| problems.parse(variables.first(&["ARCHITECT_DROP"]), parse_dropped));
    let mut switch =
        |flag: bool, name: &str| flag || problems.parse(variables.first(&[name]), parse_switch) == Some(true);
    let choices = Choices {
        start_check: start_check.unwrap_or_default(),
        provenance: switch(signing.provenance, "PROVENANCE"),
        dropped: dropped.unwrap_or_default(),
        allows_rename: switch(*allow_rename, "ALLOW_RENAME"),
    };
    let allows_no_sandbox = flags.cds_without_sandbox.is_some_and(|flag| switch(flag, "CDS_WITHOUT_SANDBOX"));
    let is_reproducible = variables.get("SOURCE_DATE_EPOCH").is_some();
    Options {
        choices,
        verifier: verify::resolve(flags.verify, problems),
        dry_run: flags.dry_run,
        allows_no_sandbox,
        is_reproducible,
    }
}

fn parse_mode(text: &str) -> Result<Mode> {
    Mode::from_str(text, true).map_err(|_| input!("{text:?} is no mode. Write strict, regressions or off."))
}

fn parse_dropped(list: &str) -> Result<Vec<Droppable>> {
    let unknown = |word| {
        input!(
            "{word:?} cannot be dropped. Choose among signature, provenance, sbom, certificates, platforms, upgrades and unlisted."
        )
    };
    list.split(',').map(str::trim).map(|word| Droppable::from_str(word, true).map_err(|_| unknown(word))).collect()
}

impl<'a> Flags<'a> {
    pub fn of(flags: &'a CheckingFlags, cds_without_sandbox: Option<bool>, publishing: &'a PublishingFlags) -> Self {
        let CheckingFlags { start_check, verify, dry_run } = flags;
        Self { start_check: *start_check, verify, dry_run: *dry_run, cds_without_sandbox, publishing }
    }
}
