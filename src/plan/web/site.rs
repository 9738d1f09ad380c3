//! The `web` section with its two spellings made one and every value checked.

use std::collections::BTreeMap;

use super::api::{self, Limits, NodeBackend};
use super::location::{self, Pattern, UrlPath};
use super::serving::Serving;
use crate::input::bundle::BundlePath;
use crate::input::metadata::Text;
use crate::input::metadata::web::Web;
use crate::support::problems::{Problems, Severity};

pub struct Site {
    pub content: Option<NamedPath>,
    /// Ends with a slash.
    pub path: UrlPath,
    /// Whether an unknown path gets `index.html`.
    pub single_page: bool,
    /// By the start of the URL path; `path` itself is one.
    pub locations: BTreeMap<UrlPath, Serving>,
    pub exclusions: Vec<Pattern>,
    pub main: Option<NamedPath>,
    pub backend: Option<NodeBackend>,
    pub limits: Limits,
}

/// A path in the bundle, and the key that named it.
pub struct NamedPath {
    pub key: &'static str,
    pub path: BundlePath,
}

impl Site {
    /// A value that is refused counts as unset, so that the rest can be checked too.
    pub fn read(web: &Web, problems: &mut Problems) -> Self {
        let (content, path, single_page) = match &web.webapp {
            Some(webapp) => (
                ("web.webapp.content", &webapp.content),
                ("web.webapp.path", &webapp.path),
                webapp.disable_tryfiles.get() != Some(true),
            ),
            None => (("web.static", &web.content), ("web.path", &web.path), web.spa.get() == Some(true)),
        };
        let backend = if web.configurable_proxy.get() == Some(true) {
            Some(NodeBackend::Configurable)
        } else {
            web.nodejs.main.get().map(|_| NodeBackend::Node)
        };
        if content.1.get().is_none() && backend.is_none() {
            problems.error("web", "there is nothing to serve. Set webapp.content, nodejs.main or configurableProxy.");
        }
        let path = read_path(path, problems);
        Self {
            content: read_named(content, problems),
            single_page,
            locations: read_locations(web, &path, problems),
            exclusions: read_exclusions(web, &path, problems),
            path,
            main: read_named(("web.nodejs.main", &web.nodejs.main), problems),
            backend,
            limits: Limits::read(&web.nodejs.overrides, problems),
        }
    }
}

/// Beside `webapp` they are not read, which is an error where the site would then differ from what they say.
pub fn check_older_spellings(web: &Web, problems: &mut Problems) {
    let Some(webapp) = &web.webapp else { return };
    let is_below_top = |path: &str| !path.trim_matches('/').is_empty();
    let older = [
        ("web.static", "content", web.content.get().map(|_| webapp.content.get().is_none())),
        ("web.path", "path", web.path.get().map(|path| is_below_top(path) && webapp.path.get().is_none())),
        ("web.spa", "disableTryfiles", web.spa.get().map(|spa| !spa && webapp.disable_tryfiles.get().is_none())),
    ];
    for (key, newer, is_lost) in older {
        let Some(is_lost) = is_lost else { continue };
        let severity = if is_lost { Severity::Error } else { Severity::Warning };
        problems.add(severity, key, format_args!("not read, because there is a webapp section. Use webapp.{newer}."));
    }
}

fn read_named((key, text): (&'static str, &Text), problems: &mut Problems) -> Option<NamedPath> {
    let text = text.get()?;
    if text.contains(char::is_control) {
        problems.error(key, format_args!("{text:?} holds a control character. Remove it."));
        return None;
    }
    let path = BundlePath::parse(text.trim_start_matches('/')).map_err(|error| problems.error(key, error)).ok()?;
    Some(NamedPath { key, path })
}

fn read_path((key, text): (&str, &Text), problems: &mut Problems) -> UrlPath {
    let path = UrlPath::root().join(text.get().unwrap_or_default()).and_then(api::keep_clear).map(UrlPath::directory);
    path.map_err(|error| problems.error(key, error)).unwrap_or_else(|()| UrlPath::root())
}

fn read_locations(web: &Web, path: &UrlPath, problems: &mut Problems) -> BTreeMap<UrlPath, Serving> {
    let mut general = Serving::default();
    general.add_headers("web.headers", &web.headers, problems);
    if let Some(webapp) = &web.webapp {
        general.add_headers("web.webapp.headers", &webapp.headers, problems);
    }
    general.set_gzip("web.gzip", &web.gzip, problems);

    let mut locations = BTreeMap::from([(path.clone(), general.clone())]);
    for (name, location) in &web.locations {
        let key = format!("web.locations.{name}");
        let mut serving = general.clone();
        serving.add_headers(&format!("{key}.headers"), &location.headers, problems);
        serving.set_gzip(&format!("{key}.gzip"), &location.gzip, problems);
        match path.join(name).and_then(api::keep_clear) {
            Ok(start) if locations.contains_key(&start) => {
                problems.error(&key, format_args!("{start} has its settings from another key already. Keep one."));
            }
            Ok(start) => drop(locations.insert(start, serving)),
            Err(error) => problems.error(&key, error),
        }
    }
    locations
}

fn read_exclusions(web: &Web, path: &UrlPath, problems: &mut Problems) -> Vec<Pattern> {
    let read = |(index, text): (usize, &Text)| {
        let pattern = location::exclusion(text.get()?, path);
        pattern.map_err(|error| problems.error(&format!("web.exclude[{index}]"), error)).ok()
    };
    web.exclude.iter().enumerate().filter_map(read).collect()
}
