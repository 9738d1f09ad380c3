//! One row of a rebase's result, before the work.

use std::rc::Rc;

use crate::fleet::selection::Chosen;
use crate::image::{ImageName, Published, Record, RecordedBase};
use crate::store::TagCache;
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::tags::Tag;

/// A name that the user wrote, or an image that a pattern found.
pub struct RebaseJob {
    pub name: ImageName,
    /// What the name stood for in the scan, if there was one.
    pub digest: Option<Digest>,
    /// The further tags that the image was chosen by.
    pub tags: Vec<Tag>,
    /// In a withdrawal, the base that it goes back to with all of its tags.
    pub back_to: Option<RecordedBase>,
    /// No other job of the run has its version, so it need not see what the others write.
    pub is_alone: bool,
}

impl RebaseJob {
    pub fn of(name: ImageName) -> Self {
        Self { name, digest: None, tags: Vec::new(), back_to: None, is_alone: false }
    }

    /// What the name stood for in the scan. Its version's own tag must be read anyway, and most often still names that.
    pub async fn image(&self, tags: &TagCache<'_>) -> Result<Rc<Published>> {
        let own = self.name.tag.iter().chain(&self.tags).find(|tag| tag.is_full_version());
        if let Some((tag, digest)) = own.zip(self.digest.as_ref())
            && let Some(image) = tags.image(tag).await?.filter(|image| image.top.digest == *digest)
        {
            return Ok(image);
        }
        tags.given(&ImageName { digest: self.digest.clone().or(self.name.digest.clone()), ..self.name.clone() }).await
    }

    /// Its names that may move. Without a tag, a name means `latest` or a layout's only image.
    pub fn moving_tags(&self, record: &Record, listed: &[String]) -> Vec<Tag> {
        let own = self.name.tag.clone().or_else(|| listed.iter().any(|tag| tag == "latest").then(Tag::latest));
        let tags = own.filter(|_| self.name.digest.is_none()).into_iter().chain(self.tags.clone());
        tags.filter(|tag| *tag != record.aurora_version).collect()
    }

    /// One for each name of the image. Never empty.
    pub fn all_of(chosen: &Chosen) -> Vec<Self> {
        let mut tags: Vec<Tag> = chosen.tags.iter().filter(|tag| !chosen.is_given(tag)).cloned().collect();
        let names = [chosen.name()].into_iter().chain(chosen.given.iter().skip(1).cloned());
        names
            .map(|name| Self { digest: chosen.digest.clone(), tags: std::mem::take(&mut tags), ..Self::of(name) })
            .collect()
    }
}
