//! Decides what goes into an image. Java, web and Doozer differ only here.
//!
//! Planning has two steps, so that a new base or a new Architect needs no bundle. `analyze_bundle` looks at the bundle,
//! divides it into layers and notes its `BundleFacts`, which the build record keeps. `generate_runtime_files` makes
//! Architect's own files and the way to start from the metadata and those facts alone.

mod base_choice;
mod doozer;
mod java;
pub mod libraries;
mod parts;
mod pasted;
pub mod sbom;
pub mod start_check;
pub mod trust;
mod web;
mod words;
mod wrapper;

use crate::image::record::{BundleFacts, Needs, Record};
use crate::input::bundle::Bundle;
use crate::input::metadata::{self, Metadata, Technology};
use crate::plan::trust::TrustStore;
use crate::support::error::Result;
use crate::support::problems::Problems;
pub use base_choice::{BaseChoice, Trigger, parse_base};
pub use java::{JarName, newest_own_class};
pub use parts::{Analysis, PlanOptions, RuntimeFiles};
use start_check::needs;
pub use words::split as split_words;
pub use wrapper::APPLICATION;

/// Raise a number when `analyze_bundle` would divide such a bundle, or note its facts, in another way.
pub fn layering_format(technology: Technology) -> u32 {
    match technology {
        Technology::Java | Technology::Web => 2,
        Technology::Doozer => 1,
    }
}

/// Whether the bundle's layers are also right on a base with this `DESTINATION_LABEL`.
pub fn fits_base(facts: &BundleFacts, base_destination: Option<&str>) -> bool {
    match facts {
        BundleFacts::Doozer(facts) => doozer::fits_base(facts, base_destination),
        BundleFacts::Java(_) | BundleFacts::Web(_) => true,
    }
}

/// `None` only after an error has been added to `problems`. Every fault that `generate_runtime_files` could meet is reported here.
pub fn analyze_bundle(
    technology: Technology,
    metadata: &Metadata,
    bundle: &Bundle,
    options: &PlanOptions<'_>,
    problems: &mut Problems,
) -> Result<Option<Analysis>> {
    let mut analysis = match technology {
        Technology::Java => java::analyze_bundle(metadata, bundle, options, problems),
        Technology::Web => web::analyze_bundle(metadata, bundle, problems),
        Technology::Doozer => doozer::analyze_bundle(metadata, bundle, options, problems),
    }?;
    if let Some(analysis) = &mut analysis {
        analysis.layers.retain(|layer| !layer.nodes.is_empty());
        analysis.needs.directories = needs::outer_directories(&analysis.layers);
    }
    Ok(analysis)
}

pub fn generate_runtime_files(
    metadata: &Metadata,
    facts: &BundleFacts,
    trust: Option<&TrustStore>,
) -> Result<RuntimeFiles> {
    match facts {
        BundleFacts::Java(facts) => java::generate_runtime_files(metadata, facts, trust),
        BundleFacts::Web(facts) => web::generate_runtime_files(metadata, facts, trust),
        BundleFacts::Doozer(_) => doozer::generate_runtime_files(metadata),
    }
}

/// What an image needs whose record does not say, as far as the rest of the record shows.
pub fn derive_needs(record: &Record) -> Option<Needs> {
    let (facts, metadata) = record.facts().zip(metadata::read(&record.metadata, &mut Problems::default()))?;
    let bundle = match &facts {
        BundleFacts::Java(facts) => java::derive_needs(facts),
        BundleFacts::Web(_) => Needs::default(),
        BundleFacts::Doozer(facts) => doozer::derive_needs(&metadata, facts),
    };
    let files = generate_runtime_files(&metadata, &facts, None).ok()?;
    Some(Needs { tools_on_path: false, ..needs::complete(bundle, &metadata, &facts, &files) })
}
