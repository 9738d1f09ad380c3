//! What the steps of one build share.

use std::rc::Rc;

use super::request::BuildRequest;
use crate::input::metadata::{Metadata, Technology};
use crate::store::{ResolvedBase, Store, Stores, TagCache};
use crate::support::error::Result;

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
}
