//! Attaches documents to an image as OCI referrers, with the fallback tag where a store lacks that API.

use std::time::Duration;

use bytes::Bytes;
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::registry::Referrers;
use super::{Backend, Selector, Store};
use crate::http::Payload;
use crate::image::attachment::{self, EMPTY_CONFIG, fallback_tag};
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

impl Store {
    /// As JSON, since other tools' entries are written back. With them comes the refusal of the API, if there was one.
    async fn referrers(&self, subject: &Digest, tries: usize) -> Result<(Vec<Value>, Option<String>)> {
        let mut refusal = None;
        if let Backend::Registry(registry) = &self.backend {
            for _ in 0..tries {
                if refusal.take().is_some() {
                    tokio::time::sleep(WAIT_WHEN_REFUSED).await;
                }
                match registry.referrers(subject).await? {
                    Referrers::Listed(referrers) => return Ok((referrers, None)),
                    Referrers::NoApi => break,
                    Referrers::Refused(answer) => refusal = Some(answer),
                }
            }
        }
        let index = self.manifest(Selector::Tag(&fallback_tag(subject)?)).await?;
        Ok(index.map_or((Vec::new(), refusal), |index| (index.entries("manifests"), None)))
    }

    pub(super) async fn all_referrers(&self, subject: &Digest) -> Result<(Vec<Value>, Option<String>)> {
        self.referrers(subject, TRIES_WHEN_REFUSED).await
    }

    /// One document of each of these kinds that is attached to `subject`, if its blob is still there.
    pub async fn attachments(&self, subject: &Digest, kinds: &[&str]) -> Result<Attached> {
        if kinds.is_empty() {
            return Ok(Attached::default());
        }
        let (referrers, refusal) = self.referrers(subject, TRIES_WHEN_REFUSED).await?;
        let entries = kinds.iter().filter_map(|kind| {
            Descriptor::deserialize(referrers.iter().find(|entry| entry["artifactType"] == *kind)?).ok()
        });
        let present = async |entry: Descriptor| match self.document(entry.digest()).await? {
            Some(document) => self.has_blob(document.digest()).await.map(|is_there| is_there.then_some(document)),
            None => Ok(None),
        };
        let documents = try_join_all(entries.map(present)).await?;
        Ok(Attached { documents: documents.into_iter().flatten().collect(), refusal })
    }

    /// The content of the last few documents of one kind.
    pub async fn attached_bytes(&self, subject: &Digest, kind: &str, limit: u64) -> Result<Vec<Vec<u8>>> {
        // A build waits for this, so both places are asked at once.
        let listed = async {
            match &self.backend {
                Backend::Registry(registry) => registry.referrers(subject).await,
                Backend::Layout(_) => Ok(Referrers::NoApi),
            }
        };
        let tag = fallback_tag(subject)?;
        let referrers = match tokio::join!(listed, self.manifest(Selector::Tag(&tag))) {
            (Ok(Referrers::Listed(referrers)), _) => referrers,
            (_, index) => index?.map(|index| index.entries("manifests")).unwrap_or_default(),
        };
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

    async fn document(&self, referrer: &Digest) -> Result<Option<Descriptor>> {
        let contents = self.manifest(Selector::Digest(referrer)).await?.map(|manifest| manifest.contents());
        let Some(Ok(Contents::Image(manifest))) = contents else { return Ok(None) };
        let [document] = &manifest.layers()[..] else { return Ok(None) };
        Ok(Some(document.clone()))
    }

    /// The document's blob must be in the store, and `lock_tags` be held.
    pub async fn attach(&self, subject: &Manifest, document: &Descriptor) -> Result<()> {
        let referrer = attachment::referrer(subject, document);
        let mut entry = referrer.descriptor();
        entry.set_artifact_type(Some(document.media_type().clone()));
        self.put_blob(&Digest::of(EMPTY_CONFIG), &Payload::Memory(Bytes::from_static(EMPTY_CONFIG)), "config").await?;
        self.add_referrer(&subject.digest, &referrer, json!(entry)).await
    }

    /// `entry` is how a list of referrers describes it. Its blobs must be in the store, and `lock_tags` be held.
    pub(super) async fn add_referrer(&self, subject: &Digest, referrer: &Manifest, entry: Value) -> Result<()> {
        let (mut referrers, _) = self.referrers(subject, 1).await?;
        if referrers.iter().any(|entry| entry["digest"] == referrer.digest.as_ref())
            || self.put_manifest(referrer, None).await?
        {
            return Ok(());
        }
        referrers.push(entry);
        // OpenShift's registry answers 500 to an index with an entry that has no platform.
        for entry in referrers.iter_mut().filter_map(Value::as_object_mut) {
            entry.entry("platform").or_insert_with(|| json!({ "os": "unknown", "architecture": "unknown" }));
        }
        self.put_manifest(&Family::Oci.index(&referrers), Some(&fallback_tag(subject)?)).await.map(drop)
    }
}
