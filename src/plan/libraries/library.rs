//! What a scan finds, and what it could not read.

/// Stands between an archive's path and a name in it, as in a `jar:` URL.
pub const NESTED: &str = "!/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ecosystem {
    Maven,
    Npm,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Library {
    /// The archive, or the file that describes the library. One that is folded into a jar has that jar's path.
    pub path: String,
    pub ecosystem: Ecosystem,
    /// Only ever from a `pom.properties`. An npm scope is part of the name.
    pub group: Option<String>,
    pub name: String,
    pub version: Option<String>,
    /// What the manifest of a jar without a group calls it, or the directory of an npm package that was given an alias.
    pub other_names: Vec<String>,
    /// Of an archive, in hex.
    pub sha256: Option<String>,
    /// What is nested in it or folded into it.
    pub parts: Vec<Library>,
}

impl Library {
    pub fn new(path: &str, ecosystem: Ecosystem, name: &str, version: Option<&str>) -> Self {
        Self {
            path: path.to_owned(),
            ecosystem,
            group: None,
            name: name.to_owned(),
            version: version.filter(|version| !version.is_empty()).map(str::to_owned),
            other_names: Vec::new(),
            sha256: None,
            parts: Vec::new(),
        }
    }

    /// It and its parts, at any depth.
    pub fn with_parts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.parts.iter().flat_map(Self::with_parts)).collect()
    }

    /// About what it takes of memory, without its parts.
    pub(super) fn weight(&self) -> usize {
        let texts = [&self.path, &self.name].into_iter().chain(&self.group).chain(&self.version);
        size_of::<Self>() + texts.chain(&self.other_names).map(String::len).sum::<usize>()
    }
}

/// A place where a library may be without having been seen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub path: String,
    pub reason: String,
}
