//! Decides what a mismatch means: a refusal, or a warning.

use std::collections::HashMap;
use std::rc::Rc;

use serde::Serialize;

use super::earlier::facts_under;
use crate::image::record::Needs;
use crate::image::{Published, Record};
use crate::plan;
use crate::plan::start_check::{Comparison, Mismatch, compare};
use crate::store::{Store, Stores};
use crate::support::digest::Digest;
use crate::support::error::{Error, Kind, Result, input};
use crate::support::log::warning;
use crate::tags::Tag;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Regressions,
    Strict,
    Off,
}

#[derive(Clone, Default, Serialize)]
pub struct StartCheck {
    pub mode: Mode,
    #[serde(flatten)]
    pub found: Comparison,
    #[serde(skip)]
    base: String,
    #[serde(skip)]
    needs: Needs,
}

impl Mode {
    /// Only Delivery Bundles have builds from before the check, which must keep working.
    pub fn for_image(asked: Option<Self>, record: &Record) -> Self {
        asked.unwrap_or(if record.kind().is_some() { Self::Strict } else { Self::Regressions })
    }
}

impl StartCheck {
    pub fn new(mode: Mode, base: String) -> Self {
        Self { mode, base, ..Self::default() }
    }

    /// Fails at once if the mode is strict.
    pub fn take(&mut self, needs: Needs, found: Comparison) -> Result<()> {
        (self.needs, self.found) = (needs, found);
        if self.mode == Mode::Strict && !self.found.mismatches.is_empty() {
            return Err(self.refusal(""));
        }
        Ok(())
    }

    /// A build can put its files elsewhere or stop, so it never hides a link of the base.
    pub fn refuse_hidden_links(&self) -> Result<()> {
        if self.found.mismatches.iter().any(Mismatch::is_of_a_link) { Err(self.refusal("")) } else { Ok(()) }
    }

    /// Fails if one of the tags that are about to move names an image without one of the mismatches.
    ///
    /// An image is `None` where the registry withholds it, or where it may be a stranger's.
    pub async fn guard(&self, stores: &Stores, store: &Store, moving: &[(Tag, Option<Rc<Published>>)]) -> Result<()> {
        let mut is_better: HashMap<Option<&Digest>, bool> = HashMap::new();
        let mut protected = Vec::new();
        for (tag, image) in moving.iter().filter(|_| !self.found.mismatches.is_empty()) {
            let key = image.as_ref().map(|image| &image.top.digest);
            if let Some(image) = image.as_ref().filter(|_| !is_better.contains_key(&key)) {
                is_better.insert(key, !self.are_shared_by(stores, store, image).await?);
            }
            protected.extend(is_better.get(&key).is_none_or(|is_better| *is_better).then(|| tag.to_string()));
        }
        if !protected.is_empty() {
            return Err(
                self.refusal(&format!(", and would take {} from an image without that fault", protected.join(", ")))
            );
        }
        Ok(())
    }

    /// What a report shows, and no more, since a fleet keeps one for each image.
    pub fn for_report(&self) -> Self {
        Self { mode: self.mode, found: self.found.clone(), ..Self::default() }
    }

    /// Says what was found, once the image is sure to be published.
    pub fn warn(&self) {
        self.found.warnings.iter().for_each(|warning| warning!("{warning}"));
        if !self.found.mismatches.is_empty() {
            warning!(
                "THIS IMAGE CANNOT START on {}:{}\nIt is published, because it replaces no image that can. --start-check strict refuses it.",
                self.base,
                self.list()
            );
        }
    }

    async fn are_shared_by(&self, stores: &Stores, store: &Store, image: &Published) -> Result<bool> {
        let facts = match facts_under(stores, store, image).await {
            // What is no container image cannot start either.
            Err(error) if image.image.is_none() || error.kind == Kind::Input => return Ok(true),
            facts => facts?,
        };
        // The programs that an older record does not name are taken to be the new image's.
        let Needs { programs, architecture, is_command, .. } = self.needs.clone();
        let derived =
            |record| plan::derive_needs(record).map(|needs| Needs { programs, architecture, is_command, ..needs });
        let needs = image.record.as_ref().and_then(|record| record.needs().or_else(|| derived(record)));
        let theirs = compare(needs.as_ref().unwrap_or(&self.needs), &facts).mismatches;
        Ok(self.found.mismatches.iter().all(|ours| {
            let is_new_platform = !facts.platforms.contains_key(&ours.platform);
            let mut here = theirs.iter().filter(|theirs| is_new_platform || theirs.platform == ours.platform);
            // Another tool's image is taken to work, unless it lacks the very runtime.
            let excuses = if needs.is_some() { &[ours.need.as_str()][..] } else { &["java", "nginx"] };
            here.any(|theirs| excuses.contains(&theirs.need.as_str()))
        }))
    }

    fn refusal(&self, consequence: &str) -> Error {
        input!("the image cannot start on {}{consequence}:{}\nNo tag was written.", self.base, self.list())
    }

    fn list(&self) -> String {
        self.found.lines().iter().map(|line| format!("\n  {line}")).collect()
    }
}
