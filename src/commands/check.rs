//! Finds everything about a bundle that would stop a build or a start.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::execute::base_facts;
use crate::image::record::{BaseFacts, Needs, Tomcat};
use crate::image::{Host, ImageName, Platforms};
use crate::input::artifact;
use crate::input::bundle::{Bundle, Held, check_jar, is_jar};
use crate::input::metadata::{Docker, Technology};
use crate::plan::Given;
use crate::plan::start_check::{compare, directories_layer, needs};
use crate::plan::{self, Analysis, PlanOptions};
use crate::store::Stores;
use crate::support::error::{Kind, Result};
use crate::support::problems::{Problem, Problems, Severity};
use crate::support::threads;
use crate::tags::Tag;

#[derive(Serialize)]
pub struct CheckReport {
    pub bundle: String,
    #[serde(rename = "type")]
    pub technology: Option<Technology>,
    /// The kind of Java artifact, unless it is a Delivery Bundle.
    pub kind: Option<&'static str>,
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
        Self {
            bundle: if artifact::is_url(bundle) { "the URL".to_owned() } else { bundle.display().to_string() },
            technology,
            kind: None,
            errors,
            warnings: problems.len() - errors,
            problems,
        }
    }

    pub fn exit_status(&self) -> u8 {
        if self.errors > 0 { 2 } else { 0 }
    }
}

pub struct CheckSubject {
    pub bundle: PathBuf,
    pub technology: Option<Technology>,
    pub given: Given,
}

pub struct CheckRequest {
    pub subject: CheckSubject,
    pub base: ImageName,
    pub platforms: Platforms,
}

/// A base, and what it holds.
struct KnownBase {
    destination: Option<String>,
    tomcat: Option<Tomcat>,
    facts: BaseFacts,
}

pub fn check(subject: &CheckSubject) -> Result<CheckReport> {
    check_bundle(subject, None)
}

/// Runs the start check too, strictly.
pub async fn check_on_base(stores: &Stores, request: CheckRequest) -> Result<CheckReport> {
    let source = stores.base(&request.base, &request.platforms).await?;
    let facts = base_facts(stores, &source, None, &Needs::default()).await?;
    let base =
        KnownBase { destination: source.base.destination().map(str::to_owned), tomcat: source.base.tomcat(), facts };
    threads::compute(move || check_bundle(&request.subject, Some(&base))).await
}

fn check_bundle(subject: &CheckSubject, base: Option<&KnownBase>) -> Result<CheckReport> {
    let mut problems = Problems::default();
    let (mut found, mut kind) = (None, None);
    let bundle = artifact::open_local(&subject.bundle, subject.given.expected(subject.technology));
    let bundle = bundle.inspect(|bundle| kind = bundle.application.as_ref().map(|application| application.kind.word()));
    match bundle.and_then(|bundle| examine(&bundle, subject, base, &mut problems)) {
        Ok(technology) => found = technology,
        Err(error) if error.kind == Kind::Input => problems.refuse(error),
        Err(error) => return Err(error),
    }
    Ok(CheckReport { kind, ..CheckReport::new(&subject.bundle, found, problems.into_list()) })
}

fn examine(
    bundle: &Bundle,
    CheckSubject { technology, given, .. }: &CheckSubject,
    base: Option<&KnownBase>,
    problems: &mut Problems,
) -> Result<Option<Technology>> {
    for (path, node) in bundle.nodes.iter() {
        let Some(content) = node.content() else { continue };
        let outcome = content.check().and_then(|()| match is_jar(path) {
            true => check_jar(&Held::of(content)?),
            false => Ok(()),
        });
        problems.check("", outcome.map_err(|error| error.context(path)));
    }
    let Some(metadata) = given.read_metadata(&given.metadata_text(bundle)?, *technology, problems) else {
        return Ok(None);
    };
    check_base(&metadata.docker, problems);
    let technology = technology.unwrap_or_else(|| Technology::of(&metadata));
    let tomcat = base.map_or(Some(plan::usual_tomcat()), |base| base.tomcat.clone());
    let (artifact, version) = bundle.named(&[]).map(|named| (named.artifact, named.version.unpinned())).unzip();
    let options = PlanOptions {
        artifact: artifact.as_deref(),
        version: version.as_deref(),
        base_destination: base.and_then(|base| base.destination.as_deref()),
        base: base.and_then(|base| base.facts.platforms.values().next()),
        tomcat: tomcat.as_ref(),
        added: given.added.as_deref(),
        flags: Some(&given.settings),
        thorough: true,
    };
    let analysis = plan::analyze_bundle(technology, &metadata, bundle, &options, problems)?;
    for layer in analysis.iter().flat_map(|analysis| &analysis.layers) {
        problems.check("", plan::check_own_jars(layer, Some(bundle)));
    }
    if let Some((Analysis { facts, needs, .. }, base)) = analysis.zip(base) {
        // Where the runtime files cannot be made, the analysis has said why.
        let files = plan::generate_runtime_files(&metadata, &facts, None).unwrap_or_default();
        let needs = needs::complete(needs, &metadata, &facts, &files);
        problems.check("", plan::check_java_on_path(&metadata, given.added.as_deref(), &base.facts));
        let mut comparison = compare(&needs, &base.facts);
        directories_layer(&needs, &base.facts, &mut comparison.warnings);
        comparison.lines().into_iter().for_each(|line| problems.refuse(format_args!("it cannot start on {line}")));
        comparison.warnings.into_iter().for_each(|warning| problems.warning("", warning));
    }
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
