//! What the tag rules know of an image.

use super::role::ExtraTags;
use super::tag::Tag;
use super::version::AppVersion;
use crate::support::digest::Digest;

/// What an image says of itself.
#[derive(Clone, Debug)]
pub struct ImageSummary {
    pub digest: Digest,
    pub version: Option<AppVersion>,
    /// These three are known only from a build record.
    pub aurora_version: Option<Tag>,
    pub builder_version: Option<String>,
    pub base_name: Option<String>,
    pub base_digest: Option<Digest>,
    pub extra_tags: ExtraTags,
    pub latest_for_snapshot: bool,
    pub created: Option<jiff::Timestamp>,
}

#[cfg(any(test, fuzzing))]
impl ImageSummary {
    /// An image that says nothing of itself.
    pub fn of(digest: Digest) -> Self {
        Self {
            digest,
            version: None,
            aurora_version: None,
            builder_version: None,
            base_name: None,
            base_digest: None,
            extra_tags: ExtraTags::default(),
            latest_for_snapshot: false,
            created: None,
        }
    }
}
