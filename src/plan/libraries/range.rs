//! A range of versions, such as `>=2.0,<2.17.1`. It is written in one way, and compared in each ecosystem's own.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::library::Ecosystem;
use super::maven_order;
use crate::support::error::{Result, input};

/// Longer ones first, since some start alike.
const OPERATORS: [(&str, &[Ordering]); 7] = [
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<", &[Less]),
    (">", &[Greater]),
    ("=", &[Equal]),
];

/// Alternatives, in each of which all bounds must hold.
#[derive(Clone, Debug)]
pub struct Range(Vec<Vec<Bound>>);

#[derive(Clone, Debug)]
struct Bound {
    allowed: &'static [Ordering],
    version: String,
}

impl Range {
    pub fn parse(text: &str) -> Result<Self> {
        let alternatives = text.split("||").map(bounds).collect::<Option<Vec<_>>>().ok_or_else(|| {
            input!("{text:?} is not a range of versions. Write it like '<2.17.1', '=2.14.0' or '>=2.0,<2.17.1'.")
        })?;
        // Nothing would be found, and that would read as good news.
        let excludes = |one: &Bound, other: &Bound| {
            let is_below = |ecosystem| compare(ecosystem, &one.version, &other.version).is_none_or(Ordering::is_lt);
            let is_other_prefix =
                other.version.starts_with(&format!("{}.", one.version)) && one.allowed.contains(&Equal);
            !one.allowed.contains(&Greater)
                && !other.allowed.contains(&Less)
                && !is_other_prefix
                && [Ecosystem::Maven, Ecosystem::Npm].into_iter().all(is_below)
        };
        if alternatives.iter().any(|all| all.iter().any(|one| all.iter().any(|other| excludes(one, other)))) {
            return Err(input!(
                "no version is in {text:?}, since all its bounds must hold. Put || between alternatives."
            ));
        }
        Ok(Self(alternatives))
    }

    pub fn below(version: &str) -> Self {
        Self(vec![vec![Bound { allowed: &[Less], version: version.to_owned() }]])
    }

    /// `None` when the version cannot be compared with the bounds.
    pub fn holds(&self, ecosystem: Ecosystem, version: &str) -> Option<bool> {
        let holds = |bound: &Bound| Some(bound.allowed.contains(&compare(ecosystem, version, &bound.version)?));
        let all = |bounds: &Vec<Bound>| bounds.iter().try_fold(true, |all, bound| Some(holds(bound)? && all));
        self.0.iter().try_fold(false, |any, bounds| Some(all(bounds)? || any))
    }
}

fn bounds(text: &str) -> Option<Vec<Bound>> {
    let (mut bounds, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let (after, allowed) =
            OPERATORS.iter().find_map(|(sign, allowed)| Some((rest.strip_prefix(sign)?, *allowed)))?;
        let after = after.trim_start();
        let end = after.find(|letter: char| !letter.is_ascii_alphanumeric() && !".-_+".contains(letter));
        let (version, after) = after.split_at(end.unwrap_or(after.len()));
        // Maven would take the x of 2.x for a word, and find nothing.
        let is_whole = |part: &str| !["", "x", "X"].contains(&part);
        if !starts_with_digit(version) || !version.split('.').all(is_whole) {
            return None;
        }
        bounds.push(Bound { allowed, version: version.to_owned() });
        rest = after.trim_start_matches([',', ' ']);
    }
    Some(bounds).filter(|bounds| !bounds.is_empty())
}

fn starts_with_digit(version: &str) -> bool {
    version.starts_with(|letter: char| letter.is_ascii_digit())
}

/// `None` when one of them is no version of that ecosystem.
pub fn compare(ecosystem: Ecosystem, version: &str, bound: &str) -> Option<Ordering> {
    match ecosystem {
        // Maven orders any text, but `${revision}` says nothing of a library's age.
        Ecosystem::Maven => starts_with_digit(version).then(|| maven_order::compare(version, bound)),
        Ecosystem::Npm => {
            let version = semver::Version::parse(version.trim().trim_start_matches(['v', '='])).ok()?;
            if let Ok(bound) = semver::Version::parse(bound) {
                return Some(version.cmp_precedence(&bound));
            }
            // To npm, 4.17 stands for every 4.17.x.
            let numbers: Vec<u64> = bound.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
            Some([version.major, version.minor].get(..numbers.len())?.cmp(&numbers))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Ecosystem::{Maven, Npm};

    #[test]
    fn each_ecosystem_has_its_own_order() {
        for (range, ecosystem, version, expected) in [
            ("<2.17.1", Maven, "2.9", Some(true)),
            ("<2.17.1", Maven, "2.17.1-rc1", Some(true)),
            ("<2.17.1", Maven, "2.17.1.Final", Some(false)),
            (">= 2.0-beta9, < 2.15", Maven, "2.0-rc1", Some(true)),
            (">=2.0-beta9 <2.15", Maven, "2.0-beta8", Some(false)),
            ("<2.3.2 || >=2.4,<2.12.4", Maven, "2.3.2", Some(false)),
            ("<2.3.2 || >=2.4,<2.12.4", Maven, "2.5", Some(true)),
            ("<2,!=1.5", Maven, "1.5.0", Some(false)),
            ("<2", Maven, "${revision}", None),
            ("<1.0.0", Maven, "1.0.0-jre", Some(false)),
            ("<1.0.0", Npm, "1.0.0-jre", Some(true)),
            ("<=4.17", Maven, "4.17.20", Some(false)),
            ("<=4.17", Npm, "4.17.20", Some(true)),
            (">=4.17.2,<=4.17", Npm, "4.17.20", Some(true)),
            (">4", Npm, "4.17.20", Some(false)),
            ("=1.2.3", Npm, "v1.2.3+build", Some(true)),
            ("<1.0.0-beta.11", Npm, "1.0.0-beta.2", Some(true)),
            ("<2", Npm, "latest", None),
            ("<2.0.Final", Npm, "1.0.0", None),
        ] {
            assert_eq!(Range::parse(range).unwrap().holds(ecosystem, version), expected, "{version} in {range}");
        }
    }

    #[test]
    fn a_range_that_would_find_nothing_by_mistake_is_refused() {
        for range in ["<", "=2.x", "=2.*", "^4.1", "[2.0,2.17)", "<2||", "<v2", "=<2", "<2,>3", "=1,=2", "<2 3"] {
            assert!(Range::parse(range).is_err(), "{range}");
        }
    }
}
