//! Tells from a tag's name alone what it follows, so that a pattern need not read every image of a repository.

use std::collections::{BTreeSet, HashSet};

use super::role::{self, Role};
use super::tag::{Tag, is_of_attachments};
use crate::support::error::{Result, input};

/// The kinds of tag that a pattern covers.
#[derive(Clone, Debug)]
pub struct TagKinds(BTreeSet<Role>);

impl Default for TagKinds {
    fn default() -> Self {
        Self([Role::Latest, Role::Major, Role::Minor].into())
    }
}

impl TagKinds {
    pub fn parse(list: &str) -> Result<Self> {
        let roles = role::parse_list(list, &role::WORDS, "latest, major, minor, patch and snapshot")?;
        Some(Self(roles))
            .filter(|kinds| !kinds.0.is_empty())
            .ok_or_else(|| input!("it names no kind of tag. Name one, such as latest."))
    }

    /// Those of a repository's tags that are covered, the widest first.
    pub fn among(&self, listed: &[String]) -> Vec<Tag> {
        let all: HashSet<&str> = listed.iter().map(String::as_str).collect();
        let covered =
            |tag: &&str| Some((role_of(tag, &all).filter(|role| self.0.contains(role))?, Tag::parse(tag).ok()?));
        all.iter().filter_map(covered).collect::<BTreeSet<_>>().into_iter().map(|(_, tag)| tag).collect()
    }
}

impl std::fmt::Display for TagKinds {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words: Vec<&str> =
            role::WORDS.into_iter().filter(|(_, role)| self.0.contains(role)).map(|(word, _)| word).collect();
        formatter.write_str(&words.join(","))
    }
}

/// A tag beside a build's own. It must not pass for one of the rules', whose names alone decide where others go.
pub fn free_tag(text: &str) -> Result<Tag> {
    let tag = Tag::parse(text)?;
    let is_aurora_version = tag.looks_like_aurora_version() && tag.is_full_version();
    let is_reserved = text.starts_with("SNAPSHOT-") || text.contains("-SNAPSHOT-") || is_of_attachments(text);
    if role_of(text, &HashSet::new()).is_some() || is_aurora_version || is_reserved {
        return Err(tag.owned_by_rules());
    }
    Ok(tag)
}

fn role_of(tag: &str, all: &HashSet<&str>) -> Option<Role> {
    // Only its twin tells `SNAPSHOT-x` from the tag of one deployment, or from an AuroraVersion.
    let is_twin = |name: &str| ["-", ".", "_", ""].iter().any(|joint| all.contains(&*format!("{name}{joint}SNAPSHOT")));
    if tag.ends_with("SNAPSHOT") || tag.strip_prefix("SNAPSHOT-").is_some_and(is_twin) {
        return Some(Role::Snapshot);
    }
    // A longer number alone is a commit or a time, which a temporary build may be tagged with.
    let (numbers, line) = tag.split_once('_').unwrap_or((tag, ""));
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_aurora_version = || !line.is_empty() && Tag::parse(tag).is_ok_and(|tag| tag.looks_like_aurora_version());
    match numbers.split('.').count() {
        _ if tag == "latest" => Some(Role::Latest),
        _ if !numbers.split('.').all(is_number) || is_aurora_version() => None,
        1 if numbers.len() <= 5 => Some(Role::Major),
        2 => Some(Role::Minor),
        3 => Some(Role::Patch),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_covers_its_tags_and_none_covers_a_fixed_or_a_hand_set_one() {
        let listed = "latest 1 1_lts 2026 1.2 1.2_lts 2026.02 1.2.3 1.2.3_lts x-SNAPSHOT SNAPSHOT-x SNAPSHOT-x-7 1.0.SNAPSHOT SNAPSHOT-1.0 production \
            1234567 1.2.3.4 1.2.3-b1-wingnut-1 1.2.3_lts-b1-wingnut-1 SNAPSHOT-x-20260105.101500-7-b1-wingnut-1 sha256-ab.sig";
        let listed: Vec<String> = listed.split(' ').map(str::to_owned).collect();
        for (kinds, tags) in [
            ("major, Latest", "latest 1 1_lts 2026"),
            ("minor", "1.2 1.2_lts 2026.02"),
            ("patch", "1.2.3 1.2.3_lts"),
            ("snapshot", "1.0.SNAPSHOT SNAPSHOT-1.0 SNAPSHOT-x x-SNAPSHOT"),
        ] {
            let covered = TagKinds::parse(kinds).unwrap().among(&listed);
            assert_eq!(covered.iter().map(Tag::as_str).collect::<Vec<_>>().join(" "), tags);
        }
    }
}
