//! The look after writing, which stands in for the compare-and-swap that a registry lacks.

use std::collections::BTreeMap;

use super::publication::{Publication, consult};
use super::report::ImageReport;
use super::seal;
use crate::store::TagCache;
use crate::support::digest::Digest;
use crate::support::error::{Result, failed};
use crate::support::log::warning;
use crate::tags::{self, Need, Tag, View};

/// Each further look needs yet another build to have finished in the meantime.
const MOST_LOOKS: usize = 20;

impl Publication<'_> {
    /// Hands `tags` over to releases that were tagged in the meantime, until a look finds none.
    ///
    /// `successor` is given the images that this run has put on a tag so far, and names a tag of the image to follow.
    pub(super) async fn hand_over(
        &self,
        tags: &[Tag],
        successor: impl Fn(&[Digest], &Tag, &View<'_>) -> Result<Option<Tag>, Need>,
        mut last_look: Option<TagCache<'_>>,
        report: &mut ImageReport,
    ) -> Result<()> {
        let mut placed: BTreeMap<&Tag, Vec<Digest>> =
            tags.iter().map(|tag| (tag, vec![report.digest.clone()])).collect();
        for _ in 0..MOST_LOOKS {
            let is_fresh = last_look.is_none();
            let tag_cache = last_look.take().unwrap_or_else(|| TagCache::new(self.target));
            let mut handed_over = false;
            for (tag, placed) in &mut placed {
                let heir = consult(self.stores, &tag_cache, |view| successor(placed, tag, view)).await?;
                let Some(heir) = heir else { continue };
                // That look may be as old as the build.
                if !is_fresh {
                    handed_over = true;
                    break;
                }
                let Some(heir) = tag_cache.image(&heir).await? else { continue };
                let own = self.wanted.version();
                let described = tags::describe(&own, heir.summary().version.as_ref().unwrap_or(&own));
                if let Some(doubt) = self.stores.signing().doubt_of_release(self.target, &heir).await? {
                    warning!(
                        "{tag} should go to {described}, but stays here. That image may be anyone's work: {doubt}."
                    );
                    continue;
                }
                seal::sign(self.stores.signing(), &tag_cache, &heir, std::slice::from_ref(tag)).await?;
                self.write(&heir, tag).await?;
                placed.push(heir.top.digest.clone());
                handed_over = true;
                warning!("{tag} named this image, and goes to {described}");
                report.hold(tag, format!("it went to {described}"));
            }
            if !handed_over || self.target.is_dry() {
                return Ok(());
            }
        }
        Err(failed!("the floating tags keep changing under this build. Run it again."))
    }
}
