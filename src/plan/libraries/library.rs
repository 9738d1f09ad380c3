//! What a scan finds, and what it could not read.

/// Stands between an archive's path and a name in it, as in a `jar:` URL.
pub const NESTED: &str = "!/";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ecosystem {
    Maven,
    Npm,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Library {
    /// The archive, or the file that describes the library. One that is folded into a jar has that jar's path.
    pub path: String,
    /// Its classes lie among others, as in a shaded jar.
    pub is_folded: bool,
    pub ecosystem: Ecosystem,
    /// An npm scope is part of the name.
    pub group: Option<String>,
    pub name: String,
    pub version: Option<String>,
    /// The group comes from a rule, and not from the library or its build.
    pub is_inferred: bool,
    /// What the manifest of a jar without a `pom.properties` calls it, or the directory of an npm package with an alias.
    pub other_names: Vec<String>,
    /// Of an archive, in hex.
    pub sha256: Option<String>,
    /// The version that an upgrade has replaced.
    pub replaced: Option<String>,
}

impl Library {
    pub fn new(path: &str, ecosystem: Ecosystem, name: &str, version: Option<&str>) -> Self {
        Self {
            path: path.to_owned(),
            is_folded: false,
            ecosystem,
            group: None,
            name: name.to_owned(),
            version: version.filter(|version| !version.is_empty()).map(str::to_owned),
            is_inferred: false,
            other_names: Vec::new(),
            sha256: None,
            replaced: None,
        }
    }

    /// The file of the image that it is, or that holds it.
    pub fn file(&self) -> &str {
        self.path.split(NESTED).next().unwrap_or_default()
    }

    /// Whether it is a whole file of the image.
    pub fn is_own_jar(&self) -> bool {
        self.ecosystem == Ecosystem::Maven && !self.is_folded && self.file() == self.path
    }

    /// About what it takes of memory.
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
