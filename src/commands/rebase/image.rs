//! Rebases one image of a run.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tokio::sync::Mutex;

use super::report::{Outcome, Standing};
use super::request::RebaseRequest;
use crate::commands::publish::{
    Assembly, Carried, ImageReport, LayerReport, Publication, adopt_base, check_immutability, consult,
};
use crate::image::{DESTINATION_LABEL, ImageName, Location, Published, Record, RecordedBase};
use crate::plan;
use crate::store::{Access, ResolvedBase, Store, Stores, TagCache};
use crate::support::error::{Result, failed, input};
use crate::support::log::warning;
use crate::tags::{Rebase, Tag};

/// The tags that this run has written for one version in one repository. The names of a version take turns at it, so
/// that no image is made twice.
type Written = Rc<Mutex<Vec<Tag>>>;

pub struct Run<'a> {
    stores: &'a Stores,
    request: &'a RebaseRequest,
    named: HashMap<&'a Location, Vec<Tag>>,
    written: RefCell<HashMap<(Location, String), Written>>,
    /// The base tags that the user has been warned of leaving.
    left: RefCell<HashSet<String>>,
}

impl<'a> Run<'a> {
    pub fn new(stores: &'a Stores, request: &'a RebaseRequest) -> Self {
        let mut named: HashMap<&Location, Vec<Tag>> = HashMap::new();
        for (name, _) in &request.images {
            named.entry(&name.location).or_default().push(name.tag.clone().unwrap_or_else(Tag::latest));
        }
        Self { stores, request, named, written: RefCell::default(), left: RefCell::default() }
    }

    pub async fn rebase(&self, name: &ImageName, base: Option<&ImageName>) -> Result<Outcome> {
        let target = self.stores.open(&name.location, Access::write_unless(self.request.dry_run))?;
        let tag_cache = TagCache::new(&target);
        let (old, listed) = tokio::try_join!(target.named(name), tag_cache.tags())?;
        let record = old.require_record()?;
        let is_this_image = |image: Rc<Published>| image.top.digest == old.top.digest;
        if record.temporary && !tag_cache.image(&record.aurora_version).await?.is_some_and(is_this_image) {
            return Err(input!("it is a temporary build. Promote it with `architect retag` first, or build it again."));
        }
        let base_name = base.cloned().map_or_else(|| ImageName::parse_recorded(&record.base.name), Ok)?;
        let platforms = record.platform_choice()?;
        let (source, carried) =
            tokio::try_join!(self.stores.base(&base_name, &platforms), Carried::find(&target, &old))?;
        let mut wanted = on_base(record, &source)?;
        self.warn_of_pinning(&record.base, &wanted.base);
        let rebase = Rebase {
            old: old.summary(),
            base_name: wanted.base.name.clone(),
            base_digest: wanted.base.digest.clone(),
            exact: base_name.digest.is_some(),
        };
        // Without a tag, a name means `latest` or a layout's only image.
        let tag = name.tag.clone().or_else(|| Some(Tag::latest()).filter(|_| listed.iter().any(|tag| tag == "latest")));
        let tag = tag.filter(|tag| name.digest.is_none() && *tag != record.aurora_version);

        let key = (name.location.clone(), record.app_version.clone());
        let written = Rc::clone(self.written.borrow_mut().entry(key).or_default());
        let mut written = written.lock().await;
        let before = listed.iter().cloned().chain(written.iter().map(Tag::to_string)).collect();
        let is_on_base = record.base.digest == wanted.base.digest;
        let is_own_tag = tag.as_ref().is_some_and(|tag| rebase.tags().contains(tag));
        if !is_on_base
            && !is_own_tag
            && let Some(other) = self.superseding_tag(&tag_cache, &rebase).await?
        {
            let reason = format!("{other} names a later build that needs the same AuroraVersion. Rebase that one");
            return Ok(Outcome::held(ImageReport::new(&target, &old, record, &[]), reason));
        }

        if wanted.aurora_version != record.aurora_version {
            carried.check()?;
        }
        carried.note_in(&mut wanted);
        let (image, base_layers) = self.put_image(&tag_cache, &source, &wanted).await?;
        let publication =
            Publication { stores: self.stores, target: &target, wanted: &wanted, attachments: carried.documents };
        let mut report = publication.move_tags(image, &rebase, &self.named[&name.location], before).await?;
        report.note_actions(base_layers);
        written.extend(report.written_tags.clone());
        let was_moved = tag.as_ref().is_some_and(|tag| written.contains(tag));
        Ok(Outcome::new(report, &Standing { tag, was_moved, is_on_base }))
    }

    async fn superseding_tag(&self, tag_cache: &TagCache<'_>, rebase: &Rebase) -> Result<Option<Tag>> {
        tag_cache.look_ahead(&rebase.tags()).await?;
        consult(self.stores, tag_cache, |view| rebase.superseding_tag(view)).await
    }

    /// The whole image, in the store, and what was done for each layer of the base.
    async fn put_image(
        &self,
        tag_cache: &TagCache<'_>,
        source: &ResolvedBase,
        wanted: &Record,
    ) -> Result<(Rc<Published>, Vec<LayerReport>)> {
        let target: &Store = tag_cache.store;
        let existing = tag_cache.listed_image(&wanted.aurora_version).await?;
        check_immutability(tag_cache, wanted, existing.as_deref()).await?;
        let lost = || failed!("it has lost some of its layers. Build it again.");
        if let Some(existing) = existing {
            return if target.is_complete(&existing).await? { Ok((existing, Vec::new())) } else { Err(lost()) };
        }
        let assembly = Assembly::new(target, source, wanted, self.request.created)?;
        let own_layers = target.has_blobs(wanted.layers.iter().map(|layer| &layer.digest));
        let (is_complete, base_layers, ()) =
            tokio::try_join!(own_layers, adopt_base(target, source), assembly.put_configs(target))?;
        if !is_complete {
            return Err(lost());
        }
        assembly.put_children(target).await?;
        Ok((assembly.image, base_layers))
    }

    fn warn_of_pinning(&self, old: &RecordedBase, new: &RecordedBase) {
        if new.is_pinned() && !old.is_pinned() && self.left.borrow_mut().insert(old.name.clone()) {
            warning!(
                "{} never moves, so images that come to follow it are pinned, and later patches pass them by. To roll \
                 back and still follow the base tag, give --from {}@{}.",
                new.name,
                old.name,
                new.digest
            );
        }
    }
}

/// The record of the same build on another base.
fn on_base(record: &Record, source: &ResolvedBase) -> Result<Record> {
    let facts = record.facts().ok_or_else(|| input!("its build record is from a later Architect. Use that one."))?;
    if !plan::fits_base(&facts, source.base.destination()) {
        return Err(input!(
            "its destination would change, since the new base has {} as its {DESTINATION_LABEL}. Build it again.",
            source.base.destination().unwrap_or("nothing")
        ));
    }
    Ok(Record {
        aurora_version: source.base.aurora_version(&record.version(), &record.builder_version)?,
        base: RecordedBase { unknown: record.base.unknown.clone(), ..source.base.recorded() },
        temporary: false,
        ..record.clone()
    })
}
