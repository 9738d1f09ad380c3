//! Which base to build on. The bundle's metadata may have a say, so the choice is finished when that is known.

use crate::image::{Host, ImageName, Location};
use crate::input::metadata::{Metadata, Technology};
use crate::support::digest::Digest;
use crate::support::error::{Result, input};
use crate::tags::Tag;

const DEFAULT_TAG: &str = "1";

pub struct BaseChoice {
    /// The base, if the request names it.
    pub named: Option<ImageName>,
    /// The tag for a base that the request does not name.
    pub tag: Option<Tag>,
    pub registry: Option<Host>,
    /// The name and the tag are from variables that may be meant for something else.
    pub may_be_stray: bool,
    pub triggers: Vec<Trigger>,
}

/// A change of an image that started this build.
pub struct Trigger {
    pub short_name: String,
    pub tag: Option<Tag>,
    pub digest: Digest,
}

impl BaseChoice {
    /// The base, where it does not depend on the bundle.
    pub fn known(&self) -> Option<ImageName> {
        self.named.clone().map(|name| self.pinned(name))
    }

    /// Refuses variables that name another base than the artifact does.
    pub fn check_variables(&self, metadata: &Metadata) -> Result<()> {
        if !self.may_be_stray {
            return Ok(());
        }
        let docker = &metadata.docker;
        let registry = self.registry.as_ref().or(self.named.as_ref().and_then(|name| name.location.host()));
        let own = docker.base_image.get().and_then(|text| parse_base(text, registry).ok());
        let own_tag = own.as_ref().and_then(|name| name.tag.as_ref()).map(Tag::as_str).or(docker.base_version.get());
        let tag = self.named.as_ref().and_then(|name| name.tag.as_ref()).or(self.tag.as_ref());
        let (given, own) = match (self.named.as_ref().zip(own.as_ref()), tag.zip(own_tag)) {
            (Some((given, own)), _) if given.location != own.location => (
                format!("DOCKER_BASE_IMAGE or DOCKER_BASE_NAME names the base {}", given.location),
                own.location.to_string(),
            ),
            (_, Some((given, own))) if given.as_str() != own => {
                let name =
                    if self.tag.is_some() { "DOCKER_BASE_VERSION" } else { "DOCKER_BASE_IMAGE or DOCKER_BASE_NAME" };
                (format!("{name} gives the base the tag {given}"), own.to_owned())
            }
            _ => return Ok(()),
        };
        Err(input!("{given}, but openshift.json says {own}. Unset the variable, or give --from to overrule the file."))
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
