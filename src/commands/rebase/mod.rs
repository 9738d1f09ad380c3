//! Moves built images to a newer base. Their own layers are in the repository already, so no bundle is needed.

mod image;
mod job;
mod jobs;
mod report;
mod request;
mod upgrades;

use std::cell::Cell;
use std::collections::HashMap;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::fleet::events::Events;
use crate::image::Location;
use crate::store::Stores;
use crate::support::deadline::within;
use crate::support::error::Result;
use crate::support::log::{self, step, warning};
use crate::tags::Tag;
pub use image::{Moved, Rebaser};
pub use job::RebaseJob;
use jobs::Work;
pub use report::{FleetEntry, FleetReport, RebaseStatus};
pub use request::{RebaseRequest, Refresh};
pub use upgrades::WantedJars;

pub async fn rebase_all(
    stores: &Stores,
    events: &Events,
    fleet: &RebaseRequest,
    timeout: Duration,
) -> Result<FleetReport> {
    let jars = within(timeout, fleet.upgrades.fetch(&stores.client)).await?;
    let (rebaser, dry_run) = (Rebaser::new(stores, fleet, jars), fleet.options.dry_run);
    let (jobs, omissions) = jobs::jobs(stores, fleet, &rebaser, timeout, fleet.is_brief && !events.are_sent()).await?;
    let total = jobs.iter().filter(|(_, work)| !matches!(work, Work::Leave(..))).count();
    if total > 1 {
        stores.client.wait_out_rate_limits();
    }
    let mut named: HashMap<Location, Vec<Tag>> = HashMap::new();
    for (RebaseJob { name, tags, .. }, _) in &jobs {
        let own = name.tag.clone().unwrap_or_else(Tag::latest);
        named.entry(name.location.clone()).or_default().extend(tags.iter().cloned().chain([own]));
    }

    let (bar, done, failures) = (log::count_bar("rebase", total as u64), Cell::new(0), Cell::new(0));
    let one = async |job: &RebaseJob, work: Work, moved: &mut Moved| {
        let name = &job.name;
        let is_given_up = failures.get() * 100 > total * usize::from(fleet.max_fail_percentage);
        let known = match work {
            Work::Leave(status, reason) => {
                reason.iter().for_each(|reason| warning!("{name}: {reason}."));
                return FleetEntry { reason, ..FleetEntry::new(job, status) };
            }
            Work::Current(outcome) => Some(Ok(*outcome)),
            _ if is_given_up => return FleetEntry::new(job, RebaseStatus::Skipped),
            Work::Unreadable(error) => Some(Err(error)),
            Work::Rebase(_) => None,
        };
        let started = events.start("rebase", name);
        let outcome = match known {
            Some(outcome) => outcome,
            None => {
                log::SUBJECT
                    .scope(name.to_string(), within(timeout, rebaser.rebase(job, &named[&name.location], moved)))
                    .await
            }
        };
        failures.set(failures.get() + usize::from(outcome.is_err()));
        if let Err(error) = &outcome {
            log::write(log::Level::Error, format_args!("{name}: {error}"));
        }
        let mut entry = FleetEntry::of(job, outcome);
        started.finish(&entry, entry.exit_status);
        if let Some(report) = entry.result.as_mut().filter(|_| fleet.is_brief) {
            report.shorten();
        }
        done.set(done.get() + 1);
        step!("{name}: {} ({} of {total})", entry.status.word(dry_run), done.get());
        bar.inc(1);
        entry
    };
    let in_turn = async |queue: Vec<(usize, RebaseJob, Work)>| {
        let (mut entries, mut moved) = (Vec::with_capacity(queue.len()), Moved::new());
        for (position, job, work) in queue {
            entries.push((position, one(&job, work, &mut moved).await));
        }
        entries
    };
    let mut entries =
        stream::iter(jobs::queues(jobs)).map(in_turn).buffer_unordered(fleet.selection.jobs).concat().await;
    rebaser.upgrade.warn_of_unseen();
    entries.sort_by_key(|(position, _)| *position);
    let rows = entries.into_iter().flat_map(|(_, entry)| entry.with_tags_left_behind());
    Ok(FleetReport::new(rows.collect(), omissions, dry_run))
}
