//! Says which images hold a library or a class, and which could not be searched. It only reads.

mod report;

use std::rc::Rc;
use std::time::Duration;

use crate::execute::Repository;
use crate::fleet::Finder;
use crate::fleet::selection::{Chosen, Selection, scan};
use crate::image::Published;
use crate::plan::libraries::Query;
use crate::store::Stores;
use crate::support::error::Result;
use crate::support::log::warning;
pub use report::{FindReport, Match, Place, Unread};

pub struct FindRequest {
    pub query: Query,
    pub selection: Selection,
}

pub async fn find(stores: &Stores, request: &FindRequest, timeout: Duration) -> Result<FindReport> {
    let FindRequest { query, selection } = request;
    let finder = Finder::new(query.clone());
    // Whoever names another tool's image wants an answer, so there it is a failure.
    let search = async |repository: &Repository<'_>, chosen: &Chosen, image: &Rc<Published>| {
        if image.record.is_none() && chosen.given.is_empty() {
            return Ok(None);
        }
        image.require_record()?;
        finder.search(repository.store, image).await.map(Some)
    };
    let scan = scan(stores, selection, timeout, search).await?;
    let report = FindReport::new(scan.images, scan.omissions, selection.shard.is_some());
    if !report.foreign.is_empty() {
        warning!(
            "other tools built or changed {} of the images, so those were not searched. Give them to a scanner, and \
             leave them out here with --exclude.",
            report.foreign.len()
        );
    }
    Ok(report)
}
