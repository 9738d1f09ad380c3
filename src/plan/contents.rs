//! Holds the files of the planned layers against what no image may have: a secret of this run, or a damaged archive.

use super::wrapper::APPLICATION;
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

/// Inflates the jars that no CRC of an outer zip vouches for. That is slow, so a build does it beside its other work,
/// and leaves the libraries out.
pub fn check_own_jars(layer: &LayerSpec, source: Option<&Bundle>) -> Result<()> {
    if layer.name.contains("dependencies") {
        return Ok(());
    }
    let mut jars = files(layer).filter(|(path, content)| bundle::is_jar(path) && content.crc().is_none());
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
