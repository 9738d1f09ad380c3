//! The result of `find`. Every chosen image is counted as searched, or is listed as unread or foreign.

use serde::Serialize;

use crate::fleet::selection::{Chosen, Omissions};
use crate::plan::libraries::{Gap, LibraryMatch, SearchResult};
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::tags::Tag;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FindReport {
    pub matches: Vec<Match>,
    /// How many images were searched in full.
    pub searched: usize,
    pub unread: Vec<Unread>,
    pub foreign: Vec<Place>,
    #[serde(flatten)]
    pub omissions: Omissions,
    /// Always false, so that a program that reads the result learns what the text says.
    bases_searched: bool,
    #[serde(skip)]
    is_shard: bool,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Place {
    /// The repository.
    pub image: String,
    pub digest: Option<Digest>,
    pub tags: Vec<Tag>,
}

#[derive(Serialize)]
pub struct Match {
    #[serde(flatten)]
    pub place: Place,
    #[serde(flatten)]
    pub found: LibraryMatch,
}

#[derive(Serialize)]
pub struct Unread {
    #[serde(flatten)]
    pub place: Place,
    /// A file, a layer or a manifest. `None` for the whole image.
    pub path: Option<String>,
    pub error: String,
}

impl FindReport {
    /// An image without findings is another tool's.
    pub(super) fn new(
        images: Vec<(Chosen, Result<Option<SearchResult>>)>,
        omissions: Omissions,
        is_shard: bool,
    ) -> Self {
        let mut report = Self { omissions, is_shard, ..Self::default() };
        for (Chosen { location, digest, tags, given, .. }, outcome) in images {
            let digest = digest.or_else(|| given.first()?.digest.clone());
            let place = Place { image: location.to_string(), digest, tags };
            match outcome {
                Err(error) => report.unread.push(Unread { place, path: None, error: error.message }),
                Ok(None) => report.foreign.push(place),
                Ok(Some(SearchResult { found, gaps })) => {
                    report.searched += usize::from(gaps.is_empty());
                    report.matches.extend(found.into_iter().map(|found| Match { place: place.clone(), found }));
                    let unread =
                        |Gap { path, reason }| Unread { place: place.clone(), path: Some(path), error: reason };
                    report.unread.extend(gaps.into_iter().map(unread));
                }
            }
        }
        report
    }

    /// A search of nothing proves nothing, though one shard of many may rightly have nothing to search.
    pub fn exit_status(&self) -> u8 {
        let is_whole = self.unread.is_empty() && self.foreign.is_empty() && self.omissions.uncovered.is_empty();
        u8::from(!is_whole || (self.searched == 0 && !self.is_shard))
    }
}
