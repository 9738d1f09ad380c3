//! Requests about images that exist: a retag, and the rebase of a fleet.

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;

use super::base::parse_base;
use super::build::creation_time;
use super::variables::{Faults, Variables};
use crate::cli::arguments::RebaseFlags;
use crate::error::{Result, input};
use crate::image::{Host, ImageName, Location};
use crate::{limits, text};

pub struct RetagRequest {
    pub image: ImageName,
    pub overwrite: bool,
    pub dry_run: bool,
}

pub struct Fleet {
    /// Each image, with its new base if that is not the one it records.
    pub images: Vec<(ImageName, Option<ImageName>)>,
    pub jobs: usize,
    pub max_fail_percentage: u8,
    pub dry_run: bool,
    /// One time for all, so that two names of one image are rebased to one digest.
    pub created: Timestamp,
}

pub fn stored_image(text: &str) -> Result<ImageName> {
    let name = ImageName::parse_whole(text)?;
    if matches!(name.location, Location::Archive(_)) {
        return Err(input!("an archive cannot be read. Unpack it, and name the directory as oci:DIR."));
    }
    Ok(name)
}

impl Fleet {
    pub fn resolve(flags: &RebaseFlags, variables: &Variables, faults: &mut Faults) -> Self {
        let mut names: Vec<ImageName> =
            flags.images.iter().filter_map(|text| faults.check("IMAGE", stored_image(text))).collect();
        if let Some(path) = &flags.list
            && let Some(list) = faults.check("--list", read_list(path))
        {
            let lines = list.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
            let entries: Vec<(&str, usize)> = lines.zip(1..).filter(|(line, _)| !line.is_empty()).collect();
            if entries.is_empty() && flags.images.is_empty() {
                faults.add(format!("{} names no image. Write one on each line.", path.display()));
            }
            names.extend(entries.into_iter().filter_map(|(line, number)| {
                faults.check(&format!("{}, line {number}", path.display()), stored_image(line))
            }));
        }
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));

        let registry = faults.parse(variables.or_flag("--pull-registry", &flags.pull_registry, &[]), Host::parse);
        let with_base = |name: ImageName| {
            let base = flags
                .from
                .as_ref()
                .map(|text| parse_base(text, registry.as_ref().or(name.location.host())))
                .transpose()?;
            Ok((name, base))
        };
        Self {
            images: faults.check("--from", names.into_iter().map(with_base).collect()).unwrap_or_default(),
            jobs: flags.jobs.into(),
            max_fail_percentage: flags.max_fail_percentage,
            dry_run: flags.dry_run,
            created: creation_time(variables, faults),
        }
    }
}

fn read_list(path: &Path) -> Result<String> {
    if path == Path::new("-") {
        text::decode(&text::read_bounded(std::io::stdin(), limits::TEXT_FILE_BYTES)?)
    } else {
        text::read_file(path)
    }
}
