//! Says of one image whether it is current, is held, or is to be rebased.

use std::rc::Rc;

use super::immutability;
use super::snapshot::{Decision, Snapshot};
use super::trust::{self, Purpose, Trusted};
use crate::image::record::Settings;
use crate::image::{Published, RecordedBuild};
use crate::support::error::{Result, input};
use crate::tags::{Rebase, Tag};

pub enum Class {
    /// It is what the rebase would make, though some of its tags or signatures may still be missing.
    Current,
    Held(String),
    /// With what the new AuroraVersion names already.
    Behind(Option<Trusted>),
}

/// One image, and what it is to become.
pub struct PlannedRebase<'a> {
    pub source: &'a Trusted,
    pub wanted: &'a RecordedBuild,
    pub rule: &'a Rebase,
    /// The tags that it was chosen by.
    pub tags: &'a [Tag],
    /// The user gave the base, which the image is to follow from now on.
    pub is_base_chosen: bool,
    /// With a refresh, whether that replaces the certificates.
    pub refresh: Option<bool>,
}

/// Only a released image of our own is rebased.
pub fn source(snapshot: &Snapshot<'_>, image: &Rc<Published>) -> Decision<Trusted> {
    if !is_released(snapshot, image)? {
        return Err(
            input!("it is a temporary build. Promote it with `architect retag` first, or build it again.").into()
        );
    }
    trust::require(snapshot, image, Purpose::Release, "the image")
}

pub fn is_released(snapshot: &Snapshot<'_>, image: &Published) -> Decision<bool> {
    let record = image.require_record()?;
    if !record.temporary {
        return Ok(true);
    }
    // A retention rule may have deleted the AuroraVersion, so the tags that the image asked for count too.
    for tag in [record.aurora_version.clone()].into_iter().chain(record.claim().tags()?.into_iter().map(|(_, tag)| tag))
    {
        if snapshot.image(&tag)?.is_some_and(|named| named.top.digest == image.top.digest) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The builder version of a refresh. Unless the user has given one, it must not be lower than the image's.
pub fn builder_version<'a>(old: &str, given: Option<&'a str>) -> Result<&'a str> {
    let own = env!("CARGO_PKG_VERSION");
    let numbers = |version: &str| semver::Version::parse(version).ok();
    if given.is_none() && numbers(old).zip(numbers(own)).is_some_and(|(old, own)| own < old) {
        return Err(input!(
            "its builder version would go down from {old} to {own}. Use the Architect that built it or a later one, or \
             give --builder-version."
        ));
    }
    Ok(given.unwrap_or(own))
}

/// An AuroraVersion never changes, so one that exists is taken with or without its class-data archive. Else no image
/// could be rolled back after `--no-cds`.
pub fn settings(snapshot: &Snapshot<'_>, aurora: &Tag, asked: &Settings) -> Decision<Settings> {
    let existing = snapshot.listed_image(aurora)?.and_then(|image| image.record.as_ref());
    Ok(asked.with_archive_of(existing.map_or(asked, |record| &record.settings)))
}

pub fn classify(snapshot: &Snapshot<'_>, candidate: &PlannedRebase<'_>) -> Decision<Class> {
    let PlannedRebase { source, wanted, rule, tags, .. } = *candidate;
    let (old, aurora) = (source.require_record()?, &wanted.aurora_version);
    if !wanted.is_same_as(old)
        && !tags.iter().any(|tag| rule.own_tags().contains(tag))
        && let Some(other) = superseding_tag(snapshot, candidate)?
    {
        let reason = "names a later build that needs the same AuroraVersion. Rebase that one, and use it";
        return Ok(Class::Held(format!("{other} {reason}")));
    }
    let Some(existing) = immutability::existing_image(snapshot, wanted)? else { return Ok(Class::Behind(None)) };
    let followed = &existing.require_record()?.base;
    if candidate.is_base_chosen
        && followed.tag() != wanted.base.tag()
        && wanted.base.tag().is_some_and(|tag| !tag.is_full_version())
    {
        return Err(input!(
            "{aurora} exists and never changes, so it would go on following {} and not {}. Add --refresh and a new \
             --builder-version.",
            followed.name,
            wanted.base.name
        )
        .into());
    }
    let existing =
        trust::require(snapshot, existing, Purpose::Release, &format!("the image that {aurora} names already"))?;
    Ok(if existing.top.digest == source.top.digest { Class::Current } else { Class::Behind(Some(existing)) })
}

fn superseding_tag(snapshot: &Snapshot<'_>, candidate: &PlannedRebase<'_>) -> Decision<Option<Tag>> {
    let found = candidate.rule.superseding_tag(snapshot.view()?)?;
    let Some((tag, replaces_trust)) = found.as_ref().zip(candidate.refresh) else { return Ok(found) };
    // Two builds that differ only in what the refresh replaces become one.
    let wanted = candidate.wanted;
    let refreshed = snapshot.image(tag)?.and_then(|image| image.record.as_ref()).map(|other| RecordedBuild {
        builder_version: wanted.builder_version.clone(),
        trust: if replaces_trust { wanted.trust.clone() } else { other.trust.clone() },
        ..other.build.clone()
    });
    Ok(found.filter(|_| refreshed.is_none_or(|other| other.id() != wanted.id())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::{Memory, assert_refused, digest, edited, image, rebase_rule, record};
    use serde_json::json;

    fn class(memory: &Memory, source: &Trusted, new: &Published, tags: &[Tag]) -> Result<String> {
        let rule = rebase_rule(source, new);
        let candidate =
            PlannedRebase { source, wanted: record(new), rule: &rule, tags, is_base_chosen: true, refresh: None };
        memory.evaluate(|snapshot| classify(snapshot, &candidate)).map(|class| match class {
            Class::Current => "current".to_owned(),
            Class::Held(reason) => reason,
            Class::Behind(existing) => format!("behind, and made already: {}", existing.is_some()),
        })
    }

    #[test]
    fn an_image_is_current_or_behind_and_its_rebase_may_exist() {
        let (old, new) = (image("1.2.3", 1), image("1.2.3", 2));
        let mut memory = Memory::with(&[&old]);
        assert_eq!(class(&memory, &old, &old, &[]).unwrap(), "current");
        assert_eq!(class(&memory, &old, &new, &[]).unwrap(), "behind, and made already: false");
        memory.set("1.2.3-b1-wingnut-2", &new);
        assert_eq!(class(&memory, &old, &new, &[]).unwrap(), "behind, and made already: true");
        memory.sign(&[&old]);
        assert_refused(class(&memory, &old, &new, &[]), &["names already may be anyone's work"]);
    }

    #[test]
    fn an_old_build_does_not_take_the_aurora_version_that_the_build_in_use_needs() {
        let (old, in_use) = (image("1.2.3", 1), edited("1.2.3", 2, |record| record["trust"] = json!(digest("ca"))));
        let mut memory = Memory { base: 2, ..Memory::with(&[&old]) };
        memory.publish(&in_use);
        assert!(class(&memory, &old, &image("1.2.3", 3), &[]).unwrap().starts_with("1.2.3 names a later build"));
    }

    #[test]
    fn a_base_tag_that_the_image_cannot_come_to_follow_is_refused() {
        let old = image("1.2.3", 1);
        let following = |tag: &str| {
            edited("1.2.3", 1, |it| it["base"]["name"] = json!(format!("registry.example/aurora/wingnut:{tag}")))
        };
        let memory = Memory::with(&[&old]);
        assert_refused(class(&memory, &old, &following("stable"), &[]), &["go on following", "--builder-version"]);
        assert_eq!(
            class(&memory, &old, &following("1.0.0"), &[]).unwrap(),
            "current",
            "that is how a base is rolled back"
        );
    }

    #[test]
    fn a_candidate_is_rebased_only_once_one_of_its_own_tags_names_it() {
        let (mut memory, candidate) =
            (Memory::with(&[]), edited("1.2.3", 1, |record| record["temporary"] = json!(true)));
        memory.set("try", &candidate);
        assert_refused(memory.evaluate(|snapshot| source(snapshot, &candidate)), &["temporary build", "retag"]);
        memory.set("1.2", &candidate);
        assert!(memory.evaluate(|snapshot| source(snapshot, &candidate)).is_ok());
    }

    #[test]
    fn a_refresh_lowers_the_builder_version_only_when_it_is_told_to() {
        assert_refused(builder_version("999.0.0", None), &["go down from 999.0.0", "--builder-version"]);
        assert_eq!(builder_version("999.0.0", Some("1.0.0")).unwrap(), "1.0.0");
        assert_eq!(builder_version("0.1.0", None).unwrap(), env!("CARGO_PKG_VERSION"));
    }
}
