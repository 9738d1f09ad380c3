//! Withdraws one version of a base from every chosen repository.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::report::WithdrawnIn;
use super::request::WithdrawRequest;
use crate::commands::rebase::{FleetEntry, Moved, RebaseJob, Rebaser};
use crate::execute::{Repository, RollbackRun};
use crate::fleet::events::Events;
use crate::fleet::selection::{Chosen, Omissions, RecordedBases, Scan, scan};
use crate::image::{Location, Published, RecordedBase, RecordedBuild};
use crate::policy::rebase::is_released;
use crate::policy::withdrawal::base_before;
use crate::store::Stores;
use crate::support::deadline::within;
use crate::support::error::{Result, input};
use crate::support::log::{self, Level, warning};
use crate::tags::{Tag, WithdrawalKind, spell};

/// What the scan found of one image.
enum ImageBase {
    /// Another tool built it.
    Unknown,
    Other,
    /// With the name of its base tag.
    Withdrawn(String),
}

/// What the scan found of all images together.
#[derive(Default)]
struct Evidence {
    /// The labels that the version has among the AuroraVersions, and among earlier withdrawals.
    built: BTreeSet<String>,
    noted: BTreeSet<String>,
    /// One image for each base tag.
    samples: BTreeMap<String, (Location, RecordedBuild)>,
    /// The base before, by the base tag and the repository that has an image on it.
    before: BTreeMap<(String, String), RecordedBase>,
}

struct BaseWithdrawal<'a> {
    stores: &'a Stores,
    request: &'a WithdrawRequest,
    version: String,
    timeout: Duration,
    evidence: RefCell<Evidence>,
    rebaser: Rebaser<'a>,
}

pub async fn withdraw(
    stores: &Stores,
    events: &Events,
    request: &WithdrawRequest,
    version: &str,
    timeout: Duration,
) -> Result<(Vec<WithdrawnIn>, Omissions)> {
    let rebaser = Rebaser::new(stores, &request.rebase, Vec::new());
    let this =
        BaseWithdrawal { stores, request, version: spell(version), timeout, evidence: RefCell::default(), rebaser };
    let found = this.scan().await?;
    let label = this.label().await?;
    let one = async |(location, images): (&Location, &[(Chosen, Result<ImageBase>)])| {
        WithdrawnIn::after(events, location, async |done| this.withdraw_in(location, images, &label, done).await).await
    };
    let ours =
        found.by_repository().filter(|(_, images)| images.iter().any(|(_, it)| !matches!(it, Ok(ImageBase::Unknown))));
    let mut all: Vec<WithdrawnIn> =
        stream::iter(ours).map(&one).buffered(request.rebase.selection.jobs).collect().await;

    // A build may have ended between the scan and the note. Any later one finds the note by itself.
    let has_noted = |done: &WithdrawnIn| !done.rollback.withdrawals.is_empty() && done.exit_status() == 0;
    if !request.undo && !request.rebase.options.dry_run && all.iter().any(has_noted) {
        for (location, images) in this.scan().await?.by_repository() {
            let is_left = images.iter().any(|(_, it)| matches!(it, Ok(ImageBase::Withdrawn(_))));
            if let Some(done) =
                all.iter_mut().find(|done| is_left && has_noted(done) && done.image == location.to_string())
            {
                done.extend(one((location, images)).await);
            }
        }
    }
    Ok((all, found.omissions))
}

impl BaseWithdrawal<'_> {
    async fn scan(&self) -> Result<Scan<ImageBase>> {
        let inspect = async |repository: &Repository<'_>, _: &Chosen, image: &Rc<Published>| {
            let Some(record) = &image.record else { return Ok(ImageBase::Unknown) };
            let (base, location) = (&record.base, &repository.store.location);
            let label = RecordedBase { version: self.version.clone(), ..base.clone() }.label();
            let (listed, withdrawals) = (repository.tags.tags().await?, repository.withdrawals().await?);
            let (ending, own_ending) = (format!("-{label}"), format!("-{}", self.version));
            {
                let mut evidence = self.evidence.borrow_mut();
                let is_built = || base.label() == label || listed.iter().any(|tag| tag.ends_with(&ending));
                if !evidence.built.contains(&label) && is_built() {
                    evidence.built.insert(label.clone());
                }
                let noted = withdrawals.all().iter().filter(|it| it.kind == WithdrawalKind::Base);
                evidence.noted.extend(noted.map(|it| it.subject.clone()).filter(|it| it.ends_with(&own_ending)));
                evidence.samples.entry(base.name.clone()).or_insert_with(|| (location.clone(), record.build.clone()));
            }
            if self.request.undo || base.label() != label {
                return Ok(ImageBase::Other);
            }
            if !repository.evaluate(|snapshot| is_released(snapshot, image)).await? {
                warning!("it is a temporary build on that base. It stays, and cannot be promoted.");
                return Ok(ImageBase::Other);
            }
            let key = (base.name.clone(), location.to_string());
            if !self.evidence.borrow().before.contains_key(&key) {
                let before = repository.evaluate(|snapshot| base_before(snapshot, base)).await?;
                self.evidence.borrow_mut().before.extend(before.map(|before| (key, before)));
            }
            Ok(ImageBase::Withdrawn(base.name.clone()))
        };
        scan(self.stores, &self.request.rebase.selection, self.timeout, inspect).await
    }

    /// The base's name and version. Nothing need be built on it yet, if a base tag names it.
    async fn label(&self) -> Result<String> {
        let (Evidence { built, noted, samples, before }, version) = (self.evidence.take(), &self.version);
        self.evidence.borrow_mut().before = before;
        if self.request.undo && noted.is_empty() {
            return Err(input!(
                "no base has been withdrawn in version {version} here. `architect status` shows what is."
            ));
        }
        let mut labels = match built.intersection(&noted).next() {
            Some(_) if self.request.undo => &built & &noted,
            _ if self.request.undo || built.is_empty() => noted,
            _ => built,
        };
        let (bases, mut others) =
            (RecordedBases::new(self.stores, &self.request.rebase.base_registry), BTreeSet::new());
        for (location, build) in Some(samples.values()).filter(|_| labels.is_empty()).into_iter().flatten() {
            let now = within(self.timeout, bases.tagged(location, build)).await?.base.recorded();
            labels.extend((spell(&now.version) == *version).then(|| now.label()));
            others.extend([build.base.version.clone(), now.version]);
        }
        match &Vec::from_iter(labels)[..] {
            [label] => Ok(label.clone()),
            [] => Err(input!(
                "no chosen image was ever built on a base of version {version}, and no base tag names one. Check \
                 --base-version: the versions in use are {}.",
                Vec::from_iter(others.into_iter().take(10)).join(", ")
            )),
            several => {
                Err(input!("{} are both of that version. Say which with --only-base NAME.", several.join(" and ")))
            }
        }
    }

    /// The repository's own, or else one that another has.
    fn before(&self, base_name: &str, repository: &Location) -> Option<RecordedBase> {
        let known = &self.evidence.borrow().before;
        let any = || known.values().filter(|base| base.name == base_name).max_by_key(|base| base.numbers());
        known.get(&(base_name.to_owned(), repository.to_string())).or_else(any).cloned()
    }

    async fn withdraw_in(
        &self,
        location: &Location,
        images: &[(Chosen, Result<ImageBase>)],
        label: &str,
        done: &mut WithdrawnIn,
    ) -> Result<()> {
        let on_base = images.iter().filter_map(|(chosen, base)| match base {
            Ok(ImageBase::Withdrawn(name)) => Some((chosen, name)),
            _ => None,
        });
        let (on_base, options) = (Vec::from_iter(on_base), &self.request.rebase.options);
        let left = |tags: &[Tag]| {
            Vec::from_iter(on_base.iter().filter(|(it, _)| it.tags.iter().any(|tag| tags.contains(tag))))
        };
        let store = self.stores.open(location, options.access())?;
        let repository = Repository::new(self.stores, &store);
        let rollback = async {
            let notes = self.request.notes(&repository, WithdrawalKind::Base, label).await?;
            let tags = on_base.iter().flat_map(|(chosen, _)| chosen.tags.iter().rev().cloned()).collect();
            let run = RollbackRun::new(&repository, options, notes, (Vec::new(), tags));
            let plan = run.preview().await?;
            if let Some((chosen, name)) =
                left(&plan.to_rebase).into_iter().find(|(_, name)| self.before(name, location).is_none())
            {
                return Err(input!(
                    "{} would have nothing to name, since no image shows which {name} came before. Give it a good \
                     base first, with: architect rebase '{location}:*' --only-base {name} --from {name}@DIGEST",
                    chosen.name()
                ));
            }
            run.carry_out(plan).await
        };
        done.rollback = within(self.timeout, rollback).await?;

        let mut moved = Moved::new();
        for (chosen, name) in left(&done.rollback.to_rebase) {
            let job = RebaseJob {
                tags: chosen.tags.clone(),
                back_to: self.before(name, location),
                ..RebaseJob::of(chosen.name())
            };
            let outcome = within(self.timeout, self.rebaser.rebase(&job, &[], &mut moved)).await;
            let outcome = outcome.and_then(|outcome| outcome.unless_held("it stays on the withdrawn base"));
            if let Err(error) = &outcome {
                log::write(Level::Error, format_args!("{}: {error}", job.name));
            }
            done.rebases.push(FleetEntry::of(&job, outcome));
        }
        let unread = images.iter().find_map(|(chosen, base)| Some(base.as_ref().err()?.clone().context(chosen.name())));
        unread.map_or(Ok(()), Err)
    }
}
