//! Decides what goes into an image. Java, web and Doozer differ only here.
//!
//! Planning has two steps, so that a new base or a new Architect needs no bundle. `survey` looks at the bundle, divides
//! it into layers and notes its `Findings`, which the build record keeps. `furnish` makes Architect's own files and the
//! way to start from the metadata and those findings alone.

mod doozer;
mod java;
mod web;
mod words;
mod wrapper;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::bundle::Bundle;
use crate::error::Result;
use crate::layer::LayerSpec;
use crate::metadata::Metadata;
use crate::problems::Problems;
use crate::trust::TrustStore;
pub use doozer::DESTINATION_LABEL;
pub use java::JarName;

/// Raise this when `survey` would divide a bundle, or note its findings, in another way.
pub const DIVISION_FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Technology {
    Java,
    #[value(name = "nodejs", alias = "web")]
    #[serde(rename = "nodejs")]
    Web,
    Doozer,
}

impl Technology {
    pub fn of(metadata: &Metadata) -> Self {
        match metadata {
            Metadata { doozer: Some(_), .. } => Self::Doozer,
            Metadata { web: Some(_), .. } => Self::Web,
            _ => Self::Java,
        }
    }

    pub fn default_base(self) -> Option<&'static str> {
        match self {
            Self::Java => Some("aurora/wingnut"),
            Self::Web => Some("aurora/wrench"),
            Self::Doozer => None,
        }
    }
}

/// What `survey` may know beside the bundle and its metadata.
pub struct Circumstances<'a> {
    pub artifact: Option<&'a str>,
    pub version: Option<&'a str>,
    /// The base's `DESTINATION_LABEL`.
    pub base_destination: Option<&'a str>,
    /// Set by `check`: what a build only warns of is an error, and slower checks run too.
    pub thorough: bool,
}

pub struct Survey {
    pub findings: Findings,
    /// The bundle's files, from least to most changed.
    pub layers: Vec<LayerSpec>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Findings {
    Java(java::Findings),
    #[serde(rename = "nodejs")]
    Web(web::Findings),
    Doozer(doozer::Findings),
}

impl Findings {
    pub fn technology(&self) -> Technology {
        match self {
            Self::Java(_) => Technology::Java,
            Self::Web(_) => Technology::Web,
            Self::Doozer(_) => Technology::Doozer,
        }
    }

    /// Whether the bundle's layers are also right on a base with this `DESTINATION_LABEL`.
    pub fn fit(&self, base_destination: Option<&str>) -> bool {
        match self {
            Self::Doozer(findings) => findings.fit(base_destination),
            Self::Java(_) | Self::Web(_) => true,
        }
    }
}

pub struct Furnishing {
    /// Architect's own files, which are the same for many applications. They go below the bundle's layers.
    pub common: Option<LayerSpec>,
    /// The small files made for this application. They go on top.
    pub generated: Option<LayerSpec>,
    pub launch: Launch,
}

/// How the image starts. What is `None` or empty stays as the base has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Launch {
    pub entrypoint: Option<Vec<String>>,
    pub cmd: Option<Vec<String>>,
    pub working_dir: Option<String>,
    /// Set over the base's environment.
    pub env: BTreeMap<String, String>,
    /// Set only where the base has no value.
    pub default_env: BTreeMap<String, String>,
    /// Whether a base that runs as root is changed to `1001:0`.
    pub non_root: bool,
    /// Replaces the base's, since the wrapper stops on TERM whatever the base's own program wanted.
    pub stop_signal: Option<String>,
}

/// `None` only after an error has been added to `problems`. Every fault that `furnish` could meet is reported here.
pub fn survey(
    technology: Technology,
    metadata: &Metadata,
    bundle: &Bundle,
    circumstances: &Circumstances<'_>,
    problems: &mut Problems,
) -> Result<Option<Survey>> {
    let mut survey = match technology {
        Technology::Java => java::survey(metadata, bundle, circumstances, problems),
        Technology::Web => web::survey(metadata, bundle, problems),
        Technology::Doozer => doozer::survey(metadata, bundle, circumstances, problems),
    }?;
    if let Some(survey) = &mut survey {
        survey.layers.retain(|layer| !layer.nodes.is_empty());
    }
    Ok(survey)
}

pub fn furnish(metadata: &Metadata, findings: &Findings, trust: Option<&TrustStore>) -> Result<Furnishing> {
    match findings {
        Findings::Java(findings) => java::furnish(metadata, findings, trust),
        Findings::Web(findings) => web::furnish(metadata, findings, trust),
        Findings::Doozer(_) => doozer::furnish(metadata),
    }
}
