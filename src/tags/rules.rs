//! Decides which tags an image gets. The rules are pure: where they need a fact that the `View` lacks, they stop and
//! name it, and the caller fetches it and asks again. So a repository with thousands of tags costs a few lookups.

use std::collections::BTreeMap;

use super::claim::{Claim, tags_of};
use super::newer_versions::{self, NewerVersion};
use super::role::Role;
use super::summary::ImageSummary;
use super::tag::Tag;
use crate::support::digest::Digest;
use crate::tags::version::AppVersion;

/// What is known of a repository at one moment.
#[derive(Debug, Default)]
pub struct View<'a> {
    pub tags: &'a [String],
    /// The tags that have been looked up, `None` where there is no such tag.
    pub images: BTreeMap<Tag, Option<ImageSummary>>,
    /// The bases that have been looked up by name, with the digest that each tag has now, if there is such a tag.
    pub base_tags: BTreeMap<String, Option<Digest>>,
}

#[derive(Debug)]
pub enum Need {
    Image(Tag),
    BaseTag(String),
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Write,
    AlreadyThere,
    Hold(String),
}

impl View<'_> {
    fn image(&self, tag: &Tag) -> Result<Option<&ImageSummary>, Need> {
        self.images.get(tag).map(Option::as_ref).ok_or_else(|| Need::Image(tag.clone()))
    }

    fn base_tag(&self, name: &str) -> Result<Option<&Digest>, Need> {
        self.base_tags.get(name).map(Option::as_ref).ok_or_else(|| Need::BaseTag(name.to_owned()))
    }

    /// The newer's image, if it really is of the version that its tag suggests. A temporary tag such as
    /// `2.0.0-build-17-a` only looks like an AuroraVersion, and its candidate may have been rejected.
    fn confirmed(&self, newer: &NewerVersion) -> Result<Option<&ImageSummary>, Need> {
        let is_own_tag =
            |image: &ImageSummary| newer.certain || image.aurora_version.as_ref().is_none_or(|own| *own == newer.tag);
        Ok(self.image(&newer.tag)?.filter(|image| image.version.as_ref() == Some(&newer.version) && is_own_tag(image)))
    }
}

/// Whether `tag` goes to the image `digest`.
pub fn decide(claim: &Claim, digest: &Digest, role: Role, tag: &Tag, view: &View<'_>) -> Result<Verdict, Need> {
    let current = view.image(tag)?;
    if current.is_some_and(|current| current.digest == *digest) {
        return Ok(Verdict::AlreadyThere);
    }
    let named = current.and_then(|current| current.version.as_ref());
    if let Some(version) =
        named.filter(|version| newer_versions::keeps_tag(claim, role, version) && claim.yields_to(version))
    {
        return Ok(Verdict::Hold(format!("it names {}", describe(claim, version))));
    }
    let candidates = newer_versions::listed(claim, role, view.tags);
    // A tag that speaks for itself saves the lookups.
    for newer in candidates.iter().filter(|newer| newer.certain).chain(&candidates) {
        if newer.certain || view.confirmed(newer)?.is_some() {
            return Ok(Verdict::Hold(format!("the repository has {}", describe(claim, &newer.version))));
        }
    }
    let Some(current) = current.filter(|_| named == Some(&claim.version)) else { return Ok(Verdict::Write) };
    let reason = if supersedes_rebased(current, claim) {
        "it names a later build of the same version, by another builder or on another base; rebase that one"
    } else if has_fresher_base(current, claim, view)? {
        "it names the same version on the base tag's current digest, and this image is on another"
    } else {
        return Ok(Verdict::Write);
    };
    Ok(Verdict::Hold(reason.to_owned()))
}

/// A list of images taken from running pods names old builds, and rebasing those must not undo an upgrade.
fn supersedes_rebased(other: &ImageSummary, claim: &Claim) -> bool {
    let Some(rebased) = claim.rebased.as_ref().filter(|_| other.builder_version.is_some()) else { return false };
    let is_other_base = other.base_name != rebased.base_name && other.base_name.as_ref() != Some(&claim.base_name);
    // With equal times, another base may be what an interrupted rebase left. Another builder cannot be.
    (other.builder_version != rebased.builder_version && other.created >= rebased.created)
        || (is_other_base && other.created > rebased.created)
}

/// Whether `other` is on the current digest of a base tag, while the claim's base tag has moved on.
fn has_fresher_base(other: &ImageSummary, claim: &Claim, view: &View<'_>) -> Result<bool, Need> {
    let Some(other_digest) = other.base_digest.as_ref().filter(|digest| **digest != claim.base_digest) else {
        return Ok(false);
    };
    let Some(moved_to) = view.base_tag(&claim.base_name)?.filter(|now| **now != claim.base_digest) else {
        return Ok(false);
    };
    match &other.base_name {
        Some(name) if moved_to != other_digest => Ok(view.base_tag(name)? == Some(other_digest)),
        _ => Ok(moved_to == other_digest),
    }
}

/// The image that should take `tag` over, if the tag names `placed`, which this build put there.
///
/// Registries cannot compare and swap, so a build may have overwritten a higher release that was tagged in the same
/// moment. Whoever wrote last finds that here, since every build writes its AuroraVersion before its floating tags.
pub fn successor<'a>(
    claim: &Claim,
    placed: &Digest,
    role: Role,
    tag: &Tag,
    view: &'a View<'_>,
) -> Result<Option<(Tag, &'a ImageSummary)>, Need> {
    let candidates = newer_versions::listed(claim, role, view.tags);
    if candidates.is_empty() || view.image(tag)?.is_none_or(|current| current.digest != *placed) {
        return Ok(None);
    }
    for builds in candidates.chunk_by(|first, second| first.version == second.version) {
        let mut newest: Option<(&NewerVersion, &ImageSummary)> = None;
        for newer in builds {
            let Some(image) = view.confirmed(newer)?.filter(|image| asked_for(image, tag)) else { continue };
            if newest.is_none_or(|(_, newest)| image.created > newest.created) {
                newest = Some((newer, image));
            }
            // `1.2.3` follows the right build of its version, so the others need no look.
            if newer.certain {
                break;
            }
        }
        if let Some((newer, image)) = newest {
            return Ok((image.digest != *placed).then(|| (newer.tag.clone(), image)));
        }
    }
    Ok(None)
}

fn asked_for(image: &ImageSummary, tag: &Tag) -> bool {
    let asked = image.version.as_ref().map(|version| tags_of(version, &image.extra_tags, image.latest_for_snapshot));
    asked.and_then(Result::ok).is_some_and(|tags| tags.iter().any(|(_, asked)| asked == tag))
}

pub fn describe(claim: &Claim, newer: &AppVersion) -> String {
    match (&claim.version, newer) {
        (AppVersion::Release(_), _) => format!("the higher release {newer}"),
        (_, AppVersion::Release(_)) => format!("the release {newer}, and a snapshot does not take it from a release"),
        _ => format!("the newer snapshot build {newer}"),
    }
}
