//! Where images are kept: a registry's repository or an OCI layout, behind one interface.

mod adopt;
mod archive;
mod attachments;
mod base_facts;
mod copy;
mod images;
mod layout;
mod open;
pub mod registry;
mod selector;
mod tag_cache;
mod transfers;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde::Serialize;
use tokio::sync::OnceCell;

use crate::http::Payload;
use crate::image::{Descriptor, Location, Manifest, Published};
use crate::support::digest::Digest;
use crate::support::error::{Kind, Result, failed};
use crate::support::text;
use crate::tags::Tag;
pub use attachments::Attached;
pub use base_facts::Layers;
pub use copy::Copier;
use layout::Layout;
pub use open::{Access, ResolvedBase, Settings, Stores};
use registry::Registry;
pub use selector::Selector;
pub use tag_cache::TagCache;
use transfers::Transfers;

/// How a blob got into the store, or would in a dry run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Uploaded,
    Mounted,
    Present,
}

enum Backend {
    Registry(Box<Registry>),
    Layout(Layout),
}

pub struct Store {
    pub location: Location,
    backend: Backend,
    /// Writes succeed and do nothing, so a dry run takes the same path as a real one.
    dry: bool,
    /// Holds an archive's layout until it is packed.
    _staging: Option<tempfile::TempDir>,
    transfers: Rc<Transfers>,
    /// Which blobs are there, once asked.
    blobs: RefCell<HashMap<Digest, bool>>,
    /// By the digest of their top manifest, so these never go stale.
    images: RefCell<HashMap<Digest, Rc<OnceCell<Rc<Published>>>>>,
}

impl Store {
    pub fn is_dry(&self) -> bool {
        self.dry
    }

    pub fn is_layout(&self) -> bool {
        matches!(self.backend, Backend::Layout(_))
    }

    pub async fn check_push(&self) -> Result<()> {
        match (&self.backend, &self.location) {
            (_, Location::Archive(file)) => archive::check_writable(file),
            // There the only way to ask is to start an upload.
            (Backend::Registry(_), _) if self.dry => Ok(()),
            (Backend::Registry(registry), _) => registry.check_push().await,
            (Backend::Layout(layout), _) => layout.check_push(),
        }
    }

    pub async fn tags(&self) -> Result<Vec<String>> {
        match &self.backend {
            Backend::Registry(registry) => registry.tags().await,
            Backend::Layout(layout) => layout.tags(),
        }
    }

    pub async fn manifest(&self, selector: Selector<'_>) -> Result<Option<Manifest>> {
        match &self.backend {
            Backend::Registry(registry) => match (registry.manifest(selector).await, selector) {
                // Artifactory's virtual repositories answer 403 for a tag that does not exist.
                (Err(error), Selector::Tag(tag)) if error.kind == Kind::Forbidden => match registry.tags().await {
                    Ok(tags) if !tags.iter().any(|listed| listed == tag.as_str()) => Ok(None),
                    _ => Err(error),
                },
                (found, _) => found,
            },
            Backend::Layout(layout) => layout.manifest(selector),
        }
    }

    pub async fn has_blob(&self, digest: &Digest) -> Result<bool> {
        if let Some(known) = self.blobs.borrow().get(digest) {
            return Ok(*known);
        }
        let present = match &self.backend {
            Backend::Registry(registry) => registry.has_blob(digest).await?,
            Backend::Layout(layout) => layout.has_blob(digest),
        };
        Ok(*self.blobs.borrow_mut().entry(digest.clone()).or_insert(present))
    }

    /// A verified blob in memory.
    pub async fn small_blob(&self, blob: &Descriptor, limit: u64) -> Result<Option<Vec<u8>>> {
        if blob.size() > limit {
            return Err(failed!(
                "{}: {} is larger than the limit of {}",
                self.location,
                blob.digest(),
                text::size(limit)
            ));
        }
        let bytes = match &self.backend {
            Backend::Registry(registry) => registry.small_blob(blob).await?,
            Backend::Layout(layout) => layout.small_blob(blob.digest(), limit)?,
        };
        self.blobs.borrow_mut().insert(blob.digest().clone(), bytes.is_some());
        Ok(bytes)
    }

    /// Uploads without asking whether the blob is there.
    pub async fn put_new_blob(&self, digest: &Digest, payload: &Payload, label: &str) -> Result<()> {
        self.upload(digest, payload, label, None).await
    }

    pub async fn put_blob(&self, digest: &Digest, payload: &Payload, label: &str) -> Result<Action> {
        if self.has_blob(digest).await? {
            return Ok(Action::Present);
        }
        self.put_new_blob(digest, payload, label).await.map(|()| Action::Uploaded)
    }

    async fn upload(&self, digest: &Digest, payload: &Payload, label: &str, opened: Option<url::Url>) -> Result<()> {
        match &self.backend {
            _ if self.dry => {}
            Backend::Registry(registry) => registry.upload(digest, payload, label, opened).await?,
            Backend::Layout(layout) => layout.put_blob(digest, payload).await?,
        }
        self.blobs.borrow_mut().insert(digest.clone(), true);
        Ok(())
    }

    /// A tag may be set only while `lock_tags` is held. Says whether the store has noted the manifest's `subject`.
    pub async fn put_manifest(&self, manifest: &Manifest, tag: Option<&Tag>) -> Result<bool> {
        match &self.backend {
            _ if self.dry => Ok(true),
            Backend::Registry(registry) => {
                registry.put_manifest(manifest, tag.map_or(Selector::Digest(&manifest.digest), Selector::Tag)).await
            }
            Backend::Layout(layout) => layout.put_manifest(manifest, tag).await.map(|()| false),
        }
    }

    /// Keeps other builds from a layout's tags until it is dropped. Registries have no such thing.
    pub async fn lock_tags(&self) -> Result<Option<std::fs::File>> {
        match &self.backend {
            Backend::Layout(layout) if !self.dry => layout.lock().await.map(Some),
            _ => Ok(None),
        }
    }

    /// Writes the archive, if the store is one.
    pub async fn finish(&self, image: &Published, tags: &[Tag]) -> Result<()> {
        match (&self.backend, &self.location) {
            (Backend::Layout(staged), Location::Archive(file)) if !self.dry => {
                archive::pack(staged, file, image, tags).await
            }
            _ => Ok(()),
        }
    }
}
