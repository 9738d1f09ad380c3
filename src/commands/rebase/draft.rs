//! Plans the same build on another base, with Architect's own files as they were or made anew.

use crate::commands::publish::layers::{self, Wanted};
use crate::image::record::{CDS_LAYER, Needs};
use crate::image::{Record, RecordedBase};
use crate::input::metadata::Technology;
use crate::plan;
use crate::plan::start_check::DIRECTORIES_LAYER;
use crate::plan::trust::{TRUST_LAYER, TrustStore};
use crate::store::ResolvedBase;
use crate::support::error::{Error, Result, input};
use crate::support::problems::{Problems, Severity};

pub struct Draft {
    /// Its layers are still the old image's.
    pub record: Record,
    pub needs: Option<Needs>,
    /// All but those that depend on the base.
    pub layers: Vec<Wanted>,
}

impl Draft {
    pub fn on_base(record: &Record, source: &ResolvedBase) -> Result<Self> {
        let facts = record.facts().ok_or_else(too_new)?;
        plan::check_fit(&facts, &source.base)?;
        let kept =
            record.layers.iter().filter(|layer| ![TRUST_LAYER, CDS_LAYER, DIRECTORIES_LAYER].contains(&&*layer.name));
        Ok(Self {
            needs: plan::needs_of(record),
            layers: kept.cloned().map(Wanted::Recorded).collect(),
            record: Record {
                aurora_version: source.base.aurora_version(&record.version(), &record.builder_version)?,
                base: RecordedBase { unknown: record.base.unknown.clone(), ..source.base.recorded() },
                temporary: false,
                ..record.clone()
            },
        })
    }

    pub fn refreshed(self, source: &ResolvedBase, builder_version: &str, trust: Option<&TrustStore>) -> Result<Self> {
        let Self { record, needs, mut layers } = self;
        // This Architect would drop files that it does not know of, or write older ones in their place.
        let facts = record
            .facts()
            .filter(|facts| record.layering <= plan::layering_format(facts.technology()))
            .filter(|_| record.settings.unknown.is_empty())
            .ok_or_else(too_new)?;
        let mut problems = Problems::default();
        let metadata = record.read_metadata(&mut problems);
        let fault = problems.into_list().into_iter().find(|problem| problem.severity == Severity::Error);
        let Some(metadata) = metadata.filter(|_| fault.is_none()) else {
            let fault = fault.map(|fault| fault.to_string()).unwrap_or_default();
            return Err(input!("today's Architect refuses its metadata, so it needs a new build: {fault}"));
        };
        let trust = trust.filter(|_| facts.technology() != Technology::Doozer);
        layers.retain(|layer| matches!(layer, Wanted::Recorded(layer) if layer.from_bundle));
        let (layers, launch, needs) =
            layers::around_bundle(&metadata, &facts, trust, needs.unwrap_or_default(), layers)?;
        let record = Record {
            aurora_version: source.base.aurora_version(&record.version(), builder_version)?,
            builder_version: builder_version.to_owned(),
            trust: trust.map(TrustStore::fingerprint),
            launch,
            ..record
        };
        Ok(Self { record, needs: Some(needs), layers })
    }
}

fn too_new() -> Error {
    input!("its build record is from a later Architect. Use that one.")
}
