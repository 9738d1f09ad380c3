//! What a rebase is asked to do.

use jiff::Timestamp;

use crate::commands::start_check::Mode;
use crate::image::ImageName;

pub struct RebaseRequest {
    /// Each image, with its new base if that is not the one it records.
    pub images: Vec<(ImageName, Option<ImageName>)>,
    pub jobs: usize,
    pub max_fail_percentage: u8,
    pub dry_run: bool,
    pub start_check: Mode,
    /// One time for all, so that two names of one image are rebased to one digest.
    pub created: Timestamp,
}
