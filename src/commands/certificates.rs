//! Reads back the certificates that were added to images. The record has only their fingerprint.

use super::own_layer;
use crate::image::Record;
use crate::plan::trust::TrustStore;
use crate::store::Store;
use crate::support::digest::Digest;
use crate::support::error::{Result, failed};
use crate::support::shared::Memo;

/// A fleet has few sets of certificates, and each is downloaded once.
#[derive(Default)]
pub struct TrustReader(Memo<Digest, TrustStore>);

impl TrustReader {
    /// `None` where the image was given no certificates.
    pub async fn of(&self, store: &Store, record: &Record) -> Result<Option<TrustStore>> {
        let Some(fingerprint) = &record.trust else { return Ok(None) };
        let read = async || {
            let trust = own_layer::read(store, record, "architect", TrustStore::in_layer).await?;
            let trust = trust.filter(|trust| trust.fingerprint() == *fingerprint);
            trust.ok_or_else(|| failed!("they are not as its record says. Build it again."))
        };
        self.0
            .get(fingerprint.clone(), read)
            .await
            .map(Some)
            .map_err(|error| error.context("cannot read the image's certificates"))
    }
}
