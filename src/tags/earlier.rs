//! Guesses which tags name earlier images that a build can reuse. A wrong guess costs time, never correctness.

use super::claim::{own_name, release_tag};
use super::newer_versions::releases_of_line;
use super::role::ExtraTags;
use super::tag::{Tag, UPGRADED, names_no_image, spell};
use crate::tags::version::{AppVersion, GivenVersion};

/// The tag that follows the newest build of this very version.
pub fn following(given: &GivenVersion) -> Option<Tag> {
    match given.resolve(None) {
        Some(AppVersion::Release(release)) => Tag::parse(&release_tag(&release, 3)).ok(),
        Some(other @ AppVersion::Other(_)) => own_name(&other, &ExtraTags::default()),
        _ => Tag::parse(&spell(&given.unpinned())).ok(),
    }
}

/// The tags that start like one of this version's AuroraVersions. Only their images can say whether they are.
pub fn builds_of(version: &AppVersion, tags: &[String]) -> Vec<Tag> {
    starting_with(&spell(&format!("{version}-b")), tags)
}

/// Those of them that are by this builder.
pub fn builds_by(version: &AppVersion, builder: &str, tags: &[String]) -> Vec<Tag> {
    ["-", UPGRADED]
        .into_iter()
        .flat_map(|next| starting_with(&spell(&format!("{version}-b{builder}{next}")), tags))
        .collect()
}

/// Whether it may be the AuroraVersion of an image with upgrades.
pub fn is_upgraded(tag: &Tag) -> bool {
    tag.as_str().contains(UPGRADED)
}

fn starting_with(prefix: &str, tags: &[String]) -> Vec<Tag> {
    let mut builds: Vec<Tag> =
        tags.iter().filter(|tag| tag.starts_with(prefix)).filter_map(|tag| Tag::parse(tag).ok()).collect();
    builds.sort();
    builds
}

/// Tags of other versions that probably share most libraries with this one, best first.
pub fn neighbours(given: &GivenVersion, tags: &[String]) -> Vec<Tag> {
    let nearest = match given.resolve(None) {
        Some(AppVersion::Release(own)) => {
            let lower = releases_of_line(&own, tags).filter(|(numbers, ..)| *numbers < own.numbers);
            lower.max().map(|(.., tag)| tag)
        }
        _ => None,
    };
    let latest = tags.iter().find(|tag| *tag == "latest");
    let any_build = tags.iter().filter(|tag| tag.contains("-b") && !names_no_image(tag)).max();
    [nearest, latest, any_build].into_iter().flatten().filter_map(|tag| Tag::parse(tag).ok()).collect()
}

/// The same, for a repository whose tags are not known.
pub fn floating(given: &GivenVersion) -> Vec<Tag> {
    let own = match given.resolve(None) {
        Some(AppVersion::Release(release)) => vec![release_tag(&release, 2), release_tag(&release, 1)],
        _ => Vec::new(),
    };
    own.iter().filter_map(|tag| Tag::parse(tag).ok()).chain([Tag::latest()]).collect()
}
