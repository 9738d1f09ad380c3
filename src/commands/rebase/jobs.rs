//! Turns the selection into the list of what to rebase.

use std::time::Duration;

use super::image::Run;
use super::job::Job;
use super::report::Outcome;
use super::request::RebaseRequest;
use crate::commands::selection::{Chosen, Target, survey};
use crate::image::Published;
use crate::store::{Stores, TagCache};
use crate::support::error::{Error, Result};

pub enum Work {
    Rebase,
    /// The survey has read all that shows it.
    Current(Box<Outcome>),
    Foreign,
    Unreadable(Error),
}

pub async fn jobs(stores: &Stores, request: &RebaseRequest, timeout: Duration) -> Result<Vec<(Job, Work)>> {
    let selection = &request.selection;
    // Plain names need no survey, which saves each of them two round trips.
    if !selection.has_pattern() && selection.only_base.is_none() && selection.more_tags.is_empty() {
        let job = |target: &Target| match target {
            Target::Image(name) if selection.takes(&name.location) => {
                Some((Job { name: name.clone(), digest: None, tags: Vec::new() }, Work::Rebase))
            }
            _ => None,
        };
        return Ok(selection.targets.iter().filter_map(job).collect());
    }
    let look = async |tag_cache: &TagCache<'_>, chosen: &Chosen, image: &Published| {
        Ok(match &Job::all_of(chosen)[..] {
            _ if image.record.is_none() && chosen.given.is_empty() => Work::Foreign,
            [job] => Run::if_current(stores, request, tag_cache, job, image)
                .await
                .map(Box::new)
                .map_or(Work::Rebase, Work::Current),
            _ => Work::Rebase,
        })
    };
    let mut found = survey(stores, selection, timeout, look).await?;
    // After a move to another base, a rerun rightly finds nothing left on the old one.
    if !request.bases.values().any(|base| found.other_bases.contains(&base.following().to_string())) {
        found = found.require_some(selection)?;
    }
    let mut jobs = Vec::new();
    for (chosen, mut work) in found.images {
        for job in Job::all_of(&chosen) {
            let own = work.as_mut().map(|work| std::mem::replace(work, Work::Rebase));
            jobs.push((job, own.unwrap_or_else(|error| Work::Unreadable(error.clone()))));
        }
    }
    Ok(jobs)
}
