//! The tags that an image asks for, before the repository has had its say.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::rules::Seen;
use super::tag::{Tag, spell};
use crate::digest::Digest;
use crate::error::{Result, input};
use crate::version::{AppVersion, Release, SnapshotBuild};

/// The kinds of tag beside the AuroraVersion, in the order that `PUSH_EXTRA_TAGS` is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Latest,
    Major,
    Minor,
    /// `1.2.3`, or a snapshot's tag with its build number.
    Patch,
    /// The two tags that follow a snapshot's newest build. Nobody chooses these.
    Snapshot,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExtraTags(BTreeSet<Role>);

const WORDS: [(&str, Role); 4] =
    [("latest", Role::Latest), ("major", Role::Major), ("minor", Role::Minor), ("patch", Role::Patch)];

impl Default for ExtraTags {
    fn default() -> Self {
        Self(WORDS.into_iter().map(|(_, role)| role).collect())
    }
}

impl ExtraTags {
    pub fn parse(list: &str) -> Result<Self> {
        let words: Vec<&str> = list
            .split(|letter: char| letter == ',' || letter.is_whitespace())
            .filter(|word| !word.is_empty())
            .collect();
        if matches!(words[..], [only] if only.eq_ignore_ascii_case("none")) {
            return Ok(Self(BTreeSet::new()));
        }
        let role = |word: &str| {
            let known = WORDS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
            known.map(|(_, role)| role).ok_or_else(|| {
                input!("{word:?} is no kind of tag. Choose among latest, major, minor and patch, or write none alone.")
            })
        };
        words.into_iter().map(role).collect::<Result<_>>().map(Self)
    }

    pub fn has(&self, role: Role) -> bool {
        self.0.contains(&role)
    }
}

impl std::fmt::Display for ExtraTags {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words: Vec<&str> = WORDS.into_iter().filter(|(_, role)| self.has(*role)).map(|(word, _)| word).collect();
        formatter.write_str(&if words.is_empty() { "none".to_owned() } else { words.join(",") })
    }
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub version: AppVersion,
    pub extra_tags: ExtraTags,
    /// The output was tagged `latest`, so a snapshot may get that tag too.
    pub latest_for_snapshot: bool,
    pub base_name: String,
    pub base_digest: Digest,
    /// Floating tags may move backwards.
    pub overwrite: bool,
    /// The image that is being rebased. Its application is an old one, so being built last does not make it the newest.
    pub rebased: Option<Seen>,
}

impl Claim {
    pub fn tags(&self) -> Result<Vec<(Role, Tag)>> {
        tags_of(&self.version, &self.extra_tags, self.latest_for_snapshot)
    }

    /// Whether a better right of this version is respected. Not even `overwrite` puts a snapshot in a release's place.
    pub fn yields_to(&self, rival: &AppVersion) -> bool {
        !self.overwrite || matches!((&self.version, rival), (AppVersion::Snapshot { .. }, AppVersion::Release(_)))
    }
}

/// In the order they are written: fixed tags before floating ones, and `latest` last.
pub fn tags_of(version: &AppVersion, extra_tags: &ExtraTags, latest_for_snapshot: bool) -> Result<Vec<(Role, Tag)>> {
    let mut names = Vec::new();
    match version {
        AppVersion::Release(release) => {
            names.extend(
                [(Role::Patch, 3), (Role::Minor, 2), (Role::Major, 1)]
                    .map(|(role, count)| (role, release_tag(release, count))),
            );
            names.extend(release.line.is_empty().then(|| (Role::Latest, "latest".to_owned())));
            names.retain(|(role, _)| extra_tags.has(*role));
        }
        AppVersion::Snapshot { name, build } => {
            if let SnapshotBuild::Deployed(deployment) = build {
                names.push((Role::Patch, format!("SNAPSHOT-{name}-{}", deployment.number)));
            }
            names.extend([format!("{name}-SNAPSHOT"), format!("SNAPSHOT-{name}")].map(|name| (Role::Snapshot, name)));
            names.extend(latest_for_snapshot.then(|| (Role::Latest, "latest".to_owned())));
        }
        AppVersion::Other(_) => {}
    }
    names.into_iter().map(|(role, name)| Ok((role, Tag::parse(&spell(&name))?))).collect()
}

/// What ends every tag of a release's line: `_lts`, or nothing.
pub fn line_suffix(release: &Release) -> String {
    if release.line.is_empty() { String::new() } else { format!("_{}", release.line) }
}

/// The tag made of the release's first `count` numbers.
pub fn release_tag(release: &Release, count: usize) -> String {
    let numbers: Vec<String> = release.numbers[..count].iter().map(u64::to_string).collect();
    numbers.join(".") + &line_suffix(release)
}
