//! Says which images hold a library or a class, and which could not be searched. It only reads.

mod image;
mod layer;
mod maven_order;
mod query;
mod range;
mod report;

use std::time::Duration;

use super::selection::{Chosen, Selection, survey};
use crate::image::Published;
use crate::store::{Stores, TagCache};
use crate::support::error::Result;
use crate::support::log::warning;
use image::Finder;
#[cfg(any(test, fuzzing))]
pub use layer::search as search_layer;
pub use query::{Doubt, Found, Query};
pub use report::{FindReport, Match, Place, Unread};

pub struct FindRequest {
    pub query: Query,
    pub selection: Selection,
}

pub async fn find(stores: &Stores, request: &FindRequest, timeout: Duration) -> Result<FindReport> {
    let FindRequest { query, selection } = request;
    let finder = Finder::new(query.clone());
    // Whoever names another tool's image wants an answer, so there it is a failure.
    let look = async |tag_cache: &TagCache<'_>, chosen: &Chosen, image: &Published| {
        if image.record.is_none() && chosen.given.is_empty() {
            return Ok(None);
        }
        image.require_record()?;
        finder.search(tag_cache.store, image).await.map(Some)
    };
    let survey = survey(stores, selection, timeout, look).await?;
    let report = FindReport::new(survey.images, survey.omissions, selection.shard.is_some());
    if !report.foreign.is_empty() {
        warning!(
            "other tools built or changed {} of the images, so those were not searched. Give them to a scanner, and \
             leave them out here with --exclude.",
            report.foreign.len()
        );
    }
    Ok(report)
}
