//! Finds a bundle by its coordinates. Locating and downloading are two steps, because the published checksums often
//! show that an earlier image holds the bundle already.

mod coordinates;
mod repository;
mod snapshots;

use futures_util::future::try_join_all;

use crate::http::{self, Client};
use crate::support::checksum::{Algorithm, Checksums};
use crate::support::error::{Error, Result, input};
use crate::support::log::{step, warning};
use crate::support::spool::Span;
use crate::support::text;
use crate::tags::version::Deployment;
pub use coordinates::{Coordinates, Flavour, Name};
pub use repository::Repository;
pub use snapshots::SnapshotMetadata;

/// Where the bundle would be, and what is published about it.
pub struct Candidate<'a> {
    repository: &'a Repository,
    path: Vec<String>,
    pub file_name: String,
    pub deployment: Option<Deployment>,
    pub published: Checksums,
}

pub async fn locate<'a>(
    client: &Client,
    repository: &'a Repository,
    coordinates: &Coordinates,
    flavour: &Flavour,
) -> Result<Candidate<'a>> {
    let mut version = coordinates.version.to_string();
    // Servers decode an escaped slash, and would read it as a directory.
    if version.contains(['/', '\\']) {
        return Err(input!("{version:?} is not a Maven version, since it holds a slash."));
    }
    let mut deployment = None;
    if let Some((name, None)) = coordinates.version.snapshot() {
        let path = coordinates.path("maven-metadata.xml");
        if let Some(bytes) = repository.small_file(client, &path, false).await? {
            let found = SnapshotMetadata::parse(&bytes).and_then(|metadata| metadata.deployment(flavour));
            deployment = found.map_err(|error| error.context(http::shown(&repository.locate(&path))))?;
        }
        version = deployment.as_ref().map_or(version, |deployment| format!("{name}-{deployment}"));
    }
    let file_name = coordinates.file_name(&version, flavour);
    let published = try_join_all(Algorithm::ALL.map(async |algorithm| {
        let path = coordinates.path(&format!("{file_name}.{}", algorithm.name()));
        let Some(bytes) = repository.small_file(client, &path, true).await? else {
            return Ok(None);
        };
        let value = text::decode(&bytes).ok().and_then(|text| algorithm.find_in(&text));
        let url = http::shown(&repository.locate(&path));
        value
            .map(|value| Some((algorithm, value)))
            .ok_or_else(|| input!("{url} holds no checksum. Deploy the bundle again."))
    }));
    let published = published.await?.into_iter().flatten().collect();
    Ok(Candidate { repository, path: coordinates.path(&file_name), file_name, deployment, published })
}

impl Candidate<'_> {
    pub fn url(&self) -> String {
        http::shown(&self.repository.locate(&self.path))
    }

    /// The verified file, with its SHA-256 and the strongest published checksum. `None` when there is no such file.
    pub async fn download(&self, client: &Client) -> Result<Option<(Span, Checksums)>> {
        let strongest = self.published.last_key_value();
        let mut algorithms = vec![Algorithm::Sha256];
        algorithms
            .extend(strongest.map(|(algorithm, _)| *algorithm).filter(|algorithm| *algorithm != Algorithm::Sha256));
        let Some((file, checksums)) = self.repository.bundle(client, &self.path, &algorithms).await? else {
            return Ok(None);
        };
        match strongest {
            None => warning!("{} has no published checksum, so it cannot be verified", self.url()),
            Some((algorithm, published)) if checksums[algorithm] != *published => {
                let (url, name, actual) = (self.url(), algorithm.name(), &checksums[algorithm]);
                return Err(input!(
                    "wrong checksum: {url} has the {name} {actual}, but the repository publishes {published}. Deploy the bundle again."
                ));
            }
            Some(_) => {}
        }
        step!("Fetched {} ({})", self.url(), text::size(file.size()));
        Ok(Some((file, checksums)))
    }
}

pub fn not_found(coordinates: &Coordinates, repositories: &[Repository], tried: &[String]) -> Error {
    let login = if repositories.iter().all(|repository| repository.url.scheme() == "file") {
        "Check the repository's directory too"
    } else if repositories.iter().any(|repository| repository.login.is_some()) {
        "Credentials were sent"
    } else {
        "No credentials were sent, and some servers hide protected files: set NEXUS_USERNAME and NEXUS_PASSWORD if yours does"
    };
    input!(
        "the bundle {coordinates} was not found. Check the coordinates and the classifier. {login}. Tried:\n  {}",
        tried.join("\n  ")
    )
}
