//! Finds, offline, everything about a bundle that would stop a build or a start.

use std::path::Path;

use crate::bundle::{self, Bundle};
use crate::error::{Kind, Result};
use crate::image::{Host, ImageName};
use crate::metadata::{self, Docker};
use crate::plan::{self, Circumstances, Technology};
use crate::problems::Problems;
use crate::report::CheckReport;
use crate::tags::Tag;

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
    check_base(&metadata.docker, problems);
    let technology = technology.unwrap_or_else(|| Technology::of(&metadata));
    let named = bundle::artifact_and_version(bundle.file_name.as_deref(), bundle.top_directory.as_deref(), &[]);
    let (artifact, version) = named.map(|(artifact, version)| (artifact, version.unpinned())).unzip();
    let circumstances = Circumstances {
        artifact: artifact.as_deref(),
        version: version.as_deref(),
        base_destination: None,
        thorough: true,
    };
    plan::survey(technology, &metadata, bundle, &circumstances, problems)?;
    Ok(Some(technology))
}

/// A build looks at these only when it is given no base.
fn check_base(docker: &Docker, problems: &mut Problems) {
    match docker.base_image.get().map(|name| ImageName::parse(name, || Host::parse("localhost"))) {
        Some(Err(error)) => problems.error("docker.baseImage", error),
        Some(Ok(name)) if name.location.host().is_none() => {
            problems.error("docker.baseImage", "this is no image in a registry. Give a layout with --from.");
        }
        _ => {}
    }
    if let Some(Err(error)) = docker.base_version.get().map(Tag::parse) {
        problems.error("docker.baseVersion", error);
    }
}
