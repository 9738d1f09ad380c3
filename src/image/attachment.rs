//! Documents that stand beside an image as OCI referrers. Each is one blob, known by its media type.

use base64::prelude::{BASE64_STANDARD, Engine};
use oci_spec::image::{Descriptor, MediaType};
use serde_json::{Value, json};

use super::manifest::{Manifest, describe};
use super::signature::write;
use crate::support::digest::{Digest, Hashed};
use crate::support::error::Result;
use crate::tags::Tag;

pub const SBOM: &str = "application/vnd.cyclonedx+json";
/// Other tools' SBOMs.
pub const SPDX: [&str; 2] = ["application/spdx+json", "text/spdx"];
/// Attached to a base, by `check-base`.
pub const BASE_FACTS: &str = "application/vnd.skatteetaten.architect.base-facts.v1+json";
/// The config of every referrer.
pub const EMPTY_CONFIG: &[u8] = b"{}";

const MOST_EMBEDDED_BYTES: usize = 256 * 1024;

/// The kinds that describe the application alone, and so stay true on another base.
pub const INHERITED: [&str; 1] = [SBOM];

/// What stands beside an image, by whoever.
#[derive(Clone, Debug, Default)]
pub struct Attachments {
    /// It has something that looks like a signature.
    pub is_signed: bool,
    /// One of the run's keys has signed it.
    pub has_known_signer: bool,
    /// Another key has signed it for this repository. A signature that only came along in a promotion is none.
    pub has_other_signer: bool,
    /// The digests of what was signed, each of which has one name of the image.
    pub payloads: Vec<Digest>,
    pub has_provenance: bool,
    pub has_attested_provenance: bool,
    /// In any form, attested or not.
    pub has_sbom: bool,
    pub has_attested_sbom: bool,
    /// The answer of a registry that would not list its referrers, so that there may be more.
    pub unlisted: Option<String>,
}

impl Attachments {
    pub fn is_signed_as(&self, repository: &str, tag: &Tag, image: &Digest) -> bool {
        self.payloads.contains(&Digest::of(&write::payload(repository, tag, image)))
    }
}

pub fn find<'a>(attachments: &'a [Descriptor], kind: &str) -> Option<&'a Descriptor> {
    attachments.iter().find(|document| document.media_type().as_ref() == kind)
}

/// A small document travels in its descriptor too, which saves its readers a round trip.
pub fn embedding(kind: &str, bytes: &[u8]) -> Descriptor {
    let mut document = describe(kind, bytes);
    document.set_data((bytes.len() <= MOST_EMBEDDED_BYTES).then(|| BASE64_STANDARD.encode(bytes)));
    document
}

pub fn embedded(document: &Descriptor) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(document.data().as_ref()?).ok().filter(|bytes| document.digest().matches(bytes))
}

/// The manifest that ties `document` to `subject`. It repeats the document's annotations, where cosign has them.
pub fn referrer(subject: &Manifest, document: &Descriptor) -> Manifest {
    let mut manifest = json!({
        "artifactType": document.media_type(),
        "config": describe(MediaType::EmptyJSON, EMPTY_CONFIG),
        "layers": [document],
        "subject": subject.descriptor(),
    });
    if let Some(annotations) = document.annotations() {
        manifest["annotations"] = json!(annotations);
    }
    Manifest::from_json(&MediaType::ImageManifest, manifest)
}

/// The tag of the index that lists referrers, where a store has no API for that.
pub fn fallback_tag(subject: &Digest) -> Result<Tag> {
    Tag::parse(&format!("{}-{:.64}", subject.algorithm(), subject.hex()))
}

/// Where cosign keeps an image's signatures, attestations and SBOM, when it does not use referrers.
#[derive(Clone, Copy)]
pub enum CosignTag {
    Signatures,
    Attestations,
    Sbom,
}

impl CosignTag {
    pub const ALL: [Self; 3] = [Self::Signatures, Self::Attestations, Self::Sbom];

    pub fn ending(self) -> &'static str {
        match self {
            Self::Signatures => ".sig",
            Self::Attestations => ".att",
            Self::Sbom => ".sbom",
        }
    }

    pub fn of(self, subject: &Digest) -> Result<Tag> {
        Tag::parse(&format!("{}{}", fallback_tag(subject)?, self.ending()))
    }
}

/// The manifest under one of cosign's tags, and its config. Each layer is one signature.
pub fn cosign_list(layers: Vec<Value>) -> (Manifest, Vec<u8>) {
    let digests: Vec<&Value> = layers.iter().map(|layer| &layer["digest"]).collect();
    let config = json!({"architecture": "", "os": "", "config": {}, "rootfs": {"type": "layers", "diff_ids": digests}});
    let config = config.to_string().into_bytes();
    let manifest = json!({"config": describe(MediaType::ImageConfig, &config), "layers": layers});
    (Manifest::from_json(&MediaType::ImageManifest, manifest), config)
}
