//! Decides which tags a build or a promotion gets.

use super::claim::{Claim, tags_of};
use super::lookalikes::Lookalikes;
use super::newer_versions::{self, NewerVersion};
use super::role::{ExtraTags, Role};
use super::summary::ImageSummary;
use super::tag::Tag;
use super::view::{Named, Need, Verdict, View};
use crate::support::digest::Digest;
use crate::tags::version::AppVersion;

/// The image, if it really is of the version that its tag suggests. A temporary tag such as `2.0.0-build-17-a` only
/// looks like an AuroraVersion, and its candidate may have been rejected.
fn confirmed<'a>(
    newer: &NewerVersion,
    view: &'a View<'_>,
    lookalikes: &mut Lookalikes,
) -> Result<Option<&'a ImageSummary>, Need> {
    let is_own_tag =
        |image: &ImageSummary| newer.is_short || image.aurora_version.as_ref().is_none_or(|own| *own == newer.tag);
    if lookalikes.holds(&newer.tag, &newer.version) {
        return Ok(None);
    }
    let image = view.image(&newer.tag)?.inspect(|image| lookalikes.learn(&newer.tag, &newer.version, image));
    Ok(image.filter(|image| image.version.as_ref() == Some(&newer.version) && is_own_tag(image)))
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
        return Ok(Verdict::Hold(format!("it names {}", describe(&claim.version, version))));
    }
    let candidates = newer_versions::listed(claim, role, view.tags);
    // A tag that speaks for itself saves the look-ups. One that cannot be confirmed counts, which is the safe side.
    let mut lookalikes = Lookalikes::default();
    for newer in candidates.iter().filter(|newer| newer.is_certain()).chain(&candidates) {
        if lookalikes.holds(&newer.tag, &newer.version) {
            continue;
        }
        if newer.is_certain()
            || matches!(view.named(&newer.tag)?, Named::Withheld)
            || confirmed(newer, view, &mut lookalikes)?.is_some()
        {
            return Ok(Verdict::Hold(format!("the repository has {}", describe(&claim.version, &newer.version))));
        }
    }
    match current.filter(|_| named == Some(&claim.version)) {
        Some(current) if has_fresher_base(current, &claim.base_name, &claim.base_digest, view)? => Ok(Verdict::Hold(
            "it names the same version on the base tag's current digest, and this image is on another".to_owned(),
        )),
        _ => Ok(Verdict::Write),
    }
}

pub fn decide_custom(digest: &Digest, tag: &Tag, view: &View<'_>) -> Result<Verdict, Need> {
    let is_there = view.image(tag)?.is_some_and(|current| current.digest == *digest);
    Ok(if is_there { Verdict::AlreadyThere } else { Verdict::Write })
}

/// As `decide`, for an image from another registry. A destination that follows its own copy of the base keeps its patches.
pub fn decide_promoted(
    claim: &Claim,
    digest: &Digest,
    role: Role,
    tag: &Tag,
    view: &View<'_>,
) -> Result<Verdict, Need> {
    let verdict = decide(claim, digest, role, tag, view)?;
    let path = |name: &str| name.split_once('/').map(|(_, path)| path.to_owned());
    let is_copy = |name: &&String| **name != claim.base_name && path(name) == path(&claim.base_name);
    if verdict == Verdict::Write
        && !claim.overwrite
        && let Some(current) = view.image(tag)?.filter(|current| current.version.as_ref() == Some(&claim.version))
        && let Some(name) = current.base_name.as_ref().filter(is_copy)
        && view.base_tag(name)?.is_some_and(|now| *now != claim.base_digest)
    {
        return Ok(Verdict::Hold(format!("it names the same version and follows {name}, which this image is not on")));
    }
    Ok(verdict)
}

/// Whether `other` is on the current digest of a base tag, while the tag `base_name` has moved on from `base`.
pub fn has_fresher_base(other: &ImageSummary, base_name: &str, base: &Digest, view: &View<'_>) -> Result<bool, Need> {
    let Some(other_digest) = other.base_digest.as_ref().filter(|digest| *digest != base) else {
        return Ok(false);
    };
    let Some(moved_to) = view.base_tag(base_name)?.filter(|now| *now != base) else {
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
pub fn successor(claim: &Claim, placed: &Digest, role: Role, tag: &Tag, view: &View<'_>) -> Result<Option<Tag>, Need> {
    let candidates = newer_versions::listed(claim, role, view.tags);
    if candidates.is_empty() || view.image(tag)?.is_none_or(|current| current.digest != *placed) {
        return Ok(None);
    }
    let placed_version = view.image(tag)?.and_then(|current| current.version.as_ref());
    let mut lookalikes = Lookalikes::default();
    for builds in candidates.chunk_by(|first, second| first.version == second.version) {
        let mut asking = Vec::new();
        for newer in builds {
            asking.extend(
                confirmed(newer, view, &mut lookalikes)?
                    .filter(|image| image.role_of(tag).is_some())
                    .map(|image| (newer, image)),
            );
            // `1.3.0` follows the right build of its version, so the others need no look.
            if newer.is_short && !asking.is_empty() {
                break;
            }
        }
        let Some((last_built, _)) = asking.iter().rev().max_by_key(|(_, image)| image.created) else { continue };
        if placed_version == Some(&last_built.version) {
            return Ok(None);
        }
        // The build that the release's own tags name is the one in use, whichever was made last.
        for (_, own) in tags_of(&last_built.version, &ExtraTags::default(), false).unwrap_or_default() {
            if view.tags.iter().any(|listed| listed == own.as_str())
                && view.image(&own)?.is_some_and(|image| image.version.as_ref() == Some(&last_built.version))
            {
                return Ok(Some(own));
            }
        }
        return Ok(Some(last_built.tag.clone()));
    }
    Ok(None)
}

pub fn describe(own: &AppVersion, newer: &AppVersion) -> String {
    match (own, newer) {
        _ if own == newer => format!("a new build of {newer}"),
        (AppVersion::Release(own), AppVersion::Release(other)) if own.numbers.values == other.numbers.values => {
            format!("the release {newer}, which has the same numbers with fewer zeros")
        }
        (AppVersion::Release(_), _) => format!("the higher release {newer}"),
        (_, AppVersion::Release(_)) => format!("the release {newer}, and a snapshot does not take it from a release"),
        _ => format!("the newer snapshot build {newer}"),
    }
}
