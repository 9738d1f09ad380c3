//! Puts a whole image into the store, short of naming it. Builds and rebases share this.

use std::rc::Rc;

use futures_util::future::try_join_all;
use jiff::Timestamp;

use crate::digest::Digest;
use crate::error::{Result, input};
use crate::http::Payload;
use crate::image::{Composed, Config, Contents, Image, Published, Record, compose};
use crate::report::LayerReport;
use crate::store::{Source, Store};
use crate::{limits, text};

pub async fn adopt_base(target: &Store, source: &Source) -> Result<Vec<LayerReport>> {
    try_join_all(source.base.layers().into_iter().map(async |layer| {
        let action = target.adopt_blob(layer, &source.store).await?;
        Ok(LayerReport::new("base", layer.digest.clone(), layer.size, action))
    }))
    .await
}

pub struct Assembly {
    pub image: Rc<Published>,
    composed: Composed,
}

impl Assembly {
    pub fn new(target: &Store, source: &Source, record: &Record, created: Timestamp) -> Result<Self> {
        let composed = compose(&source.base, record, created, target.is_layout());
        if composed.configs.iter().any(|config| config.len() as u64 > limits::CONFIG_BYTES) {
            let limit = text::size(limits::CONFIG_BYTES);
            return Err(input!(
                "the image's config would pass the limit of {limit}. Use fewer jars, shorter names or smaller labels."
            ));
        }
        let manifest = composed.children.first().unwrap_or(&composed.top).clone();
        let image = match (manifest.contents()?, composed.configs.first()) {
            (Contents::Image { layers, .. }, Some(config)) => {
                Some(Image { manifest, config: Config::parse(config)?, layers })
            }
            _ => None,
        };
        let image = Rc::new(Published::new(composed.top.clone(), image));
        target.remember(&image);
        Ok(Self { image, composed })
    }

    pub async fn put_configs(&self, target: &Store) -> Result<()> {
        let put = async |config: &bytes::Bytes| {
            target.put_new_blob(&Digest::of(config), &Payload::Memory(config.clone()), "config").await
        };
        try_join_all(self.composed.configs.iter().map(put)).await.map(drop)
    }

    /// An index's manifests. Every blob must be there by now.
    pub async fn put_children(&self, target: &Store) -> Result<()> {
        try_join_all(self.composed.children.iter().map(|manifest| target.put_manifest(manifest, None))).await.map(drop)
    }
}
