//! Where events go.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use super::variables::Variables;
use crate::fleet::events::Destination;
use crate::http::is_loopback;
use crate::support::error::{Result, input};
use crate::support::log::warning;
use crate::support::problems::Problems;

/// What Knative's SinkBinding puts in `K_CE_OVERRIDES`.
#[derive(Deserialize)]
struct Overrides {
    #[serde(default)]
    extensions: BTreeMap<String, String>,
}

pub fn resolve(
    flag: &Option<String>,
    variables: &Variables,
    verify: bool,
    problems: &mut Problems,
) -> Option<Destination> {
    if let Some(own) = variables.or_flag("--events", flag, &["EVENTS_URL"]) {
        let url = problems.parse(Some(own), |text| parse_url(text, verify))?;
        return Some(Destination { url, extensions: Map::new() });
    }
    // The platform sets these, perhaps for another program, so a fault in them stops nothing.
    let url = parse_url(variables.get("K_SINK")?, verify);
    let destination = url
        .map_err(|error| error.context("K_SINK"))
        .and_then(|url| Ok(Destination { url, extensions: extensions(variables)? }));
    destination.inspect_err(|error| warning!("no events are sent. {error}")).ok()
}

/// The text is not repeated: it may hold a password.
fn parse_url(text: &str, verify: bool) -> Result<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| input!("it is not an http or https URL. Write it like https://events.example/hook."))?;
    let has_login = !url.username().is_empty() || url.password().is_some();
    if has_login && url.scheme() == "http" && verify && !is_loopback(&url) {
        return Err(input!("it would send its login in plain HTTP. Use https, or allow it with --tls-verify=false."));
    }
    Ok(url)
}

fn extensions(variables: &Variables) -> Result<Map<String, Value>> {
    let Some(text) = variables.get("K_CE_OVERRIDES") else { return Ok(Map::new()) };
    let is_name =
        |name: &String| !name.is_empty() && name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
    match serde_json::from_str::<Overrides>(text) {
        Ok(Overrides { extensions }) if extensions.keys().all(is_name) => {
            Ok(extensions.into_iter().map(|(name, text)| (name, text.into())).collect())
        }
        _ => Err(input!(
            r#"K_CE_OVERRIDES is not like {{"extensions":{{"team":"shop"}}}}, with names of a-z and 0-9. Write it so."#
        )),
    }
}
