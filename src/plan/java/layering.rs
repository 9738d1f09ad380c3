//! Divides a Java bundle into layers by how often each part changes.

use std::collections::BTreeSet;

use super::JarName;
use super::class_path::is_library;
use crate::image::layer::LayerSpec;
use crate::input::artifact::is_resource;
use crate::input::bundle::{Bundle, BundlePath, Node, WEB_ROOT, is_jar};
use crate::plan::{PlanOptions, wrapper};

/// With several, one upgraded library changes one small layer, and layers are made and uploaded side by side.
const DEPENDENCY_LAYERS: usize = 8;

/// The jars that change with every release: those `known` or named after the artifact, or else those with its version.
pub fn own_jars<'a>(class_path: &'a [String], known: &'a [String], options: &PlanOptions<'_>) -> BTreeSet<&'a str> {
    let first_word = |name: &'a str| name.split('-').next();
    let has_version = |name: &JarName<'_>| options.version == Some(name.version);
    let jars =
        || class_path.iter().filter(|path| !path.ends_with('/')).map(|path| (path.as_str(), JarName::parse(path)));
    let named_alike: BTreeSet<&str> = jars()
        .filter(|(_, name)| {
            options.artifact.is_some_and(|artifact| {
                let is_module = has_version(name) && first_word(name.library) == artifact.split('-').next();
                let unversioned = name.version.is_empty() && name.library.starts_with(artifact);
                name.library == artifact || is_module || unversioned
            })
        })
        .map(|(path, _)| path)
        .chain(known.iter().map(String::as_str))
        .collect();
    if !named_alike.is_empty() {
        return named_alike;
    }
    jars().filter(|(_, name)| has_version(name)).map(|(path, _)| path).collect()
}

/// `scripts` are made executable.
pub fn divide(
    bundle: &Bundle,
    is_left_out: impl Fn(&str) -> bool,
    scripts: &BTreeSet<String>,
    own_jars: &BTreeSet<&str>,
    options: &PlanOptions<'_>,
) -> Vec<LayerSpec> {
    let names = (1..=DEPENDENCY_LAYERS).map(|number| format!("dependencies-{number}"));
    let mut layers: Vec<LayerSpec> = names
        .chain(["snapshot-dependencies", "resources", "modules", "application"].map(str::to_owned))
        .map(LayerSpec::new)
        .collect();
    let [snapshots, resources, modules, application] = [0, 1, 2, 3].map(|offset| DEPENDENCY_LAYERS + offset);
    let choose = |path: &str, node: &Node| {
        let name = JarName::parse(path);
        let suffix = path.rsplit_once('.').map(|(_, suffix)| suffix.to_ascii_lowercase()).unwrap_or_default();
        let is_archive = ["jar", "war", "ear"].contains(&&*suffix) && node.content().is_some();
        let artifact = bundle.application.as_ref();
        let layer = if artifact.is_some_and(|it| it.modules.iter().any(|module| module == path)) {
            modules
        } else if artifact.and(node.content()).is_some_and(|content| is_resource(path, content.size())) {
            resources
        } else if !is_archive || own_jars.contains(path) {
            application
        } else if suffix != "jar" || !is_library(path) && follows_releases(&name, options) {
            modules
        } else if name.is_snapshot() {
            snapshots
        } else {
            crc32fast::hash(name.library.as_bytes()) as usize % DEPENDENCY_LAYERS
        };
        (!is_left_out(path)).then_some(layer)
    };
    LayerSpec::divide(&mut layers, wrapper::APPLICATION, &bundle.nodes, choose);
    for (path, node) in scripts.iter().filter_map(|path| bundle.nodes.get_key_value(path.as_str())) {
        if let Some(layer) = choose(path, node) {
            wrapper::add_to_application(&mut layers[layer], path, node.clone().made_executable());
        }
    }
    for path in data_directories(bundle).filter(|path| !is_left_out(path)) {
        wrapper::add_to_application(&mut layers[application], path, Node::WritableDirectory);
    }
    layers
}

/// The directories that an artifact brings for its data and settings, to which it may add files. None holds code.
fn data_directories(bundle: &Bundle) -> impl Iterator<Item = &str> {
    bundle.application.iter().flat_map(|application| {
        let is_code = |(path, node): &(&BundlePath, &Node)| {
            is_jar(path) || path.ends_with(".class") || matches!(node, Node::File { executable: true, .. })
        };
        let code = bundle.nodes.iter().filter(is_code);
        let with_code: BTreeSet<&str> =
            code.flat_map(|(path, _)| path.match_indices('/').map(|(end, _)| &path[..end])).collect();
        let loaded = application.class_path.iter().chain(&application.loaded).filter_map(|path| path.strip_suffix('/'));
        let closed: Vec<&str> = loaded.chain(["bin", WEB_ROOT]).collect();
        let is_closed = move |path: &str| {
            closed.iter().any(|top| path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
        };
        let directories = bundle.nodes.iter().filter(|(_, node)| node.is_directory()).map(|(path, _)| &**path);
        directories.filter(move |path| !with_code.contains(path) && !is_closed(path))
    })
}

/// Among the libraries, such a jar would have their layer uploaded again with every release.
fn follows_releases(name: &JarName<'_>, options: &PlanOptions<'_>) -> bool {
    options.version == Some(name.version) || options.artifact.is_some_and(|artifact| name.library.starts_with(artifact))
}

pub fn holds_released_libraries(layer: &str) -> bool {
    layer.starts_with("dependencies")
}
