//! Reads what a selection chooses in one repository.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::chosen::{Chosen, LeftOut};
use super::repositories::ChosenRepository;
use super::request::Selection;
use crate::image::{ImageName, Published};
use crate::policy::coverage::{Coverage, fixed_tags, takes_version};
use crate::policy::staleness::{Maker, Unmanaged};
use crate::policy::unfollowed::unfollowed;
use crate::store::TagCache;
use crate::support::deadline::within;
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::tags::{Tag, TagKind};

/// So many tags are read at once to learn whose a repository is.
const SAMPLED_AT_ONCE: usize = 8;

/// A job that writes an image has several requests under way, so one that only reads tags may have as many.
const READS_FOR_EACH_JOB: usize = 4;
/// More would wait for the HTTP client's turn beside the jobs, while their timeout runs.
const MOST_READS: usize = 64;

/// A further repository waits while the images of so many tags are in memory.
const MOST_TAGS_AT_ONCE: usize = 400;

pub type Read = (Chosen, Result<Rc<Published>>);

pub struct SelectionReader<'a> {
    selection: &'a Selection,
    timeout: Duration,
    jobs: Semaphore,
    reads: Semaphore,
    room: Semaphore,
}

/// What a repository gave beside its images.
#[derive(Default)]
pub struct Notes {
    pub left_out: LeftOut,
    pub is_uncovered: bool,
    /// An AuroraVersion of each version that no pattern leads to.
    pub unfollowed: Vec<Tag>,
    /// Whether a pattern that leads only here is spelled well.
    pub is_matched: bool,
    /// Those of `--also-tag` and `--move-tag` that it has.
    pub more_tags: Vec<Tag>,
    /// The positions of the exclusions that match one of its tags.
    pub exclusions: Vec<usize>,
    /// The bases of the images that `--only-base` left out.
    pub other_bases: BTreeSet<String>,
    /// Whether an image is on the base of `--only-base`, or may be.
    pub has_base: bool,
}

impl Notes {
    /// Where the tags could not be listed, the repository counts as having what was asked for.
    pub fn unlisted(selection: &Selection) -> Self {
        let (more_tags, exclusions) = (selection.more_tags.clone(), (0..selection.exclusions.len()).collect());
        Self { is_matched: true, more_tags, exclusions, has_base: true, ..Self::default() }
    }
}

impl<'a> SelectionReader<'a> {
    pub fn new(selection: &'a Selection, timeout: Duration) -> Self {
        let jobs = Semaphore::new(selection.jobs);
        let reads = Semaphore::new((selection.jobs * READS_FOR_EACH_JOB).min(MOST_READS));
        Self { selection, timeout, jobs, reads, room: Semaphore::new(MOST_TAGS_AT_ONCE) }
    }

    /// For the work on one image.
    pub async fn as_job<T>(&self, work: impl AsyncFnOnce() -> Result<T>) -> Result<T> {
        self.in_turn(&self.jobs, work).await
    }

    /// The work takes its memory only once it has its turn.
    async fn in_turn<T>(&self, turns: &Semaphore, work: impl AsyncFnOnce() -> Result<T>) -> Result<T> {
        let _turn = turns.acquire().await;
        Box::pin(within(self.timeout, work())).await
    }

    /// Fails only if the tags cannot be listed. The permit is to be kept as long as the images are.
    pub async fn choose(
        &self,
        tag_cache: &TagCache<'_>,
        repository: &ChosenRepository<'_>,
    ) -> Result<(Vec<Read>, Notes, Option<SemaphorePermit<'_>>)> {
        let Selection { kinds, more_tags, exclusions, .. } = self.selection;
        let is_pattern = !repository.patterns.is_empty();
        let exclusions: Vec<_> =
            exclusions.iter().enumerate().filter(|(_, it)| it.is_about(&repository.location)).collect();
        let mut listed: &[String] = &[];
        if is_pattern || !more_tags.is_empty() || !exclusions.is_empty() {
            listed = self.in_turn(&self.reads, async || tag_cache.tags().await).await?;
            tag_cache.store.trust_list(listed);
        }
        let is_excluded = |tag: &Tag| exclusions.iter().any(|(_, it)| it.has_tag(tag.as_str()));
        let coverage = Coverage::of(listed, is_pattern.then_some(kinds), more_tags, is_excluded);
        let Coverage { covered, excluded, narrowed, fixed } = &coverage;
        let used = exclusions.iter().filter(|(_, it)| excluded.iter().any(|tag| it.has_tag(tag.as_str())));
        let may_be_excepted = coverage.excluded_versions().next().is_some();
        let mut notes = Notes {
            is_matched: !covered.is_empty() || may_be_excepted || (narrowed.is_empty() && !listed.is_empty()),
            more_tags: more_tags
                .iter()
                .filter(|tag| covered.contains(tag) || excluded.contains(tag))
                .cloned()
                .collect(),
            exclusions: used.map(|(position, _)| *position).collect(),
            ..Notes::default()
        };
        let left_out = &mut notes.left_out;
        (left_out.excluded, left_out.narrowed, left_out.fixed) = (excluded.len(), narrowed.len(), fixed.len());

        let room = self.room.acquire_many(covered.len().min(MOST_TAGS_AT_ONCE) as u32).await.ok();
        let given = repository.given.iter().copied().filter(|name| !tag_in(name).as_ref().is_some_and(is_excluded));
        let (mut images, mut spared) =
            tokio::join!(self.read(tag_cache, given, covered), self.read(tag_cache, [], coverage.excluded_versions()));
        let mut is_ours = images.iter().chain(&spared).any(is_architects);
        spared.retain(|(chosen, image)| image.as_ref().is_ok_and(|it| takes_version(&chosen.tags, &it.summary())));
        let is_excepted = !spared.is_empty();
        left_out.excluded += drop_versions(&mut images, &spared);
        left_out.fixed += drop_fixed(&mut images, more_tags);
        if is_pattern && !is_ours && images.iter().all(|(_, image)| image.is_ok()) {
            let sampled = coverage.samples();
            let mut samples = self.sample(tag_cache, &sampled).await;
            is_ours = samples.iter().any(is_architects);
            left_out.unread = if is_ours { 0 } else { narrowed.len() + fixed.len() - sampled.len() };
            // Another tool's repository must show in the result, even if no tag of it moves.
            let mut stand_in = images.is_empty() && narrowed.is_empty() && !may_be_excepted;
            samples.retain(|(_, image)| !is_ours && (image.is_err() || std::mem::take(&mut stand_in)));
            images.extend(samples);
        }
        for (chosen, image) in &mut images {
            let Ok(image) = image else { continue };
            // Nothing runs a build cache or a chart that is kept under a custom tag.
            let is_followed =
                image.image.is_some() || chosen.tags.iter().any(|tag| TagKind::of(tag) != Some(TagKind::Custom));
            chosen.unmanaged = Unmanaged::of(maker(image), is_ours && is_followed, !chosen.given.is_empty());
        }
        let is_judged = |read: &Read| read.1.is_err() || read.0.unmanaged.is_some() || is_architects(read);
        notes.is_uncovered = is_pattern && is_ours && !is_excepted && !images.iter().any(is_judged);
        if is_pattern && is_ours && !notes.is_uncovered {
            let seen = Vec::from_iter(images.iter().chain(&spared).filter_map(|read| released_as(read, listed)));
            notes.unfollowed = unfollowed(&coverage, &seen).into_iter().cloned().collect();
        }
        self.keep_only_base(&mut images, &mut notes);
        Ok((images, notes, room))
    }

    /// Ends at the first image of Architect's, which is most often the first of all.
    async fn sample(&self, tag_cache: &TagCache<'_>, tags: &[&Tag]) -> Vec<Read> {
        let Some((first, others)) = tags.split_at_checked(1) else { return Vec::new() };
        let mut samples = Vec::new();
        for batch in [first].into_iter().chain(others.chunks(SAMPLED_AT_ONCE)) {
            samples.extend(self.read(tag_cache, [], batch.iter().copied()).await);
            if samples.iter().any(is_architects) {
                break;
            }
        }
        samples
    }

    /// An image that should have a record and has none may be on any base, so it stays.
    fn keep_only_base(&self, images: &mut Vec<Read>, notes: &mut Notes) {
        let Some(filter) = &self.selection.only_base else { return };
        images.retain(|(chosen, image)| {
            let base = image.as_ref().map(|image| image.record.as_ref().map(|record| &record.base));
            match base {
                Ok(None) if chosen.unmanaged.is_some_and(|why| why != Unmanaged::Named) => true,
                Ok(base) if base.is_none_or(|base| !filter.matches(base)) => {
                    notes.other_bases.extend(base.map(|base| base.name.clone()));
                    let has_moved = base.zip(self.selection.moved_to.as_ref()).is_some_and(|(it, new)| new.matches(it));
                    notes.left_out.other_base += if has_moved { 0 } else { chosen.count() };
                    has_moved
                }
                _ => {
                    notes.has_base = true;
                    true
                }
            }
        });
    }

    /// What these names stand for, with the names of one image gathered.
    async fn read<'n>(
        &self,
        tag_cache: &TagCache<'_>,
        given: impl IntoIterator<Item = &'n ImageName>,
        tags: impl IntoIterator<Item = &'n Tag>,
    ) -> Vec<Read> {
        let chosen = |tags, given| Chosen::new(&tag_cache.store.location, tags, given);
        let named = given.into_iter().map(async |name| {
            let image = self.in_turn(&self.reads, async || tag_cache.given(name).await).await;
            (chosen(Vec::from_iter(tag_in(name)), vec![name.clone()]), image.map(Some))
        });
        let covered = tags.into_iter().map(async |tag| {
            (
                chosen(vec![tag.clone()], Vec::new()),
                self.in_turn(&self.reads, async || tag_cache.image(tag).await).await,
            )
        });
        let (named, covered) = tokio::join!(join_all(named), join_all(covered));

        let (mut images, mut positions) = (Vec::<Read>::new(), HashMap::<Digest, usize>::new());
        let mut gathered = HashSet::new();
        for (mut chosen, image) in named.into_iter().chain(covered) {
            // A listed tag that names nothing has just been deleted.
            let Some(image) = image.transpose() else { continue };
            chosen.digest = image.as_ref().ok().map(|image| image.top.digest.clone());
            let position = chosen.digest.clone().map(|digest| *positions.entry(digest).or_insert(images.len()));
            match position.and_then(|position| images.get_mut(position)) {
                Some((other, _)) => {
                    chosen.tags.retain(|tag| gathered.insert(tag.clone()));
                    other.tags.extend(chosen.tags);
                    other.given.extend(chosen.given);
                }
                None => {
                    gathered.extend(chosen.tags.iter().cloned());
                    images.push((chosen, image.and_then(|image| image.check_readable().map(|()| image))));
                }
            }
        }
        images
    }
}

fn tag_in(name: &ImageName) -> Option<Tag> {
    name.tag.clone().or(name.location.host().map(|_| Tag::latest())).filter(|_| name.digest.is_none())
}

fn maker(image: &Published) -> Maker {
    match image.record {
        Some(_) => Maker::Architect,
        None if image.has_record_label() => Maker::ArchitectThenOther,
        None => Maker::Other,
    }
}

fn is_architects((_, image): &Read) -> bool {
    image.as_ref().is_ok_and(|image| maker(image) != Maker::Other)
}

/// Its AuroraVersion, unless it is a candidate, which does not stand for the release of its version.
fn released_as((_, image): &Read, listed: &[String]) -> Option<Tag> {
    let record = image.as_ref().ok()?.record.as_ref()?;
    let is_released = !record.temporary || listed.iter().any(|tag| tag == record.aurora_version.as_str());
    is_released.then(|| record.aurora_version.clone())
}

/// Takes out the versions of the `spared` images, and counts their tags. Without a record, only the image is known.
fn drop_versions(images: &mut Vec<Read>, spared: &[Read]) -> usize {
    let identity = |(chosen, image): &Read| {
        let version = image.as_ref().ok().and_then(|image| Some(image.record.as_ref()?.app_version.clone()));
        version.or(chosen.digest.as_ref().map(Digest::to_string))
    };
    let spared: HashSet<String> = spared.iter().filter_map(identity).collect();
    let dropped = images.extract_if(.., |read| identity(read).is_some_and(|it| spared.contains(&it)));
    dropped.map(|(chosen, _)| chosen.count()).sum()
}

/// Takes out the tags that turn out never to move, unless the user named them, and counts them.
fn drop_fixed(images: &mut Vec<Read>, named: &[Tag]) -> usize {
    let mut count = 0;
    images.retain_mut(|(chosen, image)| {
        let Some((image, record)) = image.as_ref().ok().and_then(|it| Some((it, it.record.as_ref()?))) else {
            return true;
        };
        let mut fixed = fixed_tags(&chosen.tags, &image.summary(), record.temporary_tag.as_ref());
        fixed.retain(|tag| !named.contains(tag) && !chosen.is_given(tag));
        chosen.tags.retain(|tag| !fixed.contains(tag));
        count += fixed.len();
        !chosen.tags.is_empty() || !chosen.given.is_empty()
    });
    count
}
