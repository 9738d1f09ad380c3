//! Says which images hold a library or a class, and which could not be searched. It only reads.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use crate::fleet::Finder;
use crate::fleet::search::{Coverage, Place, search};
use crate::fleet::selection::Selection;
use crate::plan::libraries::{LibraryMatch, Query};
use crate::store::Stores;
use crate::support::error::Result;

pub struct FindRequest {
    pub query: Query,
    pub selection: Selection,
}

#[derive(Serialize)]
pub struct FindReport {
    pub matches: Vec<Match>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Serialize)]
pub struct Match {
    #[serde(flatten)]
    pub place: Arc<Place>,
    #[serde(flatten)]
    pub found: LibraryMatch,
}

pub async fn find(stores: &Stores, request: &FindRequest, timeout: Duration) -> Result<FindReport> {
    let FindRequest { query, selection } = request;
    let finder = Finder::new(query.class_name());
    let (images, coverage) = search(stores, (selection, timeout), finder, |_, held| query.among(&held)).await?;
    let matches = images
        .into_iter()
        .flat_map(|(place, all)| all.into_iter().map(move |found| Match { place: Arc::clone(&place), found }));
    Ok(FindReport { matches: matches.collect(), coverage })
}
