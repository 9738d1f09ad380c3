//! Rebases one image of a run.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::job::RebaseJob;
use super::report::{Names, Outcome};
use super::request::RebaseRequest;
use super::upgrades::FleetUpgrade;
use crate::execute::{
    Archiver, BaseStep, Documents, ImageReport, InheritedAttachments, Publication, Push, ReadyImage, Repository,
    TrustReader, older_records,
};
use crate::fleet::selection::{DueBase, RecordedBases, pin_of};
use crate::image::record::Settings;
use crate::image::{ImageName, Published, Record, RecordedBase};
use crate::plan::libraries::Inventory;
use crate::plan::provenance::Origin;
use crate::plan::trust::TrustStore;
use crate::plan::upgrade::NewJar;
use crate::plan::{ImagePlan, sbom};
use crate::policy::publication::Existing;
use crate::policy::rebase::{self, Class, PlannedRebase};
use crate::policy::{Droppable, Goal, Trusted, withdrawal};
use crate::store::{ResolvedBase, Store, Stores};
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::support::log::warning;
use crate::tags::{Rebase, Tag};

/// The tags that earlier jobs of the same version have moved, each with the image that it was taken from.
pub type Moved = HashMap<Tag, Digest>;

pub struct Rebaser<'a> {
    stores: &'a Stores,
    request: &'a RebaseRequest,
    bases: RecordedBases<'a>,
    certificates: TrustReader,
    archiver: Archiver,
    pub(super) upgrade: FleetUpgrade,
    /// The base tags that the user has been warned of leaving.
    left: RefCell<HashSet<String>>,
    /// The jobs of one repository begin one after another, and share it.
    last_opened: RefCell<Option<Store>>,
}

/// One image, and what it is to become.
struct Decided {
    source: Trusted,
    base: Rc<ResolvedBase>,
    plan: ImagePlan,
    rule: Rebase,
    /// Those that it was chosen by, and that may move.
    tags: Vec<Tag>,
    class: Class,
    /// Why it is not mended, whatever is upgraded.
    unmended: Vec<String>,
    /// Set once other jars are in its layers.
    libraries: Option<Inventory>,
}

impl<'a> Rebaser<'a> {
    pub fn new(stores: &'a Stores, request: &'a RebaseRequest, jars: Vec<Arc<NewJar>>) -> Self {
        let (bases, archiver) = (
            RecordedBases::new(stores, &request.base_registry),
            Archiver::new(stores, &request.options, "give --no-cds"),
        );
        let upgrade = FleetUpgrade::new(jars, request.options.choices.drops(Droppable::Upgrades));
        Self {
            stores,
            request,
            bases,
            archiver,
            upgrade,
            certificates: TrustReader::default(),
            left: RefCell::default(),
            last_opened: RefCell::default(),
        }
    }

    /// `named` are the tags that the user chose in the job's repository.
    pub async fn rebase(&self, job: &RebaseJob, named: &[Tag], moved: &mut Moved) -> Result<Outcome> {
        let store = self.open(job)?;
        let repository = Repository::new(self.stores, &store);
        let outcome = async {
            let (image, ()) = tokio::try_join!(job.image(&repository.tags), repository.tags.share_list())?;
            let mut decided = match Box::pin(self.decide(&repository, job, &image)).await? {
                Ok(Decided { class: Class::Held(reason), .. }) | Err(reason) => {
                    let report = ImageReport::new(&store, &image, image.require_record()?);
                    return Ok(Outcome::held(report, image.top.digest.clone(), reason));
                }
                Ok(decided) => decided,
            };
            if matches!(decided.class, Class::Behind(None)) && decided.changes_jars() {
                let Decided { source, base, plan, .. } = &mut decided;
                decided.libraries = Some(Box::pin(self.upgrade.make(&repository, source, base, plan)).await?);
            }
            let previous = decided.tags.iter().find_map(|tag| moved.get(tag)).unwrap_or(&image.top.digest).clone();
            let report = Box::pin(self.push(&repository, &decided, named).await?.publish()).await?;
            let own = report.tag_writes.iter().filter(|write| report.written_tags.contains(&write.tag));
            moved.extend(own.filter_map(|write| Some((write.tag.clone(), write.previous_digest.clone()?))));
            let was_moved = decided.tags.iter().any(|tag| moved.contains_key(tag));
            Ok(Outcome::new(report, previous, &decided.names(was_moved)).unless_mended(&decided.unmended))
        };
        let outcome = Box::pin(outcome).await;
        store.close().await;
        outcome
    }

    fn open(&self, job: &RebaseJob) -> Result<Store> {
        let open = || self.stores.open(&job.name.location, self.request.options.access());
        if !job.is_alone {
            return open();
        }
        let mut last = self.last_opened.borrow_mut();
        let store = last.take().filter(|store| store.location == job.name.location).map_or_else(open, Ok)?;
        Ok(last.insert(store).for_another_job())
    }

    /// The outcome for an image that a scan has just read, if what that has read shows that nothing is left to do.
    /// With `is_brief`, it has only what the table shows.
    pub async fn if_current(
        &self,
        repository: &Repository<'_>,
        job: &RebaseJob,
        image: &Rc<Published>,
        is_brief: bool,
    ) -> Result<Option<Outcome>> {
        // A plan does not know whether a signature or a statement is missing.
        let adds = self.stores.signing().key.is_some() || self.request.options.choices.provenance;
        let Some(record) = image.record.as_ref().filter(|record| !adds && !self.may_change(record)) else {
            return Ok(None);
        };
        let due = self.bases.due(repository, image, self.chosen_base(job)).await?;
        if due.base.is_none_or(|due| due.base.digest != record.base.digest) {
            return Ok(None);
        }
        let decided = Box::pin(self.decide(repository, job, image)).await?;
        let Ok(decided @ Decided { class: Class::Current, .. }) = decided else { return Ok(None) };
        let publication = if is_brief {
            // Where no tag moves, only the full report names the attachments.
            let push = self.push_of(repository, &decided);
            let ready = Box::pin(push.keep(decided.source.clone(), Documents::default())).await?;
            self.publication(repository, &decided, ready, &[])
        } else {
            Box::pin(self.push(repository, &decided, &[])).await?
        };
        let plan = publication.preview().await?;
        if !plan.is_idle() {
            return Ok(None);
        }
        let mut outcome = Outcome::new(publication.report(&plan), image.top.digest.clone(), &decided.names(false));
        if is_brief {
            outcome.report.shorten();
        }
        Ok(Some(outcome))
    }

    /// Whether there may be work for an image even on its own base.
    fn may_change(&self, record: &Record) -> bool {
        self.request.refresh.is_some() || self.upgrade.concerns(record)
    }

    fn chosen_base(&self, job: &RebaseJob) -> Option<&ImageName> {
        self.request.bases.get(&job.name.location.host().cloned())
    }

    async fn base(&self, repository: &Repository<'_>, job: &RebaseJob, image: &Published) -> Result<DueBase> {
        let record = image.require_record()?;
        if let Some(back) = &job.back_to {
            return Ok(DueBase {
                base: Some(self.bases.exactly(back, record).await?),
                is_chosen: false,
                withdrawn: None,
            });
        }
        let mut due = self.bases.due(repository, image, self.chosen_base(job)).await?;
        if due.base.is_none() {
            let name = ImageName { digest: None, ..ImageName::parse_recorded(&record.base.name)? };
            let before = repository.evaluate(|it| withdrawal::base_in_place_of(it, &record.base, &name)).await?;
            let own = Some(&record.base).filter(|_| self.may_change(record));
            if let Some(base) = before.as_ref().or(own) {
                due.base = Some(self.bases.exactly(base, record).await?);
            }
        }
        Ok(due)
    }

    /// Else, why the image stays as it is.
    async fn decide(
        &self,
        repository: &Repository<'_>,
        job: &RebaseJob,
        image: &Rc<Published>,
    ) -> Result<Result<Decided, String>> {
        let (request, record) = (self.request, image.require_record()?);
        let source = repository.evaluate(|snapshot| rebase::source(snapshot, image)).await?;
        let DueBase { base, is_chosen: is_base_chosen, withdrawn } = self.base(repository, job, image).await?;
        let has_work = |base: &Rc<ResolvedBase>| base.base.digest != record.base.digest || self.may_change(record);
        let Some(base) = base.filter(|base| withdrawn.is_none() || has_work(base)) else {
            return Ok(Err(format!("{}, so it stays on {}", withdrawn.unwrap_or_default(), record.base.version)));
        };
        image.require_true_to(&base.base)?;
        self.warn_of_pinning(&record.base, &base, is_base_chosen).await;

        let (mut plan, unmended) = self.plan(repository, image, &base).await?;
        let is_changed = request.refresh.is_some() || plan.build.id() != record.id();
        let tags = job.moving_tags(record, repository.tags.tags().await?);
        let rule = Rebase {
            old: image.summary(),
            base_name: plan.build.base.name.clone(),
            base_digest: plan.build.base.digest.clone(),
            exact: base.base.name.digest.is_some(),
            refreshed: is_changed.then(|| plan.build.id()),
            custom_tags: if job.back_to.is_some() { tags.clone() } else { request.move_tags_in(&job.name.location) },
        };
        if plan.build.is_same_as(record) && !is_base_chosen {
            // Under `--base-registry` the same base has another name, which is nothing to warn of.
            plan.build.base.name.clone_from(&record.base.name);
        }
        let refresh = request.refresh.as_ref().map(|refresh| refresh.trust.is_some() || self.drops_certificates());
        let candidate =
            PlannedRebase { source: &source, wanted: &plan.build, rule: &rule, tags: &tags, is_base_chosen, refresh };
        let class = repository.evaluate(|snapshot| rebase::classify(snapshot, &candidate)).await?;
        Ok(Ok(Decided { source, base, plan, rule, tags, class, unmended, libraries: None }))
    }

    /// With the reasons why the image is not mended.
    async fn plan(
        &self,
        repository: &Repository<'_>,
        image: &Published,
        base: &ResolvedBase,
    ) -> Result<(ImagePlan, Vec<String>)> {
        let record = image.require_record()?;
        let mut plan = ImagePlan::rebased(record, older_records::needs(record), &base.base)?;
        if let Some(refresh) = &self.request.refresh {
            if older_records::has_older_layering(record) {
                warning!("an earlier Architect laid out its files, so some fixes reach it only with a new build.");
            }
            let builder = rebase::builder_version(&record.builder_version, refresh.builder_version.as_deref())?;
            plan = plan.refreshed(record, &base.base, builder, self.added(repository, record).await?.as_ref())?;
        }
        let unmended = self.upgrade.plan(repository, image, base, &mut plan).await?;
        let (aurora, own) = (&plan.build.aurora_version, &plan.build.settings);
        let asked = if self.request.no_cds { own.with_archive_of(&Settings::default()) } else { own.clone() };
        let settings = repository.evaluate(|snapshot| rebase::settings(snapshot, aurora, &asked)).await?;
        if settings.cds != asked.cds {
            warning!(
                "{aurora} exists {} a class-data archive, and never changes. Only a new base or builder version can differ.",
                if asked.cds { "without" } else { "with" }
            );
        }
        plan.build.settings = settings;
        Ok((plan, unmended))
    }

    fn drops_certificates(&self) -> bool {
        self.request.options.choices.drops(Droppable::Certificates)
    }

    /// The certificates that the new image adds to its base's.
    async fn added(&self, repository: &Repository<'_>, record: &Record) -> Result<Option<TrustStore>> {
        match &self.request.refresh {
            Some(refresh) if refresh.trust.is_some() || self.drops_certificates() => Ok(refresh.trust.clone()),
            _ => self.certificates.added(repository.store, record).await,
        }
    }

    /// Puts the new image into the store, unless it is there.
    async fn push<'r>(
        &'r self,
        repository: &'r Repository<'r>,
        decided: &'r Decided,
        named: &[Tag],
    ) -> Result<Publication<'r>> {
        let (Decided { source, plan, class, .. }, options) = (decided, &self.request.options);
        let (existing, push) = (decided.existing(), self.push_of(repository, decided));

        // An SBOM describes only images with the same jars.
        let (store, described) = (repository.store, existing.filter(|_| decided.changes_jars()).unwrap_or(source));
        let mut inherited =
            InheritedAttachments::find(self.stores.signing(), store, described, &options.choices).await?;
        if let Some(libraries) = decided.libraries.as_ref().filter(|_| inherited.has_sbom()) {
            inherited.replace_sbom(sbom::of_build(libraries, &plan.build, &store.location.short_name())?);
        }
        if !matches!(class, Class::Current) {
            inherited.keep_sbom_of(source, &options.choices);
            inherited.complete(store, described).await?;
        }
        let ready = match existing {
            Some(image) => push.keep(image.clone(), inherited.documents).await?,
            None => {
                // Nothing is copied for an image that cannot start. The upload that shows the right to push serves the config.
                let added = self.added(repository, source.require_record()?);
                let (_, (), added) =
                    tokio::try_join!(push.on_base.examine(plan), repository.store.check_push(), added)?;
                push.make(Existing::Absent, added.as_ref(), async { Ok(inherited.documents) }).await?
            }
        };
        Ok(self.publication(repository, decided, ready, named))
    }

    fn push_of<'r>(&'r self, repository: &'r Repository<'r>, decided: &'r Decided) -> Push<'r> {
        let Decided { source, base, plan, .. } = decided;
        let recent = decided.existing().into_iter().chain([source]).map(|image| Rc::clone(image)).collect();
        let (mode, archiver) = (self.request.options.choices.start_check, &self.archiver);
        let on_base = BaseStep { repository, base, mode, origin: Some(source), recent, archiver };
        Push { plan, on_base, earlier: Some(source), created: self.request.created }
    }

    fn publication<'r>(
        &'r self,
        repository: &'r Repository<'r>,
        Decided { source, plan, rule, .. }: &'r Decided,
        ready: ReadyImage,
        named: &[Tag],
    ) -> Publication<'r> {
        let goal = Goal::Rebase { rule: Box::new(rule.clone()), source: source.clone(), named: named.to_vec() };
        let origin = Origin::Rebase(repository.store.name_of(&source.top.digest));
        Publication::new(repository, &self.request.options, ready, (&plan.build, goal, origin))
    }

    async fn warn_of_pinning(&self, old: &RecordedBase, source: &ResolvedBase, is_chosen: bool) {
        // Only the warning depends on the answer, and `status` fails where there is none.
        let Ok(Some(pin)) = pin_of(self.stores, source).await else { return };
        let new = source.base.recorded();
        if !is_chosen || new.name == old.name {
            let refresh = if old.is_pinned() { ", with --refresh and a new --builder-version" } else { "" };
            warning!("it is pinned to {}: {pin}. Rebase it --from a base tag that gets patches{refresh}.", old.name);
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

impl Decided {
    /// The image that it is to become, if that is in the store.
    fn existing(&self) -> Option<&Trusted> {
        match &self.class {
            Class::Behind(existing) => existing.as_ref(),
            Class::Current | Class::Held(_) => Some(&self.source),
        }
    }

    fn changes_jars(&self) -> bool {
        self.source.summary().upgrades != self.plan.build.upgrades.mark()
    }

    fn names(&self, was_moved: bool) -> Names<'_> {
        let is_up_to_date = self.source.record.as_ref().is_some_and(|record| self.plan.build.is_same_as(record));
        let is_upgrade = self.changes_jars() && !self.plan.build.upgrades.is_empty();
        Names { tags: &self.tags, was_moved, is_up_to_date, is_upgrade }
    }
}
