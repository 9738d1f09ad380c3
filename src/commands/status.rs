//! Says which images of a fleet are behind their base, their certificates or their builder. It only reads.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::certificates::TrustReader;
use super::inspect::{InspectedBase, current_base};
use super::selection::standing::{Findings, Pin, Status, custom_tags};
use super::selection::{BaseRegistry, Chosen, Omissions, Selection, pin_of, survey};
use super::signature::SignatureStatus;
use crate::image::{Base, Published, Record};
use crate::input::metadata::Technology;
use crate::plan::trust::TrustStore;
use crate::store::{Store, Stores, TagCache};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result};
use crate::tags::Tag;

pub struct StatusRequest {
    pub selection: Selection,
    pub base_registry: BaseRegistry,
    pub trust: Option<TrustStore>,
    pub builder_version: Option<String>,
    pub check: bool,
}

#[derive(Serialize)]
pub struct StatusReport {
    pub images: Vec<ImageStatus>,
    pub bases: Vec<BaseTotals>,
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
    pub standing: Standing,
    pub signature: SignatureStatus,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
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

impl Standing {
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
        for Standing { status, base, .. } in images.iter().map(|image| &image.standing) {
            *counts.entry(*status).or_default() += 1;
            if let Some(base) = base {
                *bases.entry(base.name.clone()).or_insert_with(none).entry(*status).or_default() += 1;
            }
        }
        let bases = bases.into_iter().map(|(name, counts)| BaseTotals { name, counts }).collect();
        Self { images, bases, omissions, counts, check }
    }

    pub fn exit_status(&self) -> u8 {
        let passes = |image: &ImageStatus| image.standing.status.passes_check() && !image.signature.is_refuted();
        u8::from(self.check && !(self.images.iter().all(passes) && self.omissions.uncovered.is_empty()))
    }
}

pub async fn status(stores: &Stores, request: &StatusRequest, timeout: Duration) -> Result<StatusReport> {
    let certificates = TrustReader::default();
    let standing = async |store: &Store, chosen: &Chosen, image: &Published| {
        let app_version = image.env("APP_VERSION").map(str::to_owned);
        let custom = custom_tags(&chosen.tags, &image.summary());
        let remedy = |status: Status| status.remedy(&chosen.location.to_string(), &chosen.tags, &custom);
        let Some(record) = &image.record else {
            let status = if chosen.unmanaged.is_some() { Status::Unmanaged } else { Status::Foreign };
            let reason = chosen.unmanaged.map(|why| why.to_string());
            return Standing { app_version, remedy: remedy(status), ..Standing::bare(status, reason) };
        };
        let (mut found, mut now) = (Findings::default(), None);
        let moved = async {
            if record.base.is_pinned() {
                found.pin = Some(Pin::Digest);
                return Ok(None);
            }
            let source = current_base(stores, &request.base_registry, &store.location, record).await?;
            let now = now.insert(source.base.recorded());
            if now.digest != record.base.digest {
                return Ok(Some(format!("its base is now version {}", now.version)));
            }
            found.is_changed = is_changed(store, image, record, &source.base).await?;
            found.pin = pin_of(stores, &source).await?;
            Ok(None)
        };
        let moved = moved.await;
        let builder = request.builder_version.as_ref().filter(|wanted| **wanted != record.builder_version);
        let builder = builder.map(|wanted| format!("its builder is {}, not {wanted}", record.builder_version));
        let findings = [moved, Ok(builder), lacking(&certificates, store, record, request.trust.as_ref()).await];
        found.behind = findings.iter().flatten().flatten().cloned().collect();
        found.doubt = findings.into_iter().find_map(Result::err).map(|error| error.message);
        let (status, reason) = found.judge();
        Standing {
            status,
            reason,
            remedy: remedy(status),
            app_version,
            aurora_version: Some(record.aurora_version.clone()),
            builder_version: Some(record.builder_version.clone()),
            base: Some(InspectedBase::new(&record.base, now)),
        }
    };
    let look = async |&TagCache { store, .. }: &TagCache<'_>, chosen: &Chosen, image: &Published| {
        Ok(tokio::join!(
            standing(store, chosen, image),
            SignatureStatus::of(stores.signing(), store, &image.top.digest)
        ))
    };
    let found = survey(stores, &request.selection, timeout, look).await?;
    let entry = |(chosen, seen): (Chosen, Result<(Standing, SignatureStatus)>)| {
        let unread = |error: Error| (Standing::bare(Status::Unknown, Some(error.message)), SignatureStatus::default());
        let (standing, signature) = seen.unwrap_or_else(unread);
        ImageStatus {
            image: chosen.location.to_string(),
            digest: chosen.digest,
            tags: chosen.tags,
            standing,
            signature,
        }
    };
    Ok(StatusReport::new(found.images.into_iter().map(entry).collect(), found.omissions, request.check))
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
        let is_same = |other: &Record| other.build() == record.build() && other.base.digest == base.digest;
        if !part.record.as_ref().is_some_and(is_same) || part.belies(base) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Says which of the wanted certificates the image lacks, if any. A Doozer image has no trust store to lack them in.
async fn lacking(
    certificates: &TrustReader,
    store: &Store,
    record: &Record,
    wanted: Option<&TrustStore>,
) -> Result<Option<String>> {
    let is_doozer = record.facts().is_some_and(|facts| facts.technology() == Technology::Doozer);
    let Some(wanted) = wanted.filter(|wanted| !is_doozer && record.trust != Some(wanted.fingerprint())) else {
        return Ok(None);
    };
    let lacking = wanted.without(&certificates.of(store, record).await?.unwrap_or_default()).certificates();
    Ok(match &lacking[..] {
        [] => None,
        [only] => Some(format!("it lacks the certificate {}", only.subject.as_ref().unwrap_or(&only.sha256))),
        many => Some(format!("it lacks {} of the certificates", many.len())),
    })
}
