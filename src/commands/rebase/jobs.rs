//! Turns the selection into the list of what to rebase.

use std::time::Duration;

use super::request::RebaseRequest;
use crate::commands::selection::{Chosen, Target, survey};
use crate::image::{ImageName, Published};
use crate::store::{Store, Stores};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result};
use crate::tags::Tag;

/// One row of the result: a name that the user wrote, or an image that a pattern found.
pub struct Job {
    pub name: ImageName,
    /// What the name stood for in the survey, if there was one.
    pub digest: Option<Digest>,
    /// The further tags that the image was chosen by.
    pub tags: Vec<Tag>,
    pub work: Work,
}

pub enum Work {
    Rebase,
    Foreign,
    Unreadable(Error),
}

pub async fn jobs(stores: &Stores, request: &RebaseRequest, timeout: Duration) -> Result<Vec<Job>> {
    let selection = &request.selection;
    // Plain names need no survey, which saves each of them two round trips.
    if !selection.has_pattern() && selection.only_base.is_none() && selection.more_tags.is_empty() {
        let job = |target: &Target| match target {
            Target::Image(name) if selection.takes(&name.location) => {
                Some(Job { name: name.clone(), digest: None, tags: Vec::new(), work: Work::Rebase })
            }
            _ => None,
        };
        return Ok(selection.targets.iter().filter_map(job).collect());
    }
    let has_record = async |_: &Store, _: &Chosen, image: &Published| Ok(image.record.is_some());
    let mut found = survey(stores, selection, timeout, has_record).await?;
    // After a move to another base, a rerun rightly finds nothing left on the old one.
    if !request.bases.values().any(|base| found.other_bases.contains(&base.following().to_string())) {
        found = found.require_some(selection)?;
    }
    let mut jobs = Vec::new();
    for (chosen, has_record) in found.images {
        let is_given = |tag: &Tag| chosen.given.iter().any(|name| name.tag.clone().unwrap_or_else(Tag::latest) == *tag);
        let mut tags: Vec<Tag> = chosen.tags.iter().filter(|tag| !is_given(tag)).cloned().collect();
        for name in [chosen.name()].into_iter().chain(chosen.given.iter().skip(1).cloned()) {
            let work = match &has_record {
                Ok(false) if chosen.given.is_empty() => Work::Foreign,
                Ok(_) => Work::Rebase,
                Err(error) => Work::Unreadable(error.clone()),
            };
            jobs.push(Job { name, digest: chosen.digest.clone(), tags: std::mem::take(&mut tags), work });
        }
    }
    Ok(jobs)
}
