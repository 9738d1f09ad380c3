//! Where images are kept: a registry's repository or an OCI layout, behind one interface.

mod archive;
mod attachments;
mod base_facts;
mod copy;
mod cosign_tags;
mod engine;
mod images;
mod layer_cache;
mod layout;
mod layout_index;
mod mount;
mod open;
pub mod registry;
mod resolved_base;
mod selector;
mod shared_reads;
mod signatures;
mod signing;
mod tag_cache;
mod transfers;
mod unfinished;
mod withdrawals;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::sync::OnceCell;

use crate::http::Payload;
use crate::image::{Descriptor, ImageName, Location, Manifest, Platform, Published};
use crate::support::digest::Digest;
use crate::support::error::{Error, Kind, Result, failed};
use crate::support::log::step;
use crate::support::shared::Memo;
use crate::support::text;
use crate::tags::{Tag, is_of_attachments};
pub use attachments::Attached;
pub use base_facts::Layers;
pub use copy::Copier;
pub use layer_cache::LayerCache;
use layout::Layout;
pub use open::{Access, StoreSettings, Stores};
use registry::Registry;
pub use resolved_base::ResolvedBase;
pub use selector::Selector;
use shared_reads::SharedReads;
pub use signatures::Form;
pub use signing::Signing;
pub use tag_cache::TagCache;
use transfers::Transfers;
pub use withdrawals::WithdrawalNote;

/// How a blob got into the store, or would in a dry run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Uploaded,
    Mounted,
    Present,
}

#[derive(Clone)]
enum Backend {
    Registry(Rc<Registry>),
    Layout(Rc<Layout>),
}

/// What refers to one manifest.
struct ReferrerList {
    /// As JSON, since other tools' entries are written back.
    entries: Vec<serde_json::Value>,
    /// The answer of a registry that would not list them, so that some may be missing.
    refusal: Option<String>,
    /// The store has no list of its own, so readers see only what is under the fallback tag.
    lacks_api: bool,
}

/// Keeps other runs from a layout's tags until it is dropped. Whatever writes a tag takes one, though a registry has no lock.
pub struct TagLock {
    _file: Option<std::fs::File>,
}

pub struct Store {
    pub location: Location,
    backend: Backend,
    /// Uploads succeed and do nothing, so that a dry run can tell an image's digest and what it would send.
    dry: bool,
    /// Holds an archive's layout until it is packed.
    staging: Option<Rc<tempfile::TempDir>>,
    transfers: Rc<Transfers>,
    shared: Rc<SharedReads>,
    /// Nothing has been pushed here, so a blob is uploaded without a question.
    is_new: Cell<bool>,
    /// The tags of signatures and attachments, where the tag list is trusted to have them all.
    attachment_tags: RefCell<Option<HashSet<String>>>,
    /// By the digest of their top manifest, so these never go stale.
    images: RefCell<HashMap<Digest, Rc<OnceCell<Rc<Published>>>>>,
    /// By their subject, once asked.
    listings: RefCell<HashMap<Digest, Rc<ReferrerList>>>,
    /// Why each image fails verification, once asked.
    verifications: Memo<(Digest, Option<Tag>), Option<Error>>,
    /// The entries that this run has put under cosign's tags.
    cosigned: RefCell<BTreeMap<Tag, Vec<serde_json::Value>>>,
}

impl Store {
    fn new(location: Location, backend: Backend, dry: bool, transfers: Rc<Transfers>) -> Self {
        Self {
            location,
            backend,
            dry,
            staging: None,
            transfers,
            shared: Rc::default(),
            is_new: Cell::new(false),
            attachment_tags: RefCell::default(),
            images: RefCell::default(),
            listings: RefCell::default(),
            verifications: Memo::default(),
            cosigned: RefCell::default(),
        }
    }

    /// Shares the login and what is known of the repository. What is known of single images goes with each job.
    pub fn for_another_job(&self) -> Self {
        let fresh = Self::new(self.location.clone(), self.backend.clone(), self.dry, Rc::clone(&self.transfers));
        Self { staging: self.staging.clone(), shared: Rc::clone(&self.shared), ..fresh }
    }

    pub fn is_dry(&self) -> bool {
        self.dry
    }

    pub fn is_layout(&self) -> bool {
        matches!(self.backend, Backend::Layout(_))
    }

    pub fn name_of(&self, digest: &Digest) -> ImageName {
        ImageName { location: self.location.clone(), tag: None, digest: Some(digest.clone()) }
    }

    /// What signatures and statements call the repository. A layout has no name, and gets the one podman would give it.
    pub fn signed_name(&self) -> String {
        match &self.location {
            Location::Registry { .. } => self.location.to_string(),
            on_disk => format!("localhost/{}", on_disk.short_name()),
        }
    }

    pub async fn check_push(&self) -> Result<()> {
        self.shared.may_push.get((), async || self.try_push().await).await
    }

    async fn try_push(&self) -> Result<()> {
        match (&self.backend, &self.location) {
            (_, Location::Archive(file)) => archive::check_writable(file),
            // There the only way to ask is to start an upload.
            (Backend::Registry(_), _) if self.dry => Ok(()),
            (Backend::Registry(registry), _) => registry.check_push().await,
            (Backend::Layout(layout), _) => layout.check_push(),
        }
    }

    /// What the engine runs, if this loads into one. That also shows that it is running.
    pub async fn engine_platform(&self) -> Result<Option<Platform>> {
        let Location::Engine { program, .. } = &self.location else { return Ok(None) };
        engine::platform(program).await.or_else(|error| if self.dry { Ok(None) } else { Err(error) })
    }

    /// Gives up the upload that `check_push` began, if nothing has used it.
    pub async fn close(&self) {
        if let Backend::Registry(registry) = &self.backend {
            registry.cancel_spare_upload().await;
        }
    }

    pub async fn tags(&self) -> Result<Rc<[String]>> {
        self.tags_within(Duration::ZERO).await
    }

    async fn tags_within(&self, age: Duration) -> Result<Rc<[String]>> {
        let ask = async || match &self.backend {
            Backend::Registry(registry) => registry.tags().await.map(Rc::from),
            Backend::Layout(layout) => layout.tags().await.map(Rc::from),
        };
        self.shared.list.within(age, Instant::now(), ask).await
    }

    /// The first page of the tags, and whether that is all.
    pub async fn first_tags(&self) -> Result<(Vec<String>, bool)> {
        match &self.backend {
            Backend::Registry(registry) => registry.first_tags().await,
            Backend::Layout(layout) => Ok((layout.tags().await?, true)),
        }
    }

    /// Saves the requests for signatures and attachments that `tags` lacks. A list may lag, so this is only for reports.
    pub fn trust_list(&self, tags: &[String]) {
        self.attachment_tags.replace(Some(tags.iter().filter(|tag| is_of_attachments(tag)).cloned().collect()));
    }

    pub async fn manifest(&self, selector: Selector<'_>) -> Result<Option<Manifest>> {
        let is_attachment = matches!(selector, Selector::Tag(tag) if is_of_attachments(tag.as_str()));
        self.any_manifest(selector).await.map_err(|error| explain_withheld(error, is_attachment))
    }

    /// The manifest that ties a document to an image.
    async fn referrer(&self, digest: &Digest) -> Result<Option<Manifest>> {
        self.any_manifest(Selector::Digest(digest)).await.map_err(|error| explain_withheld(error, true))
    }

    async fn any_manifest(&self, selector: Selector<'_>) -> Result<Option<Manifest>> {
        if let (Selector::Tag(tag), Some(listed)) = (selector, &*self.attachment_tags.borrow())
            && is_of_attachments(tag.as_str())
            && !listed.contains(tag.as_str())
        {
            return Ok(None);
        }
        match &self.backend {
            Backend::Registry(registry) => match (registry.manifest(selector).await, selector) {
                // Artifactory's virtual repositories answer 403 for a tag that does not exist.
                (Err(error), Selector::Tag(tag)) if error.kind == Kind::Forbidden => match registry.tags().await {
                    Ok(tags) if !tags.iter().any(|listed| listed == tag.as_str()) => Ok(None),
                    _ => Err(error),
                },
                (found, _) => found,
            },
            Backend::Layout(layout) => layout.manifest(selector).await,
        }
    }

    pub async fn has_blob(&self, digest: &Digest) -> Result<bool> {
        let ask = async || match &self.backend {
            Backend::Registry(registry) => registry.has_blob(digest).await,
            Backend::Layout(layout) => layout.has_blob(digest).await,
        };
        self.shared.blobs.get(digest.clone(), ask).await
    }

    /// Where a wrong "no" costs only a transfer.
    async fn has_blob_unless_new(&self, digest: &Digest) -> Result<bool> {
        if self.is_new.get() { Ok(self.shared.blobs.known(digest) == Some(true)) } else { self.has_blob(digest).await }
    }

    /// For a repository that has no tag. A build that broke off there, or a registry that shares blobs among its
    /// repositories, shows by the first layer of the base. Without that, no other blob is worth a question.
    pub async fn probe_untagged(&self, base_layer: &Digest) -> Result<()> {
        if !self.is_layout() && !self.has_blob(base_layer).await? {
            self.is_new.set(true);
        }
        Ok(())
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
        self.shared.blobs.set(blob.digest().clone(), bytes.is_some());
        Ok(bytes)
    }

    /// Uploads without asking whether the blob is there.
    pub async fn put_new_blob(&self, digest: &Digest, payload: &Payload, label: &str) -> Result<()> {
        self.upload(digest, payload, label, None).await
    }

    pub async fn put_blob(&self, digest: &Digest, payload: &Payload, label: &str) -> Result<Action> {
        if self.has_blob_unless_new(digest).await? {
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
        self.shared.blobs.set(digest.clone(), true);
        Ok(())
    }

    /// Stores it without a tag. Says whether the store has noted the manifest's `subject`.
    pub async fn put_manifest(&self, manifest: &Manifest) -> Result<bool> {
        self.put_manifest_as(manifest, None).await
    }

    /// Whether a manifest that has the types of a base in `source` can be stored. One that is in doubt is tried.
    pub async fn takes_type_of(&self, manifest: &Manifest, source: &Self) -> Result<bool> {
        match &self.backend {
            Backend::Registry(registry) if manifest.has_docker_type() && self.copies_from(source) => {
                registry.takes_docker_types(manifest).await
            }
            _ => Ok(true),
        }
    }

    pub async fn put_tag(&self, _: &TagLock, manifest: &Manifest, tag: &Tag) -> Result<()> {
        self.transfers.note_tag(&self.location, tag);
        self.put_manifest_as(manifest, Some(tag)).await.map(drop)
    }

    async fn put_manifest_as(&self, manifest: &Manifest, tag: Option<&Tag>) -> Result<bool> {
        match &self.backend {
            _ if self.dry => Ok(true),
            Backend::Registry(registry) => {
                registry.put_manifest(manifest, tag.map_or(Selector::Digest(&manifest.digest), Selector::Tag)).await
            }
            Backend::Layout(layout) => layout.put_manifest(manifest, tag).await.map(|()| false),
        }
    }

    /// The AuroraVersions that this process has written here, or is writing.
    pub fn written_in_run(&self) -> Vec<String> {
        self.transfers.tags(&self.location)
    }

    pub async fn lock_tags(&self) -> Result<TagLock> {
        match &self.backend {
            Backend::Layout(layout) if !self.dry => Ok(TagLock { _file: Some(layout.lock().await?) }),
            _ => Ok(TagLock { _file: None }),
        }
    }

    pub fn log_upload(&self, what: &str, bytes: u64) {
        if !self.dry && !self.location.is_written_whole() {
            step!("Uploaded {what} ({})", text::size(bytes));
        }
    }

    /// Hands the image over, where it is written whole.
    pub async fn finish(&self, image: &Published, tags: &[Tag]) -> Result<()> {
        match (&self.backend, &self.location) {
            (Backend::Layout(staged), Location::Archive(file)) => {
                archive::pack(staged, file, image, &archive::names(file, tags)).await
            }
            (Backend::Layout(staged), Location::Engine { program, name }) => {
                engine::load(program, staged, image, name, tags).await
            }
            _ => Ok(()),
        }
    }
}

fn explain_withheld(error: Error, is_attachment: bool) -> Error {
    let message = match (error.kind, is_attachment) {
        (Kind::Withheld, false) => format!(
            "the registry withholds the image: {error} Make an exception for it in the registry's policy, or build a new version."
        ),
        (Kind::Withheld, true) => format!(
            "the registry withholds what is attached to the image: {error} Exempt attestations and referrers from its \
             signature policy. Harbor cannot, so there turn the project's Cosign rule off, and check signatures in the cluster."
        ),
        _ => return error,
    };
    Error { message, ..error }
}
