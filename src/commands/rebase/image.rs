//! Rebases one image of a run.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tokio::sync::Mutex;

use super::draft::Draft;
use super::job::Job;
use super::report::{Outcome, Standing};
use super::request::RebaseRequest;
use crate::commands::cds::{Archiver, Subject};
use crate::commands::certificates::{TrustReader, trust_layer};
use crate::commands::publish::layers::{self, Wanted};
use crate::commands::publish::{
    Assembly, Carried, ImageReport, LayerReport, Publication, adopt_base, check_immutability, consult, lost_layers,
};
use crate::commands::selection::pin_of;
use crate::commands::start_check::{Mode, examine};
use crate::image::{ImageName, Location, Published, Record, RecordedBase, RecordedLayer};
use crate::plan;
use crate::plan::provenance::Origin;
use crate::store::{Access, ResolvedBase, Store, Stores, TagCache};
use crate::support::digest::Digest;
use crate::support::error::{Result, input};
use crate::support::log::warning;
use crate::tags::{Rebase, Tag};

/// The tags that this run has written for one version in one repository, each with the image that it was taken from.
/// The names of a version take turns at it, so that no image is made twice.
type Written = Rc<Mutex<HashMap<Tag, Digest>>>;

pub struct Run<'a> {
    stores: &'a Stores,
    request: &'a RebaseRequest,
    certificates: TrustReader,
    archiver: Archiver<'a>,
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
        let archiver = Archiver::new(stores, "give --no-cds");
        Self { stores, request, certificates, archiver, named, written, made, left }
    }

    /// The outcome for an image that the survey has just read, if nothing is left to do for it. A dry run tells that.
    pub async fn if_current(
        stores: &Stores,
        request: &RebaseRequest,
        tag_cache: &TagCache<'_>,
        job: &Job,
        image: &Published,
    ) -> Option<Outcome> {
        let (record, signing) = (image.record.as_ref()?, stores.signing());
        // Whether a signature is missing is not known in a dry run.
        if signing.key.is_some() || signing.provenance || request.refresh.is_some() {
            return None;
        }
        let run = Run::new(stores, request, std::slice::from_ref(job));
        let source = stores.base(&run.base_name(job, record).ok()?, &record.platform_choice().ok()?).await.ok()?;
        if source.base.digest != record.base.digest {
            return None;
        }
        Box::pin(run.rebase_in(tag_cache, job, image)).await.ok()?.if_current(request.dry_run)
    }

    pub async fn rebase(&self, job: &Job) -> Result<Outcome> {
        let target = self.stores.open(&job.name.location, Access::write_unless(self.request.dry_run))?;
        let tag_cache = TagCache::new(&target);
        let surveyed = ImageName { digest: job.digest.clone().or(job.name.digest.clone()), ..job.name.clone() };
        let (old, _) = tokio::try_join!(tag_cache.given(&surveyed), tag_cache.tags())?;
        let outcome = self.rebase_in(&tag_cache, job, &old).await;
        target.close().await;
        outcome
    }

    fn chosen_base(&self, job: &Job) -> Option<&ImageName> {
        self.request.bases.get(&job.name.location.host().cloned())
    }

    fn base_name(&self, job: &Job, record: &Record) -> Result<ImageName> {
        let recorded = || self.request.base_registry.base_of(&job.name.location, &record.base);
        self.chosen_base(job).cloned().map_or_else(recorded, Ok)
    }

    async fn rebase_in(&self, tag_cache: &TagCache<'_>, job: &Job, old: &Published) -> Result<Outcome> {
        let (name, request, target, listed) = (&job.name, self.request, tag_cache.store, tag_cache.tags().await?);
        let record = old.require_record()?;
        if record.temporary && !is_promoted(tag_cache, old, record).await? {
            return Err(input!("it is a temporary build. Promote it with `architect retag` first, or build it again."));
        }
        let signing = self.stores.signing();
        signing.require_release(target, old).await?;
        let (chosen, base_name) = (self.chosen_base(job), self.base_name(job, record)?);
        let platforms = record.platform_choice()?;
        let (source, carried) =
            tokio::try_join!(self.stores.base(&base_name, &platforms), Carried::find(signing, target, old))?;
        old.require_true_to(&source.base)?;
        let Draft { record: mut wanted, needs, mut layers } = self.draft(target, record, &source).await?;
        self.choose_cds(tag_cache, &mut wanted).await?;
        let is_changed = request.refresh.is_some() || wanted.settings.cds != record.settings.cds;
        self.warn_of_pinning(&record.base, &source, chosen.is_some()).await;
        let rebase = Rebase {
            old: old.summary(),
            base_name: wanted.base.name.clone(),
            base_digest: wanted.base.digest.clone(),
            exact: base_name.digest.is_some(),
            refreshed: is_changed.then(|| wanted.build()),
            hand_set: request.move_tags_in(&name.location),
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
            && let Some(other) = self.superseding_tag(tag_cache, &rebase, &wanted).await?
        {
            let reason =
                format!("{other} names a later build that needs the same AuroraVersion. Rebase that one, and use it");
            return Ok(Outcome::held(ImageReport::new(target, old, record, &[]), previous, reason));
        }

        if wanted.aurora_version != record.aurora_version {
            carried.check()?;
        }
        carried.note_in(&mut wanted);
        let existing = tag_cache.listed_image(&wanted.aurora_version).await?;
        check_immutability(tag_cache, &wanted, existing.as_deref()).await?;
        if let Some(existing) = &existing {
            signing.require_kept(target, &wanted.aurora_version, existing).await?;
        }
        let earlier: Vec<&Published> = existing.as_deref().into_iter().chain([old]).collect();
        let mode = Mode::for_image(request.start_check, &wanted);
        // The upload that shows the right to push is then open for the config.
        let may_push = async { if existing.is_none() { target.check_push().await } else { Ok(()) } };
        let (examined, ()) =
            tokio::try_join!(examine(self.stores, target, &source, mode, needs, Some(old), &earlier), may_push)?;
        examined.note_in(&mut wanted);
        layers.extend(examined.directories.map(|spec| Wanted::spec(spec, false)));
        let (image, layers) = match existing {
            Some(existing) => (existing, Vec::new()),
            None => self.put_image(target, &source, &wanted, &layers, record).await?,
        };
        let (stores, attachments, start_check) = (self.stores, carried.documents, examined.check);
        let (verify, origin) = (request.verify.as_ref(), Origin::Rebase(target.name_of(&old.top.digest)));
        let publication = Publication {
            stores,
            target,
            wanted: &wanted,
            attachments,
            start_check,
            verify,
            is_copy: false,
            origin,
            first_look: tag_cache.clone(),
        };
        let mut report = publication.move_tags(image, &rebase, &self.named[&name.location], before).await?;
        report.note_actions(layers);
        // Taken out, since the report stays in memory until the whole fleet is done.
        let replaced = std::mem::take(&mut report.replaced);
        written.extend(replaced.into_iter().filter(|(tag, _)| report.written_tags.contains(tag)));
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

    /// An AuroraVersion never changes, so one that exists is taken with or without its archive. Else no image could be
    /// rolled back after `--no-cds`.
    async fn choose_cds(&self, tag_cache: &TagCache<'_>, wanted: &mut Record) -> Result<()> {
        let asked = wanted.settings.cds && !self.request.no_cds;
        let existing = tag_cache.listed_image(&wanted.aurora_version).await?;
        wanted.settings.cds = existing.and_then(|image| Some(image.record.as_ref()?.settings.cds)).unwrap_or(asked);
        if wanted.settings.cds != asked {
            warning!(
                "{} exists {} a class-data archive, and never changes. Only a new base or builder version can differ.",
                wanted.aurora_version,
                if asked { "without" } else { "with" }
            );
        }
        Ok(())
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
        record: &Record,
        wanted: &[Wanted],
        old: &Record,
    ) -> Result<(Rc<Published>, Vec<LayerReport>)> {
        let kept = wanted.iter().filter_map(|layer| match layer {
            Wanted::Recorded(layer) => Some(&layer.digest),
            Wanted::Spec { .. } => None,
        });
        let configure = async |mut layers: Vec<RecordedLayer>| {
            let added = match self.request.refresh.as_ref().and_then(|refresh| refresh.trust.clone()) {
                Some(given) => Some(given),
                None => self.certificates.of(target, old).await?,
            };
            let place = layers.iter().take_while(|layer| layer.name != plan::start_check::DIRECTORIES_LAYER).count();
            let (trust, _) = trust_layer(self.stores, target, source, record, added.as_ref(), &old.layers).await?;
            layers.splice(place..place, trust);
            let mut record = Record { layers, ..record.clone() };
            let subject = Subject { target, source, wanted, earlier: Some(old) };
            let archive_report = self.archiver.add_to(&mut record, &subject).await?;
            let assembly = Assembly::new(target, source, &record, self.request.created)?;
            assembly.put_configs(target).await.map(|()| (assembly, archive_report))
        };
        let own = layers::put_all_beside(target, wanted, &record.layers, configure);
        let (is_complete, base_reports, ((assembly, archive_report), own_reports)) =
            tokio::try_join!(target.has_blobs(kept), adopt_base(target, source), own)?;
        if !is_complete {
            return Err(lost_layers());
        }
        assembly.put_children(target).await?;
        Ok((assembly.image, base_reports.into_iter().chain(own_reports).chain(archive_report).collect()))
    }

    async fn warn_of_pinning(&self, old: &RecordedBase, source: &ResolvedBase, is_chosen: bool) {
        // Only the warning depends on the answer, and `status` fails where there is none.
        let Ok(Some(pin)) = pin_of(self.stores, source).await else { return };
        let new = source.base.recorded();
        if !is_chosen || new.name == old.name {
            warning!("it is pinned to {}: {pin}. Rebase it --from a base tag that gets patches.", old.name);
        } else if !old.is_pinned() && self.left.borrow_mut().insert(old.name.clone()) {
            warning!(
                "{} gets no patches, so images that come to follow it are pinned, and later patches pass them by. To roll \
                 back and still follow the base tag, give --from {}@{} in the first place.",
                new.name,
                old.name,
                new.digest
            );
        }
    }
}

/// A retention rule may have deleted the AuroraVersion, so the tags that the image asked for count too.
pub async fn is_promoted(tag_cache: &TagCache<'_>, image: &Published, record: &Record) -> Result<bool> {
    let asked = record.claim().tags()?.into_iter().map(|(_, tag)| tag);
    for tag in [record.aurora_version.clone()].into_iter().chain(asked) {
        if tag_cache.image(&tag).await?.is_some_and(|named| named.top.digest == image.top.digest) {
            return Ok(true);
        }
    }
    Ok(false)
}
