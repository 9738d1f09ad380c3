//! The steps of tagging that every command shares.

use std::collections::BTreeMap;
use std::fs::File;
use std::rc::Rc;

use super::report::{HeldTag, ImageReport};
use super::verify::Verifier;
use crate::commands::start_check::StartCheck;
use crate::image::{Descriptor, ImageName, Published, Record, immutability};
use crate::store::{Store, Stores, TagCache};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, failed, input};
use crate::support::log::{step, warning};
use crate::tags::version::AppVersion;
use crate::tags::{self, Named, Need, Tag, Verdict, View};

/// Each further look needs yet another build to have finished in the meantime.
const MOST_LOOKS: usize = 20;

pub struct Publication<'a> {
    pub stores: &'a Stores,
    pub target: &'a Store,
    /// What was asked for. The image's own record differs where an earlier image is kept.
    pub wanted: &'a Record,
    /// Their blobs are in the store.
    pub attachments: Vec<Descriptor>,
    pub start_check: StartCheck,
    pub verify: Option<&'a Verifier>,
    /// The image comes from another repository. It must keep its digest, so no existing image can stand in for it.
    pub is_copy: bool,
}

/// What to do with each tag, as the repository was at the last look.
pub(super) struct Decided<'a> {
    pub image: Rc<Published>,
    pub report: ImageReport,
    /// The tags to write beside the AuroraVersion.
    pub writes: Vec<Tag>,
    pub tag_cache: TagCache<'a>,
    /// Keeps other builds from a layout's tags.
    pub lock: Option<File>,
}

/// `existing` is what the AuroraVersion names. If this passes, that image is kept.
pub async fn check_immutability(tag_cache: &TagCache<'_>, wanted: &Record, existing: Option<&Published>) -> Result<()> {
    let earlier = match wanted.version() {
        version @ AppVersion::Release(_) => tag_cache.build_of(&wanted.given_version, Some(&version)).await?,
        _ => None,
    };
    immutability::check(wanted, existing, earlier.as_deref())
}

/// Asks a pure rule, fetching whatever it turns out to need.
pub async fn consult<T>(
    stores: &Stores,
    tag_cache: &TagCache<'_>,
    rule: impl Fn(&View<'_>) -> Result<T, Need>,
) -> Result<T> {
    let mut view = View { tags: tag_cache.tags().await?, ..View::default() };
    loop {
        match rule(&view) {
            Ok(answer) => return Ok(answer),
            Err(Need::Image(tag)) => {
                let named = tag_cache.named(&tag).await?;
                view.images.insert(tag, named);
            }
            Err(Need::BaseTag(name)) => {
                let digest = base_tag_digest(stores, &name).await?;
                view.base_tags.insert(name, digest);
            }
        }
    }
}

async fn base_tag_digest(stores: &Stores, name: &str) -> Result<Option<Digest>> {
    let name = ImageName::parse_recorded(name)?;
    if name.digest.is_some() {
        return Ok(None);
    }
    let found = stores.look_up_base(&name).await;
    Ok(found
        .map_err(|error| error.context(format_args!("cannot tell which base {name} is now")))?
        .map(|(_, top)| top.digest))
}

/// Fails if the AuroraVersion names another image than the one that must be published.
pub fn check_same_digest(aurora: &Tag, existing: Option<&Published>, image: &Published) -> Result<()> {
    match existing.filter(|existing| existing.top.digest != image.top.digest) {
        Some(other) => Err(input!(
            "{aurora} exists in the destination as {}, and an AuroraVersion never changes. Use that image, or build \
             this one again with a new builder version.",
            other.top.digest
        )),
        None => Ok(()),
    }
}

impl<'a> Publication<'a> {
    /// Asks `rule` about each of `tags`, and does all that must come before them: the checks, the attachments and the
    /// AuroraVersion. The image is `made`, unless the AuroraVersion exists.
    pub(super) async fn begin(
        &self,
        made: Rc<Published>,
        tags: &[Tag],
        rule: impl Fn(&Published, &View<'_>) -> Result<Vec<(Tag, Verdict)>, Need>,
    ) -> Result<Decided<'a>> {
        let mut verified = None;
        let mut decided = loop {
            let decided = self.decide(Rc::clone(&made), tags, &rule).await?;
            self.guard(&decided.tag_cache, &decided.writes).await?;
            let (image, has_work) = (Rc::clone(&decided.image), !decided.report.kept || !decided.writes.is_empty());
            match self.verify.filter(|_| has_work && verified.as_ref() != Some(&image.top.digest)) {
                // That takes long, so the tags are not kept locked, and are decided anew afterwards.
                Some(verifier) => {
                    drop(decided);
                    verifier.run(self.target, &image).await?;
                    verified = Some(image.top.digest.clone());
                }
                None => break decided,
            }
        };
        let Decided { image, report, writes, tag_cache, .. } = &mut decided;
        self.start_check.warn();
        if let Some(caveat) = immutability::caveat(self.wanted, image).filter(|_| report.kept) {
            warning!("{caveat}");
        }
        let withheld: Vec<String> = tag_cache.withheld().iter().map(Tag::to_string).collect();
        if !withheld.is_empty() {
            warning!(
                "the registry withholds {}, so the tag list alone decides. What they name could not be checked for a \
                 higher version, another bundle or a newer base, and is not reused.",
                withheld.join(", ")
            );
        }
        self.attach_all(image).await?;
        if !report.kept {
            self.write(image, &self.wanted.aurora_version).await?;
            report.written_tags.push(self.wanted.aurora_version.clone());
        }
        report.written_tags.extend(writes.clone());
        Ok(decided)
    }

    async fn decide(
        &self,
        made: Rc<Published>,
        tags: &[Tag],
        rule: impl Fn(&Published, &View<'_>) -> Result<Vec<(Tag, Verdict)>, Need>,
    ) -> Result<Decided<'a>> {
        let aurora = &self.wanted.aurora_version;
        let lock = self.target.lock_tags().await?;
        let tag_cache = TagCache::new(self.target);
        tag_cache.look_ahead(tags.iter().chain([aurora])).await?;
        let existing =
            tag_cache.image(aurora).await.map_err(|error| error.context(format_args!("cannot check {aurora}")))?;
        check_immutability(&tag_cache, self.wanted, existing.as_deref()).await?;
        check_same_digest(aurora, existing.as_deref().filter(|_| self.is_copy), &made)?;
        let kept = existing.is_some();
        let image = existing.unwrap_or(made);
        let (mut report, mut writes) =
            (ImageReport { kept, tags: vec![aurora.clone()], ..self.report(&image) }, Vec::new());
        for (tag, verdict) in consult(self.stores, &tag_cache, |view| rule(&image, view)).await? {
            match verdict {
                Verdict::Hold(reason) => report.held_tags.push(HeldTag { tag, reason }),
                Verdict::AlreadyThere => report.tags.push(tag),
                Verdict::Write => {
                    let current = tag_cache.image_unless_withheld(&tag).await?;
                    report.replaced.extend(current.map(|current| (tag.clone(), current.top.digest.clone())));
                    report.tags.push(tag.clone());
                    writes.push(tag);
                }
            }
        }
        Ok(Decided { image, report, writes, tag_cache, lock })
    }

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
            let tag_cache = last_look.take().unwrap_or_else(|| TagCache::new(self.target));
            let mut handed_over = false;
            for (tag, placed) in &mut placed {
                let heir = consult(self.stores, &tag_cache, |view| successor(placed, tag, view)).await?;
                let Some(heir) = heir else { continue };
                let Some(heir) = tag_cache.image(&heir).await? else { continue };
                self.write(&heir, tag).await?;
                placed.push(heir.top.digest.clone());
                handed_over = true;
                let own = self.wanted.version();
                let heir = tags::describe(&own, heir.summary().version.as_ref().unwrap_or(&own));
                warning!("{tag} named this image, and goes to {heir}");
                report.hold(tag, format!("it went to {heir}"));
            }
            if !handed_over || self.target.is_dry() {
                return Ok(());
            }
        }
        Err(failed!("the floating tags keep changing under this build. Run it again."))
    }

    /// The start check's last word, before `tags` move.
    pub(super) async fn guard(&self, tag_cache: &TagCache<'_>, tags: &[Tag]) -> Result<()> {
        let mut moving = Vec::new();
        for tag in tags.iter().filter(|_| !self.start_check.found.mismatches.is_empty()) {
            if !matches!(tag_cache.named(tag).await?, Named::Nothing) {
                moving.push((tag.clone(), tag_cache.image_unless_withheld(tag).await?));
            }
        }
        self.start_check.guard(self.stores, self.target, &moving).await
    }

    pub(super) async fn attach_all(&self, image: &Published) -> Result<()> {
        // One after another, since each may rewrite the same index.
        for document in &self.attachments {
            self.target.attach(&image.top, document).await?;
        }
        Ok(())
    }

    pub(super) async fn write(&self, image: &Published, tag: &Tag) -> Result<()> {
        let written = self.target.put_manifest(&image.top, Some(tag)).await;
        written.map_err(|error| error.context(format_args!("cannot write the tag {tag}")))?;
        if !self.target.is_dry() {
            step!("Tagged {} as {tag}", image.top.digest.short());
        }
        Ok(())
    }

    pub fn report(&self, image: &Published) -> ImageReport {
        let report = ImageReport::new(self.target, image, self.wanted, &self.attachments);
        ImageReport { start_check: self.start_check.clone(), ..report }
    }
}
