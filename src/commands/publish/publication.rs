//! The steps of tagging that every command shares.

use std::fs::File;
use std::rc::Rc;

use super::report::{HeldTag, ImageReport};
use super::seal;
use super::verify::Verifier;
use crate::commands::start_check::StartCheck;
use crate::image::{Descriptor, ImageName, Published, Record, attachment, immutability};
use crate::plan::provenance::Origin;
use crate::store::{Store, Stores, TagCache};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Result, failed, input};
use crate::support::log::{step, warning};
use crate::tags::version::AppVersion;
use crate::tags::{Named, Need, Tag, Verdict, View};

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
    pub origin: Origin,
    /// The tags as they were when the command began.
    pub first_look: TagCache<'a>,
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
                let digest = base_tag_digest(stores, &name, &view).await?;
                view.base_tags.insert(name, digest);
            }
        }
    }
}

async fn base_tag_digest(stores: &Stores, name: &str, view: &View<'_>) -> Result<Option<Digest>> {
    let name = ImageName::parse_recorded(name)?;
    if name.digest.is_some() {
        return Ok(None);
    }
    let met = view.images.keys().filter_map(|tag| Some(view.image(tag).ok()??.base_digest.as_ref()?.to_string()));
    let found = stores.base_tag(&name, met.collect()).await;
    found.map_err(|error| error.context(format_args!("cannot tell which base {name} is now")))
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

pub fn lost_layers() -> Error {
    failed!("it has lost some of its layers. Build it again.")
}

impl<'a> Publication<'a> {
    /// Asks `rule` about each of `tags`, and does all that must come before them: the checks, the attachments, the
    /// signatures and the AuroraVersion. The image is `made`, unless the AuroraVersion exists. `made` is taken to be
    /// our own work.
    pub(super) async fn begin(
        &self,
        made: Rc<Published>,
        tags: &[Tag],
        rule: impl Fn(&Published, &View<'_>) -> Result<Vec<(Tag, Verdict)>, Need>,
    ) -> Result<Decided<'a>> {
        let mut verified = None;
        // Where the first look shows nothing to do, a second adds nothing. A layout's tags count only under its lock.
        let mut is_first = self.first_look.has_seen(&self.wanted.aurora_version) && !self.target.is_layout();
        let mut decided = loop {
            let look = match &self.origin {
                _ if is_first => self.first_look.clone(),
                // Its rule asks only what each tag names.
                Origin::Rebase(_) if !self.target.is_layout() => self.first_look.with_same_list(),
                _ => TagCache::new(self.target),
            };
            let decided = self.decide(look, Rc::clone(&made), tags, &rule).await?;
            if std::mem::take(&mut is_first) && !decided.writes.is_empty() {
                continue;
            }
            // A rebase that moves no tag does not ask, and the other commands have asked already.
            let is_unchecked =
                matches!(self.origin, Origin::Rebase(_)) && decided.report.kept && !decided.writes.is_empty();
            if is_unchecked && !self.target.is_complete(&decided.image).await? {
                return Err(lost_layers());
            }
            self.guard(&decided.tag_cache, &decided.writes).await?;
            let (image, signing) = (Rc::clone(&decided.image), self.stores.signing());
            let Some(verifier) = self.verify.filter(|_| verified.as_ref() != Some(&image.top.digest)) else {
                break decided;
            };
            // A signature lets an image into a cluster, as a tag does.
            let is_tagged = decided.report.kept && decided.writes.is_empty();
            if is_tagged && !seal::is_due(signing, self.target, &image, &decided.report.tags).await? {
                break decided;
            }
            // That takes long, so the tags are not kept locked, and are decided anew afterwards.
            drop(decided);
            verifier.run(signing, self.target, &image).await?;
            verified = Some(image.top.digest.clone());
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
        self.prepare(image, tag_cache, report).await?;
        if !report.kept {
            self.write(image, &self.wanted.aurora_version).await?;
            report.written_tags.push(self.wanted.aurora_version.clone());
        }
        report.written_tags.extend(writes.clone());
        Ok(decided)
    }

    async fn decide(
        &self,
        tag_cache: TagCache<'a>,
        made: Rc<Published>,
        tags: &[Tag],
        rule: impl Fn(&Published, &View<'_>) -> Result<Vec<(Tag, Verdict)>, Need>,
    ) -> Result<Decided<'a>> {
        let aurora = &self.wanted.aurora_version;
        let lock = self.target.lock_tags().await?;
        tag_cache.look_ahead(tags.iter().chain([aurora])).await?;
        let existing =
            tag_cache.image(aurora).await.map_err(|error| error.context(format_args!("cannot check {aurora}")))?;
        check_immutability(&tag_cache, self.wanted, existing.as_deref()).await?;
        check_same_digest(aurora, existing.as_deref().filter(|_| self.is_copy), &made)?;
        if let Some(other) = existing.as_ref().filter(|existing| existing.top.digest != made.top.digest) {
            self.stores.signing().require_kept(self.target, aurora, other).await?;
        }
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

    /// The start check's last word, before `tags` move.
    pub(super) async fn guard(&self, tag_cache: &TagCache<'_>, tags: &[Tag]) -> Result<()> {
        let mut moving = Vec::new();
        for tag in tags.iter().filter(|_| !self.start_check.found.mismatches.is_empty()) {
            if !matches!(tag_cache.named(tag).await?, Named::Nothing) {
                // What a stranger's image says of its base excuses nothing.
                let image = tag_cache.image_unless_withheld(tag).await?;
                moving.push((tag.clone(), self.stores.signing().trusted(self.target, image).await?));
            }
        }
        self.start_check.guard(self.stores, self.target, &moving).await
    }

    /// All that must be in the store before `report.tags` name the image. `before` knows what they name now.
    pub(super) async fn prepare(
        &self,
        image: &Published,
        before: &TagCache<'_>,
        report: &mut ImageReport,
    ) -> Result<()> {
        let signing = self.stores.signing();
        if signing.key.is_some() && !report.kept {
            // Harbor takes no signature of an image that it does not have.
            self.target.put_manifest(&image.top, None).await?;
        }
        self.attach_all(image, report).await?;
        seal::sign(signing, before, image, &report.tags).await?;
        report.signed_by = signing.key.as_ref().map(|key| key.public.fingerprint.clone());
        let origin = if report.kept { &Origin::Record } else { &self.origin };
        let sbom = attachment::find(&self.attachments, attachment::SBOM);
        report.provenance = seal::attest(signing, self.target, image, origin, sbom).await?;
        Ok(())
    }

    async fn attach_all(&self, image: &Published, report: &mut ImageReport) -> Result<()> {
        // One after another, since each may rewrite the same index.
        for document in &self.attachments {
            // An image that this run did not make may have one that another release wrote, with other bytes.
            let kind = document.media_type().as_ref();
            let present = match image.record.as_ref().is_some_and(|record| record.notes(document)) {
                true => None,
                false => self.target.attachment_now(&image.top.digest, kind).await?,
            };
            match present {
                Some(present) if kind == attachment::SBOM => report.sbom = Some(present.digest().clone()),
                Some(_) => {}
                None => self.target.attach(&image.top, document).await?,
            }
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
        ImageReport { start_check: self.start_check.for_report(), ..report }
    }
}
