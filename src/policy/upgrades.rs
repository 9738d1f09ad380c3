//! Makes an upgrade last: a later build of the release takes it over, and no image without it gets the release's tags.

use std::rc::Rc;

use super::snapshot::{Decision, Snapshot};
use super::trust::{self, Purpose, Trusted};
use crate::image::Published;
use crate::image::record::Upgrade;
use crate::plan::libraries::{Ecosystem, compare};
use crate::tags::version::{AppVersion, GivenVersion};
use crate::tags::{earlier, floating_tags};

/// The image that this version's tags name, if it has upgrades.
pub fn upgraded_image(
    snapshot: &Snapshot<'_>,
    given: &GivenVersion,
    version: &AppVersion,
) -> Decision<Option<Trusted>> {
    let image = in_use(snapshot, given, version)?;
    let upgraded = image.filter(|image| image.record.as_ref().is_some_and(|record| !record.upgrades.is_empty()));
    upgraded
        .map(|image| trust::require(snapshot, image, Purpose::Source, "the upgraded image of this version"))
        .transpose()
}

fn in_use<'a>(
    snapshot: &'a Snapshot<'_>,
    given: &GivenVersion,
    version: &AppVersion,
) -> Decision<Option<&'a Rc<Published>>> {
    let named = |tag| -> Decision<_> {
        Ok(snapshot
            .listed_image(&tag)?
            .filter(|image| image.record.as_ref().is_some_and(|it| it.version() == *version)))
    };
    if let Some(image) = earlier::following(given).map_or(Ok(None), named)? {
        return Ok(Some(image));
    }
    let builds = earlier::builds_of(version, snapshot.some_tags()?);
    if !builds.iter().any(earlier::is_upgraded) {
        return Ok(None);
    }
    for (_, tag) in floating_tags(version) {
        if let Some(image) = named(tag)? {
            return Ok(Some(image));
        }
    }
    let all = builds.into_iter().map(named).collect::<Decision<Vec<_>>>()?;
    Ok(all.into_iter().flatten().max_by_key(|image| image.summary().precedence()))
}

/// An upgrade of `old` that `new` lacks, though both are of one release.
pub fn lacked<'a>(old: &'a Published, new: &Published) -> Option<&'a Upgrade> {
    let (old, new) = old.record.as_ref().zip(new.record.as_ref())?;
    let is_kept = |had: &&Upgrade| new.upgrades.at(&had.path).is_some_and(|has| reaches(has, had));
    old.upgrades
        .jars
        .iter()
        .find(|had| !is_kept(had))
        .filter(|_| old.app_version == new.app_version && old.has_same_bundle(new))
}

/// The same for two releases, in which one library may have two paths.
pub fn lacked_by_library<'a>(old: &'a Published, new: &Published) -> Option<&'a Upgrade> {
    let has = || new.record.iter().flat_map(|record| &record.upgrades.jars);
    let is_kept = |had: &&Upgrade| has().any(|has| has.artifact == had.artifact && reaches(has, had));
    old.record.as_ref()?.upgrades.jars.iter().find(|had| !is_kept(had))
}

fn reaches(has: &Upgrade, had: &Upgrade) -> bool {
    compare(Ecosystem::Maven, &has.version, &had.version).is_some_and(|order| order.is_ge())
}
