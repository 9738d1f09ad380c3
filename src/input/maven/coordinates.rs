//! Names an artifact, and its files in Maven's plain repository layout.

use std::fmt;

use crate::input::metadata::Technology;
use crate::support::error::{Result, input};
use crate::tags::version::GivenVersion;

pub const METADATA_FILE: &str = "maven-metadata.xml";

const USUAL_PACKAGINGS: [&str; 6] = ["jar", "war", "zip", "tar", "tar.gz", "tgz"];

#[derive(Clone, Debug)]
pub struct Coordinates {
    pub group: Name,
    pub artifact: Name,
    pub version: GivenVersion,
    /// The file that a packaging names. With none, a Delivery Bundle is meant.
    pub file: Option<Flavour>,
}

/// A group, an artifact, a packaging or a classifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Name(String);

/// Which of an artifact's files is the bundle.
#[derive(Clone, Debug, PartialEq)]
pub struct Flavour {
    pub classifier: Option<Name>,
    pub extension: Name,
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
        let parts: Vec<&str> = text.split(':').collect();
        let (group, artifact, version, packaging, classifier) = match parts[..] {
            // The order in which Maven lists dependencies.
            [group, artifact, packaging, ref classifier @ .., version]
                if USUAL_PACKAGINGS.contains(&packaging) && classifier.len() < 2 =>
            {
                let meant = [&[group, artifact, version, packaging], classifier].concat().join(":");
                return Err(input!("{text:?} has its packaging before its version. Write {meant}."));
            }
            [group, artifact, version, ref rest @ ..] if rest.len() <= 2 => {
                (group, artifact, version, rest.first(), rest.get(1))
            }
            _ => {
                return Err(input!(
                    "{text:?} is not GROUP:ARTIFACT:VERSION[:PACKAGING[:CLASSIFIER]]. Write it like org.example:orders:1.2.3:jar."
                ));
            }
        };
        let name = |part: Option<&&str>| part.map(|part| Name::parse(part)).transpose();
        let classifier = name(classifier)?;
        Ok(Self {
            group: Name::parse(group)?,
            artifact: Name::parse(artifact)?,
            version: GivenVersion::parse(version)?,
            file: name(packaging)?.map(|extension| Flavour { classifier, extension }),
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
        let classifier = flavour.classifier.as_ref().map(|name| format!("-{}", name.0)).unwrap_or_default();
        format!("{}-{version}{classifier}.{}", self.artifact.0, flavour.extension.0)
    }
}

impl fmt::Display for Coordinates {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.group.0, self.artifact.0, self.version)?;
        let mut rest = self.file.iter().flat_map(|file| [Some(&file.extension), file.classifier.as_ref()]).flatten();
        rest.try_for_each(|name| write!(formatter, ":{}", name.0))
    }
}

impl Flavour {
    /// The files that may be the Delivery Bundle, in order.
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
            let classifier = classifier.cloned().unwrap_or(Name(name.to_owned()));
            let flavour = Self { classifier: Some(classifier), extension: Name(extension.to_owned()) };
            if !candidates.contains(&flavour) {
                candidates.push(flavour);
            }
        }
        candidates
    }
}
