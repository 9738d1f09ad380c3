//! Attaches documents to an image as OCI referrers, with the fallback tag where a store lacks that API.

use std::rc::Rc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::registry::Referrers;
use super::{Backend, ReferrerList, Selector, Store, TagLock};
use crate::http::Payload;
use crate::image::attachment::{self, EMPTY_CONFIG, fallback_tag};
use crate::image::signature::words;
use crate::image::{Contents, Descriptor, Family, Manifest};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::Result;

/// A refusal may pass, but a gateway may give it every time.
const TRIES_WHEN_REFUSED: usize = 3;
const WAIT_WHEN_REFUSED: Duration = Duration::from_millis(100);

const MOST_OF_A_KIND: usize = 8;

/// What is attached to an image.
#[derive(Default)]
pub struct Attached {
    /// Their blobs are in the store.
    pub documents: Vec<Descriptor>,
    /// The answer of a registry that would not list them, so that some may be missing.
    pub refusal: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Asking {
    /// Again after a refusal, since something would be lost without the list.
    Patiently,
    Once,
    /// In both places at once, since a build waits for what only saves it time.
    Hastily,
}

impl Store {
    /// From the API, or else from the fallback tag.
    async fn list_referrers(&self, subject: &Digest, asking: Asking) -> Result<ReferrerList> {
        let (tag, index) = (fallback_tag(subject)?, OnceCell::new());
        let fallback = || index.get_or_init(|| self.manifest(Selector::Tag(&tag)));
        let api = async {
            let Backend::Registry(registry) = &self.backend else { return Ok(Referrers::NoApi) };
            for _ in (1..TRIES_WHEN_REFUSED).filter(|_| asking == Asking::Patiently) {
                match registry.referrers(subject).await? {
                    Referrers::Refused(_) => tokio::time::sleep(WAIT_WHEN_REFUSED).await,
                    answer => return Ok(answer),
                }
            }
            registry.referrers(subject).await
        };
        let answer = match asking {
            Asking::Hastily => tokio::join!(api, fallback()).0.unwrap_or(Referrers::NoApi),
            Asking::Patiently | Asking::Once => api.await?,
        };
        let refusal = match answer {
            Referrers::Listed(entries) => return Ok(ReferrerList { entries, refusal: None }),
            Referrers::NoApi => None,
            Referrers::Refused(answer) => Some(answer),
        };
        Ok(match fallback().await.clone()? {
            Some(index) => ReferrerList { entries: index.entries("manifests"), refusal: None },
            None => ReferrerList { entries: Vec::new(), refusal },
        })
    }

    /// As they were when this store first asked, or last added one.
    pub(super) async fn referrers(&self, subject: &Digest) -> Result<Rc<ReferrerList>> {
        if let Some(known) = self.listings.borrow().get(subject) {
            return Ok(Rc::clone(known));
        }
        let listing = Rc::new(self.list_referrers(subject, Asking::Patiently).await?);
        self.listings.borrow_mut().insert(subject.clone(), Rc::clone(&listing));
        Ok(listing)
    }

    /// Makes the next look see what others have attached since the last.
    pub fn forget_referrers(&self, subject: &Digest) {
        self.listings.borrow_mut().remove(subject);
    }

    /// The document of this kind that is attached at this moment.
    pub async fn attachment_now(&self, subject: &Digest, kind: &str) -> Result<Option<Descriptor>> {
        self.forget_referrers(subject);
        Ok(self.attachments(subject, &[kind]).await?.documents.pop())
    }

    /// One document of each of these kinds that is attached to `subject`, if its blob is still there.
    pub async fn attachments(&self, subject: &Digest, kinds: &[&str]) -> Result<Attached> {
        if kinds.is_empty() {
            return Ok(Attached::default());
        }
        let ReferrerList { entries: referrers, refusal } = &*self.referrers(subject).await?;
        let entries = kinds.iter().filter_map(|kind| {
            Descriptor::deserialize(referrers.iter().find(|entry| entry["artifactType"] == *kind)?).ok()
        });
        let present = async |entry: Descriptor| match self.document(entry.digest()).await? {
            Some(document) => self.has_blob(document.digest()).await.map(|is_there| is_there.then_some(document)),
            None => Ok(None),
        };
        let documents = try_join_all(entries.map(present)).await?;
        Ok(Attached { documents: documents.into_iter().flatten().collect(), refusal: refusal.clone() })
    }

    /// The content of the last few documents of one kind.
    pub async fn attached_bytes(&self, subject: &Digest, kind: &str, limit: u64) -> Result<Vec<Vec<u8>>> {
        let referrers = self.list_referrers(subject, Asking::Hastily).await?.entries;
        let entries = referrers.iter().rev().filter(|entry| entry["artifactType"] == kind).take(MOST_OF_A_KIND);
        let read = async |entry: Descriptor| match self.document(entry.digest()).await? {
            Some(document) => match attachment::embedded(&document) {
                Some(bytes) => Ok(Some(bytes)),
                None => self.small_blob(&document, limit).await,
            },
            None => Ok(None),
        };
        let found = try_join_all(entries.filter_map(|entry| Descriptor::deserialize(entry).ok()).map(read)).await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// The one blob of a referrer. A Sigstore bundle gets the referrer's annotations, which say what it holds.
    pub(super) async fn document(&self, referrer: &Digest) -> Result<Option<Descriptor>> {
        let contents = self.manifest(Selector::Digest(referrer)).await?.map(|manifest| manifest.contents());
        let Some(Ok(Contents::Image(manifest))) = contents else { return Ok(None) };
        let [document] = &manifest.layers()[..] else { return Ok(None) };
        let mut document = document.clone();
        if words::is_bundle(document.media_type().as_ref()) {
            document.set_annotations(manifest.annotations().clone());
        }
        Ok(Some(document))
    }

    /// The document's blob must be in the store.
    pub async fn attach(&self, lock: &TagLock, subject: &Manifest, document: &Descriptor) -> Result<()> {
        let referrer = attachment::referrer(subject, document);
        let mut entry = referrer.descriptor();
        entry.set_artifact_type(Some(document.media_type().clone()));
        self.put_blob(&Digest::of(EMPTY_CONFIG), &Payload::Memory(Bytes::from_static(EMPTY_CONFIG)), "config").await?;
        self.add_referrer(lock, &subject.digest, &referrer, json!(entry)).await
    }

    /// `entry` is how a list of referrers describes it. Its blobs must be in the store.
    pub(super) async fn add_referrer(
        &self,
        lock: &TagLock,
        subject: &Digest,
        referrer: &Manifest,
        entry: Value,
    ) -> Result<()> {
        let has_it = |listing: &ReferrerList| listing.entries.iter().any(|it| it["digest"] == referrer.digest.as_ref());
        if self.listings.borrow().get(subject).is_some_and(|known| has_it(known)) {
            return Ok(());
        }
        let mut listing = self.list_referrers(subject, Asking::Once).await?;
        if !has_it(&listing) {
            listing.entries.push(entry);
            if !self.put_manifest(referrer).await? {
                // OpenShift's registry answers 500 to an index with an entry that has no platform.
                for entry in listing.entries.iter_mut().filter_map(Value::as_object_mut) {
                    entry.entry("platform").or_insert_with(|| json!({ "os": "unknown", "architecture": "unknown" }));
                }
                self.put_tag(lock, &Family::Oci.index(&listing.entries), &fallback_tag(subject)?).await?;
            }
        }
        self.listings.borrow_mut().insert(subject.clone(), Rc::new(listing));
        Ok(())
    }
}
