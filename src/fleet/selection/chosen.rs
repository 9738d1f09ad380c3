//! What a scan has chosen, and what it has left out.

use serde::Serialize;

use crate::image::{ImageName, Location};
use crate::policy::staleness::Unmanaged;
use crate::support::digest::Digest;
use crate::tags::Tag;

/// One image, or one name or repository that could not be read.
pub struct Chosen {
    pub location: Location,
    pub digest: Option<Digest>,
    /// The tags that it was chosen by.
    pub tags: Vec<Tag>,
    /// The names that the user wrote for it. Empty where only a pattern led to it.
    pub given: Vec<ImageName>,
    pub unmanaged: Option<Unmanaged>,
}

/// Part of the result of every command that takes patterns.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Omissions {
    /// The repositories with images of Architect's, of which a pattern covers none, and an AuroraVersion of each
    /// version elsewhere that has no other tag.
    pub uncovered: Vec<String>,
    pub left_out: LeftOut,
}

/// All but `excluded_repositories` count tags.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LeftOut {
    /// Meant never to move.
    pub fixed: usize,
    /// By `--tags`.
    pub narrowed: usize,
    /// By `--only-base`.
    pub other_base: usize,
    pub excluded: usize,
    pub excluded_repositories: usize,
    /// Those of `fixed` and `narrowed` that were not read before their repository was taken for another tool's.
    pub unread: usize,
}

impl Chosen {
    pub fn new(location: &Location, tags: Vec<Tag>, given: Vec<ImageName>) -> Self {
        Self { location: location.clone(), digest: None, tags, given, unmanaged: None }
    }

    /// Its first name.
    pub fn name(&self) -> ImageName {
        let (location, tag) = (self.location.clone(), self.tags.first().cloned());
        self.given.first().cloned().unwrap_or(ImageName { location, tag, digest: None })
    }

    pub fn is_given(&self, tag: &Tag) -> bool {
        self.given.iter().any(|name| name.tag.clone().unwrap_or_else(Tag::latest) == *tag)
    }

    /// An image that was named by its digest counts as one tag.
    pub(super) fn count(&self) -> usize {
        self.tags.len().max(1)
    }
}

impl LeftOut {
    pub(super) fn add(&mut self, other: &Self) {
        self.fixed += other.fixed;
        self.narrowed += other.narrowed;
        self.other_base += other.other_base;
        self.excluded += other.excluded;
        self.unread += other.unread;
        self.excluded_repositories += other.excluded_repositories;
    }
}
