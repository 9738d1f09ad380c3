//! What `inspect` and `status` say of an image's signature.

use serde::Serialize;

use crate::store::{Signing, Store};
use crate::support::digest::Digest;

#[derive(Default, Serialize)]
pub struct SignatureStatus {
    /// Whether it has a signature, by whoever. `None` where that could not be read.
    pub signed: Option<bool>,
    /// Whether a `--source-key` made it. `None` without one.
    pub verified: Option<bool>,
    /// Why it is not verified, or could not be read.
    pub reason: Option<String>,
}

impl SignatureStatus {
    pub async fn of(signing: &Signing, store: &Store, image: &Digest) -> Self {
        let mut failure = None;
        if !signing.source_keys.is_empty() {
            failure = store.verify(image, signing.sources()).await.unwrap_or_else(Some);
            if failure.is_none() {
                return Self { signed: Some(true), verified: Some(true), reason: None };
            }
        }
        let signed = store.is_signed(image).await;
        Self {
            verified: failure.is_some().then_some(false),
            reason: failure.or(signed.clone().err()).map(|error| error.message),
            signed: signed.ok(),
        }
    }

    pub fn is_refuted(&self) -> bool {
        self.verified == Some(false)
    }
}
