//! Decides which tags an image gets. The rules are pure: where they need a fact that the `View` lacks, they stop and
//! name it, and the caller fetches it and asks again. So a repository with thousands of tags costs a few lookups.

use std::collections::BTreeMap;

use super::claim::{Claim, ExtraTags, Role};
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
    /// Once looked up: the digest that this build's base tag has now, if there is such a tag.
    pub base_tag_digest: Option<Option<Digest>>,
}

/// What an image says of itself.
#[derive(Clone, Debug)]
pub struct Seen {
    pub digest: Digest,
    pub version: Option<AppVersion>,
    pub base_digest: Option<Digest>,
    pub extra_tags: ExtraTags,
    pub latest_for_snapshot: bool,
    pub created: Option<jiff::Timestamp>,
}

#[derive(Debug)]
pub enum Need {
    Image(Tag),
    BaseTagDigest,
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

    /// The rival's image, if it really is of the version that its tag suggests.
    fn confirmed(&self, rival: &Rival) -> Result<Option<&Seen>, Need> {
        Ok(self
            .image(&rival.tag)?
            .filter(|seen| rival.certain || seen.version.as_ref().is_some_and(|version| rival.is(version))))
    }
}

/// Whether `tag` goes to the image `digest`.
pub fn decide(claim: &Claim, digest: &Digest, role: Role, tag: &Tag, view: &View<'_>) -> Result<Verdict, Need> {
    let current = view.image(tag)?;
    if current.is_some_and(|current| current.digest == *digest) {
        return Ok(Verdict::AlreadyThere);
    }
    if !claim.overwrite {
        let named = current.and_then(|current| current.version.as_ref());
        if let Some(version) = named.filter(|version| rivals::keeps_tag(claim, role, version)) {
            return Ok(Verdict::Hold(format!("it names {}", describe(claim, version))));
        }
        let rivals = rivals::listed(claim, role, view.tags);
        // A tag that speaks for itself saves the lookups.
        for rival in rivals.iter().filter(|rival| rival.certain).chain(&rivals) {
            if rival.certain || view.confirmed(rival)?.is_some() {
                return Ok(Verdict::Hold(format!("the repository has {}", describe(claim, &rival.version))));
            }
        }
    }
    if let Some(current) = current.filter(|current| current.version.as_ref() == Some(&claim.version))
        && let Some(other_base) = current.base_digest.as_ref().filter(|base| **base != claim.base_digest)
        && view.base_tag_digest.as_ref().ok_or(Need::BaseTagDigest)?.as_ref() == Some(other_base)
    {
        return Ok(Verdict::Hold(
            "it names the same version on the base tag's current digest, and this image is on another".to_owned(),
        ));
    }
    Ok(Verdict::Write)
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
    let rivals = if claim.overwrite { Vec::new() } else { rivals::listed(claim, role, view.tags) };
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
    let claim = seen.version.clone().map(|version| Claim {
        version,
        extra_tags: seen.extra_tags.clone(),
        latest_for_snapshot: seen.latest_for_snapshot,
        base_digest: seen.digest.clone(),
        overwrite: false,
        rebased: false,
    });
    claim.and_then(|claim| claim.tags().ok()).is_some_and(|tags| tags.iter().any(|(_, asked)| asked == tag))
}

pub fn describe(claim: &Claim, rival: &AppVersion) -> String {
    match (&claim.version, rival) {
        (AppVersion::Release(_), _) => format!("the higher release {rival}"),
        (_, AppVersion::Release(_)) => format!("the release {rival}, and a snapshot does not take it from a release"),
        _ => format!("the newer snapshot build {rival}"),
    }
}
