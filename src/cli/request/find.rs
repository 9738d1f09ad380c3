//! What `find` is to look for, and where.

use super::selection;
use crate::cli::arguments::FindFlags;
use crate::commands::find::FindRequest;
use crate::plan::libraries::Query;
use crate::support::problems::Problems;

pub fn resolve(flags: &FindFlags, problems: &mut Problems) -> Option<FindRequest> {
    // With --class there is no library, so the first argument is an image too.
    let (query, first) = match &flags.class {
        Some(class) => (problems.check("--class", Query::class(class)), flags.library.as_ref()),
        None => (problems.check("LIBRARY", Query::library(flags.library.as_deref().unwrap_or_default())), None),
    };
    let images: Vec<String> = first.into_iter().chain(&flags.images).cloned().collect();
    if images.is_empty() && flags.selection.list.is_none() {
        problems.refuse("there is no image to search. Name images or patterns last, or give --list.");
    }
    let selection = selection::resolve(&flags.selection, &images, problems);
    Some(FindRequest { query: query?, selection })
}
