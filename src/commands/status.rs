//! Says which images of a fleet are behind their base, their certificates, their libraries or their builder. It only reads.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;

use super::inspect::InspectedBase;
use crate::execute::{Repository, TrustReader};
use crate::fleet::selection::{BaseRegistry, Chosen, DueBase, Omissions, RecordedBases, Selection, pin_of, scan};
use crate::fleet::{Finder, SignatureStatus};
use crate::image::{Base, Host, ImageName, Published, Record};
use crate::plan::trust::RootSource;
use crate::plan::trust::TrustStore;
use crate::plan::upgrade::{Target, remaining};
use crate::policy::coverage::custom_tags;
use crate::policy::rebase::is_released;
use crate::policy::staleness::{self, Findings, Obstacles, Pin, Status, TagFindings};
use crate::store::{Store, Stores, WithdrawalNote};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result};
use crate::tags::Tag;

pub struct StatusRequest {
    pub selection: Selection,
    /// The base that the images should be on, by their host. Empty where each follows the base that it records.
    pub bases: HashMap<Option<Host>, ImageName>,
    pub base_registry: BaseRegistry,
    pub trust: Option<TrustStore>,
    /// Certificates that no image may trust.
    pub distrust: Option<TrustStore>,
    pub builder_version: Option<String>,
    /// No image may have a lower version of these libraries.
    pub upgrades: Vec<Target>,
    pub check: bool,
}

#[derive(Serialize)]
pub struct StatusReport {
    pub images: Vec<ImageStatus>,
    pub bases: Vec<BaseTotals>,
    /// Those in force, by repository.
    pub withdrawals: BTreeMap<String, Vec<WithdrawalNote>>,
    #[serde(flatten)]
    pub omissions: Omissions,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(skip)]
    check: bool,
}

pub type Counts = BTreeMap<Status, usize>;

#[derive(Serialize)]
pub struct BaseTotals {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Serialize)]
pub struct ImageStatus {
    /// The repository.
    pub image: String,
    pub digest: Option<Digest>,
    pub tags: Vec<Tag>,
    #[serde(flatten)]
    pub standing: Assessment,
    pub signature: SignatureStatus,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Assessment {
    pub status: Status,
    /// Why it fails the check.
    pub reason: Option<String>,
    /// What it takes, where a plain rebase does not help.
    pub remedy: Option<String>,
    pub app_version: Option<String>,
    pub aurora_version: Option<Tag>,
    pub builder_version: Option<String>,
    pub base: Option<InspectedBase>,
}

impl Assessment {
    fn bare(status: Status, reason: Option<String>) -> Self {
        Self {
            status,
            reason,
            remedy: None,
            app_version: None,
            aurora_version: None,
            builder_version: None,
            base: None,
        }
    }
}

impl StatusReport {
    fn new(images: Vec<ImageStatus>, omissions: Omissions, check: bool) -> Self {
        let none = || Counts::from(Status::ALL.map(|status| (status, 0)));
        let (mut counts, mut bases) = (none(), BTreeMap::new());
        for Assessment { status, base, .. } in images.iter().map(|image| &image.standing) {
            *counts.entry(*status).or_default() += 1;
            if let Some(base) = base {
                *bases.entry(base.name.clone()).or_insert_with(none).entry(*status).or_default() += 1;
            }
        }
        let bases = bases.into_iter().map(|(name, counts)| BaseTotals { name, counts }).collect();
        Self { images, bases, withdrawals: BTreeMap::new(), omissions, counts, check }
    }

    pub fn exit_status(&self) -> u8 {
        let passes = |image: &ImageStatus| image.standing.status.passes_check() && !image.signature.is_refuted();
        u8::from(self.check && !(self.images.iter().all(passes) && self.omissions.uncovered.is_empty()))
    }
}

pub async fn status(stores: &Stores, request: &StatusRequest, timeout: Duration) -> Result<StatusReport> {
    let (certificates, bases) = (TrustReader::default(), RecordedBases::new(stores, &request.base_registry));
    let finder = Finder::new(None);
    let standing = async |repository: &Repository<'_>, chosen: &Chosen, image: &Published| {
        let store = repository.store;
        let app_version = image.env("APP_VERSION").map(str::to_owned);
        let custom = custom_tags(&chosen.tags, &image.summary());
        let remedy =
            |status: Status, obstacles| status.remedy(&chosen.location.to_string(), &chosen.tags, &custom, obstacles);
        let Some(record) = &image.record else {
            let status = if chosen.unmanaged.is_some() { Status::Unmanaged } else { Status::Foreign };
            let reason = chosen.unmanaged.map(|why| why.to_string());
            return Assessment {
                app_version,
                remedy: remedy(status, Obstacles::default()),
                ..Assessment::bare(status, reason)
            };
        };
        let (mut found, mut now) = (Findings::default(), None);
        let moved = async {
            let wanted = request.bases.get(&store.location.host().cloned());
            if record.base.is_pinned() && wanted.is_none() {
                found.pin = Some(Pin::Digest);
                return Ok(None);
            }
            let DueBase { base, is_chosen, withdrawn } = bases.due(repository, image, wanted).await?;
            found.held = withdrawn;
            let Some(source) = base else { return Ok(None) };
            let now = now.insert(source.base.recorded());
            let follows_other =
                is_chosen && now.tag() != record.base.tag() && now.tag().is_some_and(|it| !it.is_full_version());
            if follows_other || (is_chosen && now.name != record.base.name && now.digest != record.base.digest) {
                return Ok(Some(format!("it should be on {}", now.name)));
            }
            if now.digest != record.base.digest {
                return Ok(Some(format!("its base is now version {}", now.version)));
            }
            found.is_changed = is_changed(store, image, record, &source.base).await?;
            found.pin = pin_of(stores, &source).await?;
            staleness::old_trust_store(record, &source.base)
        };
        let moved = moved.await;
        let builder = request.builder_version.as_ref().filter(|wanted| **wanted != record.builder_version);
        let builder = builder.map(|wanted| format!("its builder is {}, not {wanted}", record.builder_version));
        let tags = repository.evaluate(|snapshot| TagFindings::of(snapshot, &image.summary(), &chosen.tags)).await;
        let tags = tags.map(|tags| found.tags = tags).map(|()| None);
        let libraries = lower_libraries(&finder, store, image, &request.upgrades).await;
        let findings =
            [moved, Ok(builder), trust_faults(&certificates, repository, image, request).await, libraries, tags];
        found.behind = findings.iter().flatten().flatten().cloned().collect();
        found.unknown = findings.into_iter().find_map(Result::err).map(|error| error.message);
        let (status, reason) = found.judge();
        let is_candidate = record.temporary
            && !status.passes_check()
            && !repository.evaluate(|snapshot| is_released(snapshot, image)).await.unwrap_or(false);
        Assessment {
            status,
            reason,
            remedy: remedy(status, Obstacles { is_candidate, is_on_digest: record.base.is_pinned() }),
            app_version,
            aurora_version: Some(record.aurora_version.clone()),
            builder_version: Some(record.builder_version.clone()),
            base: Some(InspectedBase::new(&record.base, now)),
        }
    };
    let withdrawals = RefCell::new(BTreeMap::new());
    let read = async |repository: &Repository<'_>, chosen: &Chosen, image: &Rc<Published>| {
        let name = chosen.location.to_string();
        if !withdrawals.borrow().contains_key(&name) {
            withdrawals.borrow_mut().insert(name.clone(), Vec::new());
            let notes = repository.notes().await?;
            withdrawals.borrow_mut().insert(name, notes);
        }
        Ok(tokio::join!(
            standing(repository, chosen, image),
            SignatureStatus::of(stores.signing(), repository.store, &image.top.digest)
        ))
    };
    let found = scan(stores, &request.selection, timeout, read).await?;
    let entry = |(chosen, seen): (Chosen, Result<(Assessment, SignatureStatus)>)| {
        let unread =
            |error: Error| (Assessment::bare(Status::Unknown, Some(error.message)), SignatureStatus::default());
        let (standing, signature) = seen.unwrap_or_else(unread);
        ImageStatus {
            image: chosen.location.to_string(),
            digest: chosen.digest,
            tags: chosen.tags,
            standing,
            signature,
        }
    };
    let report = StatusReport::new(found.images.into_iter().map(entry).collect(), found.omissions, request.check);
    let withdrawals = withdrawals.into_inner().into_iter().filter(|(_, notes)| !notes.is_empty()).collect();
    Ok(StatusReport { withdrawals, ..report })
}

async fn lower_libraries(
    finder: &Finder,
    store: &Store,
    image: &Published,
    targets: &[Target],
) -> Result<Option<String>> {
    if targets.is_empty() {
        return Ok(None);
    }
    let reasons = remaining(image.require_record()?, &finder.search(store, image).await?, targets)?;
    Ok((!reasons.is_empty()).then(|| reasons.join("; ")))
}

/// Whether the layers of any platform are not those of this record on this base.
async fn is_changed(store: &Store, image: &Published, record: &Record, base: &Base) -> Result<bool> {
    let entries = image.platform_entries()?;
    if image.belies(base) || entries.as_ref().is_some_and(|entries| entries.len() != record.platforms.len()) {
        return Ok(true);
    }
    // The first is the one that has been read.
    for entry in entries.iter().flatten().skip(1) {
        let part = store.platform_image(entry).await?;
        part.check_readable()?;
        let is_same = |other: &Record| other.id() == record.id() && other.base.digest == base.digest;
        if !part.record.as_ref().is_some_and(is_same) || part.belies(base) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What is amiss with the certificates that the image will trust. A Doozer image has no trust store to judge.
async fn trust_faults(
    certificates: &TrustReader,
    Repository { stores, store, .. }: &Repository<'_>,
    image: &Published,
    request: &StatusRequest,
) -> Result<Option<String>> {
    let source = RootSource::of(image.require_record()?);
    match source.filter(|_| request.trust.is_some() || request.distrust.is_some()) {
        Some(source) => {
            let trusted = certificates.trusted(stores, store, image, source).await?;
            Ok(staleness::trust_faults(&trusted, request.trust.as_ref(), request.distrust.as_ref()))
        }
        None => Ok(None),
    }
}
