//! Turns an OpenShift Build or BuildConfig into the same request that flags and variables make.

mod build_file;
mod mounts;

use serde_json::Value;

use super::variables::{Variables, parse_pair};
use super::{Job, build};
use crate::cli::arguments::{BcFlags, BuildFlags, PublishingFlags};
use crate::commands::build::BundleSource;
use crate::plan::Trigger;
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, input};
use crate::support::json::items;
use crate::support::log::warning;
use crate::support::problems::Problems;
use crate::support::{secrets, text};
use crate::tags::Tag;

/// What a build takes from the builder's own environment where the Build does not set it. The first lines are the
/// operator's defaults, and the rest say how this machine reaches servers.
const INHERITED: &[&str] = &[
    "BUILDER_VERSION",
    "NEXUS_URL",
    "NEXUS_USERNAME",
    "NEXUS_PASSWORD",
    "TRUST_CERTS",
    "START_CHECK",
    "CDS_WITHOUT_SANDBOX",
    "SIGN_KEY",
    "CONTAINERS_REGISTRIES_CONF",
    "COSIGN_PASSWORD",
    "PROVENANCE",
    "ARCHITECT_DROP",
    "BASE_KEY",
    "EVENTS_URL",
    "K_SINK",
    "K_CE_OVERRIDES",
    "DEBUG",
    "OUTPUT_REGISTRY",
    "OUTPUT_IMAGE",
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "no_proxy",
    "REGISTRY_AUTH_FILE",
    "DOCKER_CONFIG",
    "XDG_RUNTIME_DIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "HOME",
    "USERPROFILE",
    "ARCHITECT_STALL_TIMEOUT",
    "NO_COLOR",
    "SOURCE_DATE_EPOCH",
    "TRAINING_ARGS",
];

/// What a build reads beside `INHERITED`. Taking any of them as unset would make another image than the BuildConfig does.
const ONLY_OF_BUILD: &[&str] = &[
    "ALLOW_RENAME",
    "APPLICATION_TYPE",
    "ARCHITECT_DROP",
    "ARTIFACT_ID",
    "BASE_IMAGE_REGISTRY",
    "BINARY_BUILD_TYPE",
    "BUILD_TIMEOUT_IN_S",
    "CDS",
    "CLASSIFIER",
    "DOCKER_BASE_IMAGE",
    "DOCKER_BASE_NAME",
    "DOCKER_BASE_VERSION",
    "EXTRA_TAGS",
    "GROUP_ID",
    "IMAGE_LABEL_NEXUS_IQ_REPORT_URL",
    "INTERNAL_PULL_REGISTRY",
    "NO_REUSE",
    "PACKAGING",
    "PLATFORMS",
    "PUSH_EXTRA_TAGS",
    "RETAG_WITH",
    "SBOM",
    "TAG_WITH",
    "TLS_VERIFY",
    "VERSION",
];
/// Those of `INHERITED` that say only how the cluster reaches servers, or how to log. This machine may do without.
const DISPENSABLE: [&str; 8] =
    ["DEBUG", "NO_COLOR", "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"];

/// It has no `Debug`, and is read as `Value`, whose errors quote nothing: a Build can hold secrets.
pub struct CustomBuild {
    document: Value,
    pub variables: Variables,
    /// Variables that a cluster would have filled in, and that nobody has here.
    unresolved: Vec<String>,
    in_pod: bool,
    dry_run: bool,
    cds: Option<String>,
    pub(super) publishing: PublishingFlags,
}

impl CustomBuild {
    pub fn in_pod(json: &str, environment: &Variables) -> Result<Self> {
        let document = serde_json::from_str(json)
            .map_err(|error| input!("BUILD is not valid JSON: {error}. It must hold the Build."))?;
        let mut build = Self::new(document, environment, true).map_err(|error| error.context("BUILD"))?;
        // A Build's own APP_VERSION hides the builder image's, and says nothing about the builder.
        let is_builders =
            build.variables.raw("APP_VERSION").is_none() && build.variables.get("BUILDER_VERSION").is_none();
        if let Some(version) = environment.get("APP_VERSION").filter(|_| is_builders) {
            build.variables.values.insert("BUILDER_VERSION".to_owned(), version.to_owned());
        }
        Ok(build)
    }

    pub fn from_file(flags: &BcFlags, environment: &Variables) -> Result<Self> {
        let text = text::read_file(&flags.file)?;
        let mut build = build_file::only_build(&text)
            .and_then(|document| Self::new(document, environment, false))
            .map_err(|error| error.context(flags.file.display()))?;
        let is_written =
            |name: &str| build.variables.values.get(name).is_some_and(|it| !it.is_empty() && text.contains(it));
        if ["NEXUS_PASSWORD", "COSIGN_PASSWORD"].into_iter().any(is_written) {
            secrets::note("a password", &flags.file, text.as_bytes());
        }
        for pair in &flags.env {
            let (name, value) = parse_pair(pair).map_err(|error| error.context("--env"))?;
            build.variables.values.insert(name, value);
        }
        let is_required = |source: &Value| source["optional"] != true;
        build.unresolved = items(&build.document["spec"]["strategy"]["customStrategy"]["env"])
            .iter()
            .filter(|variable| {
                variable["valueFrom"].as_object().is_some_and(|sources| sources.values().all(is_required))
            })
            .filter_map(|variable| variable["name"].as_str().filter(|name| !build.variables.values.contains_key(*name)))
            .map(str::to_owned)
            .collect();
        (build.dry_run, build.cds, build.publishing) = (flags.dry_run, flags.cds.clone(), flags.publishing.clone());
        Ok(build)
    }

    fn new(document: Value, environment: &Variables, in_pod: bool) -> Result<Self> {
        let strategy = &document["spec"]["strategy"]["customStrategy"];
        if !strategy.is_object() {
            return Err(input!(
                "it has no spec.strategy.customStrategy. Give one Build or BuildConfig with the Custom strategy."
            ));
        }
        let mut variables = Variables::of_build();
        for variable in items(&strategy["env"]) {
            let Some(name) = variable["name"].as_str() else { continue };
            let value = match &variable["value"] {
                _ if variable["valueFrom"].is_object() => environment.raw(name).map(str::to_owned),
                // The controller resolves every variable into BUILD, which the kubelet then expands like any value, so
                // a secret's `$$` has become `$` there. The pod's own variable is unharmed. Without a `$` they agree.
                Value::String(text) => match environment.raw(name) {
                    Some(own) if in_pod && (own.contains('$') || text.contains('$')) => Some(own.to_owned()),
                    _ => Some(expand_references(text, &variables)),
                },
                Value::Null => Some(String::new()),
                Value::Number(number) if number.is_f64() => {
                    return Err(input!(
                        "the value of {name} is a number, so 1.10 would be read as 1.1. Put it in quotes."
                    ));
                }
                other => Some(other.to_string()),
            };
            variables.values.extend(value.map(|value| (name.to_owned(), value)));
        }
        for &name in INHERITED {
            if let Some(value) = environment.raw(name).filter(|_| variables.get(name).is_none()) {
                variables.values.insert(name.to_owned(), value.to_owned());
            }
        }
        Ok(Self {
            document,
            // What was asked of them so far was no setting.
            variables: variables.unused(),
            unresolved: Vec::new(),
            in_pod,
            dry_run: false,
            cds: None,
            publishing: PublishingFlags::default(),
        })
    }

    pub(super) fn job(&self, problems: &mut Problems) -> Option<Job> {
        let spec = &self.document["spec"];
        let label = |label: &Value| {
            Some(format!("{}={}", label["name"].as_str()?, label["value"].as_str().unwrap_or_default()))
        };
        let flags = BuildFlags {
            file: spec["source"]["binary"].is_object().then(|| "-".into()),
            label: items(&spec["output"]["imageLabels"]).iter().filter_map(label).collect(),
            dry_run: self.dry_run,
            cds: self.cds.clone(),
            publishing: self.publishing.clone(),
            output: self.output(problems),
            ..BuildFlags::default()
        };
        if self.in_pod && self.variables.get("BUILDER_VERSION").is_none() && self.variables.raw("APP_VERSION").is_some()
        {
            warning!(
                "the Build's APP_VERSION hides the builder image's, so a new Architect may keep old images. Remove it."
            );
        }
        for name in &self.unresolved {
            let fault =
                format!("{name} has valueFrom, and no value here. Set it in the environment, or give --env {name}=...");
            if is_read(name) && !DISPENSABLE.contains(&name.as_str()) {
                problems.refuse(fault)
            } else {
                warning!("{fault}")
            }
        }
        let mut build = match build::job(&flags, &self.variables, problems)? {
            Job::Build(build) => build,
            promotion => return Some(promotion),
        };
        build.base.triggers =
            items(&spec["triggeredBy"]).iter().filter_map(|cause| trigger(&cause["imageChangeBuild"])).collect();
        if let BundleSource::Local(local) = &mut build.source {
            local.snapshots_only =
                self.variables.get("BINARY_BUILD_TYPE").is_none_or(|kind| kind.eq_ignore_ascii_case("snapshot"));
            problems.check("VERSION", local.version.as_ref().map_or(Ok(()), |version| local.check_version(version)));
        }
        Some(Job::Build(build))
    }

    fn output(&self, problems: &mut Problems) -> Option<String> {
        let to = &self.document["spec"]["output"]["to"];
        if to["kind"] == "DockerImage" || !to.is_object() {
            return to["name"].as_str().map(str::to_owned);
        }
        let mut variable = |name: &str| {
            self.variables.get(name).or_else(|| {
                problems.refuse(format!("{name} is not set, and an ImageStreamTag output needs it. OpenShift sets it; elsewhere give --env {name}=..."));
                None
            })
        };
        let (registry, image) = (variable("OUTPUT_REGISTRY"), variable("OUTPUT_IMAGE"));
        // With stand-ins for what is missing, the other variables are still checked.
        Some(format!("{}/{}", registry.unwrap_or("localhost"), image.unwrap_or("image")))
    }
}

fn is_read(name: &str) -> bool {
    INHERITED.contains(&name) || ONLY_OF_BUILD.contains(&name)
}

/// As Kubernetes reads a `value`: `$(NAME)` is an earlier variable if there is one, and `$$` is `$`.
fn expand_references(mut text: &str, earlier: &Variables) -> String {
    let mut done = String::new();
    while let Some((before, after)) = text.split_once('$') {
        let (value, rest) = match after.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
            Some((name, rest)) => (earlier.raw(name).unwrap_or(&text[before.len()..text.len() - rest.len()]), rest),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        done.extend([before, value]);
        text = rest;
    }
    done + text
}

fn trigger(change: &Value) -> Option<Trigger> {
    let changed = change["fromRef"]["name"].as_str()?.rsplit('/').next()?;
    let (short_name, tag) = changed.split_once(':').map_or((changed, None), |(name, tag)| (name, Tag::parse(tag).ok()));
    let digest = Digest::parse(change["imageID"].as_str()?.rsplit('@').next()?).ok()?;
    Some(Trigger { short_name: short_name.to_owned(), tag, digest })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variable_that_a_request_asks_for_is_listed() {
        let asking = regex::Regex::new(r"(variables[.](get|raw|first|or_flag)|switch)[(][^)]*").unwrap();
        let quoted = regex::Regex::new(r#""([A-Z_]+)""#).unwrap();
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/cli/request")).into_iter();
        let files = files.filter_entry(|entry| entry.file_name() != "openshift").map(Result::unwrap);
        let files = files.filter(|entry| entry.file_type().is_file());
        let source: String = files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect();
        let calls = asking.find_iter(&source).flat_map(|call| quoted.captures_iter(call.as_str()));
        let names: Vec<String> = calls.map(|found| found[1].to_owned()).collect();
        assert!(names.len() > 20, "{names:?}");
        assert_eq!(names.iter().filter(|name| !is_read(name)).collect::<Vec<_>>(), [""; 0]);
    }
}
