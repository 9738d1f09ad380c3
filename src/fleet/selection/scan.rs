//! Goes through the repositories, a few at a time, and hands each chosen image to the command.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::chosen::{Chosen, Omissions};
use super::only_base::was_built_on;
use super::reader::{Notes, Read, SelectionReader};
use super::repositories::{ChosenRepository, repositories};
use super::request::{Selection, Target};
use crate::execute::Repository;
use crate::image::{Location, Published};
use crate::store::{Access, Stores};
use crate::support::error::{Result, input};
use crate::support::log::{self, step, warning};

/// How often a log without a progress bar hears how far the scan has come.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

pub struct Scan<T> {
    pub images: Vec<(Chosen, Result<T>)>,
    pub omissions: Omissions,
}

impl<T> Scan<T> {
    pub fn by_repository(&self) -> impl Iterator<Item = (&Location, &[(Chosen, Result<T>)])> {
        let repositories = self.images.chunk_by(|(one, _), (other, _)| one.location == other.location);
        repositories.map(|images| (&images[0].0.location, images))
    }
}

/// `inspect` is called once for each image. An image is in memory only while its repository is worked on.
pub async fn scan<T>(
    stores: &Stores,
    selection: &Selection,
    timeout: Duration,
    inspect: impl AsyncFn(&Repository<'_>, &Chosen, &Rc<Published>) -> Result<T>,
) -> Result<Scan<T>> {
    stores.client.wait_out_rate_limits();
    let all = repositories(stores, selection, timeout).await?;
    let own = all.iter().filter(|repository| selection.takes(&repository.location));
    let (excluded, chosen): (Vec<_>, Vec<_>) = own.partition(|repository| selection.excludes(&repository.location));

    let reader = SelectionReader::new(selection, timeout);
    let (bar, mut reported) = (log::count_bar("repositories", chosen.len() as u64), Instant::now());
    let one = async |position: usize| (position, visit(stores, selection, &reader, chosen[position], &inspect).await);
    let mut pending = stream::iter(0..chosen.len()).map(one).buffer_unordered(selection.jobs);
    let mut done = Vec::new();
    while let Some(found) = pending.next().await {
        done.push(found);
        bar.inc(1);
        if reported.elapsed() >= PROGRESS_EVERY {
            step!("Read {} of {} repositories", done.len(), chosen.len());
            reported = Instant::now();
        }
    }
    done.sort_by_key(|(position, _)| *position);

    let (mut scan, mut notes) = (Scan { images: Vec::new(), omissions: Omissions::default() }, Vec::new());
    let mut matched: HashSet<&Target> = excluded.iter().flat_map(|it| it.patterns.iter().copied()).collect();
    scan.omissions.left_out.excluded_repositories = excluded.len();
    for ((_, (images, noted)), repository) in done.into_iter().zip(&chosen) {
        matched.extend(repository.patterns.iter().filter(|_| noted.is_matched));
        scan.omissions.uncovered.extend(noted.is_uncovered.then(|| repository.location.to_string()));
        scan.omissions.left_out.add(&noted.left_out);
        scan.images.extend(images);
        notes.push(noted);
    }
    let locations: Vec<Location> = all.iter().map(|repository| repository.location.clone()).collect();
    require_patterns(selection, &matched)?;
    require_tags(selection, &notes)?;
    require_exclusions(selection, &locations, &notes)?;
    require_base(stores, selection, &locations, &notes, timeout).await?;
    for repository in &scan.omissions.uncovered {
        warning!(
            "{repository} is passed over, since it has no tag of the kinds {}. Name its images by their tags, or give \
             --exclude {repository}.",
            selection.kinds
        );
    }
    for (repository, noted) in chosen.iter().zip(&notes) {
        for name in noted.unfollowed.iter().map(|tag| format!("{}:{tag}", repository.location)) {
            warning!(
                "{name} is passed over, since its version has only AuroraVersions. Name it beside the pattern, or give \
                 --exclude {name}."
            );
            scan.omissions.uncovered.push(name);
        }
    }
    Ok(scan)
}

async fn visit<T>(
    stores: &Stores,
    selection: &Selection,
    reader: &SelectionReader<'_>,
    repository: &ChosenRepository<'_>,
    inspect: &impl AsyncFn(&Repository<'_>, &Chosen, &Rc<Published>) -> Result<T>,
) -> (Vec<(Chosen, Result<T>)>, Notes) {
    let attempt = async {
        let store = stores.open(&repository.location, Access::DryRun)?;
        let opened = Repository::new(stores, &store);
        let (images, notes, _room) = reader.choose(&opened.tags, repository).await?;
        let one = async |(chosen, image): Read| {
            let work = reader.as_job(async || inspect(&opened, &chosen, &image?).await);
            let outcome = log::SUBJECT.scope(chosen.name().to_string(), work).await;
            (chosen, outcome)
        };
        Ok((join_all(images.into_iter().map(one)).await, notes))
    };
    attempt.await.unwrap_or_else(|error| {
        (vec![(Chosen::new(&repository.location, Vec::new(), Vec::new()), Err(error))], Notes::unlisted(selection))
    })
}

/// One shard of many may rightly find nothing, though not in a repository that was named and is its own.
fn require_patterns(selection: &Selection, matched: &HashSet<&Target>) -> Result<()> {
    let is_idle = |target: &&Target| match target {
        Target::Image(_) => false,
        Target::Repository(location) => selection.takes(location) && !matched.contains(target),
        Target::Below { .. } | Target::Layouts(_) => selection.shard.is_none() && !matched.contains(target),
    };
    let Some(idle) = selection.targets.iter().find(is_idle) else { return Ok(()) };
    let kinds = &selection.kinds;
    Err(input!("{idle} matches no tag of the kinds {kinds}. Check the name, or choose other kinds with --tags."))
}

fn require_tags(selection: &Selection, notes: &[Notes]) -> Result<()> {
    for tag in selection.more_tags.iter().filter(|tag| !notes.iter().any(|noted| noted.more_tags.contains(tag))) {
        if selection.shard.is_none() {
            return Err(input!("none of these repositories has the tag {tag}. Check its spelling, or leave it out."));
        }
        warning!("no repository of this shard has the tag {tag}.");
    }
    Ok(())
}

/// With a misspelt exclusion, a rebase would change what was to be left alone. `all` has every shard's repositories.
fn require_exclusions(selection: &Selection, all: &[Location], notes: &[Notes]) -> Result<()> {
    for (position, exclusion) in selection.exclusions.iter().enumerate() {
        // The tags of the repositories that this run did not read are not known.
        let is_unread = |location: &Location| !selection.takes(location) || selection.excludes(location);
        if all.iter().any(|location| exclusion.is_about(location) && is_unread(location))
            || notes.iter().any(|noted| noted.exclusions.contains(&position))
        {
            continue;
        }
        if !exclusion.has_wildcard() {
            return Err(input!(
                "--exclude {exclusion} matches nothing. Write a repository's whole path, or a tag as :TAG, or leave it out."
            ));
        }
        warning!("--exclude {exclusion} matches nothing.");
    }
    Ok(())
}

/// A filter that leaves nothing is likely misspelt, and a check that looks at nothing proves nothing.
async fn require_base(
    stores: &Stores,
    selection: &Selection,
    all: &[Location],
    notes: &[Notes],
    timeout: Duration,
) -> Result<()> {
    let Some(base) = selection.only_base.as_ref().filter(|_| !notes.iter().any(|noted| noted.has_base)) else {
        return Ok(());
    };
    let others: BTreeSet<&String> = notes.iter().flat_map(|noted| &noted.other_bases).collect();
    // Its images may be in another shard, or an earlier run may have moved them all.
    let may_be_elsewhere = selection.shard.is_some()
        || selection.moved_to.is_some()
        || selection.new_bases.iter().any(|new| others.contains(new));
    if may_be_elsewhere && was_built_on(stores, base, all, selection.jobs, timeout).await? {
        return Ok(());
    }
    let others: Vec<&str> = others.into_iter().map(String::as_str).take(10).collect();
    let others = if others.is_empty() { "none that Architect knows".to_owned() } else { others.join(", ") };
    Err(input!("no chosen image is built on {base}. Check --only-base: their bases are {others}."))
}
