//! Where the bundle comes from.

use std::path::Path;

use serde_json::Value;

use super::variables::{Setting, Variables};
use crate::cli::arguments::BuildFlags;
use crate::commands::build::{BundleSource, LocalSource, MavenSource};
use crate::http::Password;
use crate::input::maven::{Coordinates, Flavour, Name, Repository};
use crate::input::metadata::Technology;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::text;
use crate::tags::version::GivenVersion;

const NEXUS_FILE: &str = "/u01/nexus/nexus.json";

pub fn resolve(
    flags: &BuildFlags,
    technology: Option<Technology>,
    variables: &Variables,
    problems: &mut Problems,
) -> Option<BundleSource> {
    let version = variables.or_flag("--app-version", &flags.app_version, &["VERSION"]);
    if let Some(path) = &flags.file {
        let (artifact, version) =
            (variables.get("ARTIFACT_ID").map(str::to_owned), problems.parse(version, GivenVersion::parse));
        // No repository can say which version is the newest, so the bundle's name has to.
        let version = version.filter(|version| !version.is_newest());
        return Some(BundleSource::Local(LocalSource { path: path.clone(), artifact, version, snapshots_only: false }));
    }
    let coordinates = match &flags.gav {
        Some(gav) => problems.check("--gav", Coordinates::parse(gav)),
        None => coordinates(variables, version, problems),
    };
    let classifier = problems.parse(variables.or_flag("--classifier", &flags.classifier, &["CLASSIFIER"]), Name::parse);
    let repositories = repositories(&flags.maven_repo, variables, problems);
    Some(BundleSource::Maven(MavenSource {
        coordinates: coordinates?,
        flavours: Flavour::candidates(technology, classifier.as_ref()),
        repositories,
    }))
}

fn coordinates(variables: &Variables, version: Option<Setting<'_>>, problems: &mut Problems) -> Option<Coordinates> {
    let (group, artifact) = (variables.first(&["GROUP_ID"]), variables.first(&["ARTIFACT_ID"]));
    let parts = [("GROUP_ID", group), ("ARTIFACT_ID", artifact), ("VERSION", version)];
    let missing: Vec<&str> = parts.iter().filter(|(_, setting)| setting.is_none()).map(|(name, _)| *name).collect();
    if !missing.is_empty() {
        let missing = missing.join(", ");
        problems.refuse(format!(
            "the bundle is not named. Set {missing}; on the command line, give --gav GROUP:ARTIFACT:VERSION or --file."
        ));
    }
    let (group, artifact) = (problems.parse(group, Name::parse), problems.parse(artifact, Name::parse));
    let version = problems.parse(version, GivenVersion::parse);
    Some(Coordinates { group: group?, artifact: artifact?, version: version? })
}

fn repositories(flags: &[String], variables: &Variables, problems: &mut Problems) -> Vec<Repository> {
    let secret = variables
        .raw("NEXUS_PASSWORD")
        .map(|secret| secret.trim_end_matches(['\r', '\n']))
        .filter(|secret| !secret.is_empty());
    let login = match (variables.get("NEXUS_USERNAME"), secret) {
        (Some(user), Some(secret)) => Some(Password { user: user.to_owned(), secret: secret.to_owned() }),
        (None, None) => None,
        _ => {
            problems.refuse("only one of NEXUS_USERNAME and NEXUS_PASSWORD is set. Set both, or neither.");
            None
        }
    };
    let mut named: Vec<Setting<'_>> = flags.iter().map(|value| Setting { name: "--maven-repo", value }).collect();
    named.extend(variables.first(&["NEXUS_URL"]).filter(|_| flags.is_empty()));
    let mounted = if named.is_empty() || login.is_none() { mounted(Path::new(NEXUS_FILE)) } else { Ok(Vec::new()) };
    let Some(mounted) = problems.check(NEXUS_FILE, mounted) else { return Vec::new() };
    if named.is_empty() && mounted.is_empty() {
        problems
            .refuse(format!("no Maven repository is named. Give --maven-repo, set NEXUS_URL, or mount {NEXUS_FILE}."));
    }

    let parse = if flags.is_empty() { Repository::on_nexus } else { Repository::named };
    let mut repositories: Vec<Repository> =
        named.iter().filter_map(|setting| problems.parse(Some(*setting), parse)).flatten().collect();
    if named.is_empty() {
        repositories.clone_from(&mounted);
    }
    // The mounted login is for the server that it is mounted with, whatever server a BuildConfig names.
    let mounted_login = |url: &url::Url| mounted.iter().find(|known| known.url.origin() == url.origin())?.login.clone();
    for repository in &mut repositories {
        repository.login = login.clone().or_else(|| mounted_login(&repository.url));
    }
    repositories
}

fn mounted(file: &Path) -> Result<Vec<Repository>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let secret: Value = serde_json::from_str(&text::read_file(file)?)
        .map_err(|error| input!("not valid JSON: {error}. Mend the secret."))?;
    let field = |name: &str| secret[name].as_str().filter(|value| !value.is_empty()).map(str::to_owned);
    let login = field("username").zip(field("password")).map(|(user, secret)| Password { user, secret });
    let url = field("nexusUrl").ok_or_else(|| input!("it has no nexusUrl. Add it to the secret."))?;
    Ok(Repository::on_nexus(url.trim())?
        .into_iter()
        .map(|found| Repository { login: login.clone(), ..found })
        .collect())
}
