//! The JVM follows each jar's `Class-Path` when it makes an archive, so what that leads to becomes a part of it.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use crate::image::contents::Root;
use crate::input::bundle::Jar;
use crate::plan::APPLICATION;
use crate::support::error::{Result, input};

/// A patched base could change a jar under the archive, which would go on giving the old classes.
pub fn refuse_foreign(root: &Root, jars: &[String]) -> Result<()> {
    let is_foreign =
        |path: &str| !path.starts_with(&format!("{APPLICATION}/")) && root.find(path).is_ok_and(|it| it.is_file());
    match beyond(root, jars)?.into_iter().find(|(_, found)| is_foreign(found)) {
        Some((name, found)) => Err(input!(
            "the Class-Path of {name} leads to {found}, which is not the application's. Put that jar beside it"
        )),
        None => Ok(()),
    }
}

/// The further files and directories that `jars` lead to, each after the jar that names it. All are paths of the image.
pub fn beyond(root: &Root, jars: &[String]) -> Result<Vec<(String, String)>> {
    let (mut ahead, mut seen, mut all) = (jars.to_vec(), BTreeSet::from_iter(jars.iter().cloned()), Vec::new());
    while let Some(name) = ahead.pop() {
        let Some(mut jar) = Jar::open(&root.content(&name)?)? else { continue };
        let directory = name.rsplit_once('/').unwrap_or_default().0;
        for url in jar.manifest().unwrap_or_default().words("Class-Path") {
            let entry = percent_decode_str(url.strip_prefix("file:").unwrap_or(url)).decode_utf8_lossy();
            let entry = if entry.starts_with('/') { entry.into_owned() } else { format!("{directory}/{entry}") };
            let Some(found) = root.find(&entry).ok().filter(|found| found.exists()) else { continue };
            let path = root.name_of(&found);
            if seen.insert(path.clone()) {
                ahead.extend(found.is_file().then(|| path.clone()));
                all.push((name.clone(), path));
            }
        }
    }
    Ok(all)
}
