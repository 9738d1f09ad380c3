//! Divides a Java bundle into layers by how often each part changes.

use std::collections::BTreeSet;

use super::JarName;
use super::class_path::is_library;
use crate::image::layer::LayerSpec;
use crate::input::bundle::{BundlePath, Node};
use crate::plan::{PlanOptions, wrapper};

/// With several, one upgraded library changes one small layer, and layers are made and uploaded side by side.
const DEPENDENCY_LAYERS: usize = 8;

/// The jars that change with every release: those named after the artifact, or else those with its version.
pub fn own_jars<'a>(class_path: &'a [String], options: &PlanOptions<'_>) -> BTreeSet<&'a str> {
    let first_word = |name: &'a str| name.split('-').next();
    let has_version = |name: &JarName<'_>| options.version == Some(name.version);
    let jars = || class_path.iter().map(|path| (path.as_str(), JarName::parse(path)));
    let named_alike: BTreeSet<&str> = jars()
        .filter(|(_, name)| {
            options.artifact.is_some_and(|artifact| {
                let is_module = has_version(name) && first_word(name.library) == artifact.split('-').next();
                let unversioned = name.version.is_empty() && name.library.starts_with(artifact);
                name.library == artifact || is_module || unversioned
            })
        })
        .map(|(path, _)| path)
        .collect();
    if !named_alike.is_empty() {
        return named_alike;
    }
    jars().filter(|(_, name)| has_version(name)).map(|(path, _)| path).collect()
}

pub fn divide<'a>(
    nodes: impl Iterator<Item = (&'a BundlePath, Node)>,
    own_jars: &BTreeSet<&str>,
    options: &PlanOptions<'_>,
) -> Vec<LayerSpec> {
    let mut layers: Vec<LayerSpec> =
        (1..=DEPENDENCY_LAYERS).map(|number| LayerSpec::new(format!("dependencies-{number}"))).collect();
    let mut snapshots = LayerSpec::new("snapshot-dependencies");
    let mut modules = LayerSpec::new("modules");
    let mut application = LayerSpec::new("application");
    for (path, node) in nodes {
        let name = JarName::parse(path);
        let suffix = path.rsplit_once('.').map(|(_, suffix)| suffix.to_ascii_lowercase()).unwrap_or_default();
        let is_archive = ["jar", "war", "ear"].contains(&&*suffix) && node.content().is_some();
        let layer = if !is_archive || own_jars.contains(&**path) {
            &mut application
        } else if suffix != "jar" || !is_library(path) && follows_releases(&name, options) {
            &mut modules
        } else if name.is_snapshot() {
            &mut snapshots
        } else {
            &mut layers[crc32fast::hash(name.library.as_bytes()) as usize % DEPENDENCY_LAYERS]
        };
        wrapper::add_to_application(layer, path, node);
    }
    layers.extend([snapshots, modules, application]);
    layers
}

/// Among the libraries, such a jar would have their layer uploaded again with every release.
fn follows_releases(name: &JarName<'_>, options: &PlanOptions<'_>) -> bool {
    options.version == Some(name.version) || options.artifact.is_some_and(|artifact| name.library.starts_with(artifact))
}
