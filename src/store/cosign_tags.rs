//! Adds to the list under one of cosign's tags. Every signer rewrites that whole list, and a registry has no lock.

use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Selector, Store, TagLock};
use crate::http::Payload;
use crate::image::Descriptor;
use crate::image::attachment::{self, CosignTag};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, failed};
use crate::support::log::warning;
use crate::tags::Tag;

/// Each further round needs yet another signer to have written in the meantime.
const MOST_ROUNDS: usize = 20;

impl Store {
    /// The blobs must be in the store.
    pub async fn add_cosign_blobs(
        &self,
        lock: &TagLock,
        kind: CosignTag,
        subject: &Digest,
        blobs: &[Descriptor],
    ) -> Result<()> {
        let (tag, entries) = (kind.of(subject)?, Vec::from_iter(blobs.iter().map(|blob| json!(blob))));
        self.merge_cosign(lock, &tag, &entries).await?;
        self.cosigned.borrow_mut().entry(tag).or_default().extend(entries);
        Ok(())
    }

    /// Puts back what this run has added, and a slower signer has overwritten since.
    pub async fn restore_cosign_blobs(&self, lock: &TagLock) -> Result<()> {
        let added = self.cosigned.take();
        try_join_all(added.iter().map(|(tag, entries)| self.merge_cosign(lock, tag, entries))).await.map(drop)
    }

    /// Ends only when the list has been seen with all of `entries`. Says whether any was new.
    pub(super) async fn merge_cosign(&self, lock: &TagLock, tag: &Tag, entries: &[Value]) -> Result<bool> {
        for round in 0..MOST_ROUNDS {
            let present = self.manifest(Selector::Tag(tag)).await?.map(|it| it.entries("layers")).unwrap_or_default();
            let new: Vec<Value> = entries.iter().filter(|entry| !present.contains(entry)).cloned().collect();
            if new.is_empty() {
                return Ok(round > 0);
            }
            let (list, config) = attachment::cosign_list([self.without_lost(tag, present).await?, new].concat());
            self.put_new_blob(&Digest::of(&config), &Payload::Memory(config.into()), "config").await?;
            self.put_tag(lock, &list, tag).await?;
        }
        Err(failed!("{tag} keeps changing under this run. Run it again."))
    }

    /// A registry refuses a list that names a blob which it lacks, and nobody can verify such an entry.
    async fn without_lost(&self, tag: &Tag, entries: Vec<Value>) -> Result<Vec<Value>> {
        let unless_lost = async |entry: Value| -> Result<Option<Value>> {
            match Descriptor::deserialize(&entry) {
                Ok(blob) if !self.has_blob(blob.digest()).await? => {
                    warning!("{tag} lists {}, which the repository has lost, so that entry is dropped.", blob.digest());
                    Ok(None)
                }
                _ => Ok(Some(entry)),
            }
        };
        Ok(try_join_all(entries.into_iter().map(unless_lost)).await?.into_iter().flatten().collect())
    }
}
