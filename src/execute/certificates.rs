//! Reads back the certificates of images that exist. The record has only a fingerprint of the added ones.

use super::{older_records, own_layer};
use crate::image::{Published, Record};
use crate::plan::trust::{RootSource, STORE_OPTION, TRUST_LAYER, TrustStore, names_own_store};
use crate::store::{Layers, Store, Stores};
use crate::support::digest::Digest;
use crate::support::error::{Result, failed, input};
use crate::support::shared::Memo;

/// A fleet has few sets of certificates and few bases, and each is read once.
#[derive(Default)]
pub struct TrustReader {
    added: Memo<Digest, TrustStore>,
    /// By the digest of the layer that holds them.
    in_layers: Memo<Digest, TrustStore>,
}

impl TrustReader {
    /// `None` where the image was given no certificates.
    pub async fn added(&self, store: &Store, record: &Record) -> Result<Option<TrustStore>> {
        let Some(fingerprint) = &record.trust else { return Ok(None) };
        let read = async || {
            let trust = own_layer::read(store, record, "architect", older_records::added_certificates).await?;
            let trust = trust.filter(|trust| trust.fingerprint() == *fingerprint);
            trust.ok_or_else(|| failed!("they are not as its record says. Build it again."))
        };
        let added = self.added.get(fingerprint.clone(), read).await;
        added.map(Some).map_err(|error| error.context("cannot read the image's certificates"))
    }

    /// What the image's JVM will trust on each platform, or its Node beside the roots that are compiled into that.
    pub async fn trusted(
        &self,
        stores: &Stores,
        store: &Store,
        image: &Published,
        source: RootSource,
    ) -> Result<Vec<TrustStore>> {
        let record = image.require_record()?;
        if source != RootSource::Node && image.image.as_ref().is_some_and(|image| names_own_store(&image.config)) {
            return Err(input!("its options choose a trust store with {STORE_OPTION}, so what it trusts is not known"));
        }
        let own = |name: &'static str| Some((name, record.layers.iter().find(|layer| layer.name == name)?));
        let Some((name, layer)) = own(TRUST_LAYER).or(own("architect")).filter(|_| record.trust.is_some()) else {
            let base = older_records::base_under(store, image).await?;
            let roots = stores.base_reader.roots(store, &base, Layers::UnderImage).await?;
            let of_base = roots.iter().map(|roots| TrustStore::of_base(roots, source));
            return of_base.collect::<Result<_>>().map_err(|error| error.context("cannot read its base's trust store"));
        };
        let read = async || {
            let all = own_layer::read(store, record, name, |layer| TrustStore::in_layer(layer, "")).await?;
            all.ok_or_else(|| failed!("the layer with its trust store is lost. Build it again."))
        };
        Ok(vec![self.in_layers.get(layer.digest.clone(), read).await?])
    }
}
