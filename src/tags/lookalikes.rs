//! Temporary tags that start like an AuroraVersion, as `2.0.0-build-7-abc` does: its builder version would be `uild`.
//!
//! Only a tag's image can say which it is. But a pipeline names all its candidates alike, so one image that was not made
//! by a builder called `uild` answers for every tag with that word.

use std::collections::HashSet;

use super::summary::ImageSummary;
use super::tag::{Tag, spell};
use super::version::AppVersion;

#[derive(Default)]
pub struct Lookalikes(HashSet<String>);

impl Lookalikes {
    pub fn holds(&self, tag: &Tag, version: &AppVersion) -> bool {
        word(tag, version).is_some_and(|word| self.0.contains(word))
    }

    /// `image` is what `tag` names, and `version` is what the tag starts with.
    pub fn learn(&mut self, tag: &Tag, version: &AppVersion, image: &ImageSummary) {
        let is_other_builders = |word: &&str| match &image.builder_version {
            Some(builder) => !spell(builder).starts_with(word),
            None => image.version.as_ref() != Some(version),
        };
        self.0.extend(word(tag, version).filter(is_other_builders).map(str::to_owned));
    }
}

/// What follows the `b` of words that pipelines put after a version. Any other word may well be a builder's.
const WORDS: [&str; 5] = ["uild", "uilt", "eta", "ranch", "ugfix"];

/// The letters that the builder version would start with.
fn word<'a>(tag: &'a Tag, version: &AppVersion) -> Option<&'a str> {
    let builder = tag.as_str().strip_prefix(&spell(&format!("{version}-b")))?;
    builder.split(|letter: char| !letter.is_ascii_lowercase()).next().filter(|word| WORDS.contains(word))
}
