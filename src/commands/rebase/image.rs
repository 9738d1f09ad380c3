//! Rebases one image of a run.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tokio::sync::Mutex;

use super::report::{Outcome, Standing};
use super::request::RebaseRequest;
use crate::commands::publish::layers::{self, Wanted};
use crate::commands::publish::{
    Assembly, Carried, ImageReport, LayerReport, Publication, adopt_base, check_immutability, consult,
};
use crate::commands::start_check::examine;
use crate::image::layer::LayerSpec;
use crate::image::{DESTINATION_LABEL, ImageName, Location, Published, Record, RecordedBase, RecordedLayer};
use crate::plan;
use crate::plan::start_check::DIRECTORIES_LAYER;
use crate::store::{Access, ResolvedBase, Store, Stores, TagCache};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result, failed, input};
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
    /// The AuroraVersions that this run makes or keeps, which must not be taken for new releases.
    made: RefCell<HashMap<Location, Vec<String>>>,
    /// The base tags that the user has been warned of leaving.
    left: RefCell<HashSet<String>>,
}

impl<'a> Run<'a> {
    pub fn new(stores: &'a Stores, request: &'a RebaseRequest) -> Self {
        let mut named: HashMap<&Location, Vec<Tag>> = HashMap::new();
        for (name, _) in &request.images {
            named.entry(&name.location).or_default().push(name.tag.clone().unwrap_or_else(Tag::latest));
        }
        Self { stores, request, named, written: RefCell::default(), made: RefCell::default(), left: RefCell::default() }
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
        self.warn_of_pinning(&record.base, &wanted.base, base.is_some());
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
        self.made.borrow_mut().entry(name.location.clone()).or_default().push(wanted.aurora_version.to_string());
        let before = || [listed, &self.made.borrow()[&name.location]].concat();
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
        let existing = tag_cache.listed_image(&wanted.aurora_version).await?;
        check_immutability(&tag_cache, &wanted, existing.as_deref()).await?;
        let needs = record.needs().or_else(|| plan::derive_needs(record));
        let earlier: Vec<&Published> = existing.as_deref().into_iter().chain([&*old]).collect();
        let examined =
            examine(self.stores, &target, &source, self.request.start_check, needs, Some(&old), &earlier).await?;
        examined.note_in(&mut wanted);
        let (image, layers) = match existing {
            Some(existing) if target.is_complete(&existing).await? => (existing, Vec::new()),
            Some(_) => return Err(lost_layers()),
            None => self.put_image(&target, &source, wanted.clone(), examined.directories).await?,
        };
        let (attachments, start_check) = (carried.documents, examined.check);
        let publication =
            Publication { stores: self.stores, target: &target, wanted: &wanted, attachments, start_check };
        let mut report = publication.move_tags(image, &rebase, &self.named[&name.location], before).await?;
        report.note_actions(layers);
        written.extend(report.written_tags.clone());
        let was_moved = tag.as_ref().is_some_and(|tag| written.contains(tag));
        Ok(Outcome::new(report, &Standing { tag, was_moved, is_on_base }))
    }

    async fn superseding_tag(&self, tag_cache: &TagCache<'_>, rebase: &Rebase) -> Result<Option<Tag>> {
        tag_cache.look_ahead(&rebase.tags()).await?;
        consult(self.stores, tag_cache, |view| rebase.superseding_tag(view)).await
    }

    /// The whole image, in the store, and what was done for the layers that are new to it.
    async fn put_image(
        &self,
        target: &Store,
        source: &ResolvedBase,
        mut record: Record,
        directories: Option<LayerSpec>,
    ) -> Result<(Rc<Published>, Vec<LayerReport>)> {
        let of_old_base: Vec<RecordedLayer> =
            record.layers.extract_if(.., |layer| layer.name == DIRECTORIES_LAYER).collect();
        let kept: Vec<Digest> = record.layers.iter().map(|layer| layer.digest.clone()).collect();
        let own = async {
            let wanted = Vec::from_iter(directories.map(|spec| Wanted::spec(spec, false)));
            let (on_top, reports) = layers::put_all(target, &wanted, &of_old_base).await?;
            record.layers.extend(on_top);
            let assembly = Assembly::new(target, source, &record, self.request.created)?;
            assembly.put_configs(target).await.map(|()| (assembly, reports))
        };
        let (is_complete, base_reports, (assembly, own_reports)) =
            tokio::try_join!(target.has_blobs(&kept), adopt_base(target, source), own)?;
        if !is_complete {
            return Err(lost_layers());
        }
        assembly.put_children(target).await?;
        Ok((assembly.image, base_reports.into_iter().chain(own_reports).collect()))
    }

    fn warn_of_pinning(&self, old: &RecordedBase, new: &RecordedBase, is_chosen: bool) {
        if !is_chosen && old.is_pinned() {
            warning!(
                "it is pinned to {}, which never moves, so no patch reaches it. Rebase it --from a base tag that does.",
                old.name
            );
        }
        if new.is_pinned() && !old.is_pinned() && self.left.borrow_mut().insert(old.name.clone()) {
            warning!(
                "{} never moves, so images that come to follow it are pinned, and later patches pass them by. To roll \
                 back and still follow the base tag, give --from {}@{} in the first place.",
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

fn lost_layers() -> Error {
    failed!("it has lost some of its layers. Build it again.")
}
