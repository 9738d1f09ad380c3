//! The JVM follows each jar's `Class-Path`, so what that leads to becomes a part of the class path, and of an archive.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;

use crate::image::contents::Root;
use crate::input::bundle::Jar;
use crate::plan::APPLICATION;
use crate::support::error::{Result, input};

fn is_foreign(path: &str) -> bool {
    !path.starts_with(&format!("{APPLICATION}/"))
}

/// A patched base could change a jar under the archive, which would go on giving the old classes.
pub fn refuse_foreign(root: &Root, jars: &[String]) -> Result<()> {
    let is_jar = |path: &str| root.find(path).is_ok_and(|it| it.is_file());
    match search_order(root, jars)?.into_iter().find(|path| is_foreign(path) && is_jar(path)) {
        Some(found) => {
            Err(input!("a jar's Class-Path leads to {found}, which is not the application's. Put that jar beside it"))
        }
        None => Ok(()),
    }
}

/// Where the JVM looks, given this class path. It includes what a base might have. All are paths of the image.
pub fn search_order(root: &Root, jars: &[String]) -> Result<Vec<String>> {
    let (mut ahead, mut seen, mut all) = (Vec::from_iter(jars.iter().rev().cloned()), HashSet::new(), Vec::new());
    while let Some(name) = ahead.pop() {
        let Ok(found) = root.find(&name) else { continue };
        let name = root.name_of(&found);
        if !(found.exists() || is_foreign(&name)) || !seen.insert(name.clone()) {
            continue;
        }
        let jar = if found.is_file() { Jar::open(&root.content(&name)?)? } else { None };
        let manifest = jar.and_then(|mut jar| jar.manifest().ok()).unwrap_or_default();
        let directory = name.rsplit_once('/').unwrap_or_default().0;
        let entries = Vec::from_iter(manifest.words("Class-Path").map(|url| {
            let entry = percent_decode_str(url.strip_prefix("file:").unwrap_or(url)).decode_utf8_lossy();
            if entry.starts_with('/') { entry.into_owned() } else { format!("{directory}/{entry}") }
        }));
        ahead.extend(entries.into_iter().rev());
        all.push(name);
    }
    Ok(all)
}
