//! Holds the files of the planned layers against what no image may have: a secret of this run, or a damaged archive.

use super::wrapper::APPLICATION;
use super::{JarName, holds_released_libraries};
use crate::image::layer::LayerSpec;
use crate::input::bundle::{self, Bundle, Content, FAULTS_SHOWN};
use crate::support::error::Result;
use crate::support::problems::Problems;

/// Every file reaches a layer through here, whatever brought it, and before anything is uploaded.
pub fn check(layers: &[LayerSpec], problems: &mut Problems) {
    let faults = layers
        .iter()
        .flat_map(files)
        .filter_map(|(path, content)| bundle::check_file(&path, content).err().map(|error| error.context(path)));
    faults.take(FAULTS_SHOWN).for_each(|fault| problems.refuse(fault));
}

/// Inflates every jar but the released libraries. That is slow, so a build does it beside its other work. The CRC of
/// an outer zip does not do, since a jar may have been damaged before it was packed.
pub fn check_own_jars(layer: &LayerSpec, source: Option<&Bundle>) -> Result<()> {
    let own_version = source.and_then(|bundle| bundle.named(&[])).map(|named| named.version.to_string());
    let is_released = |path: &str| {
        let name = JarName::parse(path);
        holds_released_libraries(&layer.name)
            && !name.version.is_empty()
            && own_version.as_deref() != Some(name.version)
    };
    let mut jars = files(layer).filter(|(path, _)| bundle::is_jar(path) && !is_released(path));
    let started = source.and_then(|bundle| bundle.application.as_ref()?.check.as_ref());
    jars.try_for_each(|(path, content)| {
        let started = started.filter(|(jar, _)| *jar == path);
        started.map_or_else(|| bundle::check_entries(content), |(_, it)| it.wait()).map_err(|error| error.context(path))
    })
}

/// By the name that the user knows them by.
fn files(layer: &LayerSpec) -> impl Iterator<Item = (String, &Content)> {
    layer.entries().filter_map(|(path, node)| {
        let inside = path.strip_prefix(&APPLICATION[1..]).and_then(|rest| rest.strip_prefix('/'));
        Some((inside.map_or_else(|| format!("/{path}"), str::to_owned), node.content()?))
    })
}
