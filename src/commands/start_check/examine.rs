//! Compares a new image with its base, for a build or a rebase.

use serde_json::json;

use super::earlier::{facts_under, needs_of, needs_on};
use super::guard::{Mode, StartCheck};
use crate::image::layer::LayerSpec;
use crate::image::record::{BaseFacts, Needs};
use crate::image::{Published, Record};
use crate::plan::start_check::{compare, covers, directories_layer, excerpt};
use crate::store::{Layers, ResolvedBase, Store, Stores};
use crate::support::error::Result;

pub struct Examined {
    pub check: StartCheck,
    /// Goes on top of the image's other layers.
    pub directories: Option<LayerSpec>,
    needs: Option<Needs>,
    facts: Option<BaseFacts>,
}

/// From the record of an `earlier` image in `target`, else from the base's attachment, else from its layers.
pub async fn base_facts(
    stores: &Stores,
    source: &ResolvedBase,
    target: Option<&Store>,
    earlier: &[&Published],
    needs: &Needs,
) -> Result<BaseFacts> {
    let base = &source.base;
    for image in earlier {
        let recorded = image.record.as_ref().and_then(Record::base_facts).filter(|facts| facts.digest == base.digest);
        if let Some(facts) = recorded.and_then(|facts| facts.for_platforms(&base.platforms()))
            && facts.platforms.values().all(|facts| covers(facts, needs))
            && let Some(target) = target
            && stores.signing().trusts(target, image).await?
        {
            return Ok(facts);
        }
    }
    if stores.signing().takes_attached_findings()
        && let Some(facts) = stores.base_reader.attached(&source.store, base).await
    {
        return Ok(facts);
    }
    let keep = target.is_some_and(|target| !target.is_dry() && !target.can_mount_from(&source.store));
    let read = stores.base_reader.read(&source.store, base, Layers::OfBase { keep }).await;
    read.map_err(|error| error.context(format_args!("cannot read the base {}", base.name)))
}

/// `origin` is the image whose layers the new one takes over, if any, and `earlier` may have the base's facts.
pub async fn examine(
    stores: &Stores,
    target: &Store,
    source: &ResolvedBase,
    mode: Mode,
    needs: Option<Needs>,
    origin: Option<&Published>,
    earlier: &[&Published],
) -> Result<Examined> {
    let mut check = StartCheck::new(mode, source.base.name.following().to_string());
    let (Some(mut needs), true) = (needs.clone(), mode != Mode::Off) else {
        // Derived needs are not recorded without the Java that the image was on.
        let needs = needs
            .filter(|_| origin.is_none_or(|image| image.record.as_ref().is_some_and(|record| !record.needs.is_null())));
        return Ok(Examined { check, directories: None, needs, facts: None });
    };
    let facts = base_facts(stores, source, Some(target), earlier, &needs).await?;
    if let Some(image) = origin {
        needs = needs_on(stores, target, image, needs, &facts).await?;
    }
    let mut comparison = compare(&needs, &facts);
    let directories = directories_layer(&needs, &facts, &mut comparison.warnings);
    check.take(needs.clone(), comparison)?;
    Ok(Examined { check, directories, facts: Some(excerpt(&facts, &needs)), needs: Some(needs) })
}

/// For an image that is tagged or copied as it is.
pub async fn examine_published(
    stores: &Stores,
    store: &Store,
    image: &Published,
    mode: Option<Mode>,
) -> Result<StartCheck> {
    let record = image.require_record()?;
    let mode = Mode::for_image(mode, record);
    let mut check = StartCheck::new(mode, record.base.name.clone());
    if mode != Mode::Off
        && let Some(needs) = needs_of(store, record).await?
    {
        let comparison = compare(&needs, &facts_under(stores, store, image).await?);
        check.take(needs, comparison)?;
    }
    Ok(check)
}

impl Examined {
    pub fn note_in(&self, record: &mut Record) {
        // Written anew, the needs would lose fields that a later Architect added.
        if self.needs.is_some() && record.needs() != self.needs {
            record.needs = json!(self.needs);
        }
        record.base_facts = json!(self.facts);
    }
}
