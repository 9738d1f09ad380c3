//! Rebases one image of a run.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tokio::sync::Mutex;

use super::draft::Draft;
use super::jobs::Job;
use super::report::{Outcome, Standing};
use super::request::RebaseRequest;
use crate::commands::certificates::TrustReader;
use crate::commands::publish::layers::{self, Wanted};
use crate::commands::publish::{
    Assembly, Carried, ImageReport, LayerReport, Publication, adopt_base, check_immutability, consult,
};
use crate::commands::start_check::examine;
use crate::image::{ImageName, Location, Published, Record, RecordedBase};
use crate::plan;
use crate::store::{Access, ResolvedBase, Store, Stores, TagCache};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result, failed, input};
use crate::support::log::warning;
use crate::tags::{Rebase, Tag};

/// The tags that this run has written for one version in one repository, each with the image that it was taken from.
/// The names of a version take turns at it, so that no image is made twice.
type Written = Rc<Mutex<HashMap<Tag, Digest>>>;

pub struct Run<'a> {
    stores: &'a Stores,
    request: &'a RebaseRequest,
    certificates: TrustReader,
    named: HashMap<&'a Location, Vec<Tag>>,
    written: RefCell<HashMap<(Location, String), Written>>,
    /// The AuroraVersions that this run makes or keeps, which must not be taken for new releases.
    made: RefCell<HashMap<Location, Vec<String>>>,
    /// The base tags that the user has been warned of leaving.
    left: RefCell<HashSet<String>>,
}

impl<'a> Run<'a> {
    pub fn new(stores: &'a Stores, request: &'a RebaseRequest, jobs: &'a [Job]) -> Self {
        let mut named: HashMap<&Location, Vec<Tag>> = HashMap::new();
        for Job { name, tags, .. } in jobs {
            let own = name.tag.clone().unwrap_or_else(Tag::latest);
            named.entry(&name.location).or_default().extend(tags.iter().cloned().chain([own]));
        }
        let (certificates, written, made, left) = Default::default();
        Self { stores, request, certificates, named, written, made, left }
    }

    pub async fn rebase(&self, job: &Job) -> Result<Outcome> {
        let (name, request) = (&job.name, self.request);
        let target = self.stores.open(&name.location, Access::write_unless(request.dry_run))?;
        let tag_cache = TagCache::new(&target);
        let surveyed = ImageName { digest: job.digest.clone().or(name.digest.clone()), ..name.clone() };
        let (old, listed) = tokio::try_join!(target.named(&surveyed), tag_cache.tags())?;
        let record = old.require_record()?;
        if record.temporary && !is_promoted(&tag_cache, &old, record).await? {
            return Err(input!("it is a temporary build. Promote it with `architect retag` first, or build it again."));
        }
        let chosen = request.bases.get(&name.location.host().cloned());
        let base_name =
            chosen.cloned().map_or_else(|| request.base_registry.base_of(&name.location, &record.base), Ok)?;
        let platforms = record.platform_choice()?;
        let (source, carried) =
            tokio::try_join!(self.stores.base(&base_name, &platforms), Carried::find(&target, &old))?;
        let Draft { record: mut wanted, needs, mut layers } = self.draft(&target, record, &source).await?;
        self.warn_of_pinning(&record.base, &wanted.base, chosen.is_some());
        let rebase = Rebase {
            old: old.summary(),
            base_name: wanted.base.name.clone(),
            base_digest: wanted.base.digest.clone(),
            exact: base_name.digest.is_some(),
            refreshed: request.refresh.as_ref().map(|_| wanted.build()),
            hand_set: request.move_tags.clone(),
        };
        let is_up_to_date = record.base.digest == wanted.base.digest && record.build() == wanted.build();
        if is_up_to_date && chosen.is_none() {
            // Under `--base-registry` the same base has another name, which is nothing to warn of.
            wanted.base.name.clone_from(&record.base.name);
        }
        // Without a tag, a name means `latest` or a layout's only image.
        let tag = name.tag.clone().or_else(|| Some(Tag::latest()).filter(|_| listed.iter().any(|tag| tag == "latest")));
        let mut tags: Vec<Tag> = tag.filter(|_| name.digest.is_none()).into_iter().chain(job.tags.clone()).collect();
        tags.retain(|tag| *tag != record.aurora_version);

        let key = (name.location.clone(), record.app_version.clone());
        let written = Rc::clone(self.written.borrow_mut().entry(key).or_default());
        let mut written = written.lock().await;
        // This run may have met the image under another name first, and so moved this one before it was read.
        let previous = tags.iter().find_map(|tag| written.get(tag)).unwrap_or(&old.top.digest).clone();
        self.made.borrow_mut().entry(name.location.clone()).or_default().push(wanted.aurora_version.to_string());
        let before = || [listed, &self.made.borrow()[&name.location]].concat();
        if !is_up_to_date
            && !tags.iter().any(|tag| rebase.own_tags().contains(tag))
            && let Some(other) = self.superseding_tag(&tag_cache, &rebase, &wanted).await?
        {
            let reason =
                format!("{other} names a later build that needs the same AuroraVersion. Rebase that one, and use it");
            return Ok(Outcome::held(ImageReport::new(&target, &old, record, &[]), previous, reason));
        }

        if wanted.aurora_version != record.aurora_version {
            carried.check()?;
        }
        carried.note_in(&mut wanted);
        let existing = tag_cache.listed_image(&wanted.aurora_version).await?;
        check_immutability(&tag_cache, &wanted, existing.as_deref()).await?;
        let earlier: Vec<&Published> = existing.as_deref().into_iter().chain([&*old]).collect();
        let examined = examine(self.stores, &target, &source, request.start_check, needs, Some(&old), &earlier).await?;
        examined.note_in(&mut wanted);
        layers.extend(examined.directories.map(|spec| Wanted::spec(spec, false)));
        let (image, layers) = match existing {
            Some(existing) if target.is_complete(&existing).await? => (existing, Vec::new()),
            Some(_) => return Err(lost_layers()),
            None => self.put_image(&target, &source, wanted.clone(), &layers).await?,
        };
        let (stores, attachments, start_check) = (self.stores, carried.documents, examined.check);
        let verify = request.verify.as_ref();
        let publication =
            Publication { stores, target: &target, wanted: &wanted, attachments, start_check, verify, is_copy: false };
        let mut report = publication.move_tags(image, &rebase, &self.named[&name.location], before).await?;
        report.note_actions(layers);
        written.extend(report.replaced.clone().into_iter().filter(|(tag, _)| report.written_tags.contains(tag)));
        let was_moved = tags.iter().any(|tag| written.contains_key(tag));
        Ok(Outcome::new(report, previous, &Standing { tags, was_moved, is_up_to_date }))
    }

    async fn draft(&self, target: &Store, record: &Record, source: &ResolvedBase) -> Result<Draft> {
        let draft = Draft::on_base(record, source)?;
        let Some(refresh) = &self.request.refresh else { return Ok(draft) };
        if record.facts().is_some_and(|facts| record.layering < plan::layering_format(facts.technology())) {
            warning!("an earlier Architect laid out its bundle, so some fixes reach it only with a new build.");
        }
        let numbers = |version: &str| semver::Version::parse(version).ok();
        if numbers(&refresh.builder_version).zip(numbers(&record.builder_version)).is_some_and(|(new, old)| new < old) {
            let (old, new) = (&record.builder_version, &refresh.builder_version);
            warning!(
                "its builder version goes down from {old} to {new}. If that is not meant, give --builder-version."
            );
        }
        let own = match &refresh.trust {
            Some(_) => None,
            None => self.certificates.of(target, record).await?,
        };
        draft.refreshed(source, &refresh.builder_version, refresh.trust.as_ref().or(own.as_ref()))
    }

    async fn superseding_tag(&self, tag_cache: &TagCache<'_>, rebase: &Rebase, wanted: &Record) -> Result<Option<Tag>> {
        tag_cache.look_ahead(&rebase.own_tags()).await?;
        let found = consult(self.stores, tag_cache, |view| rebase.superseding_tag(view)).await?;
        let Some((tag, refresh)) = found.as_ref().zip(self.request.refresh.as_ref()) else { return Ok(found) };
        // Two builds that differ only in what the refresh replaces become one.
        let other = tag_cache.image(tag).await?.and_then(|image| image.record.clone());
        let refreshed = other.map(|other| Record {
            builder_version: wanted.builder_version.clone(),
            trust: if refresh.trust.is_some() { wanted.trust.clone() } else { other.trust.clone() },
            ..other
        });
        Ok(found.filter(|_| refreshed.is_none_or(|other| other.build() != wanted.build())))
    }

    /// The whole image, in the store, and what was done for the layers that are new to it.
    async fn put_image(
        &self,
        target: &Store,
        source: &ResolvedBase,
        mut record: Record,
        wanted: &[Wanted],
    ) -> Result<(Rc<Published>, Vec<LayerReport>)> {
        let kept = wanted.iter().filter_map(|layer| match layer {
            Wanted::Recorded(layer) => Some(&layer.digest),
            Wanted::Spec { .. } => None,
        });
        let own = async {
            let (layers, reports) = layers::put_all(target, wanted, &record.layers).await?;
            record.layers = layers;
            let assembly = Assembly::new(target, source, &record, self.request.created)?;
            assembly.put_configs(target).await.map(|()| (assembly, reports))
        };
        let (is_complete, base_reports, (assembly, own_reports)) =
            tokio::try_join!(target.has_blobs(kept), adopt_base(target, source), own)?;
        if !is_complete {
            return Err(lost_layers());
        }
        assembly.put_children(target).await?;
        Ok((assembly.image, base_reports.into_iter().chain(own_reports).collect()))
    }

    fn warn_of_pinning(&self, old: &RecordedBase, new: &RecordedBase, is_chosen: bool) {
        if !is_chosen && old.is_pinned() {
            warning!(
                "it is pinned to {}, which never moves, so no patch reaches it. Rebase it --from a base tag that does.",
                old.name
            );
        }
        if new.is_pinned() && !old.is_pinned() && self.left.borrow_mut().insert(old.name.clone()) {
            warning!(
                "{} never moves, so images that come to follow it are pinned, and later patches pass them by. To roll \
                 back and still follow the base tag, give --from {}@{} in the first place.",
                new.name,
                old.name,
                new.digest
            );
        }
    }
}

/// A retention rule may have deleted the AuroraVersion, so the tags that the image asked for count too.
async fn is_promoted(tag_cache: &TagCache<'_>, image: &Published, record: &Record) -> Result<bool> {
    let asked = record.claim().tags()?.into_iter().map(|(_, tag)| tag);
    for tag in [record.aurora_version.clone()].into_iter().chain(asked) {
        if tag_cache.image(&tag).await?.is_some_and(|named| named.top.digest == image.top.digest) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn lost_layers() -> Error {
    failed!("it has lost some of its layers. Build it again.")
}
