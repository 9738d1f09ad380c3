//! Gets a layer into the store by the cheapest way: known from an earlier image, found there, or made and uploaded.

use std::sync::Arc;

use super::report::LayerReport;
use crate::http::Payload;
use crate::image::layer::{self, Layer, LayerSpec};
use crate::image::{Family, RecordedLayer, Unknown};
use crate::plan::PlannedLayer;
use crate::store::{Action, Store};
use crate::support::digest::Digest;
use crate::support::error::{Result, failed};
use crate::support::spool::Span;
use crate::support::threads;

/// A layer that has changed is seldom there already, and one of this size is sent in about the time that asking takes.
const NOT_WORTH_ASKING: u64 = 1024 * 1024;

pub struct LayerWriter<'a> {
    pub target: &'a Store,
    /// Those of a trusted image in `target`.
    pub earlier: &'a [RecordedLayer],
}

#[derive(Clone)]
pub struct MadeLayer {
    pub recorded: RecordedLayer,
    /// `None` for a layer that the store should have.
    bytes: Option<Span>,
    /// Other repositories get it in this run too.
    is_shared: bool,
}

/// A layer that is in the store.
pub type StoredLayer = (RecordedLayer, LayerReport);

impl LayerWriter<'_> {
    pub async fn make(&self, planned: &PlannedLayer) -> Result<MadeLayer> {
        let spec = match planned {
            PlannedLayer::Recorded(layer) => {
                return Ok(MadeLayer { recorded: layer.clone(), bytes: None, is_shared: false });
            }
            PlannedLayer::Made(layer, bytes) => {
                return Ok(MadeLayer { recorded: layer.clone(), bytes: Some(bytes.clone()), is_shared: true });
            }
            PlannedLayer::OfBundle(spec) | PlannedLayer::Generated(spec) | PlannedLayer::Own(spec) => spec,
        };
        let (name, from_bundle) = (spec.name.clone(), matches!(planned, PlannedLayer::OfBundle(_)));
        let (shared, known) = (Arc::clone(spec), Vec::from_iter(self.earlier.iter().map(|it| it.fingerprint.clone())));
        // One job for both steps, so that a layer's upload can start while others are still being read.
        let (fingerprint, made) = threads::compute(move || {
            let fingerprint = shared.fingerprint()?;
            let made = if known.contains(&fingerprint) { None } else { Some(layer::write(&shared)?) };
            Ok((fingerprint, made))
        })
        .await?;
        if let Some(same) = self.same(&fingerprint).await? {
            return Ok(MadeLayer {
                recorded: RecordedLayer { name, from_bundle, ..same.clone() },
                bytes: None,
                is_shared: false,
            });
        }
        let shared = Arc::clone(spec);
        let Layer { bytes, digest, diff_id } = match made {
            Some(made) => made,
            None => threads::compute(move || layer::write(&shared)).await?,
        };
        let (size, unknown) = (bytes.size(), Unknown::new());
        let recorded = RecordedLayer { name, from_bundle, fingerprint, digest, size, diff_id, unknown };
        Ok(MadeLayer { recorded, bytes: Some(bytes), is_shared: false })
    }

    pub async fn upload(&self, MadeLayer { recorded, bytes, is_shared }: MadeLayer) -> Result<LayerReport> {
        let (target, RecordedLayer { name, digest, size, .. }) = (self.target, recorded);
        let has_changed =
            self.earlier.iter().any(|old| old.name == name) && self.earlier.iter().all(|old| old.digest != digest);
        let action = match bytes.map(Payload::File) {
            None if target.has_blob(&digest).await? => Action::Present,
            None => return Err(failed!("it has lost some of its layers. Build it again.")),
            Some(bytes) if is_shared => {
                target.mount_or_put(&Family::Oci.own_layer(digest.clone(), size), &bytes, &name).await?
            }
            Some(bytes) if has_changed && size <= NOT_WORTH_ASKING && !target.is_layout() => {
                target.put_new_blob(&digest, &bytes, &name).await.map(|()| Action::Uploaded)?
            }
            Some(bytes) => target.put_blob(&digest, &bytes, &name).await?,
        };
        if action == Action::Uploaded {
            target.log_upload(&name, size);
        }
        Ok(LayerReport::new(&name, digest, size, action))
    }

    pub async fn put(&self, spec: LayerSpec) -> Result<StoredLayer> {
        let made = self.make(&PlannedLayer::Own(Arc::new(spec))).await?;
        Ok((made.recorded.clone(), self.upload(made).await?))
    }

    /// For a layer whose files are costly to get, and whose fingerprint therefore covers where they come from.
    pub async fn put_as(&self, fingerprint: Digest, spec: LayerSpec) -> Result<StoredLayer> {
        let (layer, report) = self.put(spec).await?;
        Ok((RecordedLayer { fingerprint, ..layer }, report))
    }

    /// The earlier layer with this fingerprint, if the store still has it.
    pub async fn reuse(&self, fingerprint: &Digest) -> Result<Option<StoredLayer>> {
        let report =
            |layer: &RecordedLayer| LayerReport::new(&layer.name, layer.digest.clone(), layer.size, Action::Present);
        Ok(self.same(fingerprint).await?.map(|layer| (layer.clone(), report(layer))))
    }

    async fn same(&self, fingerprint: &Digest) -> Result<Option<&RecordedLayer>> {
        match self.earlier.iter().find(|layer| layer.fingerprint == *fingerprint) {
            Some(same) => Ok(self.target.has_blob(&same.digest).await?.then_some(same)),
            None => Ok(None),
        }
    }
}
