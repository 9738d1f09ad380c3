//! Tags a build or a promotion, by what it claims and what the repository grants.

use std::rc::Rc;

use futures_util::future::try_join_all;

use super::publication::{Decided, Publication};
use super::report::ImageReport;
use crate::image::Published;
use crate::store::TagCache;
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::support::log::step;
use crate::tags::version::AppVersion;
use crate::tags::{self, Claim, Role, Tag, View};

impl Publication<'_> {
    /// `before` knows what `tags` have named so far.
    pub async fn tag_temporarily(&self, image: &Published, tags: &[Tag], before: &TagCache<'_>) -> Result<ImageReport> {
        if let Some(verifier) = self.verify {
            verifier.run(self.stores.signing(), self.target, image).await?;
        }
        let _lock = self.target.lock_tags().await?;
        self.guard(&TagCache::new(self.target), tags).await?;
        self.start_check.warn();
        let mut report = ImageReport { tags: tags.to_vec(), written_tags: tags.to_vec(), ..self.report(image) };
        self.prepare(image, before, &mut report).await?;
        for tag in tags {
            self.write(image, tag).await?;
        }
        self.target.restore_cosign_blobs().await?;
        self.target.finish(image, &report.tags).await?;
        Ok(report)
    }

    pub async fn tag(&self, made: Rc<Published>, claim: &Claim) -> Result<ImageReport> {
        let claimed = claim.tags()?;
        let tags: Vec<Tag> = claimed.iter().map(|(_, tag)| tag).chain(&claim.free_tags).cloned().collect();
        let role_of = |tag: &Tag| claimed.iter().find(|(_, claimed)| claimed == tag).map(|(role, _)| *role);
        if let AppVersion::Other(version) = &claim.version {
            step!("{version} is neither a release (X.Y.Z) nor a snapshot, so it gets no tag beside its AuroraVersion");
        }
        let rule = if self.is_copy { tags::decide_promoted } else { tags::decide };
        let decide_all = |image: &Published, view: &View<'_>| {
            let decide =
                |(role, tag): &(Role, Tag)| Ok((tag.clone(), rule(claim, &image.top.digest, *role, tag, view)?));
            let free = |tag: &Tag| Ok((tag.clone(), tags::decide_free(&image.top.digest, tag, view)?));
            claimed.iter().map(decide).chain(claim.free_tags.iter().map(free)).collect()
        };
        let Decided { image, mut report, writes, tag_cache, lock: _lock } = self.begin(made, &tags, decide_all).await?;
        // Whoever sees `latest` or a free tag move finds the image's other tags in place.
        let turn = |tag: &Tag| match role_of(tag) {
            // A registry with immutable tags refuses to move `1.2.3`, and then no floating tag should move either.
            Some(Role::Patch) if report.replaced.contains_key(tag) => 0,
            Some(Role::Latest) | None => 2,
            Some(_) => 1,
        };
        for group in writes.chunk_by(|first, second| turn(first) == turn(second)) {
            try_join_all(group.iter().map(|tag| self.write(&image, tag))).await?;
        }
        // Where nothing was written, nothing can have been overwritten since the last look.
        let last_look = report.written_tags.is_empty().then_some(tag_cache);
        let successor = |placed: &[Digest], tag: &Tag, view: &View<'_>| match placed.last().zip(role_of(tag)) {
            Some((placed, role)) => tags::successor(claim, placed, role, tag, view),
            None => Ok(None),
        };
        self.hand_over(&tags, successor, last_look, &mut report).await?;
        self.target.restore_cosign_blobs().await?;
        self.target.finish(&image, &report.tags).await?;
        Ok(report)
    }
}
