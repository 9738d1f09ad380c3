//! Decides which tags a build or a promotion gets.

use super::claim::{Claim, tags_of};
use super::earlier;
use super::lookalikes::Lookalikes;
use super::newer_versions::{self, NewerVersion, Rivals};
use super::rerun;
use super::role::{ExtraTags, Role};
use super::summary::ImageSummary;
use super::tag::Tag;
use super::view::{Named, Need, Verdict, View};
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

/// Whether `tag` goes to the image `own`.
pub fn decide(claim: &Claim, own: &ImageSummary, role: Role, tag: &Tag, view: &View<'_>) -> Result<Verdict, Need> {
    let current = view.image(tag)?;
    if current.is_some_and(|current| current.digest == own.digest) {
        return Ok(Verdict::AlreadyThere);
    }
    if let Some(version) = higher_holder(&claim.version, role, tag, view)?.filter(|it| claim.yields_to(it)) {
        return Ok(Verdict::Hold(format!("it names {}", describe(&claim.version, version))));
    }
    let mut candidates = newer_versions::listed(&claim.version, role, Rivals::Higher, view);
    candidates.retain(|newer| claim.yields_to(&newer.version));
    // A tag that speaks for itself saves the look-ups.
    let mut lookalikes = Lookalikes::default();
    for newer in candidates.iter().filter(|newer| newer.is_certain()).chain(&candidates) {
        if counts(newer, view, &mut lookalikes)? {
            return Ok(Verdict::Hold(format!("the repository has {}", describe(&claim.version, &newer.version))));
        }
    }
    let Some(holder) = current.filter(|current| current.version == own.version) else { return Ok(Verdict::Write) };
    Ok(rerun::keeps_tag(claim, own, holder, view)?.map_or(Verdict::Write, Verdict::Hold))
}

/// Every version that keeps `tag` from `own`.
pub fn outranking(own: &AppVersion, role: Role, tag: &Tag, view: &View<'_>) -> Result<Vec<AppVersion>, Need> {
    let (mut all, mut lookalikes) =
        (Vec::from_iter(higher_holder(own, role, tag, view)?.cloned()), Lookalikes::default());
    for newer in newer_versions::listed(own, role, Rivals::Higher, view) {
        if !all.contains(&newer.version) && counts(&newer, view, &mut lookalikes)? {
            all.push(newer.version);
        }
    }
    Ok(all)
}

fn higher_holder<'a>(
    own: &AppVersion,
    role: Role,
    tag: &Tag,
    view: &'a View<'_>,
) -> Result<Option<&'a AppVersion>, Need> {
    let named = view.image(tag)?.and_then(|current| current.version.as_ref());
    Ok(named.filter(|it| newer_versions::keeps_tag(own, role, it) && !view.withdrawals.has_release(it)))
}

/// One that cannot be read counts, which is the safe side.
fn counts(newer: &NewerVersion, view: &View<'_>, lookalikes: &mut Lookalikes) -> Result<bool, Need> {
    Ok(!lookalikes.holds(&newer.tag, &newer.version)
        && (newer.is_certain()
            || matches!(view.named(&newer.tag)?, Named::Withheld)
            || confirmed(newer, view, lookalikes)?.is_some()))
}

/// A custom tag follows no rule, except that a rerun does not take it from what came after.
pub fn decide_custom(claim: &Claim, own: &ImageSummary, tag: &Tag, view: &View<'_>) -> Result<Verdict, Need> {
    let Some(holder) = view.image(tag)? else { return Ok(Verdict::Write) };
    if holder.digest == own.digest {
        return Ok(Verdict::AlreadyThere);
    }
    if holder.version == own.version {
        return Ok(rerun::keeps_tag(claim, own, holder, view)?.map_or(Verdict::Write, Verdict::Hold));
    }
    let is_rerun =
        matches!(claim.version, AppVersion::Release(_)) && !earlier::builds_of(&claim.version, view.tags).is_empty();
    let higher = higher_holder(&claim.version, Role::Latest, tag, view)?.filter(|it| is_rerun && claim.yields_to(it));
    Ok(higher.map_or(Verdict::Write, |it| {
        Verdict::Hold(format!("it names {}, and this is a rerun", describe(&claim.version, it)))
    }))
}

/// A tag of the highest release above `own` that asked for `tag`.
pub fn higher_release(own: &AppVersion, tag: &Tag, view: &View<'_>) -> Result<Option<Tag>, Need> {
    highest(own, tag, Rivals::Higher, view)
}

/// A tag of the highest release that asked for `tag`, when `own` is left out.
pub fn highest_left(own: &AppVersion, tag: &Tag, view: &View<'_>) -> Result<Option<Tag>, Need> {
    highest(own, tag, Rivals::All, view)
}

fn highest(own: &AppVersion, tag: &Tag, rivals: Rivals, view: &View<'_>) -> Result<Option<Tag>, Need> {
    let asked = tags_of(own, &ExtraTags::default(), true).unwrap_or_default();
    let Some((role, _)) = asked.into_iter().find(|(_, asked)| asked == tag) else { return Ok(None) };
    let is_usable = |image: &&ImageSummary| !view.withdrawals.has_base_of(image);
    let mut lookalikes = Lookalikes::default();
    for builds in newer_versions::listed(own, role, rivals, view).chunk_by(|one, other| one.version == other.version) {
        let mut asking = Vec::new();
        for newer in builds {
            let image = confirmed(newer, view, &mut lookalikes)?.filter(is_usable);
            asking.extend(image.filter(|image| image.role_of(tag).is_some()).map(|image| (newer, image)));
            // `1.3.0` follows the right build of its version, so the others need no look.
            if newer.is_short && !asking.is_empty() {
                break;
            }
        }
        let Some((last_built, _)) = asking.iter().rev().max_by_key(|(_, image)| image.precedence()) else { continue };
        // The build that the release's own tags name is the one in use, whichever was made last.
        for (_, its) in tags_of(&last_built.version, &ExtraTags::default(), false).unwrap_or_default() {
            if view.tags.iter().any(|listed| listed == its.as_str())
                && view
                    .image(&its)?
                    .filter(is_usable)
                    .is_some_and(|it| it.version.as_ref() == Some(&last_built.version))
            {
                return Ok(Some(its));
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
        (AppVersion::Release(own), AppVersion::Release(other)) if other.numbers < own.numbers => {
            format!("the release {newer}")
        }
        (AppVersion::Release(_), _) => format!("the higher release {newer}"),
        (AppVersion::Other(_), _) => format!("the version {newer}"),
        (_, AppVersion::Release(_)) => format!("the release {newer}, and a snapshot does not take it from a release"),
        _ => format!("the newer snapshot build {newer}"),
    }
}
