//! What every kind of application is planned from, and into.

use super::added::Added;
use crate::image::layer::LayerSpec;
use crate::image::record::{BundleFacts, Launch, Needs, PlatformFacts, Settings, Tomcat};

/// What `analyze_bundle` may know beside the bundle and its metadata.
#[derive(Default)]
pub struct PlanOptions<'a> {
    pub artifact: Option<&'a str>,
    pub version: Option<&'a str>,
    /// The base's `DESTINATION_LABEL`.
    pub base_destination: Option<&'a str>,
    /// What the base holds, where that is known. Only a Doozer image's layer depends on it.
    pub base: Option<&'a PlatformFacts>,
    /// The base's. Where there is no base yet, any will do.
    pub tomcat: Option<&'a Tomcat>,
    /// The files of `--add`.
    pub added: Option<&'a Added>,
    /// What flags have set. One that would have no effect is an error, where a key of the metadata only warns.
    pub flags: Option<&'a Settings>,
    /// Set by `check`: what a build only warns of is an error, and slower checks run too.
    pub thorough: bool,
}

pub struct Analysis {
    pub facts: BundleFacts,
    /// What the bundle's own files need of a base.
    pub needs: Needs,
    /// The bundle's files, from least to most changed.
    pub layers: Vec<LayerSpec>,
}

#[derive(Default)]
pub struct RuntimeFiles {
    /// Architect's own files, which are the same for many applications. They go below the bundle's layers.
    pub common: Option<LayerSpec>,
    /// The small files made for this application. They go on top.
    pub generated: Option<LayerSpec>,
    pub launch: Launch,
}
