//! A tag that every registry accepts.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::numbers::Numbers;
use crate::support::error::{Error, Result, input};
use crate::tags::version::AppVersion;

const LONGEST: usize = 128;
/// In an AuroraVersion, between the builder version and the mark of the image's upgrades.
pub const UPGRADED: &str = ".u";
pub const WITHDRAWAL_PREFIX: &str = "_withdrawal-";

/// Whether it is one of the tags that an image's signatures and attachments are kept under.
pub fn is_of_attachments(tag: &str) -> bool {
    tag.starts_with("sha256-")
}

/// Whether it is an attachment's or a withdrawal's.
pub fn names_no_image(tag: &str) -> bool {
    is_of_attachments(tag) || tag.starts_with(WITHDRAWAL_PREFIX)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Tag(String);

fn is_allowed(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '-')
}

/// Text as it stands in a tag: every character that a tag cannot hold becomes `_`.
pub fn spell(text: &str) -> String {
    text.chars().map(|letter| if is_allowed(letter) { letter } else { '_' }).collect()
}

/// Whether this can follow the app version in an AuroraVersion.
pub fn is_aurora_ending(rest: &str) -> bool {
    rest.strip_prefix("-b").is_some_and(|rest| rest.matches('-').count() >= 2)
}

impl Tag {
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > LONGEST {
            return Err(input!(
                "the tag {text} has {} characters, and registries allow {LONGEST}. Use a shorter version or name.",
                text.len()
            ));
        }
        if text.is_empty() || text.starts_with(['.', '-']) || !text.chars().all(is_allowed) {
            return Err(input!(
                "{text:?} is not a tag. Use letters, digits, _, . and -, and do not start with . or -."
            ));
        }
        Ok(Self(text.to_owned()))
    }

    pub fn latest() -> Self {
        Self("latest".to_owned())
    }

    pub fn aurora_version(app: &AppVersion, builder: &str, base_name: &str, base_version: &str) -> Result<Self> {
        Self::parse(&spell(&format!("{app}-b{builder}-{base_name}-{base_version}")))
    }

    /// A tag for a temporary build, which must not look like one that deployments follow.
    pub fn temporary(text: &str) -> Result<Self> {
        let ends_version = |rest: &str| rest.is_empty() || rest.starts_with('_');
        let is_number = text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_digit());
        // With leading zeros it may be a date, so it is refused only where a release turns out to claim it.
        let is_version = Numbers::<3>::leading(text).is_some_and(|(it, rest)| !it.is_padded() && ends_version(rest))
            || Numbers::<2>::leading(text).is_some_and(|(it, rest)| !it.is_padded() && ends_version(rest));
        let tag = Self::parse(text)?;
        if names_no_image(text) {
            return Err(tag.owned_by_rules());
        }
        if tag == Self::latest() || is_number || is_version {
            return Err(input!(
                "the temporary tag {text} looks like one that deployments follow. Use another, such as build-{text}, \
                 or give no tag for a normal build."
            ));
        }
        Ok(tag)
    }

    pub fn owned_by_rules(&self) -> Error {
        input!("{self} is a tag of the kind that the rules give. Use another, such as a commit's hash.")
    }

    /// Whether it starts with three numbers.
    pub fn is_full_version(&self) -> bool {
        Numbers::<3>::leading(self.0.trim_start_matches('v')).is_some()
    }

    pub fn looks_like_aurora_version(&self) -> bool {
        !names_no_image(&self.0) && self.0.match_indices("-b").any(|(end, _)| is_aurora_ending(&self.0[end..]))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Tag {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
