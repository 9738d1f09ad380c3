//! Finds, offline, everything about a bundle that would stop a build or a start.

use std::path::Path;

use crate::bundle::{self, Bundle};
use crate::error::{Kind, Result};
use crate::metadata;
use crate::plan::{self, Circumstances, Technology};
use crate::problems::Problems;
use crate::report::CheckReport;
use crate::version;

pub fn check(path: &Path, technology: Option<Technology>) -> Result<CheckReport> {
    let mut problems = Problems::default();
    let mut found = None;
    match bundle::open_local(path).and_then(|bundle| examine(&bundle, technology, &mut problems)) {
        Ok(technology) => found = technology,
        Err(error) if error.kind == Kind::Input => problems.error("", error),
        Err(error) => return Err(error),
    }
    Ok(CheckReport::new(path, found, problems.into_list()))
}

fn examine(bundle: &Bundle, technology: Option<Technology>, problems: &mut Problems) -> Result<Option<Technology>> {
    for (path, node) in &bundle.nodes {
        if let Some(Err(error)) = node.content().map(|content| content.for_each_chunk(|_| Ok(()))) {
            problems.error("", error.context(path));
        }
    }
    let Some(metadata) = metadata::read(&bundle.metadata_text()?, problems) else { return Ok(None) };
    let technology = technology.unwrap_or_else(|| Technology::of(&metadata));
    let named = version::from_bundle_names(bundle.file_name.as_deref(), bundle.top_directory.as_deref());
    let (artifact, version) = named.map(|(artifact, version)| (artifact, version.unpinned())).unzip();
    // The base is unknown here, and may well name a destination.
    let circumstances = Circumstances {
        artifact: artifact.as_deref(),
        version: version.as_deref(),
        base_destination: Some("/"),
        thorough: true,
    };
    plan::survey(technology, &metadata, bundle, &circumstances, problems)?;
    Ok(Some(technology))
}
