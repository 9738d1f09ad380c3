//! Documents that stand beside an image as OCI referrers. Each is one blob, known by its media type.

use oci_spec::image::{Descriptor, MediaType};
use serde_json::json;

use super::manifest::{Manifest, describe};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::Result;
use crate::tags::Tag;

pub const SBOM: &str = "application/vnd.cyclonedx+json";
/// Attached to a base, by `check-base`.
pub const BASE_FACTS: &str = "application/vnd.skatteetaten.architect.base-facts.v1+json";
/// The config of every referrer.
pub const EMPTY_CONFIG: &[u8] = b"{}";

/// The kinds that describe the application alone, and so stay true on another base.
pub const CARRIED: [&str; 1] = [SBOM];

pub fn find<'a>(attachments: &'a [Descriptor], kind: &str) -> Option<&'a Descriptor> {
    attachments.iter().find(|document| document.media_type().as_ref() == kind)
}

/// The manifest that ties `document` to `subject`.
pub fn referrer(subject: &Manifest, document: &Descriptor) -> Manifest {
    Manifest::from_json(
        &MediaType::ImageManifest,
        json!({
            "artifactType": document.media_type(),
            "config": describe(MediaType::EmptyJSON, EMPTY_CONFIG),
            "layers": [document],
            "subject": subject.descriptor(),
        }),
    )
}

/// The tag of the index that lists referrers, where a store has no API for that.
pub fn fallback_tag(subject: &Digest) -> Result<Tag> {
    Tag::parse(&format!("{}-{:.64}", subject.algorithm(), subject.hex()))
}
