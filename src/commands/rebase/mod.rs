//! Moves built images to a newer base. Their own layers are in the repository already, so no bundle is needed.

mod report;

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use crate::commands::publish::{Assembly, ImageReport, Publication, adopt_base, check_immutability};
use crate::commands::timeout::within;
use crate::image::{DESTINATION_LABEL, ImageName, Published, Record, RecordedBase, attachment};
use crate::plan;
use crate::store::{Access, Stores, TagCache};
use crate::support::error::{Result, failed, input};
use crate::support::log::{self, step, warning};
use crate::tags::Claim;

pub use report::{FleetEntry, FleetReport, Status};

pub struct RebaseRequest {
    /// Each image, with its new base if that is not the one it records.
    pub images: Vec<(ImageName, Option<ImageName>)>,
    pub jobs: usize,
    pub max_fail_percentage: u8,
    pub dry_run: bool,
    /// One time for all, so that two names of one image are rebased to one digest.
    pub created: Timestamp,
}

pub async fn rebase_all(stores: &Stores, fleet: &RebaseRequest, timeout: Duration) -> FleetReport {
    let total = fleet.images.len();
    let (bar, failures) = (log::count_bar("rebase", total as u64), Cell::new(0));
    let one = async |(position, (name, base)): (usize, &(ImageName, Option<ImageName>))| {
        if failures.get() * 100 > total * usize::from(fleet.max_fail_percentage) {
            return (position, FleetEntry::new(name, None));
        }
        let outcome =
            log::SUBJECT.scope(name.to_string(), within(timeout, rebase(stores, fleet, name, base.as_ref()))).await;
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

async fn rebase(
    stores: &Stores,
    fleet: &RebaseRequest,
    name: &ImageName,
    base: Option<&ImageName>,
) -> Result<ImageReport> {
    let target = stores.open(&name.location, Access::write_unless(fleet.dry_run))?;
    let tag_cache = TagCache::new(&target);
    let (old, _) = tokio::try_join!(target.named(name), tag_cache.tags())?;
    let record = old.require_record()?;
    let is_this_image = |image: Rc<Published>| image.top.digest == old.top.digest;
    if record.temporary && !tag_cache.image(&record.aurora_version).await?.is_some_and(is_this_image) {
        return Err(input!("it is a temporary build. Promote it with `architect retag` first, or build it again."));
    }

    let base_name = base.cloned().map_or_else(|| ImageName::parse_recorded(&record.base.name), Ok)?;
    let platforms = record.platform_choice()?;
    let (source, attachments) = tokio::try_join!(
        stores.base(&base_name, &platforms),
        target.attachments(&old.top.digest, &attachment::CARRIED)
    )?;
    let facts = record.facts().ok_or_else(|| input!("its build record is from a later Architect. Use that one."))?;
    if !plan::fits_base(&facts, source.base.destination()) {
        return Err(input!(
            "its destination would change, since the new base has {} as its {DESTINATION_LABEL}. Build it again.",
            source.base.destination().unwrap_or("nothing")
        ));
    }
    let wanted = Record {
        aurora_version: source.base.aurora_version(&record.version(), &record.builder_version)?,
        base: RecordedBase { unknown: record.base.unknown.clone(), ..source.base.recorded() },
        temporary: false,
        ..record.clone()
    };
    let existing = tag_cache.listed_image(&wanted.aurora_version).await?;
    check_immutability(&tag_cache, &wanted, existing.as_deref()).await?;

    let own_layers = target.has_blobs(wanted.layers.iter().map(|layer| &layer.digest));
    let (image, is_complete, base_layers) = match existing {
        Some(existing) => {
            let is_complete = target.is_complete(&existing).await?;
            (existing, is_complete, Vec::new())
        }
        None => {
            let assembly = Assembly::new(&target, &source, &wanted, fleet.created)?;
            let (is_complete, base_layers, ()) =
                tokio::try_join!(own_layers, adopt_base(&target, &source), assembly.put_configs(&target))?;
            if is_complete {
                assembly.put_children(&target).await?;
            }
            (assembly.image, is_complete, base_layers)
        }
    };
    if !is_complete {
        return Err(failed!("it has lost some of its layers. Build it again."));
    }
    let claim = Claim { rebased: Some(old.summary()), ..wanted.claim() };
    let mut report = Publication { stores, target: &target, wanted: &wanted, claim, attachments }.tag(image).await?;
    report.note_actions(base_layers);
    warn_if_left_behind(name, record, &report);
    Ok(report)
}

/// Whoever follows the tag that was named expects the patch. It may be held, or have been set by hand.
fn warn_if_left_behind(name: &ImageName, old: &Record, report: &ImageReport) {
    let Some(tag) = name.tag.as_ref().filter(|tag| **tag != old.aurora_version) else { return };
    if !report.tags.contains(tag) && report.aurora_version != old.aurora_version {
        let is_held = report.held_tags.iter().any(|held| held.tag == *tag);
        let why = if is_held { "is held" } else { "is not one of the image's own tags" };
        warning!("{tag} {why}, so it stays on the old base. Point it at {}.", report.aurora_version);
    }
}
