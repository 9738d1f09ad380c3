//! Names of repositories and images. A name without a host never means Docker Hub by accident.
//!
//! `oci-spec`'s `Reference` cannot stand in: it fills in Docker Hub and `latest`, where a missing host or tag has a
//! meaning of its own here, and it knows neither layouts nor IPv6 hosts.

use std::fmt;
use std::path::PathBuf;

use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, input};
use crate::tags::Tag;

pub const DOCKER_HUB: &str = "docker.io";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Registry {
        host: Host,
        name: String,
    },
    Layout(PathBuf),
    Archive(PathBuf),
    /// The images of local podman or Docker, which is `program`. `name` is with its host.
    Engine {
        program: PathBuf,
        name: String,
    },
}

/// A registry's host, with its port if one was given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host(String);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageName {
    pub location: Location,
    pub tag: Option<Tag>,
    /// Wins over the tag.
    pub digest: Option<Digest>,
}

impl Host {
    /// Also takes a URL, of which the host and port count.
    pub fn parse(text: &str) -> Result<Self> {
        let bare = text
            .split_once("://")
            .map_or(text, |(_, rest)| rest)
            .split('/')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        let is_plain = bare.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-_:[]".contains(letter));
        if !is_plain || bare.ends_with(':') || url::Url::parse(&format!("https://{bare}")).is_err() {
            let shown = bare.rsplit('@').next().unwrap_or_default();
            return Err(input!(
                "{shown:?} is not a registry's host. Write it like registry.example:5000, without a login."
            ));
        }
        let is_hub = ["index.docker.io", "registry-1.docker.io"].contains(&bare.as_str());
        Ok(Self(if is_hub { DOCKER_HUB.to_owned() } else { bare }))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.0.strip_suffix(":443").unwrap_or(&self.0) == other.0.strip_suffix(":443").unwrap_or(&other.0)
    }
}

impl ImageName {
    /// `default_host` is asked only for a name without a host.
    pub fn parse(text: &str, default_host: impl FnOnce() -> Result<Host>) -> Result<Self> {
        if let Some(file) = text.strip_prefix("oci-archive:") {
            let (path, tag) = split_tag(file)?;
            return Ok(Self { location: Location::Archive(absolute(path)?), tag, digest: None });
        }
        let has_login = text
            .split('/')
            .find(|part| !part.is_empty() && !part.ends_with(':'))
            .is_some_and(|host| host.contains('@'));
        if text.contains("://") || (has_login && text.contains('/') && !text.starts_with("oci:")) {
            return Err(input!(
                "an image is named without a scheme or a login. Write it like registry.example/team/app."
            ));
        }
        let (rest, digest) = match text.rsplit_once('@') {
            Some((rest, digest)) if digest.starts_with("sha") || !text.starts_with("oci:") => {
                (rest, Some(Digest::parse(digest)?))
            }
            _ => (text, None),
        };
        if let Some(directory) = rest.strip_prefix("oci:") {
            let (path, tag) = split_tag(directory)?;
            return Ok(Self { location: Location::Layout(absolute(path)?), tag, digest });
        }
        let (rest, tag) = split_tag(rest)?;
        let hosted = rest.split_once('/').filter(|(first, _)| first.contains(['.', ':']) || *first == "localhost");
        let name = hosted.map_or(rest, |(_, name)| name);
        check_name(name)?;
        let host = hosted.map_or_else(default_host, |(host, _)| Host::parse(host))?;
        let name =
            if host.0 == DOCKER_HUB && !name.contains('/') { format!("library/{name}") } else { name.to_owned() };
        Ok(Self { location: Location::Registry { host, name }, tag, digest })
    }

    /// A name as `Display` wrote it, where the first segment is the host even without a dot or a port.
    pub fn parse_recorded(text: &str) -> Result<Self> {
        Self::parse_whole(text).or_else(|error| {
            let (host, name) = text.split_once('/').ok_or(error)?;
            Self::parse(name, || Host::parse(host))
        })
    }

    /// A name that must have its host.
    pub fn parse_whole(text: &str) -> Result<Self> {
        Self::parse(text, || {
            Err(input!("{text} names no registry. Write it like registry.example/{text}, or oci:DIR:TAG."))
        })
    }

    /// The name that says where to look for a newer image: with the tag if there is one, else with the digest.
    pub fn following(&self) -> Self {
        Self { digest: self.digest.clone().filter(|_| self.tag.is_none()), ..self.clone() }
    }
}

impl Location {
    pub fn in_registry(host: &Host, name: &str) -> Result<Self> {
        check_name(name).map(|()| Self::Registry { host: host.clone(), name: name.to_owned() })
    }

    pub fn host(&self) -> Option<&Host> {
        match self {
            Self::Registry { host, .. } => Some(host),
            Self::Layout(_) | Self::Archive(_) | Self::Engine { .. } => None,
        }
    }

    /// Whether it takes one finished image at once, and can give nothing back.
    pub fn is_written_whole(&self) -> bool {
        matches!(self, Self::Archive(_) | Self::Engine { .. })
    }

    /// The last segment of a repository's path, or a layout directory's name.
    pub fn short_name(&self) -> String {
        match self {
            Self::Registry { name, .. } | Self::Engine { name, .. } => {
                name.rsplit('/').next().unwrap_or(name).to_owned()
            }
            Self::Layout(path) | Self::Archive(path) => {
                path.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }
}

fn split_tag(text: &str) -> Result<(&str, Option<Tag>)> {
    match text.rsplit_once(':').filter(|(_, tag)| !tag.contains(['/', '\\'])) {
        Some((rest, tag)) => Ok((rest, Some(Tag::parse(tag)?))),
        None => Ok((text, None)),
    }
}

/// Absolute, so that the name of a base still holds when a rebase runs in another directory.
fn absolute(path: &str) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(|_| input!("the path is empty. Write it like oci:DIR."))?;
    Ok(absolute.components().collect())
}

fn check_name(name: &str) -> Result<()> {
    if name.len() > 255 || !name.split('/').all(is_name_part) {
        return Err(input!(
            "{name:?} is not a repository's name. Use lower-case letters and digits, with ., _, - or / between them."
        ));
    }
    Ok(())
}

fn is_name_part(part: &str) -> bool {
    let is_letter = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    part.starts_with(is_letter) && part.ends_with(is_letter) && part.split(is_letter).all(is_separator)
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry { host, name } => write!(formatter, "{host}/{name}"),
            Self::Layout(path) => write!(formatter, "oci:{}", path.display()),
            Self::Engine { name, .. } => formatter.write_str(name),
            Self::Archive(path) => write!(formatter, "oci-archive:{}", path.display()),
        }
    }
}

impl fmt::Display for ImageName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.location)?;
        self.tag.iter().try_for_each(|tag| write!(formatter, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(formatter, "@{digest}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recorded_name_reads_back_even_when_its_host_has_no_dot() {
        for host in ["registry", "registry.example:5000"] {
            let name = ImageName::parse("aurora/wingnut:1", || Host::parse(host)).unwrap();
            assert_eq!(ImageName::parse_recorded(&name.to_string()).unwrap(), name);
        }
    }
}
