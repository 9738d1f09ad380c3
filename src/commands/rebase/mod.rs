//! Moves built images to a newer base. Their own layers are in the repository already, so no bundle is needed.

mod draft;
mod image;
mod job;
mod jobs;
mod report;
mod request;

use std::cell::Cell;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::commands::events::Events;
use crate::commands::timeout::within;
use crate::store::Stores;
use crate::support::error::Result;
use crate::support::log::{self, step, warning};
use image::Run;
use job::Job;
use jobs::Work;
pub use report::{FleetEntry, FleetReport, Status};
pub use request::{RebaseRequest, Refresh};

pub async fn rebase_all(
    stores: &Stores,
    events: &Events,
    fleet: &RebaseRequest,
    timeout: Duration,
) -> Result<FleetReport> {
    let (jobs, omissions) = jobs::jobs(stores, fleet, timeout).await?;
    let (jobs, work): (Vec<Job>, Vec<Work>) = jobs.into_iter().unzip();
    let total = work.iter().filter(|work| !matches!(work, Work::Leave(..))).count();
    if total > 1 {
        stores.client.wait_out_rate_limits();
    }
    let (bar, done, failures) = (log::count_bar("rebase", total as u64), Cell::new(0), Cell::new(0));
    let run = Run::new(stores, fleet, &jobs);
    let one = async |(position, (job, work)): (usize, (&Job, Work))| {
        let name = &job.name;
        let is_given_up = failures.get() * 100 > total * usize::from(fleet.max_fail_percentage);
        let known = match work {
            Work::Leave(status, reason) => {
                reason.iter().for_each(|reason| warning!("{name}: {reason}."));
                return (position, FleetEntry { reason, ..FleetEntry::new(job, status) });
            }
            Work::Current(outcome) => Some(Ok(*outcome)),
            _ if is_given_up => return (position, FleetEntry::new(job, Status::Skipped)),
            Work::Unreadable(error) => Some(Err(error)),
            Work::Rebase => None,
        };
        let started = events.start("rebase", name);
        let outcome = match known {
            Some(outcome) => outcome,
            None => log::SUBJECT.scope(name.to_string(), within(timeout, run.rebase(job))).await,
        };
        failures.set(failures.get() + usize::from(outcome.is_err()));
        if let Err(error) = &outcome {
            log::write(log::Level::Error, format_args!("{name}: {error}"));
        }
        let entry = FleetEntry::of(job, outcome);
        started.finish(&entry, entry.exit_status);
        done.set(done.get() + 1);
        step!("{name}: {} ({} of {total})", entry.status.word(fleet.dry_run), done.get());
        bar.inc(1);
        (position, entry)
    };
    // Those that are current go last, so that the events of new images do not wait behind theirs.
    let (current, others): (Vec<_>, Vec<_>) =
        jobs.iter().zip(work).enumerate().partition(|(_, (_, work))| matches!(work, Work::Current(_)));
    let mut entries: Vec<(usize, FleetEntry)> =
        stream::iter(others.into_iter().chain(current)).map(one).buffer_unordered(fleet.selection.jobs).collect().await;
    entries.sort_by_key(|(position, _)| *position);
    let rows = entries.into_iter().flat_map(|(_, entry)| entry.with_tags_left_behind());
    Ok(FleetReport::new(rows.collect(), omissions, fleet.dry_run))
}
