//! What the steps of one build share.

use std::rc::Rc;

use super::request::{BuildRequest, BundleSource};
use crate::commands::cds::Archiver;
use crate::commands::start_check::{Mode, base_facts};
use crate::image::Published;
use crate::image::record::{BaseFacts, Needs};
use crate::input::metadata::{Metadata, Technology};
use crate::store::{ResolvedBase, Store, Stores, TagCache};
use crate::support::error::Result;
use crate::tags::{Tag, earlier};

pub struct Context<'a> {
    pub stores: &'a Stores,
    pub request: &'a BuildRequest,
    pub target: &'a Store,
    /// The output's tags as they were when the build began.
    pub tag_cache: TagCache<'a>,
    pub archiver: Archiver<'a>,
}

impl Context<'_> {
    pub fn technology(&self, metadata: &Metadata) -> Technology {
        self.request.technology.unwrap_or_else(|| Technology::of(metadata))
    }

    /// Where it does not depend on the bundle.
    pub async fn known_base(&self) -> Result<Option<Rc<ResolvedBase>>> {
        match self.request.base.known() {
            Some(name) => self.stores.base(&name, &self.request.platforms).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn base(&self, metadata: &Metadata) -> Result<Rc<ResolvedBase>> {
        self.stores.base(&self.request.base.choose(metadata, self.technology(metadata))?, &self.request.platforms).await
    }

    /// `None` for an image of the output that may be a stranger's.
    pub async fn trusted(&self, image: Option<Rc<Published>>) -> Result<Option<Rc<Published>>> {
        self.stores.signing().trusted(self.target, image).await
    }

    /// The images whose records are most likely to have the base's facts.
    pub async fn recent_images(&self) -> Result<Vec<Rc<Published>>> {
        let given = match &self.request.source {
            BundleSource::Maven(source) => Some(&source.coordinates.version),
            BundleSource::Local(source) => source.version.as_ref(),
        };
        if !self.request.reuse {
            return Ok(Vec::new());
        }
        let mut nearest = Vec::from_iter(self.request.temporary.clone());
        if let Some(given) = given {
            nearest.extend(earlier::following(given).into_iter().chain(self.tag_cache.neighbours(given).await?));
        }
        // The first that exists is looked at for its layers anyway.
        let first = async {
            for tag in nearest {
                if let Some(image) = self.tag_cache.image_unless_withheld(&tag).await? {
                    return Ok(Some(image));
                }
            }
            Ok(None)
        };
        let (first, base) = tokio::try_join!(first, self.known_base())?;
        let facts = first.as_ref().and_then(|image| image.record.as_ref()?.base_facts());
        if facts.zip(base).is_some_and(|(facts, source)| facts.digest == source.base.digest) {
            return Ok(Vec::from_iter(first));
        }
        Ok(first.into_iter().chain(self.tag_cache.image_unless_withheld(&Tag::latest()).await?).collect())
    }

    /// Finds out whether the output is a new repository, in which no blob is worth asking for, and much will be uploaded.
    pub async fn probe(&self, source: &ResolvedBase) -> Result<()> {
        match (self.tag_cache.some_tags().await?, source.base.layers().first()) {
            (([], true), Some(layer)) => {
                tokio::try_join!(self.target.probe_untagged(layer.digest()), self.target.check_push()).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Whether an image that may be kept has all its blobs. Its tags are read meanwhile, since they come next.
    pub async fn is_whole(&self, image: &Published) -> Result<bool> {
        let record = image.record.as_ref();
        let claimed = record.and_then(|record| record.claim().tags().ok()).into_iter().flatten().map(|(_, tag)| tag);
        let tags: Vec<Tag> = claimed.chain(record.map(|record| record.aurora_version.clone())).collect();
        Ok(tokio::try_join!(self.target.is_complete(image), self.tag_cache.look_ahead(&tags))?.0)
    }

    /// What the base holds, unless the start check is off.
    pub async fn base_facts(&self, source: &ResolvedBase, needs: &Needs) -> Result<Option<BaseFacts>> {
        if self.request.start_check == Some(Mode::Off) {
            return Ok(None);
        }
        let recent = self.recent_images().await?;
        let recent: Vec<&Published> = recent.iter().map(|image| &**image).collect();
        base_facts(self.stores, source, Some(self.target), &recent, needs).await.map(Some)
    }
}
