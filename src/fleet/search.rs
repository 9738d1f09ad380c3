//! The search of a fleet that `find` and `audit` share. Every chosen image is searched, or is listed as unread or foreign.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::finder::Finder;
use super::selection::{Chosen, Omissions, Selection, scan};
use crate::execute::Repository;
use crate::image::Published;
use crate::plan::libraries::{Gap, ImageLibraries};
use crate::store::Stores;
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::support::log::warning;
use crate::tags::Tag;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// How many images were searched in full.
    pub searched: usize,
    pub unread: Vec<Unread>,
    pub foreign: Vec<Arc<Place>>,
    #[serde(flatten)]
    pub omissions: Omissions,
    bases_searched: bool,
    #[serde(skip)]
    is_shard: bool,
}

#[derive(PartialEq, Serialize)]
pub struct Place {
    /// The repository.
    pub image: String,
    pub digest: Option<Digest>,
    pub tags: Vec<Tag>,
}

#[derive(Serialize)]
pub struct Unread {
    #[serde(flatten)]
    pub place: Arc<Place>,
    /// A file, a layer or a manifest. `None` for the whole image.
    pub path: Option<String>,
    pub error: String,
}

impl Coverage {
    /// A search of nothing proves nothing, though one shard of many may rightly have nothing to search.
    pub fn is_whole(&self) -> bool {
        let has_no_gap = self.unread.is_empty() && self.foreign.is_empty() && self.omissions.uncovered.is_empty();
        has_no_gap && (self.searched > 0 || self.is_shard)
    }
}

/// `keep` says what is wanted of each image, which has a record.
pub async fn search<T>(
    stores: &Stores,
    (selection, timeout): (&Selection, Duration),
    finder: Finder,
    keep: impl Fn(&Published, ImageLibraries) -> T,
) -> Result<(Vec<(Arc<Place>, T)>, Coverage)> {
    // Whoever names another tool's image wants an answer, so there it is a failure.
    let one = async |repository: &Repository<'_>, chosen: &Chosen, image: &Rc<Published>| {
        if image.record.is_none() && chosen.given.is_empty() {
            return Ok(None);
        }
        image.require_record()?;
        let found = finder.search(repository.store, image).await?;
        Ok(Some((Vec::from_iter(found.gaps().cloned()), keep(image, found))))
    };
    let scan = scan(stores, selection, timeout, one).await?;
    let (omissions, is_shard) = (scan.omissions, selection.shard.is_some());
    let (mut all, mut coverage) =
        (Vec::new(), Coverage { omissions, is_shard, bases_searched: true, ..Coverage::default() });
    for (Chosen { location, digest, tags, given, .. }, outcome) in scan.images {
        let digest = digest.or_else(|| given.first()?.digest.clone());
        let place = Arc::new(Place { image: location.to_string(), digest, tags });
        match outcome {
            Err(error) => coverage.unread.push(Unread { place, path: None, error: error.message }),
            Ok(None) => coverage.foreign.push(place),
            Ok(Some((gaps, kept))) => {
                coverage.searched += usize::from(gaps.is_empty());
                let unread =
                    |Gap { path, reason }| Unread { place: Arc::clone(&place), path: Some(path), error: reason };
                coverage.unread.extend(gaps.into_iter().map(unread));
                all.push((place, kept));
            }
        }
    }
    if !coverage.foreign.is_empty() {
        warning!(
            "other tools built or changed {} of the images, so those were not searched. Give them to a scanner, and \
             leave them out here with --exclude.",
            coverage.foreign.len()
        );
    }
    Ok((all, coverage))
}
