//! Reads back the certificates that were added to images. The record has only their fingerprint.

use super::own_layer;
use super::publish::{
    LayerReport,
    layers::{self, Wanted},
};
use crate::image::Record;
use crate::image::RecordedLayer;
use crate::plan::trust::TrustStore;
use crate::store::{Layers, ResolvedBase, Store, Stores};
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
            let trust = own_layer::read(store, record, "architect", TrustStore::added_in).await?;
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

/// The layer with the base's roots and the added certificates, if the image needs one.
pub async fn trust_layer(
    stores: &Stores,
    target: &Store,
    source: &ResolvedBase,
    record: &Record,
    added: Option<&TrustStore>,
    earlier: &[RecordedLayer],
) -> Result<(Vec<RecordedLayer>, Vec<LayerReport>)> {
    let Some((added, facts)) = added.filter(|_| record.trust.is_some()).zip(record.facts()) else {
        return Ok(Default::default());
    };
    let Some(fingerprint) = added.layer_fingerprint(&source.base, facts.technology())? else {
        return Ok(Default::default());
    };
    let wanted = match earlier.iter().find(|layer| layer.fingerprint == fingerprint) {
        Some(same) if target.has_blob(&same.digest).await? => Wanted::Recorded(same.clone()),
        _ => {
            let roots = stores.base_reader.roots(&source.store, &source.base, Layers::OfBase { keep: true }).await?;
            Wanted::spec(added.layer(&roots, facts.technology())?, false)
        }
    };
    let (mut made, reports) = layers::put_all(target, &[wanted], earlier).await?;
    made[0].fingerprint = fingerprint;
    Ok((made, reports))
}
