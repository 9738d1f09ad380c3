//! What flags and variables say of the base.

use super::output::default_registry;
use super::variables::Variables;
use crate::cli::arguments::BuildFlags;
use crate::image::{Host, Location};
use crate::plan::{BaseChoice, parse_base};
use crate::support::problems::Problems;
use crate::tags::Tag;

pub fn resolve(
    flags: &BuildFlags,
    output: Option<&Location>,
    variables: &Variables,
    problems: &mut Problems,
) -> BaseChoice {
    let registry =
        variables.or_flag("--pull-registry", &flags.pull_registry, &["INTERNAL_PULL_REGISTRY", "BASE_IMAGE_REGISTRY"]);
    let is_unknown = output.is_none() || registry.is_some();
    let registry =
        problems.parse(registry, Host::parse).or(output.and_then(|output| default_registry(output, flags)).cloned());
    let setting = variables.or_flag("--from", &flags.from, &["DOCKER_BASE_IMAGE", "DOCKER_BASE_NAME"]);
    // Where the host is missing through another fault, the rest of the name is still worth checking.
    let stand_in = Host::parse("localhost").ok().filter(|_| is_unknown);
    let mut named = problems.parse(setting, |text| parse_base(text, registry.as_ref().or(stand_in.as_ref())));
    let is_complete = flags.from.is_some() && named.as_ref().is_some_and(|name| name.tag.is_some());
    let tag = if is_complete { None } else { problems.parse(variables.first(&["DOCKER_BASE_VERSION"]), Tag::parse) };
    if let Some((name, setting)) = named.as_mut().zip(setting) {
        if let Some((own, tag)) = name.tag.as_ref().zip(tag.as_ref()).filter(|(own, tag)| own != tag) {
            problems.refuse(format!(
                "{} has the tag {own}, but DOCKER_BASE_VERSION is {tag}. Keep one of them.",
                setting.name
            ));
        }
        name.tag = name.tag.take().or(tag.clone());
    }
    let may_be_stray = flags.from.is_none() && !variables.is_of_build;
    BaseChoice { named, tag, registry, may_be_stray, triggers: Vec::new() }
}
