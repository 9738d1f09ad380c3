//! Promotes all that a pattern covers, so that the destination's tags come to name what the source's do.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::Serialize;

use super::route::Route;
use crate::execute::{ImageReport, Options, Repository, RollbackReport};
use crate::fleet::events::Events;
use crate::fleet::selection::{Chosen, Omissions, Selection, Target, scan};
use crate::image::{ImageName, Location, Published};
use crate::policy::rebase::is_released;
use crate::store::{Access, Stores};
use crate::support::deadline::within;
use crate::support::error::{Error, Kind, Result, input, overall_status};
use crate::support::log::{self, Level, step};
use crate::tags::{Claim, Tag};

pub struct FleetPromotion {
    pub selection: Selection,
    /// One repository, or a pattern in which each gets the name that it has in the source.
    pub destination: Target,
    pub overwrite: bool,
    pub options: Options,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PromotionReport {
    pub images: Vec<PromotedImage>,
    /// By the destination's repository, where withdrawals came along.
    pub rollbacks: BTreeMap<String, RollbackReport>,
    #[serde(flatten)]
    pub counts: BTreeMap<PromotionStatus, usize>,
    #[serde(flatten)]
    pub omissions: Omissions,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct PromotedImage {
    /// In the source.
    pub name: String,
    pub status: PromotionStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub result: Option<Box<ImageReport>>,
    #[serde(skip)]
    exit_status: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PromotionStatus {
    Promoted,
    Current,
    Held,
    Failed,
    Foreign,
}

use PromotionStatus::{Current, Failed, Foreign, Held, Promoted};

/// Why a pattern leaves an image behind.
type Left = (PromotionStatus, &'static str);

impl PromotedImage {
    fn new(name: &impl ToString, status: PromotionStatus, reason: Option<String>) -> Self {
        Self { name: name.to_string(), status, reason, error: None, result: None, exit_status: 0 }
    }

    fn failed(name: &impl ToString, error: Error) -> Self {
        log::write(Level::Error, format_args!("{}: {error}", name.to_string()));
        Self { exit_status: error.exit_status(), error: Some(error.message), ..Self::new(name, Failed, None) }
    }

    fn of(name: &ImageName, outcome: Result<Result<ImageReport, Left>>) -> Self {
        match outcome {
            Ok(Ok(report)) => {
                let reason = report.held_tags.first().map(|held| format!("{} is held: {}", held.tag, held.reason));
                let idle = if reason.is_some() { Held } else { Current };
                let status = if report.tag_writes.is_empty() { idle } else { Promoted };
                Self { result: Some(Box::new(report)), ..Self::new(name, status, reason) }
            }
            Ok(Err((status, reason))) => Self::new(name, status, Some(reason.to_owned())),
            Err(error) if error.kind == Kind::WithdrawnBase => Self::new(name, Held, Some(error.message)),
            Err(error) => Self::failed(name, error),
        }
    }
}

impl PromotionReport {
    pub fn exit_status(&self) -> u8 {
        overall_status(self.images.iter().map(|image| image.exit_status))
    }
}

pub async fn promote_all(
    stores: &Stores,
    events: &Events,
    request: &FleetPromotion,
    timeout: Duration,
) -> Result<PromotionReport> {
    let found =
        scan(stores, &request.selection, timeout, async |_: &Repository<'_>, _: &Chosen, _: &Rc<Published>| Ok(()))
            .await?;
    let (mut routes, mut sources) = (Vec::new(), HashMap::new());
    for (source, images) in found.by_repository() {
        let path = request.selection.targets.iter().find_map(|target| target.path_of(source));
        let destination = request.destination.with_path(&path.unwrap_or_else(|| source.short_name()))?;
        if let Some(other) = sources.insert(destination.clone(), source) {
            return Err(input!(
                "{other} and {source} would both go to {destination}. End the destination with /*, or promote them apart."
            ));
        }
        routes.push((source, destination, images));
    }
    let one = async |(source, destination, images): (&Location, Location, _)| {
        let promoted = promote_repository((stores, events, request), (source, &destination), images, timeout).await;
        (destination, promoted.unwrap_or_else(|error| (vec![PromotedImage::failed(source, error)], None)))
    };
    let (mut images, mut rollbacks) = (Vec::new(), BTreeMap::new());
    for (destination, (rows, rollback)) in
        stream::iter(routes).map(one).buffered(request.selection.jobs).collect::<Vec<_>>().await
    {
        images.extend(rows);
        rollbacks.extend(
            rollback
                .filter(|it| !it.withdrawals.is_empty() || !it.tag_writes.is_empty())
                .map(|it| (destination.to_string(), it)),
        );
    }
    let count = |status| (status, images.iter().filter(|image| image.status == status).count());
    let counts = [Promoted, Current, Held, Failed, Foreign].map(count).into();
    Ok(PromotionReport { images, rollbacks, counts, omissions: found.omissions, dry_run: request.options.dry_run })
}

async fn promote_repository(
    (stores, events, request): (&Stores, &Events, &FleetPromotion),
    (from, to): (&Location, &Location),
    images: &[(Chosen, Result<()>)],
    timeout: Duration,
) -> Result<(Vec<PromotedImage>, Option<RollbackReport>)> {
    let (source, target) = (stores.open(from, Access::DryRun)?, stores.open(to, request.options.access())?);
    let promoted = async {
        let route = within(timeout, Route::new(stores, (&source, &target), &request.options)).await?;
        let mut rows = Vec::new();
        // The scan has the widest tags first, and whoever sees `latest` move should find the others in place.
        for (chosen, read) in images.iter().rev() {
            let (name, started) = (chosen.name(), events.start("promote", to));
            let work = async {
                read.clone()?;
                Box::pin(promote_image(&route, chosen, request)).await
            };
            let row = PromotedImage::of(&name, log::SUBJECT.scope(name.to_string(), within(timeout, work)).await);
            started.finish(&row, row.exit_status);
            step!("{name}: {}", row.status.word(request.options.dry_run));
            rows.insert(0, row);
        }
        // A repository that has refused every image may be the wrong one.
        let is_right = rows.iter().any(|row| row.result.is_some()) || rows.iter().all(|row| row.status == Held);
        let rollback = if is_right { Some(within(timeout, route.bring_withdrawals(true)).await) } else { None };
        let rollback = rollback.transpose().map_err(|error| rows.push(PromotedImage::failed(from, error)));
        Ok((rows, rollback.unwrap_or_default()))
    };
    let outcome = promoted.await;
    target.close().await;
    outcome
}

async fn promote_image(
    route: &Route<'_>,
    chosen: &Chosen,
    request: &FleetPromotion,
) -> Result<Result<ImageReport, Left>> {
    let (name, is_named) = (chosen.name(), !chosen.given.is_empty());
    let image = route.from.store.named(&ImageName { digest: chosen.digest.clone(), ..name }).await?;
    if !is_named && image.record.is_none() {
        return Ok(Err((Foreign, "another tool built it")));
    }
    if !is_named && !route.from.evaluate(|snapshot| is_released(snapshot, &image)).await? {
        return Ok(Err((Held, "it is a temporary build, which is promoted only by name")));
    }
    let (claim, own) = (route.claim(&image, !is_named).await?, image.summary().own_tags());
    let travels = |tag: &&Tag| request.selection.more_tags.contains(tag) && !own.contains(tag);
    let custom_tags = Vec::from_iter(chosen.tags.iter().filter(travels).cloned());
    if !is_named && custom_tags.is_empty() && claim.tags()?.is_empty() {
        return Ok(Err((Held, "it has only custom tags, which travel only with --also-tag")));
    }
    route.promote(&image, Claim { overwrite: request.overwrite, custom_tags, ..claim }).await.map(Ok)
}

impl PromotionStatus {
    pub fn word(self, dry_run: bool) -> &'static str {
        match self {
            Promoted if dry_run => "to promote",
            Promoted => "promoted",
            Current => "current",
            Held => "held",
            Failed => "failed",
            Foreign => "foreign",
        }
    }
}
