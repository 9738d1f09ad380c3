//! Notes withdrawals in a repository, and moves its tags accordingly.

use std::collections::HashSet;

use serde::Serialize;

use super::options::Options;
use super::repository::Repository;
use super::tag_writer::{MOST_ROUNDS, TagWriter, never_settles};
use crate::policy::publication::{HeldTag, TagWrite};
use crate::policy::rollback::{Rollback, RollbackPlan};
use crate::store::WithdrawalNote;
use crate::support::error::Result;
use crate::support::log::step;
use crate::tags::Tag;
use crate::tags::version::AppVersion;

pub struct RollbackRun<'a> {
    repository: &'a Repository<'a>,
    options: &'a Options,
    rollback: Rollback<'a>,
    notes: Vec<WithdrawalNote>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RollbackReport {
    /// Those that this run noted.
    pub withdrawals: Vec<WithdrawalNote>,
    pub tag_writes: Vec<RollbackWrite>,
    pub held_tags: Vec<HeldTag>,
    #[serde(skip)]
    pub to_rebase: Vec<Tag>,
}

#[derive(Serialize)]
pub struct RollbackWrite {
    #[serde(flatten)]
    pub write: TagWrite,
    /// The AuroraVersion of the tag's new image, or the version of another tool's.
    pub to: String,
}

impl<'a> RollbackRun<'a> {
    /// From here on the run obeys the `notes`, which the repository lacks.
    pub fn new(
        repository: &'a Repository<'a>,
        options: &'a Options,
        notes: Vec<WithdrawalNote>,
        (releases, tags): (Vec<AppVersion>, Vec<Tag>),
    ) -> Self {
        repository.store.assume(notes.iter().map(|note| &note.withdrawal));
        let rollback =
            Rollback { releases, tags, repository: repository.store.signed_name(), choices: &options.choices };
        Self { repository, options, rollback, notes }
    }

    /// The plan for the repository as it was when the command began.
    pub async fn preview(&self) -> Result<RollbackPlan> {
        self.plan(self.repository, &HashSet::new()).await
    }

    async fn plan(&self, repository: &Repository<'_>, written: &HashSet<Tag>) -> Result<RollbackPlan> {
        repository.tags.tags().await?;
        repository.tags.look_ahead(&self.rollback.tags()).await?;
        repository.evaluate(|snapshot| self.rollback.plan(snapshot, written)).await
    }

    /// The withdrawals are noted first. So another run that writes a tag at the same time either finds them when it reads
    /// again, or has written before this run reads again.
    pub async fn carry_out(self, preview: RollbackPlan) -> Result<RollbackReport> {
        let (Repository { stores, store, .. }, mut report) = (self.repository, RollbackReport::default());
        let mut verified = HashSet::new();
        let mut verify = async |plan: &RollbackPlan| -> Result<()> {
            let Some(verifier) = &self.options.verifier else { return Ok(()) };
            for write in plan.writes.iter().filter(|write| verified.insert(write.image.top.digest.clone())) {
                if self.options.dry_run {
                    step!("A real run would now verify {} with {}", write.described, verifier.program);
                } else {
                    verifier.run(stores.signing(), store, &write.image).await?;
                }
            }
            Ok(())
        };
        verify(&preview).await?;
        if self.options.dry_run {
            report.add(&preview);
            return Ok(report.finish(self.notes, preview));
        }
        let lock = store.lock_tags().await?;
        let (writer, mut written) = (TagWriter { repository: self.repository, lock: &lock }, HashSet::new());
        writer.note(&self.notes).await?;
        for _ in 0..MOST_ROUNDS {
            let plan = self.plan(&self.repository.again(), &written).await?;
            if plan.writes.is_empty() {
                store.restore_cosign_blobs(&lock).await?;
                return match plan.refusals.first() {
                    Some(refusal) => Err(refusal.clone().context("the withdrawal is noted, but")),
                    None => Ok(report.finish(self.notes, plan)),
                };
            }
            verify(&plan).await?;
            for write in &plan.writes {
                writer.pass_on(write).await?;
                written.insert(write.tag.clone());
            }
            report.add(&plan);
        }
        Err(never_settles())
    }
}

impl RollbackReport {
    pub fn extend(&mut self, later: Self) {
        self.withdrawals.extend(later.withdrawals);
        self.tag_writes.extend(later.tag_writes);
        (self.held_tags, self.to_rebase) = (later.held_tags, later.to_rebase);
    }

    fn add(&mut self, plan: &RollbackPlan) {
        self.tag_writes
            .extend(plan.writes.iter().map(|it| RollbackWrite { write: it.into(), to: it.described.clone() }));
    }

    fn finish(self, withdrawals: Vec<WithdrawalNote>, last: RollbackPlan) -> Self {
        Self { withdrawals, held_tags: last.held, to_rebase: last.to_rebase, ..self }
    }
}
