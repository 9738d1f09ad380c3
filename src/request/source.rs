//! Where the bundle comes from.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::variables::{Faults, Setting, Variables};
use crate::cli::arguments::BuildFlags;
use crate::error::{Result, input};
use crate::http::Password;
use crate::maven::{Coordinates, Flavour, Name, Repository};
use crate::plan::Technology;
use crate::text;
use crate::version::GivenVersion;

const NEXUS_FILE: &str = "/u01/nexus/nexus.json";

pub enum Source {
    Maven(MavenSource),
    Local(LocalSource),
}

pub struct MavenSource {
    pub coordinates: Coordinates,
    pub flavours: Vec<Flavour>,
    pub repositories: Vec<Repository>,
}

pub struct LocalSource {
    /// `-` is stdin.
    pub path: PathBuf,
    pub artifact: Option<String>,
    pub version: Option<GivenVersion>,
    pub snapshots_only: bool,
}

impl Source {
    pub fn resolve(
        flags: &BuildFlags,
        technology: Option<Technology>,
        variables: &Variables,
        faults: &mut Faults,
    ) -> Option<Self> {
        let version = variables.or_flag("--app-version", &flags.app_version, &["VERSION"]);
        if let Some(path) = &flags.file {
            let (artifact, version) =
                (variables.get("ARTIFACT_ID").map(str::to_owned), faults.parse(version, GivenVersion::parse));
            return Some(Self::Local(LocalSource { path: path.clone(), artifact, version, snapshots_only: false }));
        }
        let coordinates = match &flags.gav {
            Some(gav) => faults.check("--gav", Coordinates::parse(gav)),
            None => coordinates(variables, version, faults),
        };
        let classifier =
            faults.parse(variables.or_flag("--classifier", &flags.classifier, &["CLASSIFIER"]), Name::parse);
        let repositories = repositories(&flags.maven_repo, variables, faults);
        Some(Self::Maven(MavenSource {
            coordinates: coordinates?,
            flavours: Flavour::candidates(technology, classifier.as_ref()),
            repositories,
        }))
    }
}

impl LocalSource {
    pub fn check_version(&self, version: &GivenVersion) -> Result<()> {
        if self.snapshots_only && version.snapshot().is_none() {
            return Err(input!(
                "a binary build makes only snapshots, and {version} is none. Use a -SNAPSHOT version, or set BINARY_BUILD_TYPE=Release."
            ));
        }
        Ok(())
    }
}

fn coordinates(variables: &Variables, version: Option<Setting<'_>>, faults: &mut Faults) -> Option<Coordinates> {
    let (group, artifact) = (variables.first(&["GROUP_ID"]), variables.first(&["ARTIFACT_ID"]));
    let parts = [("GROUP_ID", group), ("ARTIFACT_ID", artifact), ("VERSION", version)];
    let missing: Vec<&str> = parts.iter().filter(|(_, setting)| setting.is_none()).map(|(name, _)| *name).collect();
    if !missing.is_empty() {
        let missing = missing.join(", ");
        faults.add(format!(
            "the bundle is not named. Set {missing}; on the command line, give --gav GROUP:ARTIFACT:VERSION or --file."
        ));
    }
    let (group, artifact) = (faults.parse(group, Name::parse), faults.parse(artifact, Name::parse));
    let version = faults.parse(version, GivenVersion::parse);
    Some(Coordinates { group: group?, artifact: artifact?, version: version? })
}

fn repositories(flags: &[String], variables: &Variables, faults: &mut Faults) -> Vec<Repository> {
    let secret = variables
        .raw("NEXUS_PASSWORD")
        .map(|secret| secret.trim_end_matches(['\r', '\n']))
        .filter(|secret| !secret.is_empty());
    let login = match (variables.get("NEXUS_USERNAME"), secret) {
        (Some(user), Some(secret)) => Some(Password { user: user.to_owned(), secret: secret.to_owned() }),
        (None, None) => None,
        _ => {
            faults.add("only one of NEXUS_USERNAME and NEXUS_PASSWORD is set. Set both, or neither.");
            None
        }
    };
    let mut named: Vec<Setting<'_>> = flags.iter().map(|value| Setting { name: "--maven-repo", value }).collect();
    named.extend(variables.first(&["NEXUS_URL"]).filter(|_| flags.is_empty()));
    let mounted = if named.is_empty() || login.is_none() { mounted(Path::new(NEXUS_FILE)) } else { Ok(Vec::new()) };
    let Some(mounted) = faults.check(NEXUS_FILE, mounted) else { return Vec::new() };
    if named.is_empty() && mounted.is_empty() {
        faults.add(format!("no Maven repository is named. Give --maven-repo, set NEXUS_URL, or mount {NEXUS_FILE}."));
    }

    let mut urls: Vec<url::Url> =
        named.iter().filter_map(|setting| faults.parse(Some(*setting), Repository::urls)).flatten().collect();
    if named.is_empty() {
        urls.extend(mounted.iter().map(|repository| repository.url.clone()));
    }
    // The mounted login is for the server that it is mounted with, whatever server a BuildConfig names.
    let mounted_login = |url: &url::Url| mounted.iter().find(|known| known.url.origin() == url.origin())?.login.clone();
    urls.into_iter().map(|url| Repository { login: login.clone().or_else(|| mounted_login(&url)), url }).collect()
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
    Ok(Repository::urls(url.trim())?.into_iter().map(|url| Repository { url, login: login.clone() }).collect())
}
