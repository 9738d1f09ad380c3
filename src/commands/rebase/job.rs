//! One row of a rebase's result, before the work.

use crate::commands::selection::Chosen;
use crate::image::ImageName;
use crate::support::digest::Digest;
use crate::tags::Tag;

/// A name that the user wrote, or an image that a pattern found.
pub struct Job {
    pub name: ImageName,
    /// What the name stood for in the survey, if there was one.
    pub digest: Option<Digest>,
    /// The further tags that the image was chosen by.
    pub tags: Vec<Tag>,
}

impl Job {
    /// One for each name of the image. Never empty.
    pub fn all_of(chosen: &Chosen) -> Vec<Self> {
        let mut tags: Vec<Tag> = chosen.tags.iter().filter(|tag| !chosen.is_given(tag)).cloned().collect();
        let names = [chosen.name()].into_iter().chain(chosen.given.iter().skip(1).cloned());
        names.map(|name| Self { name, digest: chosen.digest.clone(), tags: std::mem::take(&mut tags) }).collect()
    }
}
