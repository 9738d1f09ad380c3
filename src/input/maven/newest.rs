//! Resolves `RELEASE` and `LATEST` through the artifact's `maven-metadata.xml`.

use super::coordinates::{Coordinates, METADATA_FILE};
use super::element::Element;
use super::not_found::not_found;
use super::repository::{Answer, MavenRepository, UrlCertainty};
use crate::http::{self, Client};
use crate::support::error::{Result, input};
use crate::support::log::step;
use crate::tags::version::GivenVersion;

pub struct ArtifactMetadata(Element);

impl ArtifactMetadata {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Element::parse(bytes, "metadata").map(Self)
    }

    /// Maven's own deployments often leave `<latest>` out, and it then takes `<release>`.
    pub fn newest(&self, word: &GivenVersion) -> Result<Option<GivenVersion>> {
        let (latest, release) = (self.0.text_at("versioning/latest"), self.0.text_at("versioning/release"));
        let text = if word.as_str() == "LATEST" && !latest.is_empty() { latest } else { release };
        if text.is_empty() {
            return Ok(None);
        }
        let version = GivenVersion::parse(text).ok().filter(|version| !version.is_newest());
        version.map(Some).ok_or_else(|| input!("it gives {text:?} for {word}. Mend it, or name the version itself."))
    }
}

/// The coordinates with a real version. As in Maven, the repository that was updated last has the say.
pub async fn resolve(client: &Client, repositories: &[MavenRepository], given: &Coordinates) -> Result<Coordinates> {
    let word = &given.version;
    if !word.is_newest() {
        return Ok(given.clone());
    }
    let path = given.artifact_path(METADATA_FILE);
    let (mut best, mut tried) = (None::<(String, GivenVersion, String)>, Vec::new());
    for repository in repositories.iter().filter(|repository| repository.serves.version(word)) {
        if best.is_some() && repository.standing == UrlCertainty::Guessed {
            break;
        }
        let url = http::shown(&repository.locate(&path));
        match repository.small_file(client, &path, false).await? {
            Answer::Found(bytes) => {
                let metadata = ArtifactMetadata::parse(&bytes).map_err(|error| error.context(&url))?;
                let updated = metadata.0.text_at("versioning/lastUpdated");
                match metadata.newest(word).map_err(|error| error.context(&url))? {
                    Some(_) if best.as_ref().is_some_and(|(best, ..)| best.as_str() >= updated) => {}
                    Some(version) => best = Some((updated.to_owned(), version, url)),
                    None => tried.push(format!("{url}, which names no version for {word}")),
                }
            }
            Answer::Absent => tried.push(url),
            Answer::Odd(error) => tried.push(error.to_string()),
        }
    }
    let (_, version, url) = best.ok_or_else(|| not_found(given, repositories, &tried))?;
    repositories.first().map_or(Ok(()), |any| any.place.require_all(word, &url))?;
    step!("{word} is {version}, according to {url}");
    Ok(Coordinates { version, ..given.clone() })
}
