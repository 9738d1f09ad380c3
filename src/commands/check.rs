//! Finds, offline, everything about a bundle that would stop a build or a start.

use std::path::Path;

use serde::Serialize;

use crate::image::{Host, ImageName};
use crate::input::bundle::{self, Bundle};
use crate::input::metadata::{self, Docker, Technology};
use crate::plan::{self, PlanOptions};
use crate::support::error::{Kind, Result};
use crate::support::problems::{Problem, Problems, Severity};
use crate::tags::Tag;

#[derive(Serialize)]
pub struct CheckReport {
    pub bundle: String,
    #[serde(rename = "type")]
    pub technology: Option<Technology>,
    pub errors: usize,
    pub warnings: usize,
    pub problems: Vec<Problem>,
}

impl CheckReport {
    pub fn new(bundle: &Path, technology: Option<Technology>, mut problems: Vec<Problem>) -> Self {
        problems.sort_by_key(|problem| {
            (problem.severity == Severity::Warning, problem.line.is_none(), problem.line, problem.column)
        });
        let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
        Self { bundle: bundle.display().to_string(), technology, errors, warnings: problems.len() - errors, problems }
    }

    pub fn exit_status(&self) -> u8 {
        if self.errors > 0 { 2 } else { 0 }
    }
}

pub fn check(path: &Path, technology: Option<Technology>) -> Result<CheckReport> {
    let mut problems = Problems::default();
    let mut found = None;
    match bundle::open_local(path).and_then(|bundle| examine(&bundle, technology, &mut problems)) {
        Ok(technology) => found = technology,
        Err(error) if error.kind == Kind::Input => problems.refuse(error),
        Err(error) => return Err(error),
    }
    Ok(CheckReport::new(path, found, problems.into_list()))
}

fn examine(bundle: &Bundle, technology: Option<Technology>, problems: &mut Problems) -> Result<Option<Technology>> {
    for (path, node) in &bundle.nodes {
        if let Some(Err(error)) = node.content().map(|content| content.for_each_chunk(|_| Ok(()))) {
            problems.refuse(error.context(path));
        }
    }
    let Some(metadata) = metadata::read(&bundle.metadata_text()?, problems) else { return Ok(None) };
    check_base(&metadata.docker, problems);
    let technology = technology.unwrap_or_else(|| Technology::of(&metadata));
    let named = bundle::artifact_and_version(bundle.file_name.as_deref(), bundle.top_directory.as_deref(), &[]);
    let (artifact, version) = named.map(|(artifact, version)| (artifact, version.unpinned())).unzip();
    let options = PlanOptions {
        artifact: artifact.as_deref(),
        version: version.as_deref(),
        base_destination: None,
        thorough: true,
    };
    plan::analyze_bundle(technology, &metadata, bundle, &options, problems)?;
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
