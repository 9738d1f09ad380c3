//! An image before it is made: its layers, and all of its record that does not depend on them. A build plans it from a
//! bundle, and a rebase from an earlier image's record.

use std::sync::Arc;

use super::parts::RuntimeFiles;
use super::start_check::{DIRECTORIES_LAYER, needs};
use super::steps::{check_fit, generate_runtime_files, layering_format};
use super::trust::{TRUST_LAYER, TrustStore};
use crate::image::layer::LayerSpec;
use crate::image::record::{BundleFacts, CDS_LAYER, CDS_START_LAYER, Needs, Upgrades};
use crate::image::{Base, Record, RecordedBase, RecordedBuild, RecordedLayer};
use crate::input::metadata::{Metadata, Technology};
use crate::support::error::{Error, Result, input};
use crate::support::problems::{Problems, Severity};
use crate::support::spool::Span;

/// The layers that are made again for each base.
const BASE_LAYERS: [&str; 4] = [TRUST_LAYER, CDS_LAYER, CDS_START_LAYER, DIRECTORIES_LAYER];

pub struct ImagePlan {
    pub build: RecordedBuild,
    /// All but those that depend on the base.
    pub layers: Vec<PlannedLayer>,
    pub needs: Option<Needs>,
}

pub enum PlannedLayer {
    OfBundle(Arc<LayerSpec>),
    /// Files that are made for this application, whose text a dry run prints.
    Generated(Arc<LayerSpec>),
    /// Architect's other files.
    Own(Arc<LayerSpec>),
    /// An earlier image's, which should be in the store.
    Recorded(RecordedLayer),
    /// One that an upgrade has made, which other images of the run may get too.
    Made(RecordedLayer, Span),
}

impl PlannedLayer {
    pub fn spec(&self) -> Option<&Arc<LayerSpec>> {
        match self {
            Self::OfBundle(spec) | Self::Generated(spec) | Self::Own(spec) => Some(spec),
            Self::Recorded(_) | Self::Made(..) => None,
        }
    }

    /// The layers of `record` that hold its bundle.
    pub fn of_bundle_in(record: &Record) -> Vec<Self> {
        record.layers.iter().filter(|layer| layer.from_bundle).cloned().map(Self::Recorded).collect()
    }
}

impl ImagePlan {
    /// Puts Architect's own files around the layers of a bundle. The launch and the certificates of `build` are replaced.
    pub fn around_bundle(
        (metadata, facts): (&Metadata, &BundleFacts),
        (bundle_layers, bundle_needs): (Vec<PlannedLayer>, Needs),
        trust: Option<&TrustStore>,
        build: RecordedBuild,
    ) -> Result<Self> {
        // A Doozer image gets no trust store, so there the certificates are no input.
        let trust = trust.filter(|_| facts.technology() != Technology::Doozer);
        let files = generate_runtime_files(metadata, facts, trust)?;
        let needs = Some(needs::complete(bundle_needs, metadata, facts, &files));
        let RuntimeFiles { common, generated, launch } = files;
        let (common, generated) = (common.map(Arc::new), generated.map(Arc::new));
        let layers = common
            .map(PlannedLayer::Own)
            .into_iter()
            .chain(bundle_layers)
            .chain(generated.map(PlannedLayer::Generated));
        let build = RecordedBuild { launch, trust: trust.map(TrustStore::fingerprint), ..build };
        Ok(Self { build, layers: layers.collect(), needs })
    }

    /// The layers that are made from the bundle in this run.
    pub fn bundle_specs(&self) -> impl Iterator<Item = &Arc<LayerSpec>> {
        self.layers.iter().filter(|layer| matches!(layer, PlannedLayer::OfBundle(_))).filter_map(PlannedLayer::spec)
    }

    /// Only the record changes, and not the layers.
    pub fn set_upgrades(&mut self, upgrades: Upgrades, base: &Base) -> Result<()> {
        let build = &mut self.build;
        build.aurora_version = base.aurora_version(&build.version(), &upgrades.after(&build.builder_version))?;
        build.upgrades = upgrades;
        Ok(())
    }

    /// The same build on another base.
    pub fn rebased(old: &Record, needs: Option<Needs>, base: &Base) -> Result<Self> {
        check_fit(&old.facts().ok_or_else(too_new)?, base)?;
        let kept = old.layers.iter().filter(|layer| !BASE_LAYERS.contains(&&*layer.name));
        let build = RecordedBuild {
            aurora_version: base.aurora_version(&old.version(), &old.upgrades.after(&old.builder_version))?,
            base: RecordedBase { unknown: old.base.unknown.clone(), ..base.recorded() },
            temporary: false,
            temporary_tag: None,
            ..old.build.clone()
        };
        Ok(Self { build, layers: kept.cloned().map(PlannedLayer::Recorded).collect(), needs })
    }

    /// A rebase with Architect's own files made anew.
    pub fn refreshed(
        self,
        old: &Record,
        base: &Base,
        builder_version: &str,
        trust: Option<&TrustStore>,
    ) -> Result<Self> {
        // This Architect would drop files that it does not know of, or write older ones in their place.
        let is_known = |facts: &BundleFacts| old.layering <= layering_format(facts.technology());
        let facts = old.facts().filter(is_known).filter(|_| old.settings.unknown.is_empty()).ok_or_else(too_new)?;
        let mut problems = Problems::default();
        let metadata = old.read_metadata(&mut problems);
        let fault = problems.into_list().into_iter().find(|problem| problem.severity == Severity::Error);
        let Some(metadata) = metadata.filter(|_| fault.is_none()) else {
            let fault = fault.map(|fault| fault.to_string()).unwrap_or_default();
            return Err(input!("today's Architect refuses its metadata, so it needs a new build: {fault}"));
        };
        let build = RecordedBuild {
            aurora_version: base.aurora_version(&old.version(), &old.upgrades.after(builder_version))?,
            builder_version: builder_version.to_owned(),
            ..self.build
        };
        let bundle = (PlannedLayer::of_bundle_in(old), self.needs.unwrap_or_default());
        Self::around_bundle((&metadata, &facts), bundle, trust, build)
    }
}

fn too_new() -> Error {
    input!("its build record is from a later Architect. Use that one.")
}
