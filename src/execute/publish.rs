//! Carries out the publication plan of a build, a retag, a promotion or a rebase.

use std::cell::RefCell;

use futures_util::future::try_join_all;

use super::attachments::Documents;
use super::options::Options;
use super::ready::ReadyImage;
use super::report::{ImageReport, LayerReport};
use super::repository::Repository;
use super::signer::{Statements, lacks_signature, sign_and_attest};
use super::tag_writer::{MOST_ROUNDS, TagWriter, never_settles};
use crate::http::Payload;
use crate::image::RecordedBuild;
use crate::image::attachment::{self, Attachments};
use crate::plan::provenance::Origin;
use crate::policy::publication::{self, Plan, TagWrite};
use crate::policy::successor::{self, Progress, Successions};
use crate::policy::{Goal, Intent, Trusted, withdrawal};
use crate::store::{TagLock, WithdrawalNote};
use crate::support::error::Result;
use crate::support::log::{step, warning};
use crate::tags::Tag;
use crate::tags::version::AppVersion;

pub struct Publication<'a> {
    /// As it was when the command began.
    first: &'a Repository<'a>,
    options: &'a Options,
    intent: Intent<'a>,
    documents: Documents,
    layers: Vec<LayerReport>,
    origin: Origin,
    /// Those that make `--tag-overwrite` last.
    notes: RefCell<Vec<WithdrawalNote>>,
}

impl<'a> Publication<'a> {
    pub fn new(
        first: &'a Repository<'a>,
        options: &'a Options,
        ReadyImage { image, documents, certificates, start_check, layers }: ReadyImage,
        (wanted, goal, origin): (&'a RecordedBuild, Goal, Origin),
    ) -> Self {
        let brought = Attachments { has_sbom: documents.sbom().is_some(), ..Attachments::default() };
        let (repository, choices) = (first.store.signed_name(), &options.choices);
        let has_trusted_sbom = documents.trusted_sbom().is_some();
        let intent =
            Intent { image, wanted, goal, start_check, brought, has_trusted_sbom, certificates, repository, choices };
        Self { first, options, intent, documents, layers, origin, notes: RefCell::default() }
    }

    /// For an image that comes from another repository, with all that is attached to it there.
    pub fn bringing(mut self, attachments: Attachments) -> Self {
        self.intent.brought =
            Attachments { has_sbom: attachments.has_sbom || self.intent.brought.has_sbom, ..attachments };
        self
    }

    pub fn documents(&self) -> &Documents {
        &self.documents
    }

    /// The plan for the repository as it was when the command began.
    pub async fn preview(&self) -> Result<Plan> {
        self.plan(self.first, self.options.verifier.is_some()).await
    }

    pub async fn publish(self) -> Result<ImageReport> {
        let (plan, repository, lock) = self.verified_plan().await?;
        let withheld = Vec::from_iter(repository.tags.withheld().iter().map(Tag::to_string));
        if !withheld.is_empty() {
            warning!(
                "the registry withholds {}, so the tag list alone decides. What they name could not be checked for a \
                 higher version, other content or a newer base, and is not reused.",
                withheld.join(", ")
            );
        }
        let mut report = self.report(&plan);
        if self.options.dry_run {
            plan.successions.writes.iter().for_each(|write| report.pass_on(write));
            plan.successions.warnings.iter().for_each(|warning| warning!("{warning}"));
        } else {
            self.prepare(&lock, &plan, &mut report).await?;
            self.write_tags(&lock, plan, &repository, &mut report).await?;
        }
        report.note_actions(self.layers);
        Ok(report)
    }

    /// What the plan will have done, short of its successions.
    pub fn report(&self, plan: &Plan) -> ImageReport {
        plan.warnings.iter().for_each(|warning| warning!("{warning}"));
        let writes = plan.steps.concat();
        ImageReport {
            tags: plan.tags.clone(),
            written_tags: writes.iter().map(|write| write.tag.clone()).collect(),
            tag_writes: writes,
            held_tags: plan.held.clone(),
            withdrawals: self.notes.borrow().clone(),
            kept: plan.kept,
            sbom: self.documents.sbom().map(|sbom| sbom.digest().clone()),
            signed_by: self.first.stores.signing().key.as_ref().map(|key| key.public.fingerprint.clone()),
            provenance: plan.attestations.provenance,
            start_check: self.intent.start_check.clone(),
            dry_run: self.options.dry_run,
            ..ImageReport::new(self.first.store, &plan.image, self.intent.wanted)
        }
    }

    async fn plan(&self, repository: &Repository<'_>, may_get_signed: bool) -> Result<Plan> {
        if !matches!(self.intent.goal, Goal::Temporary(_)) {
            repository
                .tags
                .look_ahead(self.intent.goal.tags()?.iter().chain([&self.intent.wanted.aurora_version]))
                .await?;
        }
        if let Some(claim) = self.intent.goal.claim().filter(|claim| claim.overwrite) {
            let name = &self.intent.repository;
            let new = repository.evaluate(|it| withdrawal::of_overwrite(claim, name, it.view()?)).await?;
            repository.store.assume(&new);
            let reason = Some(format!("--tag-overwrite gave the tags to {}", claim.version));
            self.notes.borrow_mut().extend(new.into_iter().map(|it| WithdrawalNote::now(it, reason.clone())));
        }
        repository.evaluate(|snapshot| publication::plan(snapshot, &self.intent, may_get_signed)).await
    }

    /// A plan from a snapshot that is fresh, or that shows nothing to do, for an image that `--verify` has passed.
    async fn verified_plan(&self) -> Result<(Plan, Repository<'a>, TagLock)> {
        let (Repository { stores, store, tags, .. }, verifier) = (self.first, self.options.verifier.as_ref());
        // A layout's tags count only under its lock.
        let mut may_be_idle = tags.has_seen(&self.intent.wanted.aurora_version) && !store.is_layout();
        let mut verified = None;
        loop {
            let lock = store.lock_tags().await?;
            let repository = match &self.intent.goal {
                _ if may_be_idle => self.first.clone(),
                // These ask only what each tag names.
                Goal::Rebase { .. } | Goal::Temporary(_) if !store.is_layout() => {
                    Repository { tags: tags.with_same_list().only_for(self.only_version().await?), ..*self.first }
                }
                _ => self.first.again(),
            };
            let plan = self.plan(&repository, verifier.is_some() && verified.is_none()).await?;
            if std::mem::take(&mut may_be_idle) && !plan.is_idle() {
                continue;
            }
            let digest = &plan.image.top.digest;
            match verifier.filter(|_| verified.as_ref() != Some(digest)) {
                Some(verifier) if self.lets_in(&plan).await? => {
                    if self.options.dry_run {
                        step!("A real run would now verify the image with {}", verifier.program);
                        return Ok((plan, repository, lock));
                    }
                    // That takes long, so the tags are not kept locked, and are planned anew afterwards.
                    drop(lock);
                    verifier.run(stores.signing(), store, &plan.image).await?;
                    store.forget_referrers(digest);
                    verified = Some(digest.clone());
                }
                _ => return Ok((plan, repository, lock)),
            }
        }
    }

    /// A rebase takes no tag from another version, unless that is withdrawn.
    async fn only_version(&self) -> Result<Option<AppVersion>> {
        let Goal::Rebase { rule, .. } = &self.intent.goal else { return Ok(None) };
        let has_withdrawals = self.first.withdrawals().await?.in_force().next().is_some();
        Ok(rule.old.version.clone().filter(|_| !has_withdrawals))
    }

    /// A signature lets an image into a cluster, as a tag does.
    async fn lets_in(&self, plan: &Plan) -> Result<bool> {
        match &self.first.stores.signing().key {
            Some(key) if plan.steps.is_empty() => lacks_signature(key, self.first.store, &plan.image, &plan.tags).await,
            _ => Ok(!plan.steps.is_empty()),
        }
    }

    /// All that must be in the store before a tag names the image.
    async fn prepare(&self, lock: &TagLock, plan: &Plan, report: &mut ImageReport) -> Result<()> {
        let (store, key, image) = (self.first.store, self.first.stores.signing().key.as_ref(), &plan.image);
        if key.is_some() && !plan.kept {
            // Harbor takes no signature of an image that it does not have.
            store.put_manifest(&image.top).await?;
        }
        if let Some((bytes, sbom)) = self.documents.remade.clone().zip(self.documents.sbom()) {
            store.put_blob(sbom.digest(), &Payload::Memory(bytes), "sbom").await?;
        }
        // One after another, since each may rewrite the same index.
        for document in self.documents.all() {
            // An image that this run did not make may have one that another release wrote, with other bytes.
            let kind = document.media_type().as_ref();
            let is_noted = image.record.as_ref().is_some_and(|record| record.notes(document));
            match if is_noted { None } else { store.attachment_now(&image.top.digest, kind).await? } {
                Some(present) if kind == attachment::SBOM => report.sbom = Some(present.digest().clone()),
                Some(_) => {}
                None => store.attach(lock, &image.top, document).await?,
            }
        }
        let origin = if plan.kept { &Origin::Record } else { &self.origin };
        let sbom = self.documents.trusted_sbom();
        let statements = Statements { tags: &plan.tags, attestations: plan.attestations, origin, sbom };
        sign_and_attest(key, (store, lock), image, statements).await
    }

    async fn write_tags(
        &self,
        lock: &TagLock,
        plan: Plan,
        planned_on: &Repository<'_>,
        report: &mut ImageReport,
    ) -> Result<()> {
        let (store, writer) = (self.first.store, TagWriter { repository: self.first, lock });
        writer.note(&report.withdrawals).await?;
        let mut progress = plan.progress(&self.intent, planned_on.tags.some_tags().await?.0.to_vec());
        for step in &plan.steps {
            let outcomes = try_join_all(step.iter().map(|write| self.write_own(&writer, &plan.image, write))).await?;
            for (TagWrite { tag, .. }, is_written) in step.iter().zip(outcomes) {
                if is_written {
                    progress.written.insert(tag.clone());
                } else {
                    report.tag_writes.retain(|write| write.tag != *tag);
                    report.hold(tag, "someone else moved it during this run".to_owned());
                }
            }
        }
        self.reconcile(&writer, plan.successions, progress, report).await?;
        store.restore_cosign_blobs(lock).await?;
        store.finish(&plan.image, &report.tags).await
    }

    /// A rebase reads each tag again just before, which is the nearest that a registry comes to compare-and-swap.
    async fn write_own(&self, writer: &TagWriter<'_>, image: &Trusted, write: &TagWrite) -> Result<bool> {
        if let (Goal::Rebase { .. }, Some(previous)) = (&self.intent.goal, &write.previous_digest) {
            let now = self.first.again().tags.named(&write.tag).await?;
            if !now.image().is_some_and(|now| [previous, &write.digest].contains(&&now.digest)) {
                return Ok(false);
            }
        }
        writer.write(image, &write.tag).await.map(|()| true)
    }

    /// Passes tags on until a new snapshot shows no successor.
    async fn reconcile(
        &self,
        writer: &TagWriter<'_>,
        mut next: Successions,
        mut progress: Progress,
        report: &mut ImageReport,
    ) -> Result<()> {
        let (mut is_outdated, mut on_base) = (progress.may_have_overwritten(&self.intent), Ok(()));
        for _ in 0..MOST_ROUNDS {
            for write in &next.writes {
                writer.pass_on(write).await?;
                warning!("{} goes to {}, and not to this image", write.tag, write.described);
                report.pass_on(write);
                progress.note(write);
                is_outdated = true;
            }
            if !std::mem::take(&mut is_outdated) {
                next.warnings.iter().for_each(|warning| warning!("{warning}"));
                return on_base;
            }
            let now = self.first.again();
            now.tags.tags().await?;
            progress.known.extend(now.store.written_in_run());
            next = now.evaluate(|snapshot| successor::reconcile(snapshot, &self.intent, &progress)).await?;
            // The base may have been withdrawn since the plan was made.
            on_base = now.evaluate(|it| Ok(withdrawal::check_base(&self.intent.wanted.base, it.view()?))).await?;
        }
        Err(never_settles())
    }
}
