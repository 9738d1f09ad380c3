//! What the steps of one build share.

use std::rc::Rc;

use super::request::{BuildRequest, BundleSource};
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
}

impl Context<'_> {
    pub fn technology(&self, metadata: &Metadata) -> Technology {
        self.request.technology.unwrap_or_else(|| Technology::of(metadata))
    }

    pub async fn base(&self, metadata: &Metadata) -> Result<Rc<ResolvedBase>> {
        self.stores.base(&self.request.base.choose(metadata, self.technology(metadata))?, &self.request.platforms).await
    }

    /// The images whose records are most likely to have the base's facts.
    pub async fn recent_images(&self) -> Result<Vec<Rc<Published>>> {
        let given = match &self.request.source {
            BundleSource::Maven(source) => Some(&source.coordinates.version),
            BundleSource::Local(source) => source.version.as_ref(),
        };
        let listed = self.tag_cache.tags().await?;
        let nearest = given
            .into_iter()
            .flat_map(|given| earlier::following(given).into_iter().chain(earlier::neighbours(given, listed)));
        if !self.request.reuse {
            return Ok(Vec::new());
        }
        // The first is looked at for its layers anyway, and `latest` for its tag.
        let first = async {
            for tag in self.request.temporary.clone().into_iter().chain(nearest) {
                if let Some(image) = self.tag_cache.image_unless_withheld(&tag).await? {
                    return Ok(Some(image));
                }
            }
            Ok(None)
        };
        let latest = Tag::latest();
        let (first, latest) = tokio::try_join!(first, self.tag_cache.image_unless_withheld(&latest))?;
        Ok(first.into_iter().chain(latest).collect())
    }

    /// What the base holds, unless the start check is off.
    pub async fn base_facts(&self, source: &ResolvedBase, needs: &Needs) -> Result<Option<BaseFacts>> {
        if self.request.start_check == Mode::Off {
            return Ok(None);
        }
        let recent = self.recent_images().await?;
        let recent: Vec<&Published> = recent.iter().map(|image| &**image).collect();
        base_facts(self.stores, source, Some(self.target), &recent, needs).await.map(Some)
    }
}
