//! Attaches documents to an image as OCI referrers, with the fallback tag where a store lacks that API.

use bytes::Bytes;
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Backend, Selector, Store};
use crate::http::Payload;
use crate::image::attachment::{self, EMPTY_CONFIG, fallback_tag};
use crate::image::{Contents, Descriptor, Family, Manifest};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::Result;

impl Store {
    /// As JSON, since other tools' entries are written back.
    async fn referrers(&self, subject: &Digest) -> Result<Vec<Value>> {
        if let Backend::Registry(registry) = &self.backend
            && let Some(referrers) = registry.referrers(subject).await?
        {
            return Ok(referrers);
        }
        let index = self.manifest(Selector::Tag(&fallback_tag(subject)?)).await?;
        Ok(index.map(|index| index.entries("manifests")).unwrap_or_default())
    }

    /// One document of each of these kinds that is attached to `subject`, if its blob is still there.
    pub async fn attachments(&self, subject: &Digest, kinds: &[&str]) -> Result<Vec<Descriptor>> {
        let referrers = if kinds.is_empty() { Vec::new() } else { self.referrers(subject).await? };
        let entries = kinds.iter().filter_map(|kind| {
            Descriptor::deserialize(referrers.iter().find(|entry| entry["artifactType"] == *kind)?).ok()
        });
        let documents = try_join_all(entries.map(async |entry| self.document(entry.digest()).await)).await?;
        Ok(documents.into_iter().flatten().collect())
    }

    async fn document(&self, referrer: &Digest) -> Result<Option<Descriptor>> {
        let contents = self.manifest(Selector::Digest(referrer)).await?.map(|manifest| manifest.contents());
        let Some(Ok(Contents::Image(manifest))) = contents else { return Ok(None) };
        let [document] = &manifest.layers()[..] else { return Ok(None) };
        Ok(self.has_blob(document.digest()).await?.then(|| document.clone()))
    }

    /// The document's blob must be in the store, and `lock_tags` be held.
    pub async fn attach(&self, subject: &Manifest, document: &Descriptor) -> Result<()> {
        let referrer = attachment::referrer(subject, document);
        let mut referrers = self.referrers(&subject.digest).await?;
        if referrers.iter().any(|entry| entry["digest"] == referrer.digest.as_ref()) {
            return Ok(());
        }
        self.put_blob(&Digest::of(EMPTY_CONFIG), &Payload::Memory(Bytes::from_static(EMPTY_CONFIG)), "config").await?;
        if self.put_manifest(&referrer, None).await? {
            return Ok(());
        }
        let mut entry = referrer.descriptor();
        entry.set_artifact_type(Some(document.media_type().clone()));
        referrers.push(json!(entry));
        self.put_manifest(&Family::Oci.index(&referrers), Some(&fallback_tag(&subject.digest)?)).await.map(drop)
    }
}
