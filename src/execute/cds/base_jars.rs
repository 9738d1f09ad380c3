//! The JVM follows each jar's `Class-Path`, also out of the application. A patched base could then change a jar under
//! the archive, which would go on giving the old classes.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use crate::image::contents::Root;
use crate::input::bundle::Jar;
use crate::plan::APPLICATION;
use crate::support::error::{Result, input};

/// `jars` are paths of the image.
pub fn refuse(root: &Root, jars: &[String]) -> Result<()> {
    let (mut ahead, mut seen) = (jars.to_vec(), BTreeSet::from_iter(jars.iter().cloned()));
    while let Some(name) = ahead.pop() {
        let Some(mut jar) = Jar::open(&root.content(&name)?)? else { continue };
        let directory = name.rsplit_once('/').unwrap_or_default().0;
        for url in jar.manifest().unwrap_or_default().words("Class-Path") {
            let entry = percent_decode_str(url.strip_prefix("file:").unwrap_or(url)).decode_utf8_lossy();
            let entry = if entry.starts_with('/') { entry.into_owned() } else { format!("{directory}/{entry}") };
            let Some(found) = root.find(&entry).ok().filter(|found| found.is_file()) else { continue };
            let found = root.name_of(&found);
            if !found.starts_with(&format!("{APPLICATION}/")) {
                return Err(input!(
                    "the Class-Path of {name} leads to {found}, which is not the application's. Put that jar beside it"
                ));
            }
            ahead.extend(seen.insert(found.clone()).then_some(found));
        }
    }
    Ok(())
}
