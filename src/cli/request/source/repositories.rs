//! Which Maven repositories are asked, and with which login.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::cli::request::variables::{Setting, Variables};
use crate::http::Password;
use crate::input::maven::{MavenRepository, MavenSettings, Position, SpareLogin};
use crate::support::error::{Result, input};
use crate::support::log::detail;
use crate::support::problems::Problems;
use crate::support::{secrets, text};

const NEXUS_FILE: &str = "/u01/nexus/nexus.json";

/// `None` without the flag, and `Some(None)` where its file has a fault.
pub fn named_settings(
    flag: &Option<PathBuf>,
    variables: &Variables,
    problems: &mut Problems,
) -> Option<Option<MavenSettings>> {
    Some(problems.check("--maven-settings", MavenSettings::read(flag.as_ref()?, &variables.values)))
}

/// The repositories that are named, else those of Maven's settings.
pub fn resolve(
    urls: &[String],
    named_settings: Option<Option<MavenSettings>>,
    variables: &Variables,
    problems: &mut Problems,
) -> Vec<MavenRepository> {
    let is_named = named_settings.is_some();
    let settings = || named_settings.map_or_else(|| default_settings(variables), Ok);
    let login = login(variables, problems);
    let Some(mut repositories) = named(urls, login.as_ref(), variables, problems) else {
        return match settings() {
            // The file's fault has been reported.
            Ok(None) if is_named => Vec::new(),
            settings => problems.check("", of_settings(settings, login.as_ref())).unwrap_or_default(),
        };
    };
    // A fault in a file that nobody asked for matters only once a repository wants a login.
    let settings = settings().inspect_err(|error| detail!("Maven's settings are not used: {error}"));
    let route = settings.as_ref().ok().and_then(|settings| settings.as_ref()?.route());
    for repository in &mut repositories {
        repository.route.clone_from(&route);
        if repository.login.is_none() && repository.spare_login.is_none() {
            let login = match &settings {
                Ok(settings) => settings.as_ref().and_then(|settings| settings.login_at(&repository.url)),
                Err(error) => Some(SpareLogin::of_settings("Maven's settings".to_owned(), Err(error.clone()))),
            };
            repository.spare_login = login.map(SpareLogin::unasked);
        }
    }
    repositories
}

fn default_settings(variables: &Variables) -> Result<Option<MavenSettings>> {
    let file = variables.at_home(".m2/settings.xml");
    file.filter(|file| file.is_file()).map(|file| MavenSettings::read(&file, &variables.values)).transpose()
}

fn of_settings(settings: Result<Option<MavenSettings>>, login: Option<&Password>) -> Result<Vec<MavenRepository>> {
    let none =
        "no Maven repository is named. Give --maven-repo, set NEXUS_URL, or name one in Maven's settings.".to_owned();
    let settings = settings.map_err(|error| input!("{none} Maven's settings could name one, but: {error}"))?;
    let settings =
        settings.ok_or_else(|| input!("{none} A mirror or a repository in ~/.m2/settings.xml will do too."))?;
    let mut repositories = settings.repositories()?;
    if repositories.is_empty() {
        let file = settings.name();
        return Err(input!(
            "{none} {file} has no mirror to use, and no repository in a profile that <activeProfiles> or <activeByDefault> turns on."
        ));
    }
    let route = settings.route();
    repositories.iter_mut().for_each(|repository| repository.route.clone_from(&route));
    if let Some(login) = login {
        let is_one_host = is_one_host(repositories.iter().filter(|repository| repository.spare_login.is_some()));
        for repository in &mut repositories {
            let is_its_own = is_one_host && repository.spare_login.is_some();
            // Headers are no password, so a server that has them keeps its own login.
            if !repository.spare_login.as_ref().is_some_and(SpareLogin::has_headers) {
                repository.spare_login = Some(SpareLogin::of_variables(login.clone(), is_its_own));
            }
        }
    }
    Ok(repositories)
}

/// The variables' login names no host, so only then is it known whom it is for.
fn is_one_host<'a>(repositories: impl Iterator<Item = &'a MavenRepository>) -> bool {
    let servers = repositories.filter(|repository| repository.url.scheme() != "file");
    servers.map(|repository| repository.url.origin()).collect::<HashSet<_>>().len() <= 1
}

fn login(variables: &Variables, problems: &mut Problems) -> Option<Password> {
    let secret = variables
        .raw("NEXUS_PASSWORD")
        .map(|secret| secret.trim_end_matches(['\r', '\n']))
        .filter(|secret| !secret.is_empty());
    match (variables.get("NEXUS_USERNAME"), secret) {
        (Some(user), Some(secret)) => Some(Password { user: user.to_owned(), secret: secret.to_owned() }),
        (None, None) => None,
        _ => {
            problems.refuse("only one of NEXUS_USERNAME and NEXUS_PASSWORD is set. Set both, or neither.");
            None
        }
    }
}

/// What flags, variables or the mounted secret name. `None` when they are silent.
fn named(
    flags: &[String],
    login: Option<&Password>,
    variables: &Variables,
    problems: &mut Problems,
) -> Option<Vec<MavenRepository>> {
    let mut named: Vec<Setting<'_>> = flags.iter().map(|value| Setting { name: "--maven-repo", value }).collect();
    named.extend(variables.first(&["NEXUS_URL"]).filter(|_| flags.is_empty()));
    let mounted = if named.is_empty() || login.is_none() { mounted(Path::new(NEXUS_FILE)) } else { Ok(Vec::new()) };
    let Some(mounted) = problems.check(NEXUS_FILE, mounted) else { return Some(Vec::new()) };
    if named.is_empty() && mounted.is_empty() {
        return None;
    }

    let parse = if flags.is_empty() { MavenRepository::on_nexus } else { MavenRepository::named };
    let mut repositories: Vec<MavenRepository> =
        named.iter().filter_map(|setting| problems.parse(Some(*setting), parse)).flatten().collect();
    if named.is_empty() {
        repositories.clone_from(&mounted);
    }
    // The mounted login is for the server that it is mounted with, whatever server a BuildConfig names.
    let mounted_login = |url: &url::Url| mounted.iter().find(|known| known.url.origin() == url.origin())?.login.clone();
    let is_one_host = is_one_host(repositories.iter());
    for (repository, place) in repositories.iter_mut().zip(Position::all()) {
        repository.place = place;
        match login {
            Some(login) if !is_one_host => {
                repository.spare_login = Some(SpareLogin::of_variables(login.clone(), false))
            }
            login => repository.login = login.cloned().map(Into::into).or_else(|| mounted_login(&repository.url)),
        }
    }
    Some(repositories)
}

fn mounted(file: &Path) -> Result<Vec<MavenRepository>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let text = text::read_file(file)?;
    let secret: Value =
        serde_json::from_str(&text).map_err(|error| input!("not valid JSON: {error}. Mend the secret."))?;
    let field = |name: &str| secret[name].as_str().filter(|value| !value.is_empty()).map(str::to_owned);
    let login = field("username").zip(field("password")).map(|(user, secret)| Password { user, secret });
    if login.is_some() {
        secrets::note("the Maven login", file, text.as_bytes());
    }
    let url = field("nexusUrl").ok_or_else(|| input!("it has no nexusUrl. Add it to the secret."))?;
    Ok(MavenRepository::on_nexus(url.trim())?
        .into_iter()
        .map(|found| MavenRepository { login: login.clone().map(Into::into), ..found })
        .collect())
}
