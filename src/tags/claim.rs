//! The tags that an image asks for, before the repository has had its say.

use super::role::{ExtraTags, Role};
use super::tag::{Tag, spell};
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::tags::version::{AppVersion, Release, SnapshotBuild};

#[derive(Clone, Debug)]
pub struct Claim {
    pub version: AppVersion,
    pub extra_tags: ExtraTags,
    /// The output was tagged `latest`, so a snapshot may get that tag too.
    pub latest_for_snapshot: bool,
    pub checksum_tag: Option<Tag>,
    pub base_name: String,
    pub base_digest: Digest,
    /// Floating tags may move backwards.
    pub overwrite: bool,
    /// Those of `--also-tag`, which no rule holds back.
    pub custom_tags: Vec<Tag>,
}

impl Claim {
    pub fn tags(&self) -> Result<Vec<(Role, Tag)>> {
        let others = tags_of(&self.version, &self.extra_tags, self.latest_for_snapshot)?;
        Ok(self.checksum_tag.iter().map(|tag| (Role::Patch, tag.clone())).chain(others).collect())
    }

    /// Whether a better right of this version is respected. Not even `overwrite` puts a snapshot in a release's place.
    pub fn yields_to(&self, newer: &AppVersion) -> bool {
        !self.overwrite || matches!((&self.version, newer), (AppVersion::Snapshot { .. }, AppVersion::Release(_)))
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
        AppVersion::Snapshot { name, unpinned, build } => {
            if let SnapshotBuild::Deployed(deployment) = build {
                names.push((Role::Patch, format!("SNAPSHOT-{name}-{}", deployment.number)));
            }
            names.extend([unpinned.clone(), format!("SNAPSHOT-{name}")].map(|name| (Role::Snapshot, name)));
            names.extend(latest_for_snapshot.then(|| (Role::Latest, "latest".to_owned())));
        }
        AppVersion::Other(_) => {}
    }
    names.into_iter().map(|(role, name)| Ok((role, Tag::parse(&spell(&name))?))).collect()
}

/// The Go Architect's name for one bundle of a snapshot, which a pipeline can work out from the bundle alone.
pub fn checksum_tag(version: &AppVersion, sha1: &str) -> Option<Tag> {
    let AppVersion::Snapshot { unpinned, .. } = version else { return None };
    Tag::parse(&spell(&format!("{unpinned}-{}", sha1.get(sha1.len().checked_sub(8)?..)?))).ok()
}

/// What ends every tag of a release's line: `_lts`, or nothing.
pub fn line_suffix(release: &Release) -> String {
    if release.line.is_empty() { String::new() } else { format!("_{}", release.line) }
}

/// The tag made of the release's first `count` numbers.
pub fn release_tag(release: &Release, count: usize) -> String {
    release.numbers.spelled(count) + &line_suffix(release)
}
