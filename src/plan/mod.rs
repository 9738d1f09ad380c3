//! Decides what goes into an image. Java, web and Doozer differ only here.
//!
//! Planning has two steps, so that a new base or a new Architect needs no bundle. `analyze_bundle` looks at the bundle,
//! divides it into layers and notes its `BundleFacts`, which the build record keeps. `generate_runtime_files` makes
//! Architect's own files and the way to start from the metadata and those facts alone.

mod added;
mod base_choice;
mod contents;
mod doozer;
mod image_config;
mod java;
pub mod libraries;
mod parts;
mod pasted;
pub mod provenance;
pub mod sbom;
pub mod start_check;
pub mod trust;
mod web;
mod wrapper;

use crate::image::record::{BundleFacts, Needs, Record};
use crate::image::{Base, DESTINATION_LABEL};
use crate::input::bundle::Bundle;
use crate::input::metadata::{Metadata, Technology};
use crate::plan::trust::TrustStore;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
pub use added::Added;
pub use base_choice::{BaseChoice, Trigger, parse_base};
pub use contents::check_own_jars;
pub use image_config::{port, volume};
pub use java::{JarName, cds, newest_own_class, suggested_base, usual_tomcat};
pub use parts::{Analysis, PlanOptions, RuntimeFiles};
use start_check::needs;
pub use wrapper::APPLICATION;

/// Raise a number when `analyze_bundle` would divide such a bundle, or note its facts, in another way.
pub fn layering_format(technology: Technology) -> u32 {
    match technology {
        Technology::Java | Technology::Web => 2,
        Technology::Doozer => 1,
    }
}

/// Fails unless the image's own layers are also right on this base.
pub fn check_fit(facts: &BundleFacts, base: &Base) -> Result<()> {
    match facts {
        BundleFacts::Doozer(facts) if !doozer::fits_base(facts, base.destination()) => Err(input!(
            "its destination would change, since the new base has {} as its {DESTINATION_LABEL}. Build it again.",
            base.destination().unwrap_or("nothing")
        )),
        BundleFacts::Java(facts) => match &facts.tomcat {
            Some(tomcat) if base.tomcat().as_ref() != Some(tomcat) => Err(input!(
                "it runs in the Tomcat at {}, and the new base has another CATALINA_HOME or CATALINA_BASE. Build it again.",
                tomcat.base
            )),
            _ => Ok(()),
        },
        BundleFacts::Doozer(_) | BundleFacts::Web(_) => Ok(()),
    }
}

/// What can be told of the settings without the bundle.
pub fn check_settings(metadata: &Metadata, problems: &mut Problems) {
    image_config::check(&metadata.docker, problems);
    java::check_settings(&metadata.java, problems);
}

/// `None` only after an error has been added to `problems`. Every fault that `generate_runtime_files` could meet is reported here.
pub fn analyze_bundle(
    technology: Technology,
    metadata: &Metadata,
    bundle: &Bundle,
    options: &PlanOptions<'_>,
    problems: &mut Problems,
) -> Result<Option<Analysis>> {
    image_config::check(&metadata.docker, problems);
    let mut analysis = match technology {
        Technology::Java => java::analyze_bundle(metadata, bundle, options, problems),
        Technology::Web => web::analyze_bundle(metadata, bundle, problems),
        Technology::Doozer => doozer::analyze_bundle(metadata, bundle, options, problems),
    }?;
    if let Some(analysis) = &mut analysis {
        analysis.layers.retain(|layer| !layer.nodes.is_empty());
        analysis.needs.directories = needs::outer_directories(&analysis.layers);
        add_users_own(analysis, metadata, options.added, problems);
        contents::check(&analysis.layers, problems);
    }
    Ok(analysis)
}

/// Holds the user's variables, volumes and files against what the image has without them.
fn add_users_own(analysis: &mut Analysis, metadata: &Metadata, added: Option<&Added>, problems: &mut Problems) {
    let docker = &metadata.docker;
    if docker.env.is_empty() && docker.volumes.is_empty() && added.is_none() {
        return;
    }
    // Where these cannot be made, the analysis has said why.
    let own = own_files(metadata, &analysis.facts, None).unwrap_or_default();
    image_config::check_variables(docker, &own.launch, problems);
    if let Some(added) = added {
        added.check_against(analysis.layers.iter().chain(&own.common).chain(&own.generated), problems);
        analysis.needs.directories.extend(needs::outer_directories([&added.layer]));
        analysis.needs.files.clone_from(&added.files);
        analysis.layers.push(added.layer.clone());
    }
    image_config::check_volumes(docker, analysis.layers.iter().chain(&own.generated), problems);
}

pub fn generate_runtime_files(
    metadata: &Metadata,
    facts: &BundleFacts,
    trust: Option<&TrustStore>,
) -> Result<RuntimeFiles> {
    let mut files = own_files(metadata, facts, trust)?;
    image_config::apply(&metadata.docker, &mut files);
    Ok(files)
}

fn own_files(metadata: &Metadata, facts: &BundleFacts, trust: Option<&TrustStore>) -> Result<RuntimeFiles> {
    match facts {
        BundleFacts::Java(facts) => java::generate_runtime_files(metadata, facts, trust),
        BundleFacts::Web(facts) => web::generate_runtime_files(metadata, facts, trust),
        BundleFacts::Doozer(_) => doozer::generate_runtime_files(metadata),
    }
}

/// What an image needs, whether or not its record says.
pub fn needs_of(record: &Record) -> Option<Needs> {
    record.needs().or_else(|| derive_needs(record))
}

/// What an image needs whose record does not say, as far as the rest of the record shows.
pub fn derive_needs(record: &Record) -> Option<Needs> {
    let (facts, metadata) = record.facts().zip(record.read_metadata(&mut Problems::default()))?;
    let bundle = match &facts {
        BundleFacts::Java(facts) => java::derive_needs(facts),
        BundleFacts::Web(_) => Needs::default(),
        BundleFacts::Doozer(facts) => doozer::derive_needs(&metadata, facts),
    };
    let files = generate_runtime_files(&metadata, &facts, None).ok()?;
    Some(Needs { tools_on_path: false, ..needs::complete(bundle, &metadata, &facts, &files) })
}
