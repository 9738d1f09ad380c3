//! The images, patterns and lists that `status`, `rebase` and `find` are given.

use std::collections::HashSet;
use std::path::Path;

use crate::cli::arguments::SelectionFlags;
use crate::fleet::selection::{BaseFilter, BaseRegistry, Exclusion, Selection, Shard, Target};
use crate::image::{Host, ImageName, Location};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::{limits, text};
use crate::tags::{Tag, TagKinds};

pub fn stored_image(text: &str) -> Result<ImageName> {
    if text.contains('*') {
        return Err(input!("{text} is a pattern, and this takes one image. Name it with its tag."));
    }
    let name = ImageName::parse_whole(text)?;
    if matches!(name.location, Location::Archive(_)) {
        return Err(input!("an archive cannot be read. Unpack it, and name the directory as oci:DIR."));
    }
    Ok(name)
}

/// `images` stands apart from the flags, so that a command can have an argument before it.
pub fn resolve(flags: &SelectionFlags, images: &[String], problems: &mut Problems) -> Selection {
    // Pods on some nodes report their image with this before it.
    let parse = |text: &str| Target::parse(text.trim_start_matches("docker-pullable://"), stored_image);
    let mut targets: Vec<Target> = images.iter().filter_map(|text| problems.check("IMAGE", parse(text))).collect();
    if let Some(path) = &flags.list
        && let Some(list) = problems.check("--list", read_list(path))
    {
        let lines = list.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
        let entries: Vec<(&str, usize)> = lines.zip(1..).filter(|(line, _)| !line.is_empty()).collect();
        if entries.is_empty() && images.is_empty() {
            problems.refuse(format!("{} names no image. Write one on each line.", path.display()));
        }
        targets.extend(
            entries.into_iter().filter_map(|(line, number)| {
                problems.check(&format!("{}, line {number}", path.display()), parse(line))
            }),
        );
    }
    let mut seen = HashSet::new();
    targets.retain(|target| seen.insert(target.clone()));
    if flags.exclude.len() > limits::SETTINGS {
        let limit = limits::SETTINGS;
        problems.error("--exclude", format_args!("there are more than the limit of {limit}. Join some with *."));
    }
    let selection = Selection {
        targets,
        kinds: optional("--tags", &flags.tags, TagKinds::parse, problems).unwrap_or_default(),
        more_tags: flags.also_tag.iter().filter_map(|tag| problems.check("--also-tag", Tag::parse(tag))).collect(),
        exclusions: flags
            .exclude
            .iter()
            .filter_map(|text| problems.check("--exclude", Exclusion::parse(text)))
            .collect(),
        new_bases: Vec::new(),
        only_base: optional("--only-base", &flags.only_base, BaseFilter::parse, problems),
        shard: optional("--shard", &flags.shard, Shard::parse, problems).flatten(),
        jobs: flags.jobs.into(),
    };
    if flags.tags.is_some() && !selection.has_pattern() && problems.count() == 0 {
        problems.refuse("--tags says what a pattern covers, and there is none. Name a repository as HOST/NAME:*.");
    }
    selection
}

pub fn base_registry(host: &Option<String>, problems: &mut Problems) -> BaseRegistry {
    BaseRegistry(optional("--base-registry", host, Host::parse, problems))
}

/// `None` when the flag is absent, or wrong.
pub fn optional<T>(
    flag: &str,
    value: &Option<String>,
    parse: impl FnOnce(&str) -> Result<T>,
    problems: &mut Problems,
) -> Option<T> {
    problems.check(flag, parse(value.as_ref()?))
}

fn read_list(path: &Path) -> Result<String> {
    if path == Path::new("-") { text::read(std::io::stdin(), limits::TEXT_FILE_BYTES) } else { text::read_file(path) }
}
