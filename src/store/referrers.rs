//! Attaches a document to an image as an OCI referrer, with the fallback tag where a store lacks that API.

use bytes::Bytes;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde_json::json;

use super::{Backend, Selector, Store};
use crate::digest::Digest;
use crate::error::Result;
use crate::http::Payload;
use crate::image::{Contents, Descriptor, Family, Manifest};
use crate::tags::Tag;

const EMPTY_CONFIG: (&str, &[u8]) = ("application/vnd.oci.empty.v1+json", b"{}");

impl Store {
    async fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>> {
        if let Backend::Registry(registry) = &self.backend
            && let Some(referrers) = registry.referrers(subject).await?
        {
            return Ok(referrers);
        }
        Ok(match self.manifest(Selector::Tag(&fallback_tag(subject)?)).await?.map(|index| index.contents()) {
            Some(Ok(Contents::Index { manifests })) => manifests,
            _ => Vec::new(),
        })
    }

    /// The document of this type that is attached to `subject`, if its blob is still there.
    pub async fn attachment(&self, subject: &Digest, artifact_type: &str) -> Result<Option<Descriptor>> {
        let referrers = self.referrers(subject).await?;
        let Some(entry) =
            referrers.iter().find(|entry| entry.other.get("artifactType").is_some_and(|found| found == artifact_type))
        else {
            return Ok(None);
        };
        match self.manifest(Selector::Digest(&entry.digest)).await?.map(|manifest| manifest.contents()) {
            Some(Ok(Contents::Image { mut layers, .. }))
                if layers.len() == 1 && self.has_blob(&layers[0].digest).await? =>
            {
                Ok(layers.pop())
            }
            _ => Ok(None),
        }
    }

    /// The document's blob must be in the store, and `lock_tags` be held.
    pub async fn attach(&self, subject: &Manifest, document: &Descriptor) -> Result<()> {
        let config = Descriptor::of(EMPTY_CONFIG.0, EMPTY_CONFIG.1);
        let referrer = Manifest::from_json(
            OCI_IMAGE_MEDIA_TYPE,
            json!({ "artifactType": document.media_type, "config": config, "layers": [document], "subject": subject.descriptor() }),
        );
        let mut referrers = self.referrers(&subject.digest).await?;
        if referrers.iter().any(|entry| entry.digest == referrer.digest) {
            return Ok(());
        }
        self.put_blob(&config.digest, &Payload::Memory(Bytes::from_static(EMPTY_CONFIG.1)), "config").await?;
        if self.put_manifest(&referrer, None).await? {
            return Ok(());
        }
        let mut entry = referrer.descriptor();
        entry.other.insert("artifactType".to_owned(), document.media_type.clone().into());
        referrers.push(entry);
        self.put_manifest(&Family::Oci.index(&referrers), Some(&fallback_tag(&subject.digest)?)).await.map(drop)
    }
}

fn fallback_tag(subject: &Digest) -> Result<Tag> {
    Tag::parse(&format!("{}-{}", subject.algorithm(), &subject.hex()[..64]))
}
