//! A name inside a bundle that cannot leave it, and cannot mean something else to a container runtime.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use crate::support::error::{Result, input};
use crate::support::limits;

/// Relative, with `/` between names, and without `.`, `..` or empty names. The bundle's root is the empty path.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BundlePath(Box<str>);

impl BundlePath {
    pub fn parse(raw: &str) -> Result<Self> {
        let refuse = |why: &str| {
            let shown: String = raw.chars().take(200).collect();
            Err(input!("the name \"{shown}\" {why}. Rename or remove it."))
        };
        if raw.len() > limits::PATH_BYTES {
            return refuse(&format!("is longer than the limit of {} bytes", limits::PATH_BYTES));
        }
        let slashed = raw.replace('\\', "/");
        if slashed.contains('\0') {
            return refuse("holds a NUL character");
        }
        if matches!(slashed.as_bytes(), [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', ..]) {
            return refuse("is an absolute path");
        }
        let names: Vec<&str> = slashed.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        for name in &names {
            if *name == ".." {
                return refuse("leads out of its directory with ..");
            }
            if name.starts_with(".wh.") {
                return refuse("starts with .wh., which a container runtime reads as a deletion");
            }
            if name.len() > limits::NAME_BYTES {
                return refuse(&format!("has a part longer than the limit of {} bytes", limits::NAME_BYTES));
            }
        }
        Ok(Self(names.join("/").into()))
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The rest of the path, if it lies strictly inside `directory`. Everything lies inside the empty path.
    pub fn below(&self, directory: &str) -> Option<Self> {
        let rest = if directory.is_empty() { &self.0 } else { self.0.strip_prefix(directory)?.strip_prefix('/')? };
        Some(Self(rest.into()))
    }

    /// The directories above this path, outermost first.
    pub fn ancestors(&self) -> impl DoubleEndedIterator<Item = Self> + '_ {
        self.0.match_indices('/').map(|(end, _)| Self(self.0[..end].into()))
    }

    /// What archivers on a Mac add beside the real files.
    pub fn is_finder_litter(&self) -> bool {
        let name = self.file_name();
        name == ".DS_Store" || name.starts_with("._") || self.0.split('/').any(|part| part == "__MACOSX")
    }
}

impl Deref for BundlePath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for BundlePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for BundlePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
