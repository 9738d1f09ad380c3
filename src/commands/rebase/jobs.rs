//! Turns the selection into the list of what to rebase.

use std::time::Duration;

use super::image::{Run, is_promoted};
use super::job::Job;
use super::report::{Outcome, Status};
use super::request::RebaseRequest;
use crate::commands::selection::{Chosen, Omissions, Target, survey};
use crate::image::Published;
use crate::store::{Stores, TagCache};
use crate::support::error::{Error, Result, input};

pub enum Work {
    Rebase,
    /// The survey has read all that shows it.
    Current(Box<Outcome>),
    /// Only reported, with the reason.
    Leave(Status, Option<String>),
    Unreadable(Error),
}

pub async fn jobs(
    stores: &Stores,
    request: &RebaseRequest,
    timeout: Duration,
) -> Result<(Vec<(Job, Work)>, Omissions)> {
    let selection = &request.selection;
    // Plain names need no survey, which saves each of them two round trips.
    let has_filter = selection.only_base.is_some() || !selection.exclusions.is_empty();
    if !selection.has_pattern() && !has_filter && selection.more_tags.is_empty() {
        let job = |target: &Target| match target {
            Target::Image(name) if selection.takes(&name.location) => {
                Some((Job { name: name.clone(), digest: None, tags: Vec::new() }, Work::Rebase))
            }
            _ => None,
        };
        return Ok((selection.targets.iter().filter_map(job).collect(), Omissions::default()));
    }
    let look = async |tag_cache: &TagCache<'_>, chosen: &Chosen, image: &Published| {
        let is_named = !chosen.given.is_empty() || chosen.tags.iter().any(|tag| selection.more_tags.contains(tag));
        if let Some(record) = image.record.as_ref().filter(|record| record.temporary && !is_named)
            && !is_promoted(tag_cache, image, record).await?
        {
            let reason = "it is a temporary build, which only `architect retag` makes fit for a rebase";
            return Ok(Work::Leave(Status::Held, Some(reason.to_owned())));
        }
        Ok(match &Job::all_of(chosen)[..] {
            _ if image.record.is_none() && chosen.given.is_empty() => {
                Work::Leave(Status::Foreign, chosen.unmanaged.map(|why| why.to_string()))
            }
            [job] => Run::if_current(stores, request, tag_cache, job, image)
                .await
                .map(Box::new)
                .map_or(Work::Rebase, Work::Current),
            _ => Work::Rebase,
        })
    };
    let found = survey(stores, selection, timeout, look).await?;
    let is_idle = found.images.is_empty() && selection.shard.is_none() && selection.only_base.is_none();
    if is_idle && !found.omissions.uncovered.is_empty() {
        return Err(input!("there is nothing to rebase, since no tag here can move. Name each image by its tag."));
    }
    let mut jobs = Vec::new();
    for (chosen, mut work) in found.images {
        for job in Job::all_of(&chosen) {
            let own = work.as_mut().map(|work| std::mem::replace(work, Work::Rebase));
            jobs.push((job, own.unwrap_or_else(|error| Work::Unreadable(error.clone()))));
        }
    }
    Ok((jobs, found.omissions))
}
