//! What an image was made from, kept in labels of its config. `docs/reference/build-record.md` describes the format.
//!
//! Images outlive releases of Architect: every later release must read each format as it is written here. So the types
//! in this folder are a stored format, and no other module's type decides its shape.

mod base_facts;
mod cds;
mod facts;
pub mod labels;
mod needs;
mod packed;
mod settings;
mod upgrades;
mod uses;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use oci_spec::image::Descriptor;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attachment;
use super::{Family, ImageName, Platforms};
use crate::input::metadata::{self, Metadata};
use crate::support::checksum::{Algorithm, Checksums};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::Result;
use crate::support::problems::Problems;
use crate::tags::version::{AppVersion, GivenVersion};
use crate::tags::{Claim, ExtraTags, Tag, checksum_tag, numbers_in, spell};
pub use base_facts::{
    Accounts, Agent, BASE_FACTS_FORMAT, BaseFacts, Directory, LOADER_DIRECTORIES, Passwd, PlatformFacts, Runtime,
    SYSTEM_DIRECTORIES, User,
};
pub use cds::{
    CDS_ARCHIVE, CDS_FORMAT, CDS_LAYER, CDS_START_LAYER, CDS_VARIABLE, CLASS_PATH_FILE, FLAGS_FILE,
    FLAGS_FILE_WITH_CDS, LINKED_VARIABLE, RecordedCds,
};
pub use facts::{BundleFacts, DoozerFacts, JarLaunch, JavaFacts, Start, Tomcat, WebFacts};
pub use needs::{Compiled, JavaNeed, Needs};
pub use packed::Packed;
pub use settings::Settings;
pub use upgrades::{ReplacedJar, UPGRADES_FORMAT, Upgrade, Upgrades};
pub use uses::{Certainty, USES_FORMAT, Uses};

pub const RECORD_FORMAT: u32 = 2;
const SHA256: &str = "sha256";

/// Fields that a later Architect wrote. A rebase by this one passes them on.
pub type Unknown = BTreeMap<String, Value>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    #[serde(flatten)]
    pub build: RecordedBuild,
    /// The layers above the base's, in order.
    pub layers: Vec<RecordedLayer>,
    /// The documents that were attached when the image was made. `None` where that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachments: Option<Vec<RecordedAttachment>>,
    /// These two are kept as JSON like `facts`, and are `null` where they were not looked for.
    #[serde(default, skip_serializing_if = "Packed::is_null")]
    pub needs: Packed,
    #[serde(default, skip_serializing_if = "Packed::is_null")]
    pub base_facts: Packed,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cds: Option<RecordedCds>,
}

/// The part of a record that is known before any layer is made.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedBuild {
    pub format: u32,
    /// The way the bundle was divided into layers, and the shape of `facts`.
    #[serde(rename = "division")]
    pub layering: u32,
    pub given_version: GivenVersion,
    pub app_version: String,
    pub builder_version: String,
    pub aurora_version: Tag,
    pub extra_tags: Vec<String>,
    pub latest_for_snapshot: bool,
    pub temporary: bool,
    /// The tag that a temporary build was made for. Any other tag on the image was set by someone else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub temporary_tag: Option<Tag>,
    pub bundle: RecordedBundle,
    pub base: RecordedBase,
    pub platforms: Vec<String>,
    pub index: bool,
    /// The fingerprint of the trust certificates.
    pub trust: Option<Digest>,
    pub labels: BTreeMap<String, String>,
    pub launch: Launch,
    /// The text of `openshift.json`, or `{}` for an artifact that has none.
    pub metadata: String,
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Upgrades::is_empty")]
    pub upgrades: Upgrades,
    /// Kept as JSON, so that a record of another layering can still be read.
    #[serde(rename = "findings")]
    pub facts: Value,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedBundle {
    pub coordinates: Option<String>,
    pub artifact: Option<String>,
    /// Hex, by the name of the algorithm.
    pub checksums: BTreeMap<String, String>,
    /// The SHA-256 of this release's first artifact, if that had the same content in other bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedBase {
    /// As it was asked for, with its tag.
    pub name: String,
    pub version: String,
    pub digest: Digest,
    /// A SHA-256 over the digests of the platforms that the image uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub images: Option<Digest>,
    #[serde(flatten)]
    pub unknown: Unknown,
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
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordedAttachment {
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// How the image starts. What is `None` or empty stays as the base has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Launch {
    pub entrypoint: Option<Vec<String>>,
    pub cmd: Option<Vec<String>>,
    pub working_dir: Option<String>,
    /// Set over the base's environment.
    pub env: BTreeMap<String, String>,
    /// Set only where the base has no value.
    pub default_env: BTreeMap<String, String>,
    /// Whether a base that runs as root is changed to `1001:0`.
    pub non_root: bool,
    /// Replaces the base's, since the wrapper stops on TERM whatever the base's own program wanted.
    pub stop_signal: Option<String>,
    /// Wins over `non_root`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// These two are added to the base's.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub ports: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub volumes: BTreeSet<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Launch {
    /// The JVM's options, where `java` itself is the entrypoint.
    pub fn direct_options(&self) -> Option<&[String]> {
        let (_, rest) = self.entrypoint.as_ref()?.split_first().filter(|(program, _)| *program == "java")?;
        rest.split(|word| word == "-cp" || word == "-jar").next()
    }
}

impl RecordedAttachment {
    pub fn of(document: &Descriptor) -> Self {
        let (media_type, digest) = (document.media_type().to_string(), document.digest().clone());
        Self { media_type, digest, size: document.size(), unknown: Unknown::new() }
    }

    pub fn descriptor(&self) -> Descriptor {
        Descriptor::new(self.media_type.as_str().into(), self.size, self.digest.clone())
    }
}

impl RecordedBase {
    /// An index that has changed only for other platforms is the same base.
    pub fn has_images_of(&self, other: &Self) -> bool {
        self.digest == other.digest || self.images.is_some() && self.images == other.images
    }

    /// Whether it is named by a digest alone. Any tag may move, however it is spelled.
    pub fn is_pinned(&self) -> bool {
        ImageName::parse_recorded(&self.name).is_ok_and(|name| name.tag.is_none() && name.digest.is_some())
    }

    pub fn short_name(&self) -> String {
        ImageName::parse_recorded(&self.name).map(|name| name.location.short_name()).unwrap_or_default()
    }

    /// Its name and version, as they end an AuroraVersion.
    pub fn label(&self) -> String {
        spell(&format!("{}-{}", self.short_name(), self.version))
    }

    /// Those of its version. Empty where it states none, so that its digest stands in.
    pub fn numbers(&self) -> Vec<u64> {
        if self.version == self.digest.short() { Vec::new() } else { numbers_in(&self.version) }
    }

    /// The tag that the image follows.
    pub fn tag(&self) -> Option<Tag> {
        let name = ImageName::parse_recorded(&self.name).ok()?;
        name.tag.or(name.digest.is_none().then(Tag::latest))
    }
}

impl RecordedBundle {
    pub fn new(coordinates: Option<String>, artifact: Option<String>, checksums: Checksums) -> Self {
        let checksums = checksums.into_iter().map(|(algorithm, value)| (algorithm.name().to_owned(), value)).collect();
        Self { coordinates, artifact, checksums, same_as: None, unknown: Unknown::new() }
    }

    pub fn identity(&self) -> Option<&String> {
        self.same_as.as_ref().or(self.checksums.get(SHA256))
    }

    /// Those whose algorithms this Architect knows.
    pub fn known_checksums(&self) -> Checksums {
        let recorded = |algorithm: Algorithm| Some((algorithm, self.checksums.get(algorithm.name())?.clone()));
        Algorithm::ALL.into_iter().filter_map(recorded).collect()
    }

    pub fn sha256(&self) -> Result<Digest> {
        Digest::parse(&format!("{SHA256}:{}", self.checksums.get(SHA256).map_or("", String::as_str)))
    }
}

impl Deref for Record {
    type Target = RecordedBuild;

    fn deref(&self) -> &RecordedBuild {
        &self.build
    }
}

impl RecordedLayer {
    /// By which a store finds it.
    pub fn blob(&self) -> Descriptor {
        Family::Oci.own_layer(self.digest.clone(), self.size)
    }
}

impl Record {
    pub fn needs(&self) -> Option<Needs> {
        self.needs.read()
    }

    /// `None` unless they describe this very base, in this format or an earlier one, which says less.
    pub fn base_facts(&self) -> Option<BaseFacts> {
        let facts = self.base_facts.read::<BaseFacts>();
        facts.filter(|facts| facts.format <= BASE_FACTS_FORMAT && facts.digest == self.base.digest)
    }

    /// The SBOM that was attached when the image was made.
    pub fn sbom(&self) -> Option<Descriptor> {
        let noted = self.attachments.iter().flatten().find(|noted| noted.media_type == attachment::SBOM);
        noted.map(RecordedAttachment::descriptor)
    }

    /// Whether this document was attached when the image was made.
    pub fn notes(&self, document: &Descriptor) -> bool {
        self.attachments.iter().flatten().any(|noted| noted.digest == *document.digest())
    }
}

impl RecordedBuild {
    pub fn facts(&self) -> Option<BundleFacts> {
        BundleFacts::deserialize(&self.facts).ok()
    }

    /// With its settings in place.
    pub fn read_metadata(&self, problems: &mut Problems) -> Option<Metadata> {
        metadata::read(&self.metadata, problems).map(|metadata| self.settings.apply(metadata, problems))
    }

    /// What it was built from, unless that was a Delivery Bundle.
    pub fn kind(&self) -> Option<&str> {
        self.facts["kind"].as_str()
    }

    /// The flags that differ from `other`'s, given that the bundle is the same.
    pub fn other_settings(&self, metadata: &str, other: &Settings) -> Vec<&'static str> {
        let value = |text: &str| serde_json::from_str::<Value>(text).ok();
        let is_from_file = self.settings.metadata_file || other.metadata_file;
        let file = (is_from_file && value(&self.metadata) != value(metadata)).then_some("--metadata");
        file.into_iter().chain(self.settings.differences(other)).collect()
    }

    pub fn extra_tags(&self) -> ExtraTags {
        ExtraTags::from_words(&self.extra_tags)
    }

    pub fn version(&self) -> AppVersion {
        self.given_version.resolved_as(&self.app_version)
    }

    /// The choice that gives this image's platforms on any base.
    pub fn platform_choice(&self) -> Result<Platforms> {
        Platforms::parse(&self.platforms.join(","))
    }

    /// Only a bundle from a Maven repository has a SHA-1.
    pub fn checksum_tag(&self) -> Option<Tag> {
        checksum_tag(&self.version(), self.bundle.checksums.get(Algorithm::Sha1.name())?)
    }

    pub fn claim(&self) -> Claim {
        Claim {
            version: self.version(),
            extra_tags: self.extra_tags(),
            latest_for_snapshot: self.latest_for_snapshot,
            checksum_tag: self.checksum_tag(),
            base_name: self.base.name.clone(),
            base_digest: self.base.digest.clone(),
            overwrite: false,
            custom_tags: Vec::new(),
            source: None,
        }
    }

    /// Equal for the images of one build, on whatever base.
    pub fn id(&self) -> Digest {
        let bundle = self.bundle.identity();
        let metadata = self.settings.metadata_file.then(|| serde_json::from_str::<Value>(&self.metadata).ok());
        let Self { app_version, builder_version, trust, platforms, labels, settings, .. } = self;
        let inputs = json!([app_version, builder_version, bundle, trust, platforms, labels, settings, metadata]);
        Digest::of(format!("{inputs}{}", self.upgrades.mark().unwrap_or_default()).as_bytes())
    }

    /// Whether it is the same build on the same base.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.base.digest == other.base.digest && self.id() == other.id()
    }

    pub fn has_same_bundle(&self, other: &Self) -> bool {
        self.bundle.identity() == other.bundle.identity()
    }
}
