//! Reads the chosen images, a few repositories at a time, and hands each to the command.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use tokio::sync::Semaphore;

use super::repositories::{Repository, repositories};
use super::request::{Selection, Target};
use crate::commands::timeout::within;
use crate::image::{ImageName, Location, Published};
use crate::store::{Access, Stores, TagCache};
use crate::support::digest::Digest;
use crate::support::error::{Result, input};
use crate::support::log::{self, step, warning};
use crate::tags::Tag;

/// How often a log without a progress bar hears how far the survey has come.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// One image, or one name or repository that could not be read.
pub struct Chosen {
    pub location: Location,
    pub digest: Option<Digest>,
    /// The tags that it was chosen by.
    pub tags: Vec<Tag>,
    /// The names that the user wrote for it. Empty where only a pattern led to it.
    pub given: Vec<ImageName>,
}

pub struct Survey<T> {
    pub images: Vec<(Chosen, Result<T>)>,
    /// The bases of the images that `--only-base` left out.
    pub other_bases: BTreeSet<String>,
    /// The repositories that a pattern led to, and in which it covers no tag.
    pub uncovered: Vec<String>,
}

impl Chosen {
    /// Its first name.
    pub fn name(&self) -> ImageName {
        let (location, tag) = (self.location.clone(), self.tags.first().cloned());
        self.given.first().cloned().unwrap_or(ImageName { location, tag, digest: None })
    }
}

impl<T> Survey<T> {
    /// A filter that leaves nothing is likely misspelt, and a check that looks at nothing proves nothing.
    pub fn require_some(self, selection: &Selection) -> Result<Self> {
        match &selection.only_base {
            Some(base) if self.images.is_empty() && selection.shard.is_some() => {
                warning!("no image of this shard is built on {base}.");
                Ok(self)
            }
            Some(base) if self.images.is_empty() => {
                let others: Vec<&str> = self.other_bases.iter().map(String::as_str).take(10).collect();
                let others = if others.is_empty() { "none that Architect knows".to_owned() } else { others.join(", ") };
                Err(input!("no chosen image is built on {base}. Check --only-base: their bases are {others}."))
            }
            _ => Ok(self),
        }
    }
}

/// `look` is called once for each image. An image is in memory only while its repository is worked on.
pub async fn survey<T>(
    stores: &Stores,
    selection: &Selection,
    timeout: Duration,
    look: impl AsyncFn(&TagCache<'_>, &Chosen, &Published) -> Result<T>,
) -> Result<Survey<T>> {
    stores.client.wait_out_rate_limits();
    let repositories = repositories(stores, selection, timeout).await?;
    let surveyor = Surveyor { stores, selection, timeout, turns: Semaphore::new(selection.jobs) };
    let (bar, mut reported) = (log::count_bar("repositories", repositories.len() as u64), Instant::now());
    let one = async |(position, repository)| (position, surveyor.repository(repository, &look).await);
    let mut pending = stream::iter(repositories.iter().enumerate()).map(one).buffer_unordered(selection.jobs);
    let mut done = Vec::new();
    while let Some(found) = pending.next().await {
        done.push(found);
        bar.inc(1);
        if reported.elapsed() >= PROGRESS_EVERY {
            step!("Read {} of {} repositories", done.len(), repositories.len());
            reported = Instant::now();
        }
    }
    done.sort_by_key(|(position, _)| *position);

    let mut all = Survey { images: Vec::new(), other_bases: BTreeSet::new(), uncovered: Vec::new() };
    let (mut matched, mut seen_tags) = (HashSet::<&Target>::new(), HashSet::new());
    for (position, found) in done {
        matched.extend(repositories[position].patterns.iter().filter(|_| found.is_matched));
        if !found.is_matched && !repositories[position].patterns.is_empty() {
            all.uncovered.push(repositories[position].location.to_string());
        }
        seen_tags.extend(found.more_tags);
        all.images.extend(found.survey.images);
        all.other_bases.extend(found.survey.other_bases);
    }
    // One shard of many may rightly find nothing, though not in a repository that was named and is its own.
    let is_idle = |target: &&Target| match target {
        Target::Image(_) => false,
        Target::Repository(location) => selection.takes(location) && !matched.contains(target),
        Target::Below { .. } => selection.shard.is_none() && !matched.contains(target),
    };
    if let Some(idle) = selection.targets.iter().find(is_idle) {
        return Err(input!(
            "{idle} matches no tag of the kinds {}. Check the name, or choose other kinds with --tags.",
            selection.kinds
        ));
    }
    for tag in selection.more_tags.iter().filter(|tag| !seen_tags.contains(*tag)) {
        if selection.shard.is_none() {
            return Err(input!("none of these repositories has the tag {tag}. Check its spelling, or leave it out."));
        }
        warning!("no repository of this shard has the tag {tag}.");
    }
    for repository in &all.uncovered {
        let kinds = &selection.kinds;
        warning!("{repository} is passed over, since it has no tag of the kinds {kinds}. Use --tags or --also-tag.");
    }
    Ok(all)
}

struct Surveyor<'a> {
    stores: &'a Stores,
    selection: &'a Selection,
    timeout: Duration,
    turns: Semaphore,
}

/// What one repository gave. Where its tags could not be listed, it counts as having what was asked for.
struct Found<T> {
    survey: Survey<T>,
    is_matched: bool,
    more_tags: Vec<Tag>,
}

type Read = (Chosen, Result<Rc<Published>>);

impl Surveyor<'_> {
    async fn in_turn<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let _turn = self.turns.acquire().await;
        within(self.timeout, work).await
    }

    async fn repository<T>(
        &self,
        repository: &Repository<'_>,
        look: &impl AsyncFn(&TagCache<'_>, &Chosen, &Published) -> Result<T>,
    ) -> Found<T> {
        let Selection { kinds, more_tags, only_base, .. } = self.selection;
        let (location, is_pattern) = (&repository.location, !repository.patterns.is_empty());
        let mut survey = Survey { images: Vec::new(), other_bases: BTreeSet::new(), uncovered: Vec::new() };
        let store = self.stores.open(location, Access::DryRun);
        let open = async {
            let tag_cache = TagCache::new(store.as_ref().map_err(Clone::clone)?);
            let mut listed = Vec::new();
            if is_pattern || !more_tags.is_empty() {
                listed = tag_cache.tags().await?.to_vec();
                tag_cache.store.trust_list(&listed);
            }
            Ok((tag_cache, listed))
        };
        let (tag_cache, listed) = match self.in_turn(open).await {
            Ok(opened) => opened,
            Err(error) => {
                let chosen = Chosen { location: location.clone(), digest: None, tags: Vec::new(), given: Vec::new() };
                survey.images.push((chosen, Err(error)));
                return Found { survey, is_matched: true, more_tags: more_tags.clone() };
            }
        };
        let more_tags: Vec<Tag> =
            more_tags.iter().filter(|tag| listed.iter().any(|listed| listed == tag.as_str())).cloned().collect();
        let covered = if is_pattern { kinds.among(&listed) } else { Vec::new() };
        let tags = [covered, more_tags.clone()].concat();

        let mut images = self.read(&tag_cache, &repository.given, &tags).await;
        if let Some(filter) = only_base {
            images.retain(|(_, image)| {
                let Ok(image) = image else { return true };
                let other = image.record.as_ref().map(|record| &record.base).filter(|base| !filter.matches(base));
                survey.other_bases.extend(other.map(|base| base.name.clone()));
                image.record.is_some() && other.is_none()
            });
        }
        let one = async |(chosen, image): Read| {
            let work = self.in_turn(async { look(&tag_cache, &chosen, &*image?).await });
            let outcome = log::SUBJECT.scope(chosen.name().to_string(), work).await;
            (chosen, outcome)
        };
        survey.images = join_all(images.into_iter().map(one)).await;
        Found { survey, is_matched: !tags.is_empty(), more_tags }
    }

    /// What these names stand for, with the names of one image gathered.
    async fn read(&self, tag_cache: &TagCache<'_>, given: &[&ImageName], tags: &[Tag]) -> Vec<Read> {
        let location = &tag_cache.store.location;
        let chosen = |tags, given| Chosen { location: location.clone(), digest: None, tags, given };
        let named = given.iter().map(async |name| {
            let tag = name.tag.clone().or(location.host().map(|_| Tag::latest())).filter(|_| name.digest.is_none());
            let image = self.in_turn(tag_cache.given(name)).await;
            (chosen(Vec::from_iter(tag), vec![(*name).clone()]), image.map(Some))
        });
        let covered = tags
            .iter()
            .map(async |tag| (chosen(vec![tag.clone()], Vec::new()), self.in_turn(tag_cache.image(tag)).await));
        let (named, covered) = tokio::join!(join_all(named), join_all(covered));

        let mut images: Vec<Read> = Vec::new();
        for (mut chosen, image) in named.into_iter().chain(covered) {
            // A listed tag that names nothing has just been deleted.
            let Some(image) = image.transpose() else { continue };
            chosen.digest = image.as_ref().ok().map(|image| image.top.digest.clone());
            match images.iter_mut().find(|(other, _)| other.digest.is_some() && other.digest == chosen.digest) {
                Some((other, _)) => {
                    chosen.tags.retain(|tag| !other.tags.contains(tag));
                    other.tags.extend(chosen.tags);
                    other.given.extend(chosen.given);
                }
                None => images.push((chosen, image.and_then(|image| image.check_readable().map(|()| image)))),
            }
        }
        images
    }
}
