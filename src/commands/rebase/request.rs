//! What a rebase is asked to do.

use std::collections::HashMap;

use jiff::Timestamp;

use super::upgrades::WantedJars;
use crate::commands::status::StatusRequest;
use crate::execute::Options;
use crate::fleet::selection::{BaseRegistry, Selection};
use crate::image::{Host, ImageName, Location};
use crate::plan::trust::TrustStore;
use crate::tags::Tag;

pub struct RebaseRequest {
    pub selection: Selection,
    /// The new base, by the host of the image. Empty where each image follows the base that it records.
    pub bases: HashMap<Option<Host>, ImageName>,
    pub base_registry: BaseRegistry,
    pub refresh: Option<Refresh>,
    pub upgrades: WantedJars,
    pub no_cds: bool,
    /// Custom tags that move like the version's own.
    pub move_tags: Vec<Tag>,
    pub options: Options,
    pub max_fail_percentage: u8,
    /// The result is printed as a table, which needs only a part of each image's report.
    pub is_brief: bool,
    /// What must hold afterwards.
    pub check: Option<StatusRequest>,
    /// One time for all, so that two names of one image are rebased to one digest.
    pub created: Timestamp,
}

impl RebaseRequest {
    pub fn move_tags_in(&self, repository: &Location) -> Vec<Tag> {
        self.move_tags.iter().filter(|tag| !self.selection.excludes_tag(repository, tag)).cloned().collect()
    }
}

/// Architect's own files are made anew.
pub struct Refresh {
    /// `None` for Architect's own version.
    pub builder_version: Option<String>,
    /// In place of each image's own certificates.
    pub trust: Option<TrustStore>,
}
