//! Brings a base's or a promoted image's layers into a repository: by a mount where the registry has them, else as a verified copy.

use url::Url;

use super::registry::{Mount, Registry};
use super::{Action, Backend, Store};
use crate::http::Payload;
use crate::image::{Descriptor, is_foreign};
use crate::support::digest::Hashed;
use crate::support::error::{Result, failed};
use crate::support::log::warning;
use crate::support::spool::Span;

impl Store {
    /// Whether the layers of `source` will be downloaded to get here.
    pub fn copies_from(&self, source: &Self) -> bool {
        !self.dry && !self.can_mount_from(source)
    }

    fn can_mount_from(&self, source: &Self) -> bool {
        self.location.host().zip(source.location.host()).is_some_and(|(own, other)| own.is_same(other))
    }

    /// With `keep`, a blob that has to be downloaded stays on disk for whoever reads it later.
    pub async fn mount_or_copy(&self, blob: &Descriptor, source: &Self, keep: bool) -> Result<Action> {
        let mut action = Action::Present;
        if !is_foreign(blob) {
            let bring = async || self.bring(blob, source, keep).await.map(|done| action = done);
            self.shared.brought.get(blob.digest().clone(), bring).await?;
        }
        Ok(action)
    }

    async fn bring(&self, blob: &Descriptor, source: &Self, keep: bool) -> Result<Action> {
        let Backend::Registry(target) = &self.backend else {
            return if self.has_blob(blob.digest()).await? {
                Ok(Action::Present)
            } else {
                self.copy(blob, source, None, true).await
            };
        };
        let beside = match &source.backend {
            Backend::Registry(origin) if self.can_mount_from(source) => Some(&origin.0.name),
            _ => None,
        };
        // A mount costs no more than the question would.
        let mut opened = None;
        let first = beside.filter(|_| !self.dry && !self.may_have(blob) && !self.transfers.declines(&target.0.host));
        if let Some(from) = first
            && self.mount(target, blob, from, &mut opened).await?
        {
            return Ok(Action::Mounted);
        }
        let is_present = self.has_blob_unless_new(blob.digest()).await?;
        let holder = self.transfers.holder(&target.0.host, blob.digest());
        let holder_now = holder.try_lock().ok().and_then(|mut known| {
            if is_present && beside.is_none() {
                known.get_or_insert_with(|| target.0.name.clone());
            }
            known.clone()
        });
        if is_present {
            return Ok(Action::Present);
        }

        for from in holder_now.iter().chain(beside.filter(|_| first.is_none())) {
            if self.mount(target, blob, from, &mut opened).await? {
                return Ok(Action::Mounted);
            }
        }
        let mut known = holder.lock().await;
        let Some(from) = known.clone() else {
            let action = self.copy(blob, source, opened, keep).await?;
            *known = Some(target.0.name.clone());
            return Ok(action);
        };
        drop(known);
        if holder_now.is_none() && self.mount(target, blob, &from, &mut opened).await? {
            return Ok(Action::Mounted);
        }
        self.copy(blob, source, opened, true).await
    }

    /// For a layer that this run has made for many repositories. It is uploaded once to each registry.
    pub async fn mount_or_put(&self, blob: &Descriptor, bytes: &Payload, label: &str) -> Result<Action> {
        let Backend::Registry(target) = &self.backend else { return self.put_blob(blob.digest(), bytes, label).await };
        let (holder, mut opened) = (self.transfers.holder(&target.0.host, blob.digest()), None);
        let mut known = holder.lock().await;
        let Some(from) = known.clone() else {
            let action = self.put_blob(blob.digest(), bytes, label).await?;
            *known = Some(target.0.name.clone());
            return Ok(action);
        };
        drop(known);
        if from == target.0.name {
            return Ok(Action::Present);
        }
        if self.mount(target, blob, &from, &mut opened).await? {
            return Ok(Action::Mounted);
        }
        self.upload(blob.digest(), bytes, label, opened).await.map(|()| Action::Uploaded)
    }

    /// Whether anything that has been seen of this repository suggests so.
    fn may_have(&self, blob: &Descriptor) -> bool {
        let images = self.images.borrow();
        let mut layers =
            images.values().filter_map(|place| place.get()?.image.as_ref()).flat_map(|image| &image.layers);
        self.shared.blobs.known(blob.digest()).unwrap_or_else(|| layers.any(|layer| layer.digest() == blob.digest()))
    }

    async fn mount(&self, target: &Registry, blob: &Descriptor, from: &str, opened: &mut Option<Url>) -> Result<bool> {
        match if self.dry { Mount::Done } else { target.mount(blob.digest(), from).await? } {
            Mount::Done => {
                self.shared.blobs.set(blob.digest().clone(), true);
                Ok(true)
            }
            Mount::Declined { why, upload } => {
                if self.transfers.note_declined(&target.0.host) {
                    warning!("{} did not mount a layer from {from}, so layers are copied. {why}", target.0.host);
                }
                *opened = upload.or(opened.take());
                Ok(false)
            }
        }
    }

    async fn copy(&self, blob: &Descriptor, source: &Self, opened: Option<Url>, keep: bool) -> Result<Action> {
        if !self.dry {
            let _turn = self.transfers.turns.acquire().await;
            let file = source.layer(blob, keep).await?;
            let file = file.ok_or_else(|| {
                failed!("{} lacks the layer {}. Push that image again.", source.location, blob.digest())
            })?;
            self.upload(blob.digest(), &Payload::File(file), blob.digest().short(), opened).await?;
        }
        Ok(Action::Uploaded)
    }

    async fn download(&self, registry: &Registry, blob: &Descriptor) -> Result<Option<Span>> {
        let Some(cache) = &self.transfers.cache else { return registry.large_blob(blob).await };
        if let Some(file) = cache.get(blob.digest()).await {
            return Ok(Some(file));
        }
        let file = registry.large_blob(blob).await?;
        if let Some(file) = &file {
            cache.put(blob.digest(), file).await;
        }
        Ok(file)
    }

    /// A verified layer on disk. Those who ask at the same time share one download, and with `keep` so do later ones.
    pub async fn layer(&self, blob: &Descriptor, keep: bool) -> Result<Option<Span>> {
        let download = async || {
            let file = match &self.backend {
                Backend::Registry(registry) => self.download(registry, blob).await,
                Backend::Layout(layout) => layout.large_blob(blob.digest()).await,
            };
            // An absent layer is not remembered either, since another store may have it.
            file.map_err(Some)?.ok_or(None)
        };
        match self.transfers.download(blob.digest(), keep).get_or_try_init(download).await {
            Ok(file) => Ok(Some(file.clone())),
            Err(error) => error.map_or(Ok(None), Err),
        }
    }
}
