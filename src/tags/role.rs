//! The kinds of tag beside the AuroraVersion, and the choice that a build makes among them.

use std::collections::BTreeSet;

use crate::support::error::{Result, input};

/// The kinds of tag beside the AuroraVersion, in the order that `PUSH_EXTRA_TAGS` is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Latest,
    Major,
    Minor,
    /// `1.2.3`, or a snapshot's tag with its build number or its checksum.
    Patch,
    /// The two tags that follow a snapshot's newest build. Nobody chooses these.
    Snapshot,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExtraTags(BTreeSet<Role>);

const WORDS: [(&str, Role); 4] =
    [("latest", Role::Latest), ("major", Role::Major), ("minor", Role::Minor), ("patch", Role::Patch)];

impl Default for ExtraTags {
    fn default() -> Self {
        Self(WORDS.into_iter().map(|(_, role)| role).collect())
    }
}

impl ExtraTags {
    pub fn parse(list: &str) -> Result<Self> {
        let words: Vec<&str> = list
            .split(|letter: char| letter == ',' || letter.is_whitespace())
            .filter(|word| !word.is_empty())
            .collect();
        if matches!(words[..], [only] if only.eq_ignore_ascii_case("none")) {
            return Ok(Self(BTreeSet::new()));
        }
        let role = |word: &str| {
            let known = WORDS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
            known.map(|(_, role)| role).ok_or_else(|| {
                input!("{word:?} is no kind of tag. Choose among latest, major, minor and patch, or write none alone.")
            })
        };
        words.into_iter().map(role).collect::<Result<_>>().map(Self)
    }

    /// Passes over words that it does not know, which a later Architect may have recorded.
    pub fn from_words(words: &[String]) -> Self {
        Self(
            WORDS.into_iter().filter(|(name, _)| words.iter().any(|word| word == name)).map(|(_, role)| role).collect(),
        )
    }

    pub fn words(&self) -> Vec<String> {
        WORDS.into_iter().filter(|(_, role)| self.has(*role)).map(|(word, _)| word.to_owned()).collect()
    }

    pub fn has(&self, role: Role) -> bool {
        self.0.contains(&role)
    }
}

impl std::fmt::Display for ExtraTags {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words = self.words();
        formatter.write_str(&if words.is_empty() { "none".to_owned() } else { words.join(",") })
    }
}
