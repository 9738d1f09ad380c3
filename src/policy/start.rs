//! Decides what it means that an image cannot start on its base: a refusal, or in the mode `regressions` a warning.

use std::rc::Rc;

use serde::Serialize;

use super::snapshot::{Decision, Snapshot};
use super::trust;
use crate::image::Published;
use crate::image::record::{BaseFacts, Needs};
use crate::plan::start_check::{Comparison, Mismatch, compare};
use crate::support::error::{Error, Result, input};
use crate::tags::Tag;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Strict,
    Regressions,
    Off,
}

/// A check that the image has passed, or in the mode `regressions` may still pass.
#[derive(Clone, Default, Serialize)]
pub struct StartCheck {
    pub mode: Mode,
    #[serde(flatten)]
    pub found: Comparison,
    #[serde(skip)]
    base: String,
    /// Kept only with mismatches, since a fleet's report has one check for each image.
    #[serde(skip)]
    needs: Option<Box<Needs>>,
}

impl StartCheck {
    /// Where the check is off, or nothing is known to be needed.
    pub fn skipped(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }

    pub fn run(mode: Mode, base: &str, needs: &Needs, facts: &BaseFacts) -> Result<Self> {
        let found = compare(needs, facts);
        let needs = (!found.mismatches.is_empty()).then(|| Box::new(needs.clone()));
        let check = Self { mode, found, base: base.to_owned(), needs };
        if mode == Mode::Strict && check.needs.is_some() { Err(check.refusal("")) } else { Ok(check) }
    }

    /// For an image that gets tags as it is.
    pub fn of_published(snapshot: &Snapshot<'_>, image: &Rc<Published>, mode: Mode) -> Decision<Self> {
        if mode != Mode::Off
            && let Some(record) = &image.record
            && let Some(needs) = snapshot.needs(image)?
            && let Some(facts) = snapshot.base_facts(image)?
        {
            return Ok(Self::run(mode, &record.base.name, needs, facts)?);
        }
        Ok(Self::skipped(mode))
    }

    /// In no mode is an image made that hides a link of its base, since a new build can put its files elsewhere.
    pub fn refuse_hidden_links(&self) -> Result<()> {
        if self.found.mismatches.iter().any(Mismatch::is_of_a_link) { Err(self.refusal("")) } else { Ok(()) }
    }

    /// Refuses if one of the tags that are about to move names an image without one of the mismatches.
    pub fn guard(&self, snapshot: &Snapshot<'_>, moving: &[Tag]) -> Decision<()> {
        let Some(needs) = &self.needs else { return Ok(()) };
        let mut protected = Vec::new();
        for tag in moving {
            let image = snapshot.image(tag)?;
            // What an untrusted image says of its base excuses nothing.
            let is_better = match trust::if_trusted(snapshot, image)? {
                Some(image) => !self.is_shared_by(snapshot, &image, needs)?,
                None => image.is_some() || snapshot.withheld(tag).is_some(),
            };
            protected.extend(is_better.then_some(tag.as_str()));
        }
        if protected.is_empty() {
            return Ok(());
        }
        Err(self.refusal(&format!(", and would take {} from an image without that fault", protected.join(", "))).into())
    }

    /// What to say once the image is sure to be published.
    pub fn warnings(&self) -> Vec<String> {
        let cannot_start = self.needs.as_ref().map(|_| {
            format!(
                "THIS IMAGE CANNOT START on {}:{}\nIt is published, because it replaces no image that can. --start-check strict refuses it.",
                self.base,
                self.list()
            )
        });
        self.found.warnings.iter().cloned().chain(cannot_start).collect()
    }

    fn is_shared_by(&self, snapshot: &Snapshot<'_>, image: &Rc<Published>, own_needs: &Needs) -> Decision<bool> {
        // What is no container image cannot start either.
        let Some(facts) = snapshot.base_facts(image)? else { return Ok(true) };
        let needs = snapshot.needs(image)?;
        let theirs = compare(needs.unwrap_or(own_needs), facts).mismatches;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::*;

    fn check(memory: &Memory, image: &Rc<Published>, mode: Mode) -> Result<Vec<String>> {
        memory.evaluate(|snapshot| {
            let check = StartCheck::of_published(snapshot, image, mode)?;
            check.guard(snapshot, &[Tag::latest()]).map(|()| check.warnings())
        })
    }

    #[test]
    fn by_default_an_image_that_cannot_start_is_refused_even_as_the_first() {
        let (memory, dead) = (Memory::with(&[]), needing_awk("1.0.0", 1, false));
        assert_refused(check(&memory, &dead, Mode::default()), &["cannot start", "awk", "No tag was written"]);
        assert_eq!(check(&memory, &needing_awk("1.0.0", 1, true), Mode::default()).unwrap(), [""; 0]);
        assert_eq!(check(&memory, &dead, Mode::Off).unwrap(), [""; 0]);
    }

    #[test]
    fn a_regression_is_the_loss_of_an_image_without_the_fault_or_of_one_that_is_not_known() {
        let (dead, also_dead) = (needing_awk("2.0.0", 1, false), needing_awk("1.0.0", 1, false));
        let refused = |memory: &Memory| assert_refused(check(memory, &dead, Mode::Regressions), &["would take latest"]);
        refused(&Memory::with(&[&needing_awk("1.0.0", 1, true)]));
        let mut memory = Memory::with(&[&also_dead]);
        assert!(check(&memory, &dead, Mode::Regressions).unwrap()[0].contains("CANNOT START"));
        memory.sign(&[]);
        refused(&memory);
        memory.sign(&[&also_dead]);
        memory.withheld.insert(Tag::latest());
        refused(&memory);
    }
}
