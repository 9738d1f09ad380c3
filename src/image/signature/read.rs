//! Reads a signature or an attestation in any form. What it says counts only once `is_by` has said who signed it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use oci_spec::image::Descriptor;
use serde::Deserialize;
use serde_json::Value;

use super::words::{
    ENVELOPE, PAYLOAD_TYPE, SIGNATURE_ANNOTATION, SIMPLE_SIGNING, STATEMENT, annotation, framed, is_bundle,
};
use crate::input::keys::PublicKey;
use crate::support::digest::Digest;

/// cosign puts one in an envelope, and each takes a pass over the whole statement to check.
const MOST_IN_AN_ENVELOPE: usize = 8;

pub struct Signed {
    message: Vec<u8>,
    signatures: Vec<Vec<u8>>,
    /// The digests that it speaks of.
    pub subjects: Vec<String>,
    /// What it calls the image. cosign's bundles call it nothing.
    pub name: Option<String>,
    pub says: Says,
}

pub enum Says {
    /// Only that the image is the signer's.
    Image,
    Statement {
        kind: String,
        bytes: Vec<u8>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SigstoreBundle {
    dsse_envelope: Envelope,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Deserialize)]
struct Signature {
    sig: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    subject: Vec<StatementSubject>,
    predicate_type: String,
}

#[derive(Deserialize)]
struct StatementSubject {
    name: Option<String>,
    digest: BTreeMap<String, String>,
}

impl Signed {
    /// `None` for what is damaged, or in no form of cosign's.
    pub fn read(blob: &Descriptor, bytes: &[u8]) -> Option<Self> {
        match blob.media_type().as_ref() {
            SIMPLE_SIGNING => Self::of_payload(bytes, annotation(blob, SIGNATURE_ANNOTATION)?),
            ENVELOPE => Self::of_envelope(serde_json::from_slice(bytes).ok()?),
            other if is_bundle(other) => {
                Self::of_envelope(serde_json::from_slice::<SigstoreBundle>(bytes).ok()?.dsse_envelope)
            }
            _ => None,
        }
    }

    fn of_payload(bytes: &[u8], signature: &str) -> Option<Self> {
        let payload: Value = serde_json::from_slice(bytes).ok()?;
        let critical = Some(&payload["critical"]).filter(|critical| critical["type"] == PAYLOAD_TYPE)?;
        Some(Self {
            message: bytes.to_vec(),
            signatures: vec![BASE64_STANDARD.decode(signature).ok()?],
            subjects: vec![critical["image"]["docker-manifest-digest"].as_str()?.to_owned()],
            name: Some(critical["identity"]["docker-reference"].as_str()?.to_owned()),
            says: Says::Image,
        })
    }

    fn of_envelope(envelope: Envelope) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(envelope.payload).ok().filter(|_| envelope.payload_type == STATEMENT)?;
        let Statement { subject, predicate_type: kind } = serde_json::from_slice(&bytes).ok()?;
        let signatures = envelope.signatures.iter().take(MOST_IN_AN_ENVELOPE);
        let name = subject.iter().find_map(|subject| subject.name.clone());
        let digests = subject.into_iter().flat_map(|subject| subject.digest);
        Some(Self {
            message: framed(&bytes),
            signatures: signatures.filter_map(|signature| BASE64_STANDARD.decode(&signature.sig).ok()).collect(),
            subjects: digests.map(|(algorithm, hex)| format!("{algorithm}:{hex}")).collect(),
            name,
            says: Says::Statement { kind, bytes },
        })
    }

    pub fn is_by(&self, key: &PublicKey) -> bool {
        self.signatures.iter().any(|signature| key.verifies(&self.message, signature))
    }

    pub fn is_about(&self, image: &Digest) -> bool {
        self.subjects.iter().any(|subject| subject == image.as_ref())
    }
}
