//! What a command wants published, and what the user allows.

use super::start::{Mode, StartCheck};
use super::trust::Trusted;
use crate::image::RecordedBuild;
use crate::image::attachment::Attachments;
use crate::plan::trust::TrustStore;
use crate::support::error::Result;
use crate::tags::{Claim, Rebase, Tag};

/// What a tag's new image must have if its old one had it, unless the user gives it up.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Droppable {
    Signature,
    Provenance,
    Sbom,
    Certificates,
    Platforms,
    Upgrades,
    // Whatever a registry that refuses to list referrers may hide.
    Unlisted,
}

/// The user's choices, which hold for every image of a run.
#[derive(Clone, Default)]
pub struct Choices {
    pub start_check: Mode,
    pub provenance: bool,
    pub dropped: Vec<Droppable>,
    pub allows_rename: bool,
}

pub struct Intent<'a> {
    pub image: Trusted,
    /// What was asked for. An image that is kept in the place of `image` has a record of its own.
    pub wanted: &'a RecordedBuild,
    pub goal: Goal,
    pub start_check: StartCheck,
    /// What the image is sure to have by the time of its first tag, beside what the run's key and choices add.
    pub brought: Attachments,
    /// The run has an SBOM that is known to describe the image. A key attests no other.
    pub has_trusted_sbom: bool,
    /// Those that were added to `image`, where the repository cannot show them yet.
    pub certificates: Option<TrustStore>,
    /// What signatures call the repository.
    pub repository: String,
    pub choices: &'a Choices,
}

pub enum Goal {
    Release(Claim),
    /// The image comes from another repository. It must keep its digest, so no existing image can stand in for it.
    Promotion(Claim),
    /// The temporary tag and then any custom ones, and no AuroraVersion.
    Temporary(Vec<Tag>),
    Rebase {
        rule: Box<Rebase>,
        source: Trusted,
        /// The tags that the user chose in this repository.
        named: Vec<Tag>,
    },
}

impl Choices {
    pub fn drops(&self, what: Droppable) -> bool {
        self.dropped.contains(&what)
    }
}

impl Goal {
    pub fn claim(&self) -> Option<&Claim> {
        match self {
            Self::Release(claim) | Self::Promotion(claim) => Some(claim),
            Self::Temporary(_) | Self::Rebase { .. } => None,
        }
    }

    /// Every tag that may be written, beside the AuroraVersion.
    pub fn tags(&self) -> Result<Vec<Tag>> {
        Ok(match self {
            Self::Release(claim) | Self::Promotion(claim) => {
                claim.tags()?.into_iter().map(|(_, tag)| tag).chain(claim.custom_tags.clone()).collect()
            }
            Self::Temporary(tags) => tags.clone(),
            Self::Rebase { rule, .. } => rule.tags(),
        })
    }
}
