//! Says which images of a fleet are behind their base, their certificates or their builder. It only reads.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::certificates::TrustReader;
use super::inspect::{InspectedBase, current_base};
use super::selection::{BaseRegistry, Chosen, Selection, survey};
use super::signature::SignatureStatus;
use crate::image::{Published, Record};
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Current,
    Stale,
    Pinned,
    Foreign,
    Unknown,
}

#[derive(Serialize)]
pub struct StatusReport {
    pub images: Vec<ImageStatus>,
    pub bases: Vec<BaseTotals>,
    pub uncovered: Vec<String>,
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
    /// Why it is stale or unknown.
    pub reason: Option<String>,
    pub app_version: Option<String>,
    pub aurora_version: Option<Tag>,
    pub builder_version: Option<String>,
    pub base: Option<InspectedBase>,
}

impl Status {
    pub const ALL: [Self; 5] = [Self::Current, Self::Stale, Self::Pinned, Self::Foreign, Self::Unknown];
}

impl Standing {
    fn bare(status: Status, reason: Option<String>) -> Self {
        Self { status, reason, app_version: None, aurora_version: None, builder_version: None, base: None }
    }
}

impl StatusReport {
    fn new(images: Vec<ImageStatus>, uncovered: Vec<String>, check: bool) -> Self {
        let none = || Counts::from(Status::ALL.map(|status| (status, 0)));
        let (mut counts, mut bases) = (none(), BTreeMap::new());
        for Standing { status, base, .. } in images.iter().map(|image| &image.standing) {
            *counts.entry(*status).or_default() += 1;
            if let Some(base) = base {
                *bases.entry(base.name.clone()).or_insert_with(none).entry(*status).or_default() += 1;
            }
        }
        let bases = bases.into_iter().map(|(name, counts)| BaseTotals { name, counts }).collect();
        Self { images, bases, uncovered, counts, check }
    }

    pub fn exit_status(&self) -> u8 {
        let is_refuted = self.images.iter().any(|image| image.signature.is_refuted());
        u8::from(self.check && (is_refuted || self.counts[&Status::Stale] + self.counts[&Status::Unknown] > 0))
    }
}

pub async fn status(stores: &Stores, request: &StatusRequest, timeout: Duration) -> Result<StatusReport> {
    let certificates = TrustReader::default();
    let standing = async |store: &Store, image: &Published| {
        let app_version = image.env("APP_VERSION").map(str::to_owned);
        let Some(record) = &image.record else {
            return Standing { app_version, ..Standing::bare(Status::Foreign, None) };
        };
        let now = if record.base.is_pinned() {
            Ok(None)
        } else {
            current_base(stores, &request.base_registry, &store.location, record).await.map(Some)
        };
        let moved = now.clone().map(|now| {
            let now = now.filter(|now| now.digest != record.base.digest)?;
            Some(format!("its base is now version {}", now.version))
        });
        let builder = request.builder_version.as_ref().filter(|wanted| **wanted != record.builder_version);
        let builder = builder.map(|wanted| format!("its builder is {}, not {wanted}", record.builder_version));
        let findings = [moved, Ok(builder), lacking(&certificates, store, record, request.trust.as_ref()).await];
        // What is known to be behind is stale, whatever else cannot be told.
        let behind: Vec<&str> = findings.iter().flatten().flatten().map(String::as_str).collect();
        let (status, reason) = match findings.iter().find_map(|finding| finding.as_ref().err()) {
            _ if !behind.is_empty() => (Status::Stale, Some(behind.join("; "))),
            Some(error) => (Status::Unknown, Some(error.to_string())),
            None if record.base.is_pinned() => (Status::Pinned, None),
            None => (Status::Current, None),
        };
        Standing {
            status,
            reason,
            app_version,
            aurora_version: Some(record.aurora_version.clone()),
            builder_version: Some(record.builder_version.clone()),
            base: Some(InspectedBase::new(&record.base, now.ok().flatten())),
        }
    };
    let look = async |&TagCache { store, .. }: &TagCache<'_>, _: &Chosen, image: &Published| {
        Ok(tokio::join!(standing(store, image), SignatureStatus::of(stores.signing(), store, &image.top.digest)))
    };
    let found = survey(stores, &request.selection, timeout, look).await?.require_some(&request.selection)?;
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
    Ok(StatusReport::new(found.images.into_iter().map(entry).collect(), found.uncovered, request.check))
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
    let lacking = wanted.without(certificates.of(store, record).await?.as_ref()).certificates();
    Ok(match &lacking[..] {
        [] => None,
        [only] => Some(format!("it lacks the certificate {}", only.subject.as_ref().unwrap_or(&only.sha256))),
        many => Some(format!("it lacks {} of the certificates", many.len())),
    })
}
