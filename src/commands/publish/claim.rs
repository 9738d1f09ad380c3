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
    pub async fn tag_temporarily(&self, image: &Published, tag: &Tag) -> Result<ImageReport> {
        if let Some(verifier) = self.verify {
            verifier.run(self.target, image).await?;
        }
        let _lock = self.target.lock_tags().await?;
        self.guard(&TagCache::new(self.target), std::slice::from_ref(tag)).await?;
        self.start_check.warn();
        self.attach_all(image).await?;
        self.write(image, tag).await?;
        let report = ImageReport { tags: vec![tag.clone()], written_tags: vec![tag.clone()], ..self.report(image) };
        self.target.finish(image, &report.tags).await?;
        Ok(report)
    }

    pub async fn tag(&self, made: Rc<Published>, claim: &Claim) -> Result<ImageReport> {
        let claimed = claim.tags()?;
        let tags: Vec<Tag> = claimed.iter().map(|(_, tag)| tag.clone()).collect();
        let role_of = |tag: &Tag| claimed.iter().find(|(_, claimed)| claimed == tag).map(|(role, _)| *role);
        if let AppVersion::Other(version) = &claim.version {
            step!("{version} is neither a release (X.Y.Z) nor a snapshot, so it gets no tag beside its AuroraVersion");
        }
        let rule = if self.is_copy { tags::decide_promoted } else { tags::decide };
        let decide_all = |image: &Published, view: &View<'_>| {
            let decide =
                |(role, tag): &(Role, Tag)| Ok((tag.clone(), rule(claim, &image.top.digest, *role, tag, view)?));
            claimed.iter().map(decide).collect()
        };
        let Decided { image, mut report, writes, tag_cache, lock: _lock } = self.begin(made, &tags, decide_all).await?;
        let together = |first: &Tag, second: &Tag| {
            let roles = (role_of(first), role_of(second));
            roles.0 == roles.1 || roles == (Some(Role::Minor), Some(Role::Major))
        };
        for group in writes.chunk_by(together) {
            try_join_all(group.iter().map(|tag| self.write(&image, tag))).await?;
        }
        // Where nothing was written, nothing can have been overwritten since the last look.
        let last_look = report.written_tags.is_empty().then_some(tag_cache);
        let successor = |placed: &[Digest], tag: &Tag, view: &View<'_>| match placed.last().zip(role_of(tag)) {
            Some((placed, role)) => tags::successor(claim, placed, role, tag, view),
            None => Ok(None),
        };
        self.hand_over(&tags, successor, last_look, &mut report).await?;
        self.target.finish(&image, &report.tags).await?;
        Ok(report)
    }
}
