//! A directory or an archive that stands for the one Spring Boot archive or WAR in it.

use super::{class_path, jar};
use crate::input::bundle::{ArtifactKind, Bundle, BundleOrigin, Listing};
use crate::support::error::Result;

/// `inner` was read from `path` in `outer`. A directory may be a build's, while an archive was packed on purpose, and
/// comes whole unless it holds a place of work.
pub fn one_archive(mut inner: Bundle, outer: &Bundle, path: &str, origin: &BundleOrigin) -> Result<Bundle> {
    let Some(mut application) = inner.application.take() else { return Ok(inner) };
    let is_archive = origin.file.is_some();
    let is_whole = is_archive && jar::sign_of_work(outer, origin).is_none();
    let is_read = |path: &&str| {
        is_whole && *path != jar::ENV_FILE
            || application.kind == ArtifactKind::SpringBoot && is_springs_configuration(path)
    };
    let others = outer.nodes.iter().filter(|(other, node)| ***other != *path && !node.is_directory());
    let (taken, left): (Vec<&str>, Vec<&str>) = others.map(|(other, _)| &**other).partition(is_read);
    let left = class_path::list(&left).filter(|_| is_archive);
    application
        .warnings
        .extend(left.map(|left| format!("only {path} is built, and {left} is left out. If it is needed, give --add.")));

    let mut listing = Listing::default();
    inner.nodes.iter().try_for_each(|(path, node)| listing.put(path, node.clone()))?;
    taken.iter().try_for_each(|path| outer.copy_into(&mut listing, path))?;
    let mut bundle = inner.rearranged(listing, application)?;
    if is_archive && outer.named(&[]).is_some() {
        (bundle.file_name, bundle.top_directory) = (outer.file_name.clone(), outer.top_directory.clone());
    }
    if taken.is_empty() { Ok(bundle) } else { bundle.with_own_checksum() }
}

/// What Spring Boot reads from its working directory.
fn is_springs_configuration(path: &str) -> bool {
    let is_settings = [".properties", ".yml", ".yaml"].iter().any(|ending| path.ends_with(ending));
    path.starts_with("config/") || path.starts_with("application") && !path.contains('/') && is_settings
}
