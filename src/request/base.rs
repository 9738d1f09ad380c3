//! Which base to build on. The bundle's metadata may have a say, so the choice is finished when that is known.

use super::variables::{Faults, Variables};
use crate::cli::arguments::BuildFlags;
use crate::digest::Digest;
use crate::error::{Result, input};
use crate::image::{Host, ImageName, Location};
use crate::metadata::Metadata;
use crate::plan::Technology;
use crate::tags::Tag;

const DEFAULT_TAG: &str = "1";

pub struct BaseChoice {
    /// The base, if the request names it.
    named: Option<ImageName>,
    /// The tag for a base that the request does not name.
    tag: Option<Tag>,
    registry: Option<Host>,
    pub triggers: Vec<Trigger>,
}

/// A change of an image that started this build.
pub struct Trigger {
    pub short_name: String,
    pub tag: Option<Tag>,
    pub digest: Digest,
}

impl BaseChoice {
    pub fn resolve(flags: &BuildFlags, output: Option<&Location>, variables: &Variables, faults: &mut Faults) -> Self {
        let registry = variables.or_flag(
            "--pull-registry",
            &flags.pull_registry,
            &["INTERNAL_PULL_REGISTRY", "BASE_IMAGE_REGISTRY"],
        );
        let is_unknown = output.is_none() || registry.is_some();
        let registry = faults.parse(registry, Host::parse).or(output.and_then(Location::host).cloned());
        let tag = faults.parse(variables.first(&["DOCKER_BASE_VERSION"]), Tag::parse);
        let setting = variables.or_flag("--from", &flags.from, &["DOCKER_BASE_IMAGE", "DOCKER_BASE_NAME"]);
        // Where the host is missing through another fault, the rest of the name is still worth checking.
        let stand_in = Host::parse("localhost").ok().filter(|_| is_unknown);
        let mut named = faults.parse(setting, |text| parse_base(text, registry.as_ref().or(stand_in.as_ref())));
        if let Some((name, setting)) = named.as_mut().zip(setting) {
            if let Some((own, tag)) =
                name.tag.as_ref().zip(tag.as_ref()).filter(|(own, tag)| flags.from.is_none() && own != tag)
            {
                faults.add(format!(
                    "{} has the tag {own}, but DOCKER_BASE_VERSION is {tag}. Keep one of them.",
                    setting.name
                ));
            }
            name.tag = name.tag.take().or(tag.clone());
        }
        Self { named, tag, registry, triggers: Vec::new() }
    }

    /// The base, where it does not depend on the bundle.
    pub fn known(&self) -> Option<ImageName> {
        self.named.clone().map(|name| self.pinned(name))
    }

    pub fn choose(&self, metadata: &Metadata, technology: Technology) -> Result<ImageName> {
        if let Some(name) = self.known() {
            return Ok(name);
        }
        let docker = &metadata.docker;
        let text = docker.base_image.get().or(technology.default_base());
        let text = text.ok_or_else(|| {
            input!("a Doozer build has no default base. Give --from, or set docker.baseImage in openshift.json.")
        })?;
        let mut name =
            parse_base(text, self.registry.as_ref()).map_err(|error| error.context(format_args!("the base {text}")))?;
        if name.location.host().is_none() {
            return Err(input!("docker.baseImage must name an image in a registry. Give a layout with --from."));
        }
        let version = docker.base_version.get().or(docker.base_image.get().is_none().then_some(DEFAULT_TAG));
        let version = version.map(Tag::parse).transpose().map_err(|error| error.context("docker.baseVersion"))?;
        name.tag = self.tag.clone().or(name.tag).or(version);
        Ok(self.pinned(name))
    }

    /// The tag may have moved again since the trigger fired, and that change starts a build of its own.
    fn pinned(&self, name: ImageName) -> ImageName {
        let tag = |tag: &Option<Tag>| tag.clone().unwrap_or_else(Tag::latest);
        let fits = |trigger: &&Trigger| {
            trigger.short_name == name.location.short_name() && tag(&trigger.tag) == tag(&name.tag)
        };
        match self.triggers.iter().find(fits).filter(|_| name.digest.is_none()) {
            Some(trigger) => ImageName { digest: Some(trigger.digest.clone()), tag: Some(tag(&name.tag)), ..name },
            None => name,
        }
    }
}

pub fn parse_base(text: &str, registry: Option<&Host>) -> Result<ImageName> {
    let no_host = || input!("it names no registry. Write the host before it, or give --pull-registry or --from.");
    let name = ImageName::parse(text, || registry.cloned().ok_or_else(no_host))?;
    if matches!(name.location, Location::Archive(_)) {
        return Err(input!("a base cannot be an archive. Unpack it, and name the directory as oci:DIR."));
    }
    Ok(name)
}
