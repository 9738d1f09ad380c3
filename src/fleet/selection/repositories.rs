//! Turns images and patterns into the repositories to look in.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use super::request::{Selection, Target};
use crate::image::{ImageName, Location};
use crate::store::Stores;
use crate::support::deadline::within;
use crate::support::error::{Result, input};
use crate::support::spool::unreadable;

pub struct ChosenRepository<'a> {
    pub location: Location,
    /// The images that were named one by one.
    pub given: Vec<&'a ImageName>,
    /// The patterns that lead here.
    pub patterns: Vec<&'a Target>,
}

/// Each once, in the order of the targets.
pub async fn repositories<'a>(
    stores: &Stores,
    selection: &'a Selection,
    timeout: Duration,
) -> Result<Vec<ChosenRepository<'a>>> {
    let (mut all, mut positions) = (Vec::<ChosenRepository<'_>>::new(), HashMap::new());
    for target in &selection.targets {
        let locations = match target {
            Target::Image(ImageName { location, .. }) | Target::Repository(location) => vec![location.clone()],
            Target::Below { host, path } => within(timeout, stores.repositories(host, path)).await?,
            Target::Layouts(directory) => layouts_in(directory)?,
        };
        if locations.is_empty() {
            return Err(input!(
                "{target} matches no repository in the catalog. Check the path and the login's rights, or name each \
                 repository as HOST/NAME:*."
            ));
        }
        for location in locations {
            let position = *positions.entry(location.clone()).or_insert(all.len());
            if position == all.len() {
                all.push(ChosenRepository { location, given: Vec::new(), patterns: Vec::new() });
            }
            match target {
                Target::Image(name) => all[position].given.push(name),
                pattern => all[position].patterns.push(pattern),
            }
        }
    }
    Ok(all)
}

fn layouts_in(directory: &Path) -> Result<Vec<Location>> {
    let entries = std::fs::read_dir(directory).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut roots: Vec<_> = entries.map_err(|error| unreadable(directory, &error))?;
    // A layout that has lost one of the two must fail, and not be passed over.
    roots.retain(|root| ["oci-layout", "index.json"].iter().any(|file| root.join(file).exists()));
    roots.sort();
    if roots.is_empty() {
        let directory = directory.display();
        return Err(input!(
            "no directory in {directory} is an OCI layout. If it is one itself, write oci:{directory}:*."
        ));
    }
    Ok(roots.into_iter().map(Location::Layout).collect())
}
