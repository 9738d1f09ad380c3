//! Requests about images that exist.

use std::collections::HashMap;
use std::path::PathBuf;

use super::build::{builder_version, creation_time, read_trust};
use super::job::Job;
use super::selection::{self, base_registry, optional, stored_image};
use super::source::repositories;
use super::variables::Variables;
use super::{options, upgrades};
use crate::cli::arguments::{PromoteFlags, RebaseFlags, SelectionFlags, StatusFlags, WithdrawFlags};
use crate::commands::promote::{FleetPromotion, PromoteRequest};
use crate::commands::rebase::{RebaseRequest, Refresh, WantedJars};
use crate::commands::status::StatusRequest;
use crate::commands::withdraw::WithdrawRequest;
use crate::fleet::selection::{BaseFilter, Selection, Target};
use crate::image::{Host, ImageName, Location};
use crate::plan::parse_base;
use crate::plan::trust::TrustStore;
use crate::policy::Droppable;
use crate::support::error::{Result, input};
use crate::support::limits;
use crate::support::problems::Problems;
use crate::tags::version::GivenVersion;
use crate::tags::{Tag, builder_in, names_no_image};

pub fn status(flags: &StatusFlags, problems: &mut Problems) -> StatusRequest {
    let builder_version = optional("--builder-version", &flags.builder_version, GivenVersion::parse, problems);
    let mut selection = selection::resolve(&flags.selection, &flags.images, problems);
    StatusRequest {
        bases: new_bases((&flags.from, &flags.pull_registry), &flags.selection, &mut selection, problems),
        selection,
        base_registry: base_registry(&flags.base_registry, problems),
        trust: trust("--trust-cert", &flags.trust_cert, problems),
        distrust: trust("--distrust-cert", &flags.distrust_cert, problems),
        builder_version: builder_version.map(|version| version.to_string()),
        upgrades: upgrades::resolve(&flags.upgrade, problems).targets(),
        check: flags.check,
    }
}

/// What `--from` means for the images of each host.
fn new_bases(
    (from, registry): (&Option<String>, &Option<String>),
    flags: &SelectionFlags,
    selection: &mut Selection,
    problems: &mut Problems,
) -> HashMap<Option<Host>, ImageName> {
    if from.is_some() && selection.has_pattern() && flags.only_base.is_none() {
        problems.refuse(
            "--from would put every image of a pattern on one base, whatever it needs. Say which with --only-base NAME[:TAG].",
        );
    }
    let registry = optional("--pull-registry", registry, Host::parse, problems);
    let base_for = |(text, target): (&String, &Target)| {
        Ok((target.host().cloned(), parse_base(text, registry.as_ref().or(target.host()))?))
    };
    let bases = from.iter().flat_map(|text| selection.targets.iter().map(move |target| (text, target)));
    let bases: HashMap<_, _> = problems.check("--from", bases.map(base_for).collect()).unwrap_or_default();
    selection.new_bases = bases.values().map(|base| base.following().to_string()).collect();
    bases
}

pub fn rebase(flags: &RebaseFlags, variables: &Variables, problems: &mut Problems) -> RebaseRequest {
    let mut selection = selection::resolve(&flags.selection, &flags.images, problems);
    let bases = new_bases((&flags.from, &flags.pull_registry), &flags.selection, &mut selection, problems);
    let move_tags: Vec<Tag> =
        flags.move_tag.iter().filter_map(|tag| problems.check("--move-tag", movable(tag))).collect();
    selection.more_tags.extend(move_tags.clone());
    let refresh = flags.refresh.then(|| Refresh {
        builder_version: builder_version(&flags.builder_version, variables, problems),
        trust: trust("--trust-cert", &flags.trust_cert, problems),
    });
    if refresh.is_none() && flags.publishing.drop.contains(&Droppable::Certificates) {
        problems.refuse(input!("a plain rebase keeps the certificates. To drop them, give --refresh too."));
    }
    let mut upgrades = upgrades::resolve(&flags.upgrade, problems);
    if !upgrades.coordinates.is_empty() {
        let settings = repositories::named_settings(&flags.maven_settings, variables, problems);
        upgrades.repositories = repositories::resolve(&flags.maven_repo, settings, variables, problems);
    }
    let options = options::Flags::of(&flags.checks, Some(flags.cds_without_sandbox), &flags.publishing);
    let plain = plain_rebase(selection, &flags.base_registry, &options, variables, problems);
    let check = (flags.check && !flags.checks.dry_run).then(|| StatusRequest {
        selection: plain.selection.clone(),
        bases: bases.clone(),
        base_registry: plain.base_registry.clone(),
        trust: refresh.as_ref().and_then(|refresh| refresh.trust.clone()),
        distrust: trust("--distrust-cert", &flags.distrust_cert, problems),
        builder_version: refresh.as_ref().and_then(|refresh| refresh.builder_version.clone()),
        upgrades: upgrades.targets(),
        check: true,
    });
    let (no_cds, max_fail_percentage) = (flags.no_cds, flags.max_fail_percentage);
    RebaseRequest { bases, no_cds, max_fail_percentage, move_tags, refresh, upgrades, check, ..plain }
}

fn plain_rebase(
    selection: Selection,
    registry: &Option<String>,
    options: &options::Flags<'_>,
    variables: &Variables,
    problems: &mut Problems,
) -> RebaseRequest {
    RebaseRequest {
        selection,
        bases: HashMap::new(),
        base_registry: base_registry(registry, problems),
        refresh: None,
        upgrades: WantedJars::default(),
        no_cds: false,
        move_tags: Vec::new(),
        options: options::resolve(options, variables, problems),
        max_fail_percentage: 100,
        is_brief: false,
        check: None,
        created: creation_time(variables, problems),
    }
}

pub fn withdraw(flags: &WithdrawFlags, variables: &Variables, problems: &mut Problems) -> WithdrawRequest {
    let mut selection = selection::resolve(&flags.selection, &flags.images, problems);
    let base_version = flags.base_version.as_ref().map(|version| version.trim().to_owned());
    if base_version.as_ref().is_some_and(|it| it.is_empty() || it.contains([':', '/', '@', '*'])) {
        problems.error("--base-version", "write the version alone, as `architect inspect` shows it, such as 1.1.3.");
    }
    if selection.only_base.as_ref().is_some_and(BaseFilter::has_tag) {
        problems
            .error("--only-base", "a version is withdrawn under every tag of its base. Give the base's name alone.");
    }
    for target in &mut selection.targets {
        match (&*target, &base_version) {
            (Target::Image(ImageName { location, tag: None, digest: None }), Some(_)) => {
                *target = Target::Repository(location.clone());
            }
            (Target::Image(ImageName { location, .. }), Some(_)) => {
                problems.refuse(format!("a base is withdrawn from a whole repository. Name it alone, as {location}."));
            }
            (Target::Image(name), None) if name.tag.is_some() || name.digest.is_some() => {}
            (_, Some(_)) => {}
            (other, None) => problems.refuse(format!(
                "{other} is no release. Name one with its version, as HOST/NAME:1.3.0, or give --base-version."
            )),
        }
    }
    if base_version.is_none() && is_narrowed(&flags.selection) {
        problems.refuse("a release is named exactly. --exclude and the like are for --base-version.");
    }
    let reason = flags.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
    if reason.is_some_and(|reason| reason.chars().count() > limits::REASON_LETTERS) {
        let limit = limits::REASON_LETTERS;
        problems.error("--reason", format_args!("it is longer than the limit of {limit} characters. Shorten it."));
    }
    let options = options::Flags::of(&flags.checks, Some(flags.cds_without_sandbox), &flags.publishing);
    let rebase = plain_rebase(selection, &flags.base_registry, &options, variables, problems);
    WithdrawRequest { base_version, reason: reason.map(str::to_owned), undo: flags.undo, rebase }
}

fn is_narrowed(flags: &SelectionFlags) -> bool {
    !flags.exclude.is_empty() || !flags.also_tag.is_empty() || flags.only_base.is_some() || flags.shard.is_some()
}

pub fn promote(flags: &PromoteFlags, variables: &Variables, problems: &mut Problems) -> Option<Job> {
    let has_source = flags.images.len() > 1 || flags.selection.list.is_some();
    let (to, images) = match (&flags.to, flags.images.split_last()) {
        (Some(to), _) => (to, &flags.images[..]),
        (None, Some(split)) if has_source => split,
        (None, _) => {
            problems.refuse("there is no destination. Name it last, as HOST/NAME or oci:DIR.");
            return None;
        }
    };
    let selection = selection::resolve(&flags.selection, images, problems);
    let options = options::Flags::of(&flags.tagging.checks, None, &flags.publishing);
    let (options, overwrite) = (options::resolve(&options, variables, problems), flags.tagging.tag_overwrite);
    if to.ends_with("/*") || selection.targets.iter().any(Target::is_of_many) {
        let pattern = format!("{}/*", to.trim_end_matches("/*").trim_end_matches('/'));
        let destination = problems.check("REPOSITORY", Target::parse(&pattern, stored_image))?;
        return Some(Job::PromoteFleet(Box::new(FleetPromotion { selection, destination, overwrite, options })));
    }
    let repository = problems.check("REPOSITORY", repository(to))?;
    Some(match &selection.targets[..] {
        [Target::Image(image)] if flags.selection.list.is_none() && !is_narrowed(&flags.selection) => {
            Job::Promote(PromoteRequest { image: image.clone(), repository, overwrite, options })
        }
        _ => {
            let destination = Target::Repository(repository);
            Job::PromoteFleet(Box::new(FleetPromotion { selection, destination, overwrite, options }))
        }
    })
}

fn repository(text: &str) -> Result<Location> {
    match ImageName::parse_whole(text)? {
        ImageName { location: Location::Archive(_), .. } => {
            Err(input!("an archive holds one image and no attachments. Use oci:DIR."))
        }
        ImageName { location, tag: None, digest: None } => Ok(location),
        ImageName { location, .. } => {
            Err(input!("the image's version decides its tags. Name the repository alone, as {location}."))
        }
    }
}

fn movable(text: &str) -> Result<Tag> {
    let tag = Tag::parse(text)?;
    if builder_in(&tag).is_some() || names_no_image(text) {
        return Err(input!("{tag} looks like a tag that never moves. Name a custom tag, such as production."));
    }
    Ok(tag)
}

fn trust(flag: &str, paths: &[PathBuf], problems: &mut Problems) -> Option<TrustStore> {
    if paths.is_empty() { None } else { read_trust(flag, paths, problems) }
}
