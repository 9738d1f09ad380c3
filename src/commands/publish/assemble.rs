//! Puts a whole image into the store, short of naming it. Builds and rebases share this.

use std::rc::Rc;

use bytes::Bytes;
use futures_util::future::try_join_all;
use jiff::Timestamp;

use crate::commands::publish::LayerReport;
use crate::http::Payload;
use crate::image::{Composed, Published, Record, compose};
use crate::store::{ResolvedBase, Store};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, input};
use crate::support::{limits, text};

pub async fn adopt_base(target: &Store, source: &ResolvedBase) -> Result<Vec<LayerReport>> {
    try_join_all(source.base.layers().into_iter().map(async |layer| {
        // The start check may come to this layer only after its copy is done.
        let action = target.adopt_blob(layer, &source.store, true).await?;
        Ok(LayerReport::new("base", layer.digest().clone(), layer.size(), action))
    }))
    .await
}

pub struct Assembly {
    pub image: Rc<Published>,
    composed: Composed,
    configs: Vec<Bytes>,
}

impl Assembly {
    pub fn new(target: &Store, source: &ResolvedBase, record: &Record, created: Timestamp) -> Result<Self> {
        let composed = compose(&source.base, record, created, target.is_layout());
        let configs: Vec<Bytes> = composed.images.iter().map(|image| image.config.to_bytes().into()).collect();
        if configs.iter().any(|config| config.len() as u64 > limits::CONFIG_BYTES) {
            let limit = text::size(limits::CONFIG_BYTES);
            return Err(input!(
                "the image's config would pass the limit of {limit}. Use fewer jars, shorter names or smaller labels."
            ));
        }
        let image = Rc::new(Published::new(composed.top.clone(), composed.images.first().cloned()));
        target.remember(&image);
        Ok(Self { image, composed, configs })
    }

    pub async fn put_configs(&self, target: &Store) -> Result<()> {
        let put = async |config: &Bytes| {
            target.put_new_blob(&Digest::of(config), &Payload::Memory(config.clone()), "config").await
        };
        try_join_all(self.configs.iter().map(put)).await.map(drop)
    }

    /// An index's manifests. Every blob must be there by now.
    pub async fn put_children(&self, target: &Store) -> Result<()> {
        let manifests = self.composed.images.iter().map(|image| &image.manifest);
        let children = manifests.filter(|manifest| manifest.digest != self.composed.top.digest);
        try_join_all(children.map(|manifest| target.put_manifest(manifest, None))).await.map(drop)
    }
}
