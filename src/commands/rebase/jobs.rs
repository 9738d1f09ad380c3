//! Turns the selection into the list of what to rebase.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use super::image::Rebaser;
use super::job::RebaseJob;
use super::report::{Outcome, RebaseStatus};
use super::request::RebaseRequest;
use crate::execute::Repository;
use crate::fleet::selection::{Chosen, Omissions, Target, scan};
use crate::image::{Location, Published};
use crate::policy::rebase;
use crate::store::Stores;
use crate::support::error::{Error, Result, input};

pub enum Work {
    /// With the image's version, if a scan has read it.
    Rebase(Option<String>),
    /// The scan has read all that shows it.
    Current(Box<Outcome>),
    /// Only reported, with the reason.
    Leave(RebaseStatus, Option<String>),
    Unreadable(Error),
}

pub async fn jobs(
    stores: &Stores,
    request: &RebaseRequest,
    rebaser: &Rebaser<'_>,
    timeout: Duration,
    is_brief: bool,
) -> Result<(Vec<(RebaseJob, Work)>, Omissions)> {
    let selection = &request.selection;
    // Plain names need no scan, which saves each of them two round trips. Only a scan tells which names share a version.
    let repositories: HashSet<&Location> = (selection.targets.iter())
        .filter_map(|target| if let Target::Image(name) = target { Some(&name.location) } else { None })
        .collect();
    let has_filter = selection.only_base.is_some() || !selection.exclusions.is_empty();
    if repositories.len() == selection.targets.len() && !has_filter && selection.more_tags.is_empty() {
        let job = |target: &Target| match target {
            Target::Image(name) if selection.takes(&name.location) => {
                Some((RebaseJob::of(name.clone()), Work::Rebase(None)))
            }
            _ => None,
        };
        return Ok((selection.targets.iter().filter_map(job).collect(), Omissions::default()));
    }
    let classify = async |repository: &Repository<'_>, chosen: &Chosen, image: &Rc<Published>| {
        let is_named = !chosen.given.is_empty() || chosen.tags.iter().any(|tag| selection.more_tags.contains(tag));
        if image.record.is_none() && chosen.given.is_empty() {
            return Ok(Work::Leave(RebaseStatus::Foreign, chosen.unmanaged.map(|why| why.to_string())));
        }
        if !is_named && !repository.evaluate(|snapshot| rebase::is_released(snapshot, image)).await? {
            let reason = "it is a temporary build, which only `architect retag` makes fit for a rebase";
            return Ok(Work::Leave(RebaseStatus::Held, Some(reason.to_owned())));
        }
        let current = match &RebaseJob::all_of(chosen)[..] {
            [job] => rebaser.if_current(repository, job, image, is_brief).await?,
            _ => None,
        };
        let version = image.record.as_ref().map(|record| record.app_version.clone());
        Ok(current.map(Box::new).map_or(Work::Rebase(version), Work::Current))
    };
    let found = scan(stores, selection, timeout, classify).await?;
    let is_idle = found.images.is_empty() && selection.shard.is_none() && selection.only_base.is_none();
    if is_idle && !found.omissions.uncovered.is_empty() {
        return Err(input!("there is nothing to rebase, since no tag here can move. Name each image by its tag."));
    }
    let mut jobs = Vec::new();
    for (chosen, work) in found.images {
        let mut all = RebaseJob::all_of(&chosen).into_iter();
        match work {
            Ok(Work::Rebase(version)) => jobs.extend(all.map(|job| (job, Work::Rebase(version.clone())))),
            Ok(work) => jobs.extend(all.next().map(|job| (job, work))),
            Err(error) => jobs.extend(all.map(|job| (job, Work::Unreadable(error.clone())))),
        }
    }
    if !selection.has_pattern() {
        // The rows keep the order of the names.
        let positions: HashMap<&Target, usize> = selection.targets.iter().zip(0..).collect();
        jobs.sort_by_cached_key(|(job, _)| {
            positions.get(&Target::Image(job.name.clone())).copied().unwrap_or(usize::MAX)
        });
    }
    Ok((jobs, found.omissions))
}

/// The jobs, with their positions, in queues that may run at the same time.
///
/// Those of one version of one repository take turns in a fixed order. So no image is made twice, and which of two
/// builds it is made from does not depend on timing.
pub fn queues(jobs: Vec<(RebaseJob, Work)>) -> Vec<Vec<(usize, RebaseJob, Work)>> {
    let (mut queues, mut places) = (Vec::new(), HashMap::new());
    for (position, (job, work)) in jobs.into_iter().enumerate() {
        let place = match &work {
            Work::Rebase(version) => {
                *places.entry((job.name.location.clone(), version.clone())).or_insert(queues.len())
            }
            _ => queues.len(),
        };
        queues.resize_with(queues.len().max(place + 1), || Vec::with_capacity(1));
        queues[place].push((position, job, work));
    }
    for queue in &mut queues {
        if let [(_, job, _)] = &mut queue[..] {
            job.is_alone = true;
        }
    }
    // Those that are current go last, so that the events of new images do not wait behind theirs.
    queues.sort_by_key(|queue| matches!(queue[..], [(_, _, Work::Current(_))]));
    queues
}
