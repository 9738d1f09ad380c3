//! The names and the framing that writers and readers agree on.

use oci_spec::image::Descriptor;

pub const SIMPLE_SIGNING: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
pub const ENVELOPE: &str = "application/vnd.dsse.envelope.v1+json";
pub const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
pub const STATEMENT: &str = "application/vnd.in-toto+json";

pub const PAYLOAD_TYPE: &str = "cosign container image signature";
/// The kind of statement that is a signature and nothing more.
pub const SIGNATURE: &str = "https://sigstore.dev/cosign/sign/v1";
pub const PROVENANCE: &str = "https://slsa.dev/provenance/v1";
pub const CYCLONEDX: &str = "https://cyclonedx.org/bom";
pub const SPDX: &str = "https://spdx.dev/Document";

pub const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
pub const KIND_ANNOTATION: &str = "predicateType";
pub const BUNDLE_KIND_ANNOTATION: &str = "dev.sigstore.bundle.predicateType";

/// Of any version.
pub fn is_bundle(media_type: &str) -> bool {
    media_type.starts_with("application/vnd.dev.sigstore.bundle")
}

pub fn annotation<'a>(blob: &'a Descriptor, name: &str) -> Option<&'a str> {
    blob.annotations().as_ref()?.get(name).map(String::as_str)
}

/// Whether a blob is worth reading for a statement of this kind. Nobody signs its annotations, so they prove nothing.
pub fn may_be(blob: &Descriptor, kind: &str) -> bool {
    kind_of(blob).is_none_or(|named| named == kind)
}

pub fn kind_of(blob: &Descriptor) -> Option<&str> {
    annotation(blob, KIND_ANNOTATION).or(annotation(blob, BUNDLE_KIND_ANNOTATION))
}

/// What the signature of an envelope covers, by the DSSE specification.
pub fn framed(statement: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {STATEMENT} {} ", STATEMENT.len(), statement.len()).as_bytes(), statement].concat()
}
