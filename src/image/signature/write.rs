//! Makes signatures and attestations.

use base64::prelude::{BASE64_STANDARD, Engine};
use oci_spec::image::Descriptor;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::words::{
    BUNDLE, BUNDLE_KIND_ANNOTATION, ENVELOPE, KIND_ANNOTATION, PAYLOAD_TYPE, SIGNATURE_ANNOTATION, SIMPLE_SIGNING,
    STATEMENT, framed,
};
use crate::image::manifest::describe;
use crate::input::keys::SigningKey;
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, input};
use crate::tags::Tag;

/// Says that this tag of `repository` may stand for `image`.
pub fn payload(repository: &str, tag: &Tag, image: &Digest) -> Vec<u8> {
    let critical = json!({
        "identity": { "docker-reference": format!("{repository}:{tag}") },
        "image": { "docker-manifest-digest": image },
        "type": PAYLOAD_TYPE,
    });
    json!({ "critical": critical, "optional": null }).to_string().into_bytes()
}

/// The payload's entry in the `.sig` manifest, which holds the signature.
pub fn signature(key: &SigningKey, payload: &[u8]) -> Result<Descriptor> {
    Ok(annotated(SIMPLE_SIGNING, payload, [(SIGNATURE_ANNOTATION, &BASE64_STANDARD.encode(key.sign(payload)?))]))
}

/// `predicate` is JSON, and may be too large to take apart.
pub fn statement(repository: &str, image: &Digest, kind: &str, predicate: &[u8]) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Statement<'a> {
        #[serde(flatten)]
        head: Value,
        predicate: &'a RawValue,
    }
    let head = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{ "name": repository, "digest": { image.algorithm().as_ref(): image.hex() } }],
        "predicateType": kind,
    });
    serde_json::from_slice(predicate)
        .and_then(|predicate| serde_json::to_vec(&Statement { head, predicate }))
        .map_err(|error| input!("the document is not JSON: {error}. Attach one that is."))
}

/// A signed statement as the `.att` manifest lists it, and its bytes.
pub fn attestation(key: &SigningKey, kind: &str, statement: &[u8]) -> Result<(Descriptor, Vec<u8>)> {
    let bytes = envelope(key, statement)?.to_string().into_bytes();
    Ok((annotated(ENVELOPE, &bytes, [(SIGNATURE_ANNOTATION, ""), (KIND_ANNOTATION, kind)]), bytes))
}

/// The same as a document to attach.
pub fn bundle(key: &SigningKey, kind: &str, statement: &[u8]) -> Result<(Descriptor, Vec<u8>)> {
    let hint = BASE64_STANDARD.encode(hex::decode(key.public.fingerprint.hex()).unwrap_or_default());
    let bundle = json!({
        "mediaType": BUNDLE,
        "verificationMaterial": { "publicKey": { "hint": hint } },
        "dsseEnvelope": envelope(key, statement)?,
    });
    let bytes = bundle.to_string().into_bytes();
    let annotations = [("dev.sigstore.bundle.content", "dsse-envelope"), (BUNDLE_KIND_ANNOTATION, kind)];
    Ok((annotated(BUNDLE, &bytes, annotations), bytes))
}

fn envelope(key: &SigningKey, statement: &[u8]) -> Result<Value> {
    Ok(json!({
        "payloadType": STATEMENT,
        "payload": BASE64_STANDARD.encode(statement),
        "signatures": [{ "keyid": "", "sig": BASE64_STANDARD.encode(key.sign(&framed(statement))?) }],
    }))
}

fn annotated<const N: usize>(media_type: &str, bytes: &[u8], annotations: [(&str, &str); N]) -> Descriptor {
    let mut blob = describe(media_type, bytes);
    blob.set_annotations(Some(annotations.map(|(name, value)| (name.to_owned(), value.to_owned())).into()));
    blob
}
