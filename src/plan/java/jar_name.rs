//! What a jar's file name says about the library in it.

use std::collections::BTreeMap;

use crate::support::problems::Problems;
use crate::tags::version;

#[derive(Debug, PartialEq)]
pub struct JarName<'a> {
    /// The name without its version, such as `log4j-1.2-api` or `netty-handler`.
    pub library: &'a str,
    /// With the classifier, if there is one. Empty when the name has no version.
    pub version: &'a str,
}

impl<'a> JarName<'a> {
    pub fn parse(path: &'a str) -> Self {
        let file = path.rsplit('/').next().unwrap_or(path);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let starts: Vec<usize> = (stem.match_indices('-').map(|(dash, _)| dash + 1))
            .filter(|&start| stem[start..].starts_with(|letter: char| letter.is_ascii_digit()))
            .collect();
        // In log4j-1.2-api-2.20.0, a word between two dotted numbers shows that the first is part of the name.
        let is_in_name = |start: usize| {
            let parts: Vec<&str> = stem[start..].split('-').collect();
            let is_word = |part: &str| part.chars().all(|letter| letter.is_ascii_lowercase());
            parts.len() == 3
                && is_word(parts[1])
                && parts[2].matches('.').count() >= 2
                && parts[0].matches('.').count() == 1
        };
        let start = starts
            .iter()
            .find(|&&start| version::starts_dotted(&stem[start..]) && !is_in_name(start))
            .or(starts.last());
        match start {
            Some(&start) => Self { library: &stem[..start - 1], version: &stem[start..] },
            None => Self { library: stem, version: "" },
        }
    }

    pub fn is_snapshot(&self) -> bool {
        self.library.contains("-SNAPSHOT")
            || self.version.split('-').any(|part| part.ends_with(version::SNAPSHOT) || version::is_timestamp(part))
    }
}

pub fn warn_of_two_versions(class_path: &[String], problems: &mut Problems) {
    let mut seen: BTreeMap<&str, (&str, &str)> = BTreeMap::new();
    for path in class_path {
        let JarName { library, version } = JarName::parse(path);
        // What follows the number is mostly a classifier, and one version may come with many.
        let number = version.split('-').next().unwrap_or_default();
        if number.is_empty() {
            continue;
        }
        let (first_path, first_number) = *seen.entry(library).or_insert((path, number));
        if first_number != number {
            problems.warning(
                "",
                format_args!(
                    "{first_path} and {path} look like two versions of {library}, and the first wins. Keep one."
                ),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_told_from_the_name() {
        for (path, library, version, snapshot) in [
            ("lib/guava-33.0.0-jre.jar", "guava", "33.0.0-jre", false),
            ("lib/log4j-1.2-api-2.20.0.jar", "log4j-1.2-api", "2.20.0", false),
            ("lib/bonecp-4j-0.8.0.jar", "bonecp-4j", "0.8.0", false),
            ("lib/javax.inject-1.jar", "javax.inject", "1", false),
            ("lib/util-1.0-20240105.101500-7.jar", "util", "1.0-20240105.101500-7", true),
            ("repo/a/util-1.0-SNAPSHOT.jar", "util", "1.0-SNAPSHOT", true),
            ("lib/util-1.0.SNAPSHOT.jar", "util", "1.0.SNAPSHOT", true),
            ("lib/util-feat_x-SNAPSHOT.jar", "util-feat_x-SNAPSHOT", "", true),
        ] {
            let name = JarName::parse(path);
            assert_eq!((name.library, name.version, name.is_snapshot()), (library, version, snapshot));
        }
    }
}
