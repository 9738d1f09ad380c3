//! Moves the tags of a rebased image.

use std::rc::Rc;

use futures_util::future::try_join_all;

use super::publication::{Decided, Publication};
use super::report::ImageReport;
use crate::image::Published;
use crate::store::TagCache;
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::tags::{Named, Rebase, Tag, View};

impl Publication<'_> {
    /// `named` are the tags that the user gave in this repository, and `before` gives the tags that are no news to this run.
    pub async fn move_tags(
        &self,
        made: Rc<Published>,
        rebase: &Rebase,
        named: &[Tag],
        before: impl Fn() -> Vec<String>,
    ) -> Result<ImageReport> {
        let tags = rebase.tags();
        let decide_all = |image: &Published, view: &View<'_>| {
            let new = image.summary();
            let decide = |tag: &Tag| Ok(rebase.decide(&new, tag, view)?.map(|verdict| (tag.clone(), verdict)));
            tags.iter().map(decide).filter_map(Result::transpose).collect()
        };
        let Decided { image, mut report, mut writes, tag_cache, lock: _lock } =
            self.begin(made, &tags, decide_all).await?;
        // Named tags go last. Until one has moved, a rerun starts from the same image, and so finds the same tags.
        let last: Vec<Tag> = writes.extract_if(.., |tag| named.contains(tag)).collect();
        let mut moved = Vec::new();
        for group in [writes, last] {
            let outcomes =
                try_join_all(group.iter().map(|tag| self.move_unless_changed(&tag_cache, &image, tag))).await?;
            for (tag, is_moved) in group.into_iter().zip(outcomes) {
                if is_moved {
                    moved.push(tag)
                } else {
                    report.hold(&tag, "someone else moved it during this run".to_owned())
                }
            }
        }
        let successor = |placed: &[Digest], tag: &Tag, view: &View<'_>| rebase.successor(&before(), placed, tag, view);
        if !moved.is_empty() {
            self.hand_over(&moved, successor, None, &mut report).await?;
        }
        self.target.restore_cosign_blobs().await?;
        Ok(report)
    }

    /// The nearest that a registry comes to compare-and-swap.
    async fn move_unless_changed(&self, decided_on: &TagCache<'_>, image: &Published, tag: &Tag) -> Result<bool> {
        let is_free = match (decided_on.named(tag).await?, TagCache::new(self.target).named(tag).await?) {
            (Named::Image(then), Named::Image(now)) => [&then.digest, &image.top.digest].contains(&&now.digest),
            _ => false,
        };
        if is_free {
            self.write(image, tag).await?;
        }
        Ok(is_free)
    }
}
