//! Moves built images to a newer base. Their own layers are in the repository already, so no bundle is needed.

mod draft;
mod image;
mod jobs;
mod report;
mod request;

use std::cell::Cell;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::commands::timeout::within;
use crate::store::Stores;
use crate::support::error::Result;
use crate::support::log::{self, step};
use image::Run;
use jobs::{Job, Work};
pub use report::{FleetEntry, FleetReport, Status};
pub use request::{RebaseRequest, Refresh};

pub async fn rebase_all(stores: &Stores, fleet: &RebaseRequest, timeout: Duration) -> Result<FleetReport> {
    let jobs = jobs::jobs(stores, fleet, timeout).await?;
    let total = jobs.iter().filter(|job| !matches!(job.work, Work::Foreign)).count();
    let (bar, done, failures) = (log::count_bar("rebase", total as u64), Cell::new(0), Cell::new(0));
    let run = Run::new(stores, fleet, &jobs);
    let one = async |(position, job): (usize, &Job)| {
        let name = &job.name;
        let outcome = match &job.work {
            Work::Foreign => return (position, FleetEntry::new(job, Status::Foreign)),
            _ if failures.get() * 100 > total * usize::from(fleet.max_fail_percentage) => {
                return (position, FleetEntry::new(job, Status::Skipped));
            }
            Work::Unreadable(error) => Err(error.clone()),
            Work::Rebase => log::SUBJECT.scope(name.to_string(), within(timeout, run.rebase(job))).await,
        };
        failures.set(failures.get() + usize::from(outcome.is_err()));
        if let Err(error) = &outcome {
            log::write(log::Level::Error, format_args!("{name}: {error}"));
        }
        let entry = FleetEntry::of(job, outcome);
        done.set(done.get() + 1);
        step!("{name}: {} ({} of {total})", entry.status.word(fleet.dry_run), done.get());
        bar.inc(1);
        (position, entry)
    };
    let mut entries: Vec<(usize, FleetEntry)> =
        stream::iter(jobs.iter().enumerate()).map(one).buffer_unordered(fleet.selection.jobs).collect().await;
    entries.sort_by_key(|(position, _)| *position);
    Ok(FleetReport::new(entries.into_iter().map(|(_, entry)| entry).collect(), fleet.dry_run))
}
