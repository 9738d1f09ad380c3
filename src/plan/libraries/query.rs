//! What is looked for, and whether a library is that. In doubt it is, and the match says so.

use serde::Serialize;

use super::maven_order;
use super::range::Range;
use super::{Ecosystem, ImageLibraries, Library, NESTED};
use crate::plan::JarName;
use crate::support::error::{Result, input};
use crate::support::limits;
use crate::tags::version::{is_timestamp, starts_dotted};

const ADVISORIES: [&str; 5] = ["CVE-", "GHSA-", "RHSA-", "SNYK-JAVA-", "SNYK-JS-"];

#[derive(Clone, Debug)]
pub enum Query {
    Library {
        group: Option<String>,
        name: String,
        range: Option<Range>,
    },
    /// A simple name.
    Class(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LibraryMatch {
    pub path: String,
    pub group: Option<String>,
    pub name: String,
    pub version: Option<String>,
    /// Why this may not be what was asked for.
    pub doubt: Option<Uncertainty>,
    pub in_base: bool,
}

/// What could not be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Uncertainty {
    Version,
    Name,
    Group,
}

impl Query {
    pub fn library(text: &str) -> Result<Self> {
        if text.len() > limits::QUERY_BYTES {
            return Err(input!("it is longer than the limit of {} bytes. Shorten it.", limits::QUERY_BYTES));
        }
        let (library, range) = text.split_at(text.find(['<', '>', '=', '!', '^', '~', '[', '(']).unwrap_or(text.len()));
        let library = library.trim();
        let (group, name) = library.split_once(':').map_or((None, library), |(group, name)| (Some(group), name));
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|letter| letter.is_alphanumeric() || ".-_+".contains(letter))
        };
        let is_name = match name.strip_prefix('@').and_then(|name| name.split_once('/')) {
            Some((scope, name)) => group.is_none() && is_word(scope) && is_word(name),
            None => group.is_none_or(is_word) && is_word(name),
        };
        // A version in the artifact's place, or a file's name, would find nothing, and that would read as good news.
        let number = name.strip_prefix(['v', 'V']).unwrap_or(name);
        let is_digit = |letter: char| letter.is_ascii_digit();
        let has_version =
            group.is_some() && number.starts_with(is_digit) && (number.contains('.') || number.chars().all(is_digit));
        if !is_name || has_version || is_file(name) {
            return Err(input!(
                "{library:?} is not a library's name. Write ARTIFACT, GROUP:ARTIFACT or an npm name, and any versions \
                 after it, like 'log4j-core<2.17.1' or lodash=4.17.20."
            ));
        }
        if ADVISORIES.iter().any(|prefix| name.to_ascii_uppercase().starts_with(prefix)) && name.split('-').count() > 2
        {
            return Err(input!(
                "{name} is an advisory, and Architect has no list of those. Give it to `architect audit`, or write the library \
                 and the versions that it names, like 'log4j-core>=2.0-beta9,<2.15.0'."
            ));
        }
        if let Some((stem, version)) = split_version(name).filter(|_| range.is_empty()) {
            let stem = if stem.is_empty() { "LIBRARY" } else { stem };
            return Err(input!(
                "{name:?} is not a library's name, since it has a version in it. Write {stem}={version}. If the number \
                 is part of the name, add a range, as in '{name}>=0'."
            ));
        }
        // Many jars do not say which group they are of, so a search for one would miss them.
        if group.is_none() && range.is_empty() && looks_like_group(name) {
            return Err(input!(
                "{name:?} looks like a group, and not a library's name. Write {name}:ARTIFACT. If it is the name of an \
                 artifact, add a range, as in '{name}>=0'."
            ));
        }
        if range.split([',', '|', ' ']).any(is_file) {
            return Err(input!(
                "{range:?} has a file's ending in it. Write the version alone, like log4j-core=2.14.1."
            ));
        }
        let range = (!range.is_empty()).then(|| Range::parse(range)).transpose()?;
        Ok(Self::Library { group: group.map(str::to_owned), name: name.to_owned(), range })
    }

    pub fn any_version(group: Option<&str>, name: &str) -> Self {
        Self::Library { group: group.map(str::to_owned), name: name.to_owned(), range: None }
    }

    pub fn below(group: Option<&str>, name: &str, version: &str) -> Self {
        Self::Library { group: group.map(str::to_owned), name: name.to_owned(), range: Some(Range::below(version)) }
    }

    /// A package is dropped, since relocation changes it.
    pub fn class(text: &str) -> Result<Self> {
        let name = text.strip_suffix(".class").unwrap_or(text).rsplit(['.', '/']).next().unwrap_or_default();
        let is_identifier = name.starts_with(|letter: char| !letter.is_ascii_digit())
            && name.trim_end_matches("-info").chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter));
        if !is_identifier || is_file(text.trim_end_matches(".class")) || text.ends_with(".java") {
            return Err(input!("{text:?} is not a class's name. Write it like JndiLookup."));
        }
        Ok(Self::Class(name.to_owned()))
    }

    pub fn class_name(&self) -> Option<&str> {
        match self {
            Self::Class(name) => Some(name),
            Self::Library { .. } => None,
        }
    }

    pub fn among(&self, held: &ImageLibraries) -> Vec<LibraryMatch> {
        let mut all = Vec::from_iter(held.libraries().filter_map(|(library, in_base)| self.judge(library, in_base)));
        for (part, in_base) in [(&held.application, false), (&held.base, true)] {
            all.extend(part.classes.iter().map(|path| LibraryMatch::class(path.clone(), in_base)));
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn judge(&self, library: &Library, in_base: bool) -> Option<LibraryMatch> {
        let Self::Library { group, name, range } = self else { return None };
        let of_group = match (group, &library.group) {
            (None, _) => None,
            (Some(_), None) if library.ecosystem == Ecosystem::Maven => Some(Uncertainty::Group),
            (Some(wanted), Some(group)) if wanted.eq_ignore_ascii_case(group) => None,
            _ => return None,
        };
        let of_name = match library.name.eq_ignore_ascii_case(name) {
            true => None,
            false if group.is_none() && is_of_group(library, name) => Some(Uncertainty::Name),
            false => Some(may_be_called(library, name).then_some(Uncertainty::Name)?),
        };
        let of_version = match range
            .as_ref()
            .map_or(Some(true), |range| may_be_in(library, |version| range.holds(library.ecosystem, version)))
        {
            Some(true) => None,
            Some(false) => return None,
            None => Some(Uncertainty::Version),
        };
        let Library { path, group, name, version, .. } = library.clone();
        Some(LibraryMatch { path, group, name, version, doubt: of_version.or(of_name).or(of_group), in_base })
    }
}

impl LibraryMatch {
    fn class(path: String, in_base: bool) -> Self {
        let entry = path.rsplit(NESTED).next().unwrap_or_default();
        let file = entry.rsplit('/').next().unwrap_or_default();
        let name = file.strip_suffix(".class").unwrap_or(file).to_owned();
        Self { path, group: None, name, version: None, doubt: None, in_base }
    }
}

fn is_file(name: &str) -> bool {
    [".jar", ".war", ".ear", ".tgz", ".class"].iter().any(|extension| name.ends_with(extension))
}

/// A reversed domain. Names such as `fs.realpath` and `jakarta.servlet-api` are not.
fn looks_like_group(name: &str) -> bool {
    name.split_once('.').is_some_and(|(top, rest)| {
        ["com", "io", "net", "org"].contains(&top) && rest != "js" || top.len() == 2 && rest.contains('.')
    })
}

fn is_of_group(library: &Library, name: &str) -> bool {
    name.contains('.') && library.group.as_ref().is_some_and(|group| group.eq_ignore_ascii_case(name))
}

/// Splits `log4j-core-2.14.1`. The numbers in `akka-actor_2.13` and `log4j-1.2-api` are part of the name.
fn split_version(name: &str) -> Option<(&str, &str)> {
    if starts_dotted(name) {
        return Some(("", name));
    }
    name.match_indices(['-', '_', '.']).find_map(|(end, joint)| {
        let version = name[end + 1..].trim_start_matches('v');
        let is_long = version.split_once('.').is_some_and(|(_, rest)| starts_dotted(rest));
        let is_version = starts_dotted(version) && (is_long || (joint == "-" && !version.contains("-api")));
        is_version.then_some((&name[..end], version))
    })
}

pub fn words(name: &str) -> Vec<String> {
    name.split(['.', '-', '_', ' ']).map(str::to_lowercase).collect()
}

/// For a library that no `pom.properties` names.
fn may_be_called(library: &Library, name: &str) -> bool {
    if library.ecosystem == Ecosystem::Npm {
        return library.other_names.iter().any(|other| other.eq_ignore_ascii_case(name));
    }
    let wanted = words(name);
    // Many a module's name ends in a word such as `json`, so one word counts only in a file that may have been renamed.
    let may_end = wanted.len() > 1 || JarName::parse(&library.path).version.is_empty();
    let in_manifest = |other: Vec<String>| other == wanted || (may_end && other.ends_with(&wanted));
    // Quarkus and sbt put the group before the artifact.
    let after_group =
        library.group.is_none() && library.name.to_lowercase().ends_with(&format!(".{}", name.to_lowercase()));
    after_group || library.other_names.iter().map(|other| words(other)).any(in_manifest)
}

/// Whether a range `holds` the library's version. `None` when that cannot be told.
pub fn may_be_in(library: &Library, holds: impl Fn(&str) -> Option<bool>) -> Option<bool> {
    let version = library.version.as_deref()?;
    if holds(version)? {
        return Some(true);
    }
    // In a file's name, a classifier or a snapshot's timestamp may follow the version.
    let may_mean = |(end, _): (usize, &str)| {
        let (shorter, rest) = (&version[..end], &version[end + 1..]);
        if rest.split('-').next().is_some_and(is_timestamp) {
            return holds(&format!("{shorter}-SNAPSHOT")) == Some(true);
        }
        maven_order::compare(version, shorter).is_gt() && holds(shorter) == Some(true)
    };
    let is_from_name = library.ecosystem == Ecosystem::Maven && (library.group.is_none() || library.is_inferred);
    let may_be = is_from_name && version.match_indices('-').take(limits::VERSION_PARTS).any(may_mean);
    (!may_be).then_some(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_in_a_real_name_is_not_taken_for_a_version() {
        for name in ["log4j-1.2-api", "akka-actor_2.13", "geronimo-jta_1.1_spec", "jsr305", "jsp-2.1>=0", "cve-parser"]
        {
            assert!(Query::library(name).is_ok(), "{name}");
        }
        assert_eq!(split_version("guava-31.1-jre"), Some(("guava", "31.1-jre")));
        assert_eq!(split_version("log4j-1.2-api-2.20.0"), Some(("log4j-1.2-api", "2.20.0")));
        assert_eq!(split_version("log4j-core_2.14.1"), Some(("log4j-core", "2.14.1")));
    }
}
