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

const CHOSEN: [(&str, Role); 4] =
    [("latest", Role::Latest), ("major", Role::Major), ("minor", Role::Minor), ("patch", Role::Patch)];

/// Words with commas or spaces between them. `choices` is for the error.
pub fn parse_list<T: Copy + Ord>(list: &str, known: &[(&str, T)], choices: &str) -> Result<BTreeSet<T>> {
    let role = |word: &str| {
        let found = known.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        found.map(|(_, role)| *role).ok_or_else(|| input!("{word:?} is no kind of tag. Choose among {choices}."))
    };
    list.split(is_separator).filter(|word| !word.is_empty()).map(role).collect()
}

fn is_separator(letter: char) -> bool {
    letter == ',' || letter.is_whitespace()
}

impl Default for ExtraTags {
    fn default() -> Self {
        Self(CHOSEN.into_iter().map(|(_, role)| role).collect())
    }
}

impl ExtraTags {
    pub fn parse(list: &str) -> Result<Self> {
        if list.trim_matches(is_separator).eq_ignore_ascii_case("none") {
            return Ok(Self(BTreeSet::new()));
        }
        parse_list(list, &CHOSEN, "latest, major, minor and patch, or write none alone").map(Self)
    }

    /// Passes over words that it does not know, which a later Architect may have recorded.
    pub fn from_words(words: &[String]) -> Self {
        Self(
            CHOSEN
                .into_iter()
                .filter(|(name, _)| words.iter().any(|word| word == name))
                .map(|(_, role)| role)
                .collect(),
        )
    }

    pub fn words(&self) -> Vec<String> {
        CHOSEN.into_iter().filter(|(_, role)| self.has(*role)).map(|(word, _)| word.to_owned()).collect()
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
