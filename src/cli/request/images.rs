//! Requests about images that exist.

use std::collections::HashMap;
use std::path::PathBuf;

use super::build::{builder_version, creation_time, read_trust};
use super::options;
use super::selection::{self, base_registry, optional, stored_image};
use super::variables::Variables;
use crate::cli::arguments::{PromoteFlags, RebaseFlags, StatusFlags};
use crate::commands::promote::PromoteRequest;
use crate::commands::rebase::{RebaseRequest, Refresh};
use crate::commands::status::StatusRequest;
use crate::fleet::selection::Target;
use crate::image::{Host, ImageName, Location};
use crate::plan::parse_base;
use crate::plan::trust::TrustStore;
use crate::policy::Droppable;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::tags::version::GivenVersion;
use crate::tags::{Tag, builder_in, is_of_attachments};

pub fn status(flags: &StatusFlags, problems: &mut Problems) -> StatusRequest {
    let builder_version = optional("--builder-version", &flags.builder_version, GivenVersion::parse, problems);
    StatusRequest {
        selection: selection::resolve(&flags.selection, &flags.images, problems),
        base_registry: base_registry(&flags.base_registry, problems),
        trust: trust("--trust-cert", &flags.trust_cert, problems),
        distrust: trust("--distrust-cert", &flags.distrust_cert, problems),
        builder_version: builder_version.map(|version| version.to_string()),
        check: flags.check,
    }
}

pub fn rebase(flags: &RebaseFlags, variables: &Variables, problems: &mut Problems) -> RebaseRequest {
    let mut selection = selection::resolve(&flags.selection, &flags.images, problems);
    if flags.from.is_some() && selection.has_pattern() && flags.selection.only_base.is_none() {
        problems.refuse(
            "--from would put every image of a pattern on one base, whatever it needs. Say which with --only-base NAME[:TAG].",
        );
    }
    let move_tags: Vec<Tag> =
        flags.move_tag.iter().filter_map(|tag| problems.check("--move-tag", movable(tag))).collect();
    selection.more_tags.extend(move_tags.clone());

    let registry = optional("--pull-registry", &flags.pull_registry, Host::parse, problems);
    let base_for = |(text, target): (&String, &Target)| {
        Ok((target.host().cloned(), parse_base(text, registry.as_ref().or(target.host()))?))
    };
    let bases = flags.from.iter().flat_map(|text| selection.targets.iter().map(move |target| (text, target)));
    let refresh = flags.refresh.then(|| Refresh {
        builder_version: builder_version(&flags.builder_version, variables, problems),
        trust: trust("--trust-cert", &flags.trust_cert, problems),
    });
    if refresh.is_none() && flags.publishing.drop.contains(&Droppable::Certificates) {
        problems.refuse(input!("a plain rebase keeps the certificates. To drop them, give --refresh too."));
    }
    let bases: HashMap<_, _> = problems.check("--from", bases.map(base_for).collect()).unwrap_or_default();
    selection.new_bases = bases.values().map(|base| base.following().to_string()).collect();
    let &RebaseFlags { start_check, ref verify, dry_run, ref publishing, .. } = flags;
    let cds_without_sandbox = Some(flags.cds_without_sandbox);
    RebaseRequest {
        bases,
        base_registry: base_registry(&flags.base_registry, problems),
        options: options::resolve(
            &options::Flags { start_check, verify, dry_run, cds_without_sandbox, publishing },
            variables,
            problems,
        ),
        no_cds: flags.no_cds,
        max_fail_percentage: flags.max_fail_percentage,
        created: creation_time(variables, problems),
        selection,
        move_tags,
        refresh,
    }
}

pub fn promote(flags: &PromoteFlags, variables: &Variables, problems: &mut Problems) -> Option<PromoteRequest> {
    let image = problems.check("IMAGE", stored_image(&flags.image));
    let repository = problems.check("REPOSITORY", repository(&flags.repository));
    let options = options::resolve(&options::Flags::of_tagging(&flags.tagging, &flags.publishing), variables, problems);
    Some(PromoteRequest { image: image?, repository: repository?, overwrite: flags.tagging.tag_overwrite, options })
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
    if builder_in(&tag).is_some() || is_of_attachments(text) {
        return Err(input!("{tag} looks like a tag that never moves. Name a custom tag, such as production."));
    }
    Ok(tag)
}

fn trust(flag: &str, paths: &[PathBuf], problems: &mut Problems) -> Option<TrustStore> {
    if paths.is_empty() { None } else { read_trust(flag, paths, problems) }
}
