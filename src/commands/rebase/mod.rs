//! Moves built images to a newer base. Their own layers are in the repository already, so no bundle is needed.

mod image;
mod report;
mod request;

use std::cell::Cell;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::commands::timeout::within;
use crate::image::ImageName;
use crate::store::Stores;
use crate::support::log::{self, step};
use image::Run;
pub use report::{FleetEntry, FleetReport, Status};
pub use request::RebaseRequest;

pub async fn rebase_all(stores: &Stores, fleet: &RebaseRequest, timeout: Duration) -> FleetReport {
    let total = fleet.images.len();
    let (bar, failures) = (log::count_bar("rebase", total as u64), Cell::new(0));
    let run = Run::new(stores, fleet);
    let one = async |(position, (name, base)): (usize, &(ImageName, Option<ImageName>))| {
        if failures.get() * 100 > total * usize::from(fleet.max_fail_percentage) {
            return (position, FleetEntry::new(name, None));
        }
        let outcome = log::SUBJECT.scope(name.to_string(), within(timeout, run.rebase(name, base.as_ref()))).await;
        failures.set(failures.get() + usize::from(outcome.is_err()));
        if let Err(error) = &outcome {
            log::write(log::Level::Error, format_args!("{name}: {error}"));
        }
        let entry = FleetEntry::new(name, Some(outcome));
        step!("{name}: {}", entry.status.word(fleet.dry_run));
        bar.inc(1);
        (position, entry)
    };
    let mut entries: Vec<(usize, FleetEntry)> =
        stream::iter(fleet.images.iter().enumerate()).map(one).buffer_unordered(fleet.jobs).collect().await;
    entries.sort_by_key(|(position, _)| *position);
    FleetReport::new(entries.into_iter().map(|(_, entry)| entry).collect(), fleet.dry_run)
}
