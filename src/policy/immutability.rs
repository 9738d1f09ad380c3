//! The rules that can stop a build: an AuroraVersion never changes, and a release is one bundle.
//!
//! They are checked before any work is done, and again just before the tags are written.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::reuse;
use super::snapshot::{Decision, Snapshot};
use crate::image::{Published, RecordedBuild};
use crate::support::error::{Result, input};
use crate::tags::version::AppVersion;
use crate::tags::{Role, Tag, release_tag};

/// The pipeline gives it, and every run has a report of its own.
pub const NEXUS_IQ_LABEL: &str = "no.skatteetaten.aurora.nexus-iq-report-url";

/// What the AuroraVersion names, which is then this very build.
pub fn existing_image<'a>(snapshot: &'a Snapshot<'_>, wanted: &RecordedBuild) -> Decision<Option<&'a Rc<Published>>> {
    let (aurora, version) = (&wanted.aurora_version, wanted.version());
    let existing = snapshot.listed_image(aurora)?;
    if let Some(error) = snapshot.withheld(aurora) {
        return Err(error.clone().context(format_args!("cannot check {aurora}")).into());
    }
    existing.map_or(Ok(()), |existing| check_is_same_build(wanted, existing))?;
    if let AppVersion::Release(release) = &version
        && let Some(earlier) = reuse::build_of(snapshot, &wanted.given_version, Some(&version))?
        && earlier.record.as_ref().is_some_and(|record| !record.has_same_bundle(wanted))
    {
        let release = release_tag(release, 3);
        return Err(input!(
            "{release} was built from other content, and a release never changes. Give the application a new version.{}",
            for_trying(wanted)
        )
        .into());
    }
    Ok(existing)
}

fn check_is_same_build(wanted: &RecordedBuild, existing: &Published) -> Result<()> {
    let aurora = &wanted.aurora_version;
    let not_this_build = |what: &str| {
        input!(
            "{aurora} exists, but {what}, so it cannot be told to be this build. Use a new application or builder \
             version, or delete that tag."
        )
    };
    let Ok(record) = existing.require_whole() else {
        return Err(not_this_build(match (&existing.image, &existing.record) {
            (None, _) => "is no readable image",
            (_, None) => "another tool has built or changed its image",
            _ => "names only one platform of an image",
        }));
    };
    let differences = differences(wanted, record);
    if !differences.is_empty() {
        let advice = if record.has_same_bundle(wanted) { String::new() } else { for_trying(wanted) };
        return Err(input!(
            "{aurora} exists, and an AuroraVersion never changes, but {}.{advice}",
            differences.join("; and ")
        ));
    }
    // Two versions can be spelled alike in a tag, as 1.2.3+lts and 1.2.3_lts are.
    if record.app_version != wanted.app_version {
        return Err(input!(
            "{aurora} exists, but is the version {}. Give the application another version.",
            record.app_version
        ));
    }
    if record.aurora_version != *aurora {
        return Err(not_this_build(&format!("its image was built as {}", record.aurora_version)));
    }
    Ok(())
}

/// A sentence for someone who changed the bundle of a version that is no snapshot.
fn for_trying(wanted: &RecordedBuild) -> String {
    match &wanted.given_version {
        given if given.snapshot().is_some() => String::new(),
        given => format!(" If you are only trying things, use a snapshot such as {given}-SNAPSHOT, which may change."),
    }
}

/// Each input of the AuroraVersion that is not as in `existing`, with its remedy.
fn differences(wanted: &RecordedBuild, existing: &RecordedBuild) -> Vec<String> {
    let (base, other_base) = (&wanted.base.digest, &existing.base.digest);
    let flags = existing.other_settings(&wanted.metadata, &wanted.settings);
    [
        (
            !wanted.has_same_bundle(existing),
            "the artifact's content differs: give the application a new version".to_owned(),
        ),
        (
            !wanted.base.has_images_of(&existing.base),
            format!("the base's digest is {base}, not {other_base}: give the base a new version in BASE_IMAGE_VERSION"),
        ),
        (
            !flags.is_empty(),
            format!("the settings differ ({}): use a new application or builder version", flags.join(", ")),
        ),
        (
            wanted.upgrades.mark() != existing.upgrades.mark(),
            "the upgrades differ: use a new builder version".to_owned(),
        ),
        (wanted.trust != existing.trust, "the trust certificates differ: use a new builder version".to_owned()),
        (
            wanted.platforms != existing.platforms,
            format!(
                "the platforms are {}, not {}: use a new application or builder version",
                wanted.platforms.join(","),
                existing.platforms.join(",")
            ),
        ),
    ]
    .into_iter()
    .filter_map(|(differs, text)| differs.then_some(text))
    .collect()
}

/// A custom tag moves without any rule, so it must be none that the rules give.
pub fn check_custom(snapshot: &Snapshot<'_>, tag: &Tag, wanted: &RecordedBuild) -> Decision<()> {
    let current = snapshot.listed_image(tag)?;
    let is_claimed = |build: &RecordedBuild| build.claim().tags().unwrap_or_default().iter().any(|(_, it)| it == tag);
    if is_claimed(wanted)
        || current.and_then(|image| image.record.as_ref()).is_some_and(|record| is_claimed(record))
        || is_protected(tag, wanted, current)
    {
        return Err(tag.owned_by_rules().context("--also-tag").into());
    }
    Ok(())
}

/// A temporary tag is overwritten without any rule, so it must not be a tag that the rules protect.
pub fn check_temporary(snapshot: &Snapshot<'_>, tag: &Tag, wanted: &RecordedBuild) -> Decision<()> {
    if is_protected(tag, wanted, snapshot.image(tag)?) {
        return Err(input!(
            "the temporary tag {tag} is an AuroraVersion or a release's tag. Use another, such as build-{tag}."
        )
        .into());
    }
    snapshot.withheld(tag).filter(|_| tag.looks_like_aurora_version()).map_or(Ok(()), |error| Err(error.clone().into()))
}

fn is_protected(tag: &Tag, wanted: &RecordedBuild, current: Option<&Rc<Published>>) -> bool {
    let is_own = |build: &RecordedBuild| {
        let claimed = build.claim().tags().unwrap_or_default();
        let is_release = !matches!(build.version(), AppVersion::Snapshot { .. });
        build.aurora_version == *tag
            || claimed.iter().any(|(role, claimed)| claimed == tag && (is_release || *role == Role::Latest))
    };
    is_own(wanted)
        || current.is_some_and(|image| {
            image.env("AURORA_VERSION") == Some(tag.as_str()) || image.record.as_ref().is_some_and(|it| is_own(it))
        })
}

/// A rebase holds its tags in this case. For a build it would mean that a label is dropped.
pub fn check_labels(wanted: &RecordedBuild, kept: &Published) -> Result<()> {
    let Some(record) = &kept.record else { return Ok(()) };
    let names = BTreeSet::from_iter(wanted.labels.keys().chain(record.labels.keys()).map(String::as_str));
    let differs = |name: &&str| *name != NEXUS_IQ_LABEL && wanted.labels.get(*name) != record.labels.get(*name);
    match &Vec::from_iter(names.into_iter().filter(differs))[..] {
        [] => Ok(()),
        names => Err(input!(
            "{} exists, and an AuroraVersion never changes, but the labels differ ({}): give the same ones, or use a new \
             application or builder version.",
            wanted.aurora_version,
            names.join(", ")
        )),
    }
}

/// Why the image that is kept may not be what the user expects.
pub fn caveat(wanted: &RecordedBuild, kept: &Published) -> Option<String> {
    let aurora = &wanted.aurora_version;
    let record = kept.record.as_ref()?;
    if record.labels != wanted.labels {
        return Some(format!(
            "{aurora} exists with other labels. It is kept as it is; use a new builder version to change them."
        ));
    }
    (record.base.name != wanted.base.name).then(|| {
        format!(
            "{aurora} exists, and follows the base {}. It is kept as it is, so a rebase will look there and not at {}.",
            record.base.name, wanted.base.name
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::*;
    use serde_json::json;

    const AURORA: &str = "1.2.3-b1-wingnut-1";

    fn check(memory: &Memory, wanted: &Published) -> Result<bool> {
        memory.evaluate(|snapshot| Ok(existing_image(snapshot, record(wanted))?.is_some()))
    }

    #[test]
    fn each_input_that_differs_under_the_same_aurora_version_is_named() {
        let memory = Memory::with(&[&image("1.2.3", 1)]);
        assert!(check(&memory, &image("1.2.3", 1)).unwrap());
        for (place, value, cause) in [
            ("/bundle/checksums/sha256", json!(digest("other").as_ref()[7..]), "1.2.3-SNAPSHOT"),
            ("/base", json!({"name": "wingnut:1", "version": "1", "digest": digest("other")}), "BASE_IMAGE_VERSION"),
            ("/trust", json!(digest("other")), "certificates differ"),
            ("/platforms", json!(["linux/arm64"]), "platforms are linux/arm64"),
        ] {
            let wanted = edited("1.2.3", 1, |record| *record.pointer_mut(place).unwrap() = value);
            assert_refused(check(&memory, &wanted), &[AURORA, "never changes", cause]);
        }
    }

    #[test]
    fn an_aurora_version_on_any_image_but_this_build_is_refused() {
        let other_builder = edited("1.2.3", 1, |record| record["builderVersion"] = json!("0"));
        let part = part_of_index("1.2.3");
        for (existing, cause) in
            [(&foreign("1.2.3"), "another tool"), (&other_builder, "built as 1.2.3-b0-"), (&part, "one platform")]
        {
            let mut memory = Memory::with(&[]);
            memory.set(AURORA, existing);
            assert_refused(check(&memory, &image("1.2.3", 1)), &[cause, "delete that tag"]);
        }
    }

    #[test]
    fn a_release_is_one_bundle_on_every_base_but_a_candidate_binds_nobody() {
        let other =
            edited("1.2.3", 2, |record| record["bundle"]["checksums"]["sha256"] = json!(digest(0).as_ref()[7..]));
        assert_refused(check(&Memory::with(&[&image("1.2.3", 1)]), &other), &["a release never changes"]);
        let mut memory = Memory::with(&[]);
        memory.set("1.2.3-build-7-abc", &image("1.2.3", 1));
        assert!(!check(&memory, &other).unwrap());
    }

    #[test]
    fn a_temporary_or_a_custom_tag_is_none_that_the_rules_protect() {
        let (memory, new) = (Memory::with(&[&image("2026.01.0", 1)]), image("2026.02.0", 1));
        for (name, is_free) in
            [("2026.01.0-b1-wingnut-1", false), ("2026.01", false), ("2026.02.0", false), ("2026.03.01", true)]
        {
            assert_eq!(memory.evaluate(|it| check_temporary(it, &tag(name), record(&new))).is_ok(), is_free, "{name}");
            assert_eq!(memory.evaluate(|it| check_custom(it, &tag(name), record(&new))).is_ok(), is_free, "{name}");
        }
    }
}
