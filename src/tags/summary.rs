//! What the tag rules know of an image.

use super::claim::tags_of;
use super::role::{ExtraTags, Role};
use super::tag::Tag;
use super::version::AppVersion;
use super::withdrawal::Withdrawals;
use crate::support::digest::Digest;

/// What an image says of itself.
#[derive(Clone, Debug)]
pub struct ImageSummary {
    pub digest: Digest,
    pub version: Option<AppVersion>,
    /// These six are known only from a build record.
    pub aurora_version: Option<Tag>,
    pub builder_version: Option<String>,
    /// What the AuroraVersion has for its upgrades.
    pub upgrades: Option<String>,
    /// Equal for images that differ in nothing but their base.
    pub build: Option<Digest>,
    pub base_name: Option<String>,
    /// The base's name and version, with which the AuroraVersion ends.
    pub base_label: Option<String>,
    /// Of the version that the base states. Empty where its digest stands in.
    pub base_numbers: Vec<u64>,
    /// The last time in the base's history.
    pub base_created: Option<jiff::Timestamp>,
    pub base_digest: Option<Digest>,
    pub extra_tags: ExtraTags,
    pub latest_for_snapshot: bool,
    pub checksum_tag: Option<Tag>,
    pub created: Option<jiff::Timestamp>,
}

impl Withdrawals {
    pub fn has_release_of(&self, image: &ImageSummary) -> bool {
        image.version.as_ref().is_some_and(|version| self.has_release(version))
    }

    pub fn has_base_of(&self, image: &ImageSummary) -> bool {
        image.base_label.as_ref().is_some_and(|label| self.has_base(label))
    }
}

impl ImageSummary {
    /// Why the image asked for `tag`, if it did.
    pub fn role_of(&self, tag: &Tag) -> Option<Role> {
        if self.checksum_tag.as_ref() == Some(tag) {
            return Some(Role::Patch);
        }
        let asked = tags_of(self.version.as_ref()?, &self.extra_tags, self.latest_for_snapshot).ok()?;
        asked.into_iter().find(|(_, asked)| asked == tag).map(|(role, _)| role)
    }

    /// Of the builds of a version that no tag follows, the greatest is taken to be in use.
    pub fn precedence(&self) -> (bool, Option<jiff::Timestamp>) {
        (self.upgrades.is_some(), self.created)
    }

    /// Every tag that this version can get from a build, whichever of them this build asked for.
    pub fn own_tags(&self) -> Vec<Tag> {
        let all = self.version.as_ref().and_then(|version| tags_of(version, &ExtraTags::default(), false).ok());
        let others = all.into_iter().flatten().map(|(_, tag)| tag).filter(|tag| *tag != Tag::latest());
        self.checksum_tag.clone().into_iter().chain(others).chain([Tag::latest()]).collect()
    }

    /// Where a base states no version, its time decides, and then the image's own.
    pub fn is_on_older_base_than(&self, other: &Self) -> bool {
        if self.base_numbers.is_empty() || other.base_numbers.is_empty() {
            return self.times() < other.times();
        }
        self.base_numbers < other.base_numbers
    }

    pub fn times(&self) -> [Option<jiff::Timestamp>; 2] {
        [self.base_created, self.created]
    }

    /// An image that says nothing of itself.
    #[cfg(any(test, fuzzing))]
    pub fn of(digest: Digest) -> Self {
        Self {
            digest,
            version: None,
            aurora_version: None,
            builder_version: None,
            upgrades: None,
            build: None,
            base_name: None,
            base_label: None,
            base_numbers: Vec::new(),
            base_created: None,
            base_digest: None,
            extra_tags: ExtraTags::default(),
            latest_for_snapshot: false,
            checksum_tag: None,
            created: None,
        }
    }
}
