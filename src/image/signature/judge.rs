//! Decides whether one signature vouches for an image.

use std::fmt;

use super::read::{Says, Signed};
use super::words::SIGNATURE;
use crate::image::reference::{ImageName, Location};
use crate::input::keys::PublicKey;
use crate::support::digest::Digest;
use crate::tags::Tag;

/// Why an image's signatures do not count. Of several, the last in this order tells the most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerificationFailure {
    Unsigned,
    OnlyAttested,
    Unreadable,
    OtherKey,
    OtherImage(String),
    OtherRepository(String),
    OtherTag,
}

/// Whose signatures count.
#[derive(Clone, Copy, Default)]
pub struct Signers<'a> {
    /// These count whatever name they signed the image under.
    pub keys: &'a [PublicKey],
    /// The signing key counts only in the repository that it signed for, on any host. One key often signs many
    /// applications, and whoever can push could otherwise have one's image signed as another's.
    pub own: Option<&'a PublicKey>,
    /// The tag that the signing key must have signed for, too.
    pub own_tag: Option<&'a Tag>,
}

impl Signers<'_> {
    pub fn made(&self, signed: &Signed) -> bool {
        self.keys.iter().chain(self.own).any(|key| signed.is_by(key))
    }

    /// `None` if `signed` vouches for `image` in the repository `place`.
    pub fn failure(&self, signed: &Signed, image: &Digest, place: &Location) -> Option<VerificationFailure> {
        match &signed.says {
            Says::Statement { kind, .. } if kind != SIGNATURE => Some(VerificationFailure::OnlyAttested),
            _ if !self.made(signed) => Some(VerificationFailure::OtherKey),
            _ if !signed.is_about(image) => Some(VerificationFailure::OtherImage(signed.subjects.join(", "))),
            _ if self.keys.iter().any(|key| signed.is_by(key)) => None,
            _ => self.failure_of_name(signed.name.as_ref()?, place),
        }
    }

    /// Whether a signature names the repository `place`, on any host, or names none.
    pub fn is_for(&self, signed: &Signed, place: &Location) -> bool {
        signed.name.as_ref().is_none_or(|name| self.failure_of_name(name, place).is_none())
    }

    fn failure_of_name(&self, name: &str, place: &Location) -> Option<VerificationFailure> {
        let is_here = match (ImageName::parse_recorded(name).map(|name| name.location), place) {
            (Ok(Location::Registry { name: signed, .. }), Location::Registry { name: path, .. }) => signed == *path,
            // A layout has no name of its own.
            (_, place) => place.host().is_none(),
        };
        if !is_here {
            return Some(VerificationFailure::OtherRepository(name.to_owned()));
        }
        self.own_tag.filter(|tag| !name.ends_with(&format!(":{tag}"))).map(|_| VerificationFailure::OtherTag)
    }
}

impl fmt::Display for VerificationFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned => write!(formatter, "it has no signature"),
            Self::OnlyAttested => write!(formatter, "it has an attestation, but no signature"),
            Self::Unreadable => write!(formatter, "its signature is damaged, lost or too large"),
            Self::OtherKey => write!(formatter, "it is signed, but by another key"),
            Self::OtherImage(digest) => write!(formatter, "its signature is for another digest, {digest}"),
            Self::OtherRepository(name) => write!(
                formatter,
                "it is signed for another repository, as {name}, and `promote` has not signed it for this one"
            ),
            Self::OtherTag => {
                write!(formatter, "it is signed as a temporary build, and was not promoted with the key by `retag`")
            }
        }
    }
}
