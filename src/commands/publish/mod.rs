//! The last step of a build, a retag and a rebase: gives a whole image its tags.

mod assemble;
mod report;

use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::try_join_all;

use crate::image::{Descriptor, ImageName, Published, Record, immutability};
use crate::store::{Store, Stores, TagCache};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, failed};
use crate::support::log::{step, warning};
use crate::tags::version::AppVersion;
use crate::tags::{self, Claim, Need, Role, Tag, Verdict, View};
pub use assemble::{Assembly, adopt_base};
pub use report::{HeldTag, ImageReport, LayerReport};

/// Each further look needs yet another build to have finished in the meantime.
const MOST_LOOKS: usize = 20;

pub struct Publication<'a> {
    pub stores: &'a Stores,
    pub target: &'a Store,
    /// What was asked for. The image's own record differs where an earlier image is kept.
    pub wanted: &'a Record,
    pub claim: Claim,
    /// Their blobs are in the store.
    pub attachments: Vec<Descriptor>,
}

/// `existing` is what the AuroraVersion names. If this passes, that image is kept.
pub async fn check_immutability(tag_cache: &TagCache<'_>, wanted: &Record, existing: Option<&Published>) -> Result<()> {
    let earlier = match wanted.version() {
        version @ AppVersion::Release(_) => tag_cache.build_of(&wanted.given_version, Some(&version)).await?,
        _ => None,
    };
    immutability::check(wanted, existing, earlier.as_deref())
}

impl Publication<'_> {
    pub async fn tag_temporarily(&self, image: &Published, tag: &Tag) -> Result<ImageReport> {
        let _lock = self.target.lock_tags().await?;
        self.attach_all(image).await?;
        self.write(image, tag).await?;
        let mut report = self.report(image);
        report.tags.push(tag.clone());
        report.written_tags.push(tag.clone());
        self.target.finish(image, &report.tags).await?;
        Ok(report)
    }

    pub async fn tag(&self, made: Rc<Published>) -> Result<ImageReport> {
        let (aurora, claimed) = (&self.wanted.aurora_version, self.claim.tags()?);
        if let AppVersion::Other(version) = &self.claim.version {
            step!("{version} is neither a release (X.Y.Z) nor a snapshot, so it gets no tag beside its AuroraVersion");
        }
        let _lock = self.target.lock_tags().await?;
        let tag_cache = TagCache::new(self.target);
        tag_cache.look_ahead(claimed.iter().map(|(_, tag)| tag).chain([aurora])).await?;
        let existing = tag_cache.image(aurora).await?;
        check_immutability(&tag_cache, self.wanted, existing.as_deref()).await?;
        if let Some(caveat) = existing.as_ref().and_then(|kept| immutability::caveat(self.wanted, kept)) {
            warning!("{caveat}");
        }
        let image = existing.clone().unwrap_or(made);

        let mut report = self.report(&image);
        report.kept = existing.is_some();
        report.tags.push(aurora.clone());
        let mut writes = Vec::from_iter(existing.is_none().then_some((None, aurora)));
        let mut view = View { tags: tag_cache.tags().await?, ..View::default() };
        for (role, tag) in &claimed {
            match self
                .consult(&tag_cache, &mut view, |view| tags::decide(&self.claim, &image.top.digest, *role, tag, view))
                .await?
            {
                Verdict::Hold(reason) => {
                    report.held_tags.push(HeldTag { tag: tag.clone(), reason });
                    continue;
                }
                Verdict::Write => writes.push((Some(*role), tag)),
                Verdict::AlreadyThere => {}
            }
            report.tags.push(tag.clone());
        }

        self.attach_all(&image).await?;
        let together = |first: Option<Role>, second: Option<Role>| {
            first == second || (first, second) == (Some(Role::Minor), Some(Role::Major))
        };
        for group in writes.chunk_by(|(first, _), (second, _)| together(*first, *second)) {
            try_join_all(group.iter().map(|(_, tag)| self.write(&image, tag))).await?;
        }
        report.written_tags = writes.into_iter().map(|(_, tag)| tag.clone()).collect();
        // Where nothing was written, nothing can have been overwritten since the last look.
        let last_look = report.written_tags.is_empty().then_some(tag_cache);
        // A nightly rebase that finds nothing to do must not undo a rollback that was made by hand.
        if last_look.is_none() || self.claim.rebased.is_none() {
            self.yield_to_higher(&image, &claimed, last_look, &mut report).await?;
        }
        self.target.finish(&image, &report.tags).await?;
        Ok(report)
    }

    /// Hands floating tags over to a higher release that was tagged in the meantime, until a look finds none.
    async fn yield_to_higher(
        &self,
        image: &Published,
        claimed: &[(Role, Tag)],
        mut last_look: Option<TagCache<'_>>,
        report: &mut ImageReport,
    ) -> Result<()> {
        let mut placed: BTreeMap<&Tag, Digest> = BTreeMap::new();
        for _ in 0..MOST_LOOKS {
            let tag_cache = last_look.take().unwrap_or_else(|| TagCache::new(self.target));
            let mut view = View { tags: tag_cache.tags().await?, ..View::default() };
            let mut handed_over = false;
            for (role, tag) in claimed {
                let ours = placed.get(tag).unwrap_or(&image.top.digest);
                let successor =
                    |view: &View<'_>| Ok(tags::successor(&self.claim, ours, *role, tag, view)?.map(|(tag, _)| tag));
                let Some(higher) = self.consult(&tag_cache, &mut view, successor).await? else { continue };
                let Some(higher) = tag_cache.image(&higher).await? else { continue };
                self.write(&higher, tag).await?;
                placed.insert(tag, higher.top.digest.clone());
                handed_over = true;
                let version = higher.summary().version.unwrap_or_else(|| self.claim.version.clone());
                let heir = tags::describe(&self.claim, &version);
                warning!("{tag} named this image, and goes to {heir}");
                report.hold(tag, format!("it went to {heir}"));
            }
            if !handed_over || self.target.is_dry() {
                return Ok(());
            }
        }
        Err(failed!("the floating tags keep changing under this build. Run it again."))
    }

    /// Asks a pure rule, fetching whatever it turns out to need.
    async fn consult<T>(
        &self,
        tag_cache: &TagCache<'_>,
        view: &mut View<'_>,
        rule: impl Fn(&View<'_>) -> Result<T, Need>,
    ) -> Result<T> {
        loop {
            match rule(view) {
                Ok(answer) => return Ok(answer),
                Err(Need::Image(tag)) => {
                    let seen = tag_cache.image(&tag).await?.map(|image| image.summary());
                    view.images.insert(tag, seen);
                }
                Err(Need::BaseTag(name)) => {
                    let digest = self.base_tag_digest(&name).await?;
                    view.base_tags.insert(name, digest);
                }
            }
        }
    }

    async fn base_tag_digest(&self, name: &str) -> Result<Option<Digest>> {
        let name = ImageName::parse_recorded(name)?;
        if name.digest.is_some() {
            return Ok(None);
        }
        let found = self.stores.look_up_base(&name).await;
        Ok(found
            .map_err(|error| error.context(format_args!("cannot tell which base {name} is now")))?
            .map(|(_, top)| top.digest))
    }

    async fn attach_all(&self, image: &Published) -> Result<()> {
        // One after another, since each may rewrite the same index.
        for document in &self.attachments {
            self.target.attach(&image.top, document).await?;
        }
        Ok(())
    }

    async fn write(&self, image: &Published, tag: &Tag) -> Result<()> {
        self.target
            .put_manifest(&image.top, Some(tag))
            .await
            .map_err(|error| error.context(format_args!("cannot write the tag {tag}")))?;
        if !self.target.is_dry() {
            step!("Tagged {} as {tag}", image.top.digest.short());
        }
        Ok(())
    }

    fn report(&self, image: &Published) -> ImageReport {
        ImageReport::new(self.target, image, self.wanted, &self.attachments)
    }
}
