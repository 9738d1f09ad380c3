//! Names an artifact, and its files in Maven's plain repository layout.

use std::fmt;

use crate::input::metadata::Technology;
use crate::support::error::{Result, input};
use crate::tags::version::GivenVersion;

#[derive(Clone, Debug)]
pub struct Coordinates {
    pub group: Name,
    pub artifact: Name,
    pub version: GivenVersion,
}

/// A group, an artifact or a classifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Name(String);

/// Which of an artifact's files is the bundle.
#[derive(Clone, Debug, PartialEq)]
pub struct Flavour {
    pub classifier: Name,
    pub extension: &'static str,
}

impl Name {
    pub fn parse(text: &str) -> Result<Self> {
        let is_part = |part: &str| {
            !part.is_empty() && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
        };
        if !text.split('.').all(is_part) {
            return Err(input!(
                "{text:?} is not a Maven name. Use letters, digits, _ and -, with single dots between them."
            ));
        }
        Ok(Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Coordinates {
    pub fn parse(text: &str) -> Result<Self> {
        let [group, artifact, version] = text.split(':').collect::<Vec<_>>()[..] else {
            return Err(input!("{text:?} is not GROUP:ARTIFACT:VERSION. Write it like org.example:orders:1.2.3."));
        };
        Ok(Self {
            group: Name::parse(group)?,
            artifact: Name::parse(artifact)?,
            version: GivenVersion::parse(version)?,
        })
    }

    /// The path of `file` in this version's directory.
    pub fn path(&self, file: &str) -> Vec<String> {
        [self.artifact_path(&self.version.unpinned()), vec![file.to_owned()]].concat()
    }

    /// The path of `name` in the artifact's directory.
    pub fn artifact_path(&self, name: &str) -> Vec<String> {
        self.group.0.split('.').chain([self.artifact.as_str(), name]).map(str::to_owned).collect()
    }

    /// `version` differs from the coordinates' own for a snapshot that has been resolved.
    pub fn file_name(&self, version: &str, flavour: &Flavour) -> String {
        format!("{}-{version}-{}.{}", self.artifact.0, flavour.classifier.0, flavour.extension)
    }
}

impl fmt::Display for Coordinates {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.group.0, self.artifact.0, self.version)
    }
}

impl Flavour {
    /// What to look for, in order.
    pub fn candidates(technology: Option<Technology>, classifier: Option<&Name>) -> Vec<Self> {
        let usual = [
            (Technology::Java, "Leveransepakke", "zip"),
            (Technology::Web, "Webleveransepakke", "tgz"),
            (Technology::Doozer, "Doozerleveransepakke", "zip"),
        ];
        let mut candidates = Vec::new();
        for (_, name, extension) in
            usual.into_iter().filter(|(usual, ..)| technology.is_none_or(|chosen| chosen == *usual))
        {
            let flavour = Self { classifier: classifier.cloned().unwrap_or(Name(name.to_owned())), extension };
            if !candidates.contains(&flavour) {
                candidates.push(flavour);
            }
        }
        candidates
    }
}
