//! The rules that can stop a build: an AuroraVersion never changes, and a release is one bundle.
//!
//! They are checked before any work is done, and again just before the tags are written.

use super::{Published, Record};
use crate::support::error::{Result, input};
use crate::tags::version::AppVersion;
use crate::tags::{Role, Tag, release_tag};

/// `existing` is what the AuroraVersion names, and is kept if this passes. `earlier` is any build of the same version.
pub fn check(wanted: &Record, existing: Option<&Published>, earlier: Option<&Published>) -> Result<()> {
    let aurora = &wanted.aurora_version;
    if let Some(existing) = existing {
        let differences = existing.record.as_ref().map(|record| differences(wanted, record)).unwrap_or_default();
        if !differences.is_empty() {
            let is_changed = existing.record.as_ref().is_some_and(|record| !record.has_same_bundle(wanted));
            return Err(input!(
                "{aurora} exists, and an AuroraVersion never changes, but {}.{}",
                differences.join("; and "),
                if is_changed { for_trying(wanted) } else { String::new() }
            ));
        }
        // Two versions can be spelled alike in a tag, as 1.2.3+lts and 1.2.3_lts are.
        let other_version = existing.env("APP_VERSION").filter(|version| *version != wanted.app_version);
        if let Some(other) = other_version.filter(|_| existing.record.is_some()) {
            return Err(input!("{aurora} exists, but is the version {other}. Give the application another version."));
        }
        if existing.image.is_none() {
            return Err(input!(
                "{aurora} exists, but is no readable image. Delete that tag, or use a new application or builder version."
            ));
        }
    }
    if let AppVersion::Release(release) = wanted.version()
        && earlier.and_then(|image| image.record.as_ref()).is_some_and(|record| !record.has_same_bundle(wanted))
    {
        let release = release_tag(&release, 3);
        return Err(input!(
            "{release} was built from a bundle with another checksum, and a release is one bundle. Give the application a new version.{}",
            for_trying(wanted)
        ));
    }
    Ok(())
}

/// A sentence for someone who changed the bundle of a version that is no snapshot.
fn for_trying(wanted: &Record) -> String {
    match &wanted.given_version {
        given if given.snapshot().is_some() => String::new(),
        given => format!(" If you are only trying things, use a snapshot such as {given}-SNAPSHOT, which may change."),
    }
}

/// Each input of the AuroraVersion that is not as in `existing`, with its remedy.
fn differences(wanted: &Record, existing: &Record) -> Vec<String> {
    let (base, other_base) = (&wanted.base.digest, &existing.base.digest);
    let flags = existing.other_settings(&wanted.metadata, &wanted.settings);
    [
        (
            !wanted.has_same_bundle(existing),
            "the bundle's checksum differs: give the application a new version".to_owned(),
        ),
        (
            base != other_base,
            format!("the base's digest is {base}, not {other_base}: give the base a new version in BASE_IMAGE_VERSION"),
        ),
        (
            !flags.is_empty(),
            format!("the settings differ ({}): use a new application or builder version", flags.join(", ")),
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

/// A free tag moves without any rule, so it must be none that the rules give.
pub fn check_free(tag: &Tag, wanted: &Record, current: Option<&Published>) -> Result<()> {
    let is_claimed = |record: &Record| record.claim().tags().unwrap_or_default().iter().any(|(_, it)| it == tag);
    if is_claimed(wanted)
        || current.and_then(|image| image.record.as_ref()).is_some_and(is_claimed)
        || check_temporary(tag, wanted, current).is_err()
    {
        return Err(tag.owned_by_rules().context("--also-tag"));
    }
    Ok(())
}

/// A temporary tag is overwritten without any rule, so it must not be a tag that the rules protect.
pub fn check_temporary(tag: &Tag, wanted: &Record, current: Option<&Published>) -> Result<()> {
    let is_own = |record: &Record| {
        let claimed = record.claim().tags().unwrap_or_default();
        let is_release = matches!(record.version(), AppVersion::Release(_));
        record.aurora_version == *tag
            || claimed.iter().any(|(role, claimed)| claimed == tag && (is_release || *role == Role::Latest))
    };
    let is_taken = current.is_some_and(|image| {
        image.env("AURORA_VERSION") == Some(tag.as_str()) || image.record.as_ref().is_some_and(is_own)
    });
    if is_own(wanted) || is_taken {
        return Err(input!(
            "the temporary tag {tag} is an AuroraVersion or a release's tag. Use another, such as build-{tag}."
        ));
    }
    Ok(())
}

/// Why the image that is kept may not be what the user expects.
pub fn caveat(wanted: &Record, kept: &Published) -> Option<String> {
    let aurora = &wanted.aurora_version;
    match &kept.record {
        None => Some(format!(
            "{aurora} exists with no readable build record, so its inputs cannot be compared. It is kept as it is."
        )),
        Some(record) if record.labels != wanted.labels => Some(format!(
            "{aurora} exists with other labels. It is kept as it is; use a new builder version to change them."
        )),
        Some(record) if record.base.name != wanted.base.name => Some(format!(
            "{aurora} exists, and follows the base {}. It is kept as it is, so a rebase will look there and not at {}.",
            record.base.name, wanted.base.name
        )),
        Some(_) => None,
    }
}
