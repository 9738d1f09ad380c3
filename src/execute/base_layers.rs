//! The one step that makes all that depends on the base: the start check, and the layers `trust`, `cds` and `directories`.

use std::rc::Rc;

use serde_json::json;

use super::cds::Archiver;
use super::layers::{LayerWriter, StoredLayer};
use super::older_records;
use super::repository::Repository;
use crate::image::layer::LayerSpec;
use crate::image::record::{BaseFacts, Needs, Packed, RecordedCds};
use crate::image::{Published, Record, RecordedLayer};
use crate::plan::ImagePlan;
use crate::plan::start_check::{covers, directories_layer, excerpt, settle};
use crate::plan::trust::{RootSource, TrustStore, layer_fingerprint};
use crate::policy::Trusted;
use crate::policy::start::{Mode, StartCheck};
use crate::store::{Layers, ResolvedBase, Stores};
use crate::support::error::Result;

pub struct BaseStep<'a> {
    pub repository: &'a Repository<'a>,
    pub base: &'a ResolvedBase,
    pub mode: Mode,
    /// The image whose layers the plan takes over, if any.
    pub origin: Option<&'a Trusted>,
    /// Images whose records may have the base's facts.
    pub recent: Vec<Rc<Published>>,
    pub archiver: &'a Archiver,
}

/// What the start check has found, with the record's `needs` and `baseFacts`.
pub struct Examination {
    pub check: StartCheck,
    pub needs: Packed,
    pub base_facts: Packed,
    directories: Option<LayerSpec>,
}

pub struct BaseLayers {
    pub examination: Examination,
    /// They go on top of the plan's, in this order.
    pub layers: Vec<StoredLayer>,
    pub cds: Option<RecordedCds>,
}

/// From the record of one of the `recent` images, else from the base's attachment, else from its layers.
pub async fn base_facts(
    stores: &Stores,
    base: &ResolvedBase,
    recent: Option<(&Repository<'_>, &[Rc<Published>])>,
    needs: &Needs,
) -> Result<BaseFacts> {
    let ResolvedBase { base: image, store, .. } = base;
    // So an earlier release's image that is up to date costs no reading of its base.
    let asks_nothing_new = needs.home.is_none() && needs.uses.is_none() && needs.options.is_empty();
    for (repository, earlier) in recent.iter().flat_map(|(repository, all)| all.iter().map(move |it| (repository, it)))
    {
        let recorded = earlier
            .record
            .as_ref()
            .and_then(Record::base_facts)
            .filter(|facts| (facts.is_current() || asks_nothing_new) && facts.digest == image.digest);
        if let Some(facts) = recorded.and_then(|facts| facts.for_platforms(&image.platforms()))
            && facts.platforms.values().all(|facts| covers(facts, needs))
            && repository.if_trusted(earlier).await?.is_some()
        {
            return Ok(facts);
        }
    }
    if stores.signing().takes_attached_findings()
        && let Some(facts) = stores.base_reader.attached(store, image).await
    {
        return Ok(facts);
    }
    let keep = recent.is_some_and(|(repository, _)| repository.store.copies_from(store));
    let read = stores.base_reader.read(store, image, Layers::OfBase { keep }).await;
    read.map_err(|error| error.context(format_args!("cannot read the base {}", image.name)))
}

impl BaseStep<'_> {
    /// Compares what the image needs with what the base holds.
    pub async fn examine(&self, plan: &ImagePlan) -> Result<Examination> {
        let Repository { stores, store, .. } = self.repository;
        let Some(mut needs) = plan.needs.clone().filter(|_| self.mode != Mode::Off) else {
            let may_record = self.origin.is_none_or(|image| older_records::may_record_needs_unchecked(image));
            let needs = self.recorded_needs(plan.needs.as_ref().filter(|_| may_record));
            return Ok(Examination {
                check: StartCheck::skipped(self.mode),
                needs,
                base_facts: Packed::default(),
                directories: None,
            });
        };
        let facts = base_facts(stores, self.base, Some((self.repository, &self.recent)), &needs).await?;
        if let Some(image) = self.origin {
            needs = older_records::needs_on(stores, store, image, needs, &facts).await?;
        }
        let mut check = StartCheck::run(self.mode, &self.base.base.name.following().to_string(), &needs, &facts)?;
        settle(&mut needs, &facts);
        let directories = directories_layer(&needs, &facts, &mut check.found.warnings);
        let (needs, base_facts) = (self.recorded_needs(Some(&needs)), json!(excerpt(&facts, &needs)).into());
        Ok(Examination { check, needs, base_facts, directories })
    }

    /// Written anew, unchanged needs would lose the fields that a later Architect added.
    fn recorded_needs(&self, needs: Option<&Needs>) -> Packed {
        match self.origin.and_then(|image| image.record.as_ref()) {
            Some(old) if needs.is_none() || old.needs().as_ref() == needs => old.needs.clone(),
            _ => json!(needs).into(),
        }
    }

    /// `own` gives the plan's layers once they are made, which only the class-data archive waits for.
    pub async fn make(
        &self,
        plan: &ImagePlan,
        added: Option<&TrustStore>,
        (writer, earlier): (&LayerWriter<'_>, Option<&Record>),
        own: impl Future<Output = Result<Vec<RecordedLayer>>>,
    ) -> Result<BaseLayers> {
        let mut examination = self.examine(plan).await?;
        examination.check.refuse_hidden_links()?;
        let spec = examination.directories.take();
        let directories = async { Ok(if let Some(spec) = spec { Some(writer.put(spec).await?) } else { None }) };
        let archive = async { self.archiver.layer(plan, &own.await?, self.base, (writer, earlier)).await };
        let (trust, archive, directories) =
            tokio::try_join!(self.trust_layer(plan, added, writer), archive, directories)?;
        let (archive, cds) = archive.unzip();
        Ok(BaseLayers {
            examination,
            layers: trust.into_iter().chain(archive.unwrap_or_default()).chain(directories).collect(),
            cds,
        })
    }

    async fn trust_layer(
        &self,
        plan: &ImagePlan,
        added: Option<&TrustStore>,
        writer: &LayerWriter<'_>,
    ) -> Result<Option<StoredLayer>> {
        let ResolvedBase { base, store, .. } = self.base;
        let Some((added, source)) = added.zip(RootSource::of(&plan.build)) else { return Ok(None) };
        let Some(fingerprint) = layer_fingerprint(&plan.build, base)? else { return Ok(None) };
        if let Some(same) = writer.reuse(&fingerprint).await? {
            return Ok(Some(same));
        }
        let layers = Layers::OfBase { keep: writer.target.copies_from(store) };
        let roots = self.repository.stores.base_reader.roots(store, base, layers).await?;
        writer.put_as(fingerprint, added.layer(&roots, source)?).await.map(Some)
    }
}
