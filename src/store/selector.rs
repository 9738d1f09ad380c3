//! How a manifest is asked for.

use std::fmt;

use crate::support::digest::Digest;
use crate::tags::Tag;

#[derive(Clone, Copy)]
pub enum Selector<'a> {
    Tag(&'a Tag),
    Digest(&'a Digest),
}

impl Selector<'_> {
    pub fn digest(&self) -> Option<&Digest> {
        match self {
            Self::Digest(digest) => Some(digest),
            Self::Tag(_) => None,
        }
    }
}

impl fmt::Display for Selector<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tag(tag) => tag.fmt(formatter),
            Self::Digest(digest) => digest.fmt(formatter),
        }
    }
}
