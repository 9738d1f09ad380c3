//! Reads back the certificates that were added to images. The record has only their fingerprint.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::image::{Family, Record};
use crate::input::bundle;
use crate::plan::trust::TrustStore;
use crate::store::Store;
use crate::support::digest::Digest;
use crate::support::error::{Result, failed};
use crate::support::shared::Shared;
use crate::support::threads;

/// A fleet has few sets of certificates, and each is downloaded once.
#[derive(Default)]
pub struct TrustReader(RefCell<HashMap<Digest, Rc<Shared<TrustStore>>>>);

impl TrustReader {
    /// `None` where the image was given no certificates.
    pub async fn of(&self, store: &Store, record: &Record) -> Result<Option<TrustStore>> {
        let Some(fingerprint) = &record.trust else { return Ok(None) };
        let place = Rc::clone(self.0.borrow_mut().entry(fingerprint.clone()).or_default());
        let read = async || {
            let lost = || failed!("they are not as its record says. Build it again.");
            let layer = record.layers.iter().find(|layer| layer.name == "architect").ok_or_else(lost)?;
            let digest = layer.digest.clone();
            let file =
                store.layer(&Family::Oci.own_layer(digest.clone(), layer.size), false).await?.ok_or_else(lost)?;
            let trust = threads::compute(move || TrustStore::in_layer(&bundle::open_file(&file, digest, "architect")?));
            Some(trust.await?).filter(|trust| trust.fingerprint() == *fingerprint).ok_or_else(lost)
        };
        place.get(read).await.cloned().map(Some).map_err(|error| error.context("cannot read the image's certificates"))
    }
}
