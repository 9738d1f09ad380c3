//! How `retag` and `promote` are asked to tag.

use super::variables::Variables;
use super::{base, verify};
use crate::cli::arguments::TaggingFlags;
use crate::commands::retag::Tagging;
use crate::support::problems::Problems;

pub fn resolve(flags: &TaggingFlags, variables: &Variables, problems: &mut Problems) -> Tagging {
    Tagging {
        overwrite: flags.tag_overwrite,
        start_check: base::start_check(flags.start_check, variables, problems),
        verify: verify::resolve(&flags.verify, problems),
        dry_run: flags.dry_run,
    }
}
