//! Withdraws the releases that the user named.

use std::time::Duration;

use super::report::WithdrawnIn;
use super::request::WithdrawRequest;
use crate::execute::{Repository, RollbackReport, RollbackRun};
use crate::fleet::events::Events;
use crate::fleet::selection::Target;
use crate::image::{ImageName, Location};
use crate::policy::rollback::named_release;
use crate::store::Stores;
use crate::support::deadline::within;
use crate::support::error::{Result, input};
use crate::tags::version::AppVersion;
use crate::tags::{Tag, TagKind, WithdrawalKind, spell};

pub async fn withdraw(
    stores: &Stores,
    events: &Events,
    request: &WithdrawRequest,
    timeout: Duration,
) -> Vec<WithdrawnIn> {
    // Those of one repository go together, so that no tag passes from one to the next.
    let mut repositories = Vec::<(&Location, Vec<&ImageName>)>::new();
    for target in &request.rebase.selection.targets {
        let Target::Image(name) = target else { continue };
        match repositories.iter_mut().find(|(location, _)| **location == name.location) {
            Some((_, names)) => names.push(name),
            None => repositories.push((&name.location, vec![name])),
        }
    }
    let mut all = Vec::new();
    for (location, names) in repositories {
        let work = async |done: &mut WithdrawnIn| {
            let store = stores.open(location, request.rebase.options.access())?;
            done.rollback = within(timeout, withdraw_in(&Repository::new(stores, &store), &names, request)).await?;
            Ok(())
        };
        all.push(WithdrawnIn::after(events, location, work).await);
    }
    all
}

async fn withdraw_in(
    repository: &Repository<'_>,
    names: &[&ImageName],
    request: &WithdrawRequest,
) -> Result<RollbackReport> {
    let (mut releases, mut notes, known) = (Vec::new(), Vec::new(), repository.withdrawals().await?);
    for name in names {
        let version = version_of(repository, name).await?;
        if request.undo && !known.all().iter().any(|it| it.is_of_release(&version)) {
            return Err(input!("{version} has never been withdrawn. `architect inspect` shows what is."));
        }
        if !releases.contains(&version) {
            notes.extend(request.notes(repository, WithdrawalKind::Release, &spell(&version.to_string())).await?);
            releases.push(version);
        }
    }
    // No rule moves these, but the user should hear of those that stay on the release.
    let listed = repository.tags.tags().await?.iter().filter_map(|tag| Tag::parse(tag).ok());
    let custom = listed.filter(|tag| !request.undo && TagKind::of(tag) == Some(TagKind::Custom)).collect();

    let run = RollbackRun::new(repository, &request.rebase.options, notes, (releases, custom));
    let plan = run.preview().await?;
    match plan.refusals.first() {
        Some(refusal) => Err(refusal.clone()),
        None => run.carry_out(plan).await,
    }
}

async fn version_of(repository: &Repository<'_>, name: &ImageName) -> Result<AppVersion> {
    match name.tag.as_ref().filter(|_| name.digest.is_none()) {
        Some(tag) => repository.evaluate(|snapshot| named_release(snapshot, tag)).await,
        None => {
            let version = repository.store.named(name).await?.summary().version;
            version.ok_or_else(|| input!("{name} states no version, so no rule gave it a tag. Move its tags by hand."))
        }
    }
}
