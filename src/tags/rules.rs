//! Decides which tags an image gets. The rules are pure: where they need a fact that the `View` lacks, they stop and
//! name it, and the caller fetches it and asks again. So a repository with thousands of tags costs a few lookups.

use std::collections::BTreeMap;

use super::claim::{Claim, ExtraTags, Role, tags_of};
use super::rivals::{self, Rival};
use super::tag::Tag;
use crate::digest::Digest;
use crate::version::AppVersion;

/// What is known of a repository at one moment.
#[derive(Debug, Default)]
pub struct View<'a> {
    pub tags: &'a [String],
    /// The tags that have been looked up, `None` where there is no such tag.
    pub images: BTreeMap<Tag, Option<Seen>>,
    /// The bases that have been looked up by name, with the digest that each tag has now, if there is such a tag.
    pub base_tags: BTreeMap<String, Option<Digest>>,
}

/// What an image says of itself.
#[derive(Clone, Debug)]
pub struct Seen {
    pub digest: Digest,
    pub version: Option<AppVersion>,
    /// These three are known only from a build record.
    pub aurora_version: Option<Tag>,
    pub builder_version: Option<String>,
    pub base_name: Option<String>,
    pub base_digest: Option<Digest>,
    pub extra_tags: ExtraTags,
    pub latest_for_snapshot: bool,
    pub created: Option<jiff::Timestamp>,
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
    fn image(&self, tag: &Tag) -> Result<Option<&Seen>, Need> {
        self.images.get(tag).map(Option::as_ref).ok_or_else(|| Need::Image(tag.clone()))
    }

    fn base_tag(&self, name: &str) -> Result<Option<&Digest>, Need> {
        self.base_tags.get(name).map(Option::as_ref).ok_or_else(|| Need::BaseTag(name.to_owned()))
    }

    /// The rival's image, if it really is of the version that its tag suggests. A temporary tag such as
    /// `2.0.0-build-17-a` only looks like an AuroraVersion, and its candidate may have been rejected.
    fn confirmed(&self, rival: &Rival) -> Result<Option<&Seen>, Need> {
        let is_own_tag =
            |seen: &Seen| rival.certain || seen.aurora_version.as_ref().is_none_or(|own| *own == rival.tag);
        Ok(self.image(&rival.tag)?.filter(|seen| seen.version.as_ref() == Some(&rival.version) && is_own_tag(seen)))
    }
}

/// Whether `tag` goes to the image `digest`.
pub fn decide(claim: &Claim, digest: &Digest, role: Role, tag: &Tag, view: &View<'_>) -> Result<Verdict, Need> {
    let current = view.image(tag)?;
    if current.is_some_and(|current| current.digest == *digest) {
        return Ok(Verdict::AlreadyThere);
    }
    let named = current.and_then(|current| current.version.as_ref());
    if let Some(version) = named.filter(|version| rivals::keeps_tag(claim, role, version) && claim.yields_to(version)) {
        return Ok(Verdict::Hold(format!("it names {}", describe(claim, version))));
    }
    let rivals = rivals::listed(claim, role, view.tags);
    // A tag that speaks for itself saves the lookups.
    for rival in rivals.iter().filter(|rival| rival.certain).chain(&rivals) {
        if rival.certain || view.confirmed(rival)?.is_some() {
            return Ok(Verdict::Hold(format!("the repository has {}", describe(claim, &rival.version))));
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
fn supersedes_rebased(other: &Seen, claim: &Claim) -> bool {
    let Some(rebased) = claim.rebased.as_ref().filter(|_| other.builder_version.is_some()) else { return false };
    let is_other_base = other.base_name != rebased.base_name && other.base_name.as_ref() != Some(&claim.base_name);
    // With equal times, another base may be what an interrupted rebase left. Another builder cannot be.
    (other.builder_version != rebased.builder_version && other.created >= rebased.created)
        || (is_other_base && other.created > rebased.created)
}

/// Whether `other` is on the current digest of a base tag, while the claim's base tag has moved on.
fn has_fresher_base(other: &Seen, claim: &Claim, view: &View<'_>) -> Result<bool, Need> {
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
) -> Result<Option<(Tag, &'a Seen)>, Need> {
    let rivals = rivals::listed(claim, role, view.tags);
    if rivals.is_empty() || view.image(tag)?.is_none_or(|current| current.digest != *placed) {
        return Ok(None);
    }
    for builds in rivals.chunk_by(|first, second| first.version == second.version) {
        let mut newest: Option<(&Rival, &Seen)> = None;
        for rival in builds {
            let Some(seen) = view.confirmed(rival)?.filter(|seen| asked_for(seen, tag)) else { continue };
            if newest.is_none_or(|(_, newest)| seen.created > newest.created) {
                newest = Some((rival, seen));
            }
            // `1.2.3` follows the right build of its version, so the others need no look.
            if rival.certain {
                break;
            }
        }
        if let Some((rival, seen)) = newest {
            return Ok((seen.digest != *placed).then(|| (rival.tag.clone(), seen)));
        }
    }
    Ok(None)
}

fn asked_for(seen: &Seen, tag: &Tag) -> bool {
    let asked = seen.version.as_ref().map(|version| tags_of(version, &seen.extra_tags, seen.latest_for_snapshot));
    asked.and_then(Result::ok).is_some_and(|tags| tags.iter().any(|(_, asked)| asked == tag))
}

pub fn describe(claim: &Claim, rival: &AppVersion) -> String {
    match (&claim.version, rival) {
        (AppVersion::Release(_), _) => format!("the higher release {rival}"),
        (_, AppVersion::Release(_)) => format!("the release {rival}, and a snapshot does not take it from a release"),
        _ => format!("the newer snapshot build {rival}"),
    }
}
