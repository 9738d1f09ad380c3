//! How to reach servers: certificates, proxies, and the files that hold logins.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::variables::{Variables, parse_seconds};
use super::{certs_d, registries_conf};
use crate::cli::arguments::CommonFlags;
use crate::http::{self, Authority};
use crate::input::certificates;
use crate::store;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::text::parse_switch;
use crate::support::{secrets, system, text};

const DEFAULT_STALL: Duration = Duration::from_secs(30);

pub fn resolve(
    flags: &CommonFlags,
    variables: &Variables,
    signing: store::Signing,
    problems: &mut Problems,
) -> store::StoreSettings {
    let certificates: Vec<_> = flags
        .ca_cert
        .iter()
        .filter_map(|path| problems.check("--ca-cert", certificates::read_certificates(path)))
        .flatten()
        .collect();
    let http = http::HttpSettings {
        authorities: certificates.into_iter().map(|certificate| Authority { certificate, host: None }).collect(),
        verify: verifies(flags, variables, problems),
        http_proxy: problems.parse(variables.first(&["HTTP_PROXY", "http_proxy"]), parse_proxy),
        https_proxy: problems.parse(variables.first(&["HTTPS_PROXY", "https_proxy"]), parse_proxy),
        no_proxy: ["NO_PROXY", "no_proxy"]
            .into_iter()
            .filter_map(|name| variables.get(name))
            .collect::<Vec<_>>()
            .join(","),
        stall: problems.parse(variables.first(&["ARCHITECT_STALL_TIMEOUT"]), parse_seconds).unwrap_or(DEFAULT_STALL),
    };
    let logins = login_files(variables);
    logins.iter().for_each(|file| note_logins(file));
    store::StoreSettings {
        http,
        pull_logins: logins.clone(),
        push_logins: logins,
        rules: registries_conf::find(variables),
        routes: problems.check("", certs_d::routes(variables)).unwrap_or_default(),
        signing,
        cache: None,
    }
}

pub fn layer_cache(variables: &Variables) -> Option<store::LayerCache> {
    let at_home = || variables.at_home(".cache");
    variables.get("XDG_CACHE_HOME").map(PathBuf::from).or_else(at_home).map(|caches| store::LayerCache::new(&caches))
}

pub fn verifies(flags: &CommonFlags, variables: &Variables, problems: &mut Problems) -> bool {
    problems.parse(variables.or_flag("--tls-verify", &flags.tls_verify, &["TLS_VERIFY"]), parse_switch).unwrap_or(true)
}

fn parse_proxy(text: &str) -> Result<Url> {
    let url = Url::parse(&if text.contains("://") { text.to_owned() } else { format!("http://{text}") }).ok();
    // The text is not repeated: it may hold a password.
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| input!("it is not a proxy's URL. Write it like http://proxy.example:3128."))
}

/// Files that were asked for by a variable, then podman's, then Docker's.
fn login_files(variables: &Variables) -> Vec<PathBuf> {
    let under = |name: &str, path: &str| variables.get(name).map(|directory| Path::new(directory).join(path));
    let at_home = |path: &str| variables.at_home(path);
    let files = [
        variables.get("REGISTRY_AUTH_FILE").map(PathBuf::from),
        under("DOCKER_CONFIG", "config.json"),
        under("XDG_RUNTIME_DIR", "containers/auth.json").or_else(system::podman_login_file),
        under("XDG_CONFIG_HOME", "containers/auth.json").or_else(|| at_home(".config/containers/auth.json")),
        at_home(".docker/config.json").filter(|_| variables.get("DOCKER_CONFIG").is_none()),
        at_home(".dockercfg"),
    ];
    files.into_iter().flatten().collect()
}

/// Before the work starts: a login is read only when a registry asks for one, and a layer may be on its way by then.
pub fn note_logins(file: &Path) {
    let Some(Ok(text)) = file.is_file().then(|| text::read_file(file)) else { return };
    // A file with a slip in it has its secrets all the same.
    if serde_json::from_str(&text).map_or(true, |config| has_login(&config)) {
        secrets::note("the registry logins", file, text.as_bytes());
    }
}

fn has_login(config: &Value) -> bool {
    // The old `.dockercfg` has its hosts at the top.
    let mut entries = config.get("auths").unwrap_or(config).as_object().into_iter().flatten();
    let is_set = |value: &Value| value.as_str().is_some_and(|value| !value.trim().is_empty());
    entries.any(|(_, entry)| ["auth", "password", "identitytoken"].iter().any(|name| is_set(&entry[name])))
}
