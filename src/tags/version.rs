//! What a version means: a release, a snapshot, or neither.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Result, input};

pub const SNAPSHOT_SUFFIX: &str = "-SNAPSHOT";
const SNAPSHOT_PREFIX: &str = "SNAPSHOT-";

/// A version as the user gave it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct GivenVersion(String);

/// One deployment of a snapshot. A later one compares as greater, even where the numbering has started again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deployment {
    pub timestamp: String,
    pub number: u64,
}

/// The version that an image carries as `APP_VERSION`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AppVersion {
    Release(Release),
    Snapshot { name: String, build: SnapshotBuild },
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub numbers: [u64; 3],
    /// The build metadata of `1.2.3+lts`, or empty. Each has its own floating tags.
    pub line: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SnapshotBuild {
    Deployed(Deployment),
    /// The first digits of the bundle's SHA-256.
    Unnumbered(String),
}

impl GivenVersion {
    pub fn parse(text: &str) -> Result<Self> {
        let starts_well = text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_');
        if !starts_well || text.contains(|letter: char| letter.is_whitespace() || letter.is_control()) {
            return Err(input!(
                "{text:?} is not a version. Start it with a letter or digit and use no spaces, as in 1.2.3."
            ));
        }
        Ok(Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// For a snapshot, its name, and its deployment if the version is pinned to one.
    pub fn snapshot(&self) -> Option<(&str, Option<Deployment>)> {
        match self.0.strip_suffix(SNAPSHOT_SUFFIX) {
            Some(name) => Some((name, None)),
            None => Deployment::split(&self.0).map(|(name, deployment)| (name, Some(deployment))),
        }
    }

    /// The version as Maven names its directory: a pinned snapshot loses its pin.
    pub fn unpinned(&self) -> String {
        self.snapshot().map_or_else(|| self.0.clone(), |(name, _)| format!("{name}{SNAPSHOT_SUFFIX}"))
    }

    /// `None` for a snapshot with no known deployment, whose version depends on the bundle's bytes.
    pub fn resolve(&self, deployment: Option<&Deployment>) -> Option<AppVersion> {
        let Some((name, pinned)) = self.snapshot() else { return Some(AppVersion::release_or_other(&self.0)) };
        let build = SnapshotBuild::Deployed(pinned.or(deployment.cloned())?);
        Some(AppVersion::Snapshot { name: name.to_owned(), build })
    }

    pub fn resolve_with_bundle(&self, deployment: Option<&Deployment>, sha256: &Digest) -> AppVersion {
        self.resolve(deployment).unwrap_or_else(|| AppVersion::Snapshot {
            name: self.0.strip_suffix(SNAPSHOT_SUFFIX).unwrap_or(&self.0).to_owned(),
            build: SnapshotBuild::Unnumbered(sha256.hex()[..8].to_owned()),
        })
    }
}

impl TryFrom<String> for GivenVersion {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl fmt::Display for GivenVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Whether `text` starts with a number and a dot, as a version in a file's name does.
pub fn starts_dotted(text: &str) -> bool {
    let after_digits = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    after_digits.len() < text.len() && after_digits.starts_with('.')
}

/// Whether `text` is like `20260105.101500`.
pub fn is_timestamp(text: &str) -> bool {
    text.len() == 15
        && text.bytes().enumerate().all(|(index, byte)| if index == 8 { byte == b'.' } else { byte.is_ascii_digit() })
}

impl Deployment {
    pub fn new(timestamp: &str, number: &str) -> Option<Self> {
        let number = number.parse().ok().filter(|parsed: &u64| parsed.to_string() == number)?;
        is_timestamp(timestamp).then(|| Self { timestamp: timestamp.to_owned(), number })
    }

    /// Splits `1.0-20260105.101500-7` into its name and its deployment.
    pub fn split(text: &str) -> Option<(&str, Self)> {
        let (rest, number) = text.rsplit_once('-')?;
        let (name, timestamp) = rest.rsplit_once('-')?;
        Some((name, Self::new(timestamp, number)?))
    }
}

impl fmt::Display for Deployment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.timestamp, self.number)
    }
}

impl AppVersion {
    /// Reads an image's `APP_VERSION`.
    pub fn parse(text: &str) -> Self {
        let snapshot = text.strip_prefix(SNAPSHOT_PREFIX).and_then(|rest| {
            let deployed =
                Deployment::split(rest).map(|(name, deployment)| (name, SnapshotBuild::Deployed(deployment)));
            deployed.or_else(|| {
                let (name, hash) = rest.rsplit_once('-')?;
                let is_hash = hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
                is_hash.then(|| (name, SnapshotBuild::Unnumbered(hash.to_owned())))
            })
        });
        snapshot.map_or_else(
            || Self::release_or_other(text),
            |(name, build)| Self::Snapshot { name: name.to_owned(), build },
        )
    }

    fn release_or_other(text: &str) -> Self {
        match semver::Version::parse(text) {
            Ok(version) if version.pre.is_empty() => Self::Release(Release {
                numbers: [version.major, version.minor, version.patch],
                line: version.build.to_string(),
            }),
            _ => Self::Other(text.to_owned()),
        }
    }
}

impl fmt::Display for AppVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(Release { numbers: [major, minor, patch], line }) => {
                write!(formatter, "{major}.{minor}.{patch}{}{line}", if line.is_empty() { "" } else { "+" })
            }
            Self::Snapshot { name, build: SnapshotBuild::Deployed(build) } => {
                write!(formatter, "{SNAPSHOT_PREFIX}{name}-{build}")
            }
            Self::Snapshot { name, build: SnapshotBuild::Unnumbered(hash) } => {
                write!(formatter, "{SNAPSHOT_PREFIX}{name}-{hash}")
            }
            Self::Other(text) => formatter.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_app_version_reads_back_as_it_was_made() {
        for (given, app) in [
            ("1.2.3", "1.2.3"),
            ("1.2.3+lts", "1.2.3+lts"),
            ("2.0.0-rc.1", "2.0.0-rc.1"),
            ("feat_x-SNAPSHOT", "SNAPSHOT-feat_x-e3b0c442"),
            ("1.0-20240105.101500-7", "SNAPSHOT-1.0-20240105.101500-7"),
        ] {
            let version = GivenVersion::parse(given).unwrap().resolve_with_bundle(None, &Digest::of(b""));
            assert_eq!(version.to_string(), app);
            assert_eq!(AppVersion::parse(app), version);
        }
    }
}
