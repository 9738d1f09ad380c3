//! Which other versions have a better right to a floating tag, and how they show in a tag list.

use std::cmp::Reverse;

use super::claim::{Claim, line_suffix};
use super::role::Role;
use super::tag::{Tag, is_aurora_ending, leading_numbers, spell};
use crate::tags::version::{AppVersion, Deployment, Release, SnapshotBuild};

#[derive(Debug)]
pub struct NewerVersion {
    pub tag: Tag,
    pub version: AppVersion,
    /// An `X.Y.Z` tag is that release. A tag that starts like an AuroraVersion may be something else.
    pub certain: bool,
}

/// Whether a tag that names an image of `version` stays with it.
pub fn keeps_tag(claim: &Claim, role: Role, version: &AppVersion) -> bool {
    match (&claim.version, version) {
        (AppVersion::Release(own), AppVersion::Release(other)) => {
            role != Role::Patch && own.line == other.line && other.numbers > own.numbers
        }
        (AppVersion::Snapshot { .. }, AppVersion::Release(_)) => role == Role::Latest,
        (AppVersion::Snapshot { name, build }, AppVersion::Snapshot { name: other_name, build: other_build }) => {
            match (build, other_build) {
                (SnapshotBuild::Deployed(own), SnapshotBuild::Deployed(other)) if name == other_name => other > own,
                // These have no order, so the last one built counts as the newest.
                _ => false,
            }
        }
        _ => false,
    }
}

/// The tags that suggest a version with a better right to the tag of this `role`: highest first, certain ones first.
pub fn listed(claim: &Claim, role: Role, tags: &[String]) -> Vec<NewerVersion> {
    let mut found: Vec<(AppVersion, bool, &String)> = Vec::new();
    match &claim.version {
        _ if role == Role::Patch => {}
        AppVersion::Release(own) => {
            let shared = match role {
                Role::Minor => 2,
                Role::Major => 1,
                _ => 0,
            };
            let in_range = |numbers: &[u64; 3]| *numbers > own.numbers && numbers[..shared] == own.numbers[..shared];
            found.extend(releases_of_line(own, tags).filter(|(numbers, ..)| in_range(numbers)).map(
                |(numbers, certain, tag)| {
                    (AppVersion::Release(Release { numbers, line: own.line.clone() }), certain, tag)
                },
            ));
        }
        AppVersion::Snapshot { name, build } => {
            if let SnapshotBuild::Deployed(own) = build {
                found.extend(deployments(name, tags).filter(|(other, _)| other > own).map(|(other, tag)| {
                    (AppVersion::Snapshot { name: name.clone(), build: SnapshotBuild::Deployed(other) }, false, tag)
                }));
            }
            if role == Role::Latest {
                found.extend(tags.iter().filter_map(|tag| {
                    any_release(tag).map(|(release, certain)| (AppVersion::Release(release), certain, tag))
                }));
            }
        }
        AppVersion::Other(_) => {}
    }
    let mut candidates: Vec<NewerVersion> = found
        .into_iter()
        .filter(|(version, ..)| claim.yields_to(version))
        .filter_map(|(version, certain, tag)| Some(NewerVersion { tag: Tag::parse(tag).ok()?, version, certain }))
        .collect();
    candidates.sort_by_cached_key(|newer| {
        Reverse(match &newer.version {
            AppVersion::Release(release) => (Some((release.numbers, release.line.clone())), None, newer.certain),
            AppVersion::Snapshot { build: SnapshotBuild::Deployed(deployment), .. } => {
                (None, Some(deployment.clone()), false)
            }
            _ => (None, None, false),
        })
    });
    candidates
}

/// Each tag that suggests a release of the same line, with its numbers and whether it is certain.
pub fn releases_of_line<'a>(
    own: &Release,
    tags: &'a [String],
) -> impl Iterator<Item = ([u64; 3], bool, &'a String)> + use<'a> {
    let suffix = line_suffix(own);
    tags.iter().filter_map(move |tag| {
        let (numbers, rest) = leading_numbers(tag)?;
        let rest = rest.strip_prefix(&suffix)?;
        (rest.is_empty() || is_aurora_ending(rest)).then_some((numbers, rest.is_empty(), tag))
    })
}

fn any_release(tag: &str) -> Option<(Release, bool)> {
    let (numbers, rest) = leading_numbers(tag)?;
    let line = match rest.strip_prefix('_') {
        Some(rest) => rest
            .match_indices("-b")
            .find(|(end, _)| is_aurora_ending(&rest[*end..]))
            .map_or(rest, |(end, _)| &rest[..end]),
        None if rest.is_empty() || is_aurora_ending(rest) => "",
        None => return None,
    };
    Some((Release { numbers, line: line.to_owned() }, rest.is_empty()))
}

fn deployments<'a>(name: &str, tags: &'a [String]) -> impl Iterator<Item = (Deployment, &'a String)> + use<'a> {
    let prefix = spell(&format!("SNAPSHOT-{name}-"));
    tags.iter().filter_map(move |tag| {
        let (timestamp, rest) = tag.strip_prefix(&prefix)?.split_once('-')?;
        let (number, ending) = rest.split_at(rest.find('-')?);
        Some((Deployment::new(timestamp, number).filter(|_| is_aurora_ending(ending))?, tag))
    })
}
