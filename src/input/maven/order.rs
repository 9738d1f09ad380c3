//! The order in which repositories are asked. Where one could not be read, another must not stand in for it with a
//! version that moves, since that may be an older build.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::support::error::{Result, input};
use crate::tags::version::GivenVersion;

/// Which versions a repository is asked for.
#[derive(Clone, Copy)]
pub struct Serves {
    pub releases: bool,
    pub snapshots: bool,
}

impl Serves {
    pub const ALL: Self = Self { releases: true, snapshots: true };

    pub fn version(self, version: &GivenVersion) -> bool {
        match version.snapshot() {
            Some(_) => self.snapshots,
            None => self.releases || self.snapshots && version.as_str() == "LATEST",
        }
    }
}

/// A repository's place in its list.
#[derive(Clone, Default)]
pub struct Position {
    number: usize,
    /// Those of the whole list that were passed over, each with the reason.
    passed_over: Arc<Mutex<BTreeMap<usize, (Serves, String)>>>,
}

impl Position {
    /// The places of a new list.
    pub fn all() -> impl Iterator<Item = Self> {
        let first = Self::default();
        (0..).map(move |number| Self { number, ..first.clone() })
    }

    pub fn pass_over(&self, serves: Serves, why: String) {
        self.passed_over.lock().unwrap_or_else(PoisonError::into_inner).insert(self.number, (serves, why));
    }

    /// For a snapshot, which the first repository that has it supplies. `source` is where it was found.
    pub fn require_earlier(&self, version: &GivenVersion, source: &str) -> Result<()> {
        self.require_before(self.number, version, source)
    }

    /// For `RELEASE` and `LATEST`, on which every repository has a say.
    pub fn require_all(&self, version: &GivenVersion, source: &str) -> Result<()> {
        self.require_before(usize::MAX, version, source)
    }

    fn require_before(&self, end: usize, version: &GivenVersion, source: &str) -> Result<()> {
        let passed_over = self.passed_over.lock().unwrap_or_else(PoisonError::into_inner);
        match passed_over.range(..end).find(|(_, (serves, _))| serves.version(version)) {
            None => Ok(()),
            Some((_, (_, why))) => Err(input!(
                "{version} is not taken from {source}, since a repository that could not be read may have a newer one: \
                 {why} Mend that, name only the right repository with --maven-repo, or give an exact version."
            )),
        }
    }
}
