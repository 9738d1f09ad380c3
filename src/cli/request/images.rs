//! Requests about images that exist: a retag, and the rebase of a fleet.

use std::collections::HashSet;
use std::path::Path;

use super::base::start_check;
use super::build::creation_time;
use super::variables::Variables;
use crate::cli::arguments::RebaseFlags;
use crate::commands::rebase::RebaseRequest;
use crate::image::{Host, ImageName, Location};
use crate::plan::parse_base;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::{limits, text};

pub fn stored_image(text: &str) -> Result<ImageName> {
    let name = ImageName::parse_whole(text)?;
    if matches!(name.location, Location::Archive(_)) {
        return Err(input!("an archive cannot be read. Unpack it, and name the directory as oci:DIR."));
    }
    Ok(name)
}

pub fn rebase(flags: &RebaseFlags, variables: &Variables, problems: &mut Problems) -> RebaseRequest {
    let mut names: Vec<ImageName> =
        flags.images.iter().filter_map(|text| problems.check("IMAGE", stored_image(text))).collect();
    if let Some(path) = &flags.list
        && let Some(list) = problems.check("--list", read_list(path))
    {
        let lines = list.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
        let entries: Vec<(&str, usize)> = lines.zip(1..).filter(|(line, _)| !line.is_empty()).collect();
        if entries.is_empty() && flags.images.is_empty() {
            problems.refuse(format!("{} names no image. Write one on each line.", path.display()));
        }
        names.extend(entries.into_iter().filter_map(|(line, number)| {
            problems.check(&format!("{}, line {number}", path.display()), stored_image(line))
        }));
    }
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));

    let registry = problems.parse(variables.or_flag("--pull-registry", &flags.pull_registry, &[]), Host::parse);
    let with_base = |name: ImageName| {
        let base =
            flags.from.as_ref().map(|text| parse_base(text, registry.as_ref().or(name.location.host()))).transpose()?;
        Ok((name, base))
    };
    RebaseRequest {
        images: problems.check("--from", names.into_iter().map(with_base).collect()).unwrap_or_default(),
        jobs: flags.jobs.into(),
        max_fail_percentage: flags.max_fail_percentage,
        dry_run: flags.dry_run,
        start_check: start_check(flags.start_check, variables, problems),
        created: creation_time(variables, problems),
    }
}

fn read_list(path: &Path) -> Result<String> {
    if path == Path::new("-") {
        text::decode(&text::read_bounded(std::io::stdin(), limits::TEXT_FILE_BYTES)?)
    } else {
        text::read_file(path)
    }
}
