//! What an image was made from, kept in a label of its config. `docs/build-record.md` describes the format.
//!
//! Images outlive releases of Architect: every later release must read format 1 as it is written here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Config, Descriptor, Platforms};
use crate::checksum::{Algorithm, Checksums};
use crate::digest::Digest;
use crate::error::Result;
use crate::plan::{Findings, Launch};
use crate::tags::{Claim, ExtraTags, Tag};
use crate::version::{AppVersion, GivenVersion};

pub const RECORD_LABEL: &str = "no.skatteetaten.aurora.architect.record";
pub const RECORD_FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub format: u32,
    /// The way the bundle was divided into layers, and the shape of `findings`.
    pub division: u32,
    pub given_version: GivenVersion,
    pub app_version: String,
    pub builder_version: String,
    pub aurora_version: Tag,
    pub extra_tags: ExtraTags,
    pub latest_for_snapshot: bool,
    pub temporary: bool,
    pub bundle: RecordedBundle,
    pub base: RecordedBase,
    pub platforms: Vec<String>,
    pub index: bool,
    /// The fingerprint of the trust certificates.
    pub trust: Option<Digest>,
    pub labels: BTreeMap<String, String>,
    pub launch: Launch,
    /// The text of `openshift.json`.
    pub metadata: String,
    /// Kept as JSON, so that a record of another division can still be read.
    pub findings: Value,
    /// The layers above the base's, in order.
    pub layers: Vec<RecordedLayer>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedBundle {
    pub coordinates: Option<String>,
    pub artifact: Option<String>,
    pub checksums: Checksums,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedBase {
    /// As it was asked for, with its tag.
    pub name: String,
    pub version: String,
    pub digest: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedLayer {
    pub name: String,
    /// Whether it holds the bundle's files, which cannot be made again without the bundle.
    pub from_bundle: bool,
    pub fingerprint: Digest,
    pub digest: Digest,
    pub size: u64,
    pub diff_id: Digest,
}

impl RecordedBundle {
    pub fn sha256(&self) -> Result<Digest> {
        format!("sha256:{}", self.checksums.get(&Algorithm::Sha256).map_or("", String::as_str)).parse()
    }
}

impl Record {
    /// `None` unless the record is whole and describes this very image. An image built on top of another inherits
    /// its label, but not its last layers.
    pub fn read(config: &Config, layers: &[Descriptor]) -> Option<Self> {
        let record: Self = serde_json::from_str(config.label(RECORD_LABEL)?).ok()?;
        let first_own =
            layers.len().checked_sub(record.layers.len()).filter(|_| layers.len() == config.diff_ids().len())?;
        let own = layers.iter().zip(config.diff_ids()).skip(first_own);
        let layers_agree = record.layers.iter().zip(own).all(|(recorded, (layer, diff_id))| {
            (&recorded.digest, recorded.size) == (&layer.digest, layer.size) && *diff_id == recorded.diff_id.to_string()
        });
        let versions_agree = config.env("AURORA_VERSION") == Some(record.aurora_version.as_str())
            && config.env("APP_VERSION") == Some(&record.app_version);
        let whole = record.bundle.sha256().is_ok() && record.layers.iter().any(|layer| layer.from_bundle);
        (record.format == RECORD_FORMAT && whole && layers_agree && versions_agree).then_some(record)
    }

    pub fn findings(&self) -> Option<Findings> {
        Findings::deserialize(&self.findings).ok()
    }

    pub fn version(&self) -> AppVersion {
        self.given_version.resolve(None).unwrap_or_else(|| AppVersion::parse(&self.app_version))
    }

    /// The choice that gives this image's platforms on any base.
    pub fn platform_choice(&self) -> Result<Platforms> {
        Platforms::parse(&self.platforms.join(","))
    }

    pub fn claim(&self) -> Claim {
        Claim {
            version: self.version(),
            extra_tags: self.extra_tags.clone(),
            latest_for_snapshot: self.latest_for_snapshot,
            base_name: self.base.name.clone(),
            base_digest: self.base.digest.clone(),
            overwrite: false,
            rebased: None,
        }
    }

    pub fn has_same_bundle(&self, other: &Self) -> bool {
        self.bundle.checksums.get(&Algorithm::Sha256) == other.bundle.checksums.get(&Algorithm::Sha256)
    }

    /// Each input of the AuroraVersion that is not as in `existing`, with its remedy.
    pub fn differences(&self, existing: &Self) -> Vec<String> {
        let (base, other_base) = (&self.base.digest, &existing.base.digest);
        [
            (
                !self.has_same_bundle(existing),
                "the bundle's checksum differs: give the application a new version".to_owned(),
            ),
            (
                base != other_base,
                format!(
                    "the base's digest is {base}, not {other_base}: give the base a new version in BASE_IMAGE_VERSION"
                ),
            ),
            (self.trust != existing.trust, "the trust certificates differ: use a new builder version".to_owned()),
            (
                self.platforms != existing.platforms,
                format!(
                    "the platforms are {}, not {}: use a new application or builder version",
                    self.platforms.join(","),
                    existing.platforms.join(",")
                ),
            ),
        ]
        .into_iter()
        .filter_map(|(differs, text)| differs.then_some(text))
        .collect()
    }
}
