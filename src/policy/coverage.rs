//! Decides which of a repository's tags a pattern covers: every one that a deployment can follow.

use std::collections::{BTreeMap, BTreeSet};

use crate::tags::{ImageSummary, Tag, TagKind, TagKinds, builder_in, earlier, is_of_attachments};

/// So many tags that are not covered are read to learn whose a repository is: of AuroraVersions, and of others.
const SAMPLED_BUILDERS: usize = 16;
const SAMPLED_OTHERS: usize = 2;
/// Words for a build under test. None of them is a usual name of an environment.
const TEMPORARY_WORDS: [&str; 9] = ["build", "candidate", "ci", "mr", "pr", "rc", "temp", "tmp", "trial"];

/// A repository's tags, divided by their names. The widest come first.
#[derive(Debug, Default)]
pub struct Coverage {
    pub covered: Vec<Tag>,
    pub excluded: Vec<Tag>,
    pub narrowed: Vec<Tag>,
    pub fixed: Vec<Tag>,
}

impl Coverage {
    /// `kinds` is `None` where no pattern leads to the repository. The `named` tags are covered whatever their kind.
    pub fn of(listed: &[String], kinds: Option<&TagKinds>, named: &[Tag], is_excluded: impl Fn(&Tag) -> bool) -> Self {
        let tags = listed.iter().filter(|tag| !is_of_attachments(tag)).filter_map(|tag| Tag::parse(tag).ok());
        let sorted: BTreeSet<_> = tags.map(|tag| (TagKind::of(&tag), tag)).collect();
        let mut all = Self::default();
        for (kind, tag) in sorted {
            let group = match (kind, kinds) {
                _ if is_excluded(&tag) => &mut all.excluded,
                _ if named.contains(&tag) => &mut all.covered,
                (_, None) => continue,
                (None, _) => &mut all.fixed,
                (Some(kind), Some(kinds)) if kinds.has(kind) => &mut all.covered,
                _ => &mut all.narrowed,
            };
            group.push(tag);
        }
        all.covered.sort_by_key(|tag| TagKind::of(tag).is_none());
        all
    }

    /// The excluded tags that the rules give. A version's tags move together, so each excludes its whole version.
    pub fn excluded_versions(&self) -> impl Iterator<Item = &Tag> {
        self.excluded.iter().filter(|tag| TagKind::of(tag).is_some_and(|kind| kind != TagKind::Custom))
    }

    /// The tags that best show whether Architect has built here. Other builders write AuroraVersions too, so there is
    /// one for each builder version.
    pub fn samples(&self) -> Vec<&Tag> {
        let left = || self.narrowed.iter().chain(&self.fixed);
        let by_builder: BTreeMap<&str, &Tag> = left().filter_map(|tag| Some((builder_in(tag)?, tag))).collect();
        let others = left().filter(|tag| builder_in(tag).is_none()).take(SAMPLED_OTHERS);
        by_builder.into_values().take(SAMPLED_BUILDERS).chain(others).collect()
    }
}

/// Those of an image's `tags` that no rule gives it, so that a rebase leaves them behind.
pub fn custom_tags(tags: &[Tag], image: &ImageSummary) -> Vec<Tag> {
    let own = image.own_tags();
    tags.iter().filter(|tag| !own.contains(tag) && image.aurora_version.as_ref() != Some(tag)).cloned().collect()
}

/// Those of an image's `tags` that turn out never to move: its AuroraVersion, and the tag that it was tested under.
///
/// A record does not say which tag that was, and promotion keeps the digest. So `production` may name a temporary
/// build, and must not pass for its temporary tag.
pub fn fixed_tags(tags: &[Tag], image: &ImageSummary, is_temporary: bool, listed: &[String]) -> Vec<Tag> {
    let is_released = || {
        let builds = image.version.iter().flat_map(|version| earlier::builds_of(version, listed));
        builds.into_iter().any(|tag| builder_in(&tag).is_some() || image.aurora_version.as_ref() == Some(&tag))
    };
    let mut fixed = if is_temporary { custom_tags(tags, image) } else { Vec::new() };
    fixed.retain(|tag| looks_temporary(tag) || (tags.len() == 1 && !is_released()));
    fixed.extend(image.aurora_version.clone().filter(|tag| tags.contains(tag)));
    fixed
}

fn looks_temporary(tag: &Tag) -> bool {
    let text = tag.as_str().to_ascii_lowercase();
    text.split(|letter: char| !letter.is_ascii_alphabetic()).any(|word| TEMPORARY_WORDS.contains(&word))
        || text.split(|letter: char| !letter.is_ascii_digit()).any(|number| number.len() >= 3)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::digest::{Digest, Hashed};
    use crate::tags::version::AppVersion;

    fn list(tags: &str) -> Vec<String> {
        tags.split_whitespace().map(str::to_owned).collect()
    }

    fn tags(text: &str) -> Vec<Tag> {
        text.split_whitespace().map(|tag| Tag::parse(tag).unwrap()).collect()
    }

    #[test]
    fn every_tag_is_covered_or_is_left_out_for_one_reason() {
        let listed = list("0a1b2c3 1.2.3 1.2.3-b1-w-1 1.2 production staging latest sha256-ab.sig x-SNAPSHOT");
        let all = Coverage::of(&listed, Some(&TagKinds::default()), &[], |_| false);
        assert_eq!(all.covered, tags("latest 1.2 1.2.3 x-SNAPSHOT production staging"));
        assert_eq!(all.fixed, tags("0a1b2c3 1.2.3-b1-w-1"));

        let (kinds, excluded) = (TagKinds::parse("latest, Minor").unwrap(), tags("1.2 staging"));
        let some = Coverage::of(&listed, Some(&kinds), &tags("0a1b2c3 production"), |tag| excluded.contains(tag));
        assert_eq!([&some.covered, &some.narrowed], [&tags("latest production 0a1b2c3"), &tags("1.2.3 x-SNAPSHOT")]);
        assert_eq!(Vec::from_iter(some.excluded_versions().cloned()), tags("1.2"));
        assert_eq!(Coverage::of(&listed, None, &tags("staging absent"), |_| false).covered, tags("staging"));
    }

    #[test]
    fn the_samples_have_one_aurora_version_of_each_builder_and_few_others() {
        let listed = list("1.0.0-b1-w-1 1.0.1-b1-w-1 1.0.2-b2-w-1 aaaaaa1 aaaaaa2 aaaaaa3");
        let coverage = Coverage::of(&listed, Some(&TagKinds::default()), &[], |_| false);
        let samples: Vec<Tag> = coverage.samples().into_iter().cloned().collect();
        assert_eq!(samples, tags("1.0.1-b1-w-1 1.0.2-b2-w-1 aaaaaa1 aaaaaa2"));
    }

    #[test]
    fn a_temporary_tag_is_fixed_and_an_environments_tag_on_the_same_build_is_not() {
        let image = ImageSummary {
            version: Some(AppVersion::parse("1.2.3")),
            aurora_version: tags("1.2.3-bdev-w-1").pop(),
            ..ImageSummary::of(Digest::of(b""))
        };
        for (named, is_temporary, listed, fixed) in [
            ("anything", true, "1.2.2-b1-w-1", "anything"),
            ("production", true, "1.2.3-b1-w-2", ""),
            ("production", true, "1.2.3-bdev-w-1", ""),
            ("latest 1.2.3 prod-1 candidate job417", true, "1.2.3-b1-w-1", "candidate job417"),
            ("production pr-12", true, "", "pr-12"),
            ("2026.01.05", true, "1.2.3-b1-w-1", "2026.01.05"),
            ("candidate 1.2.3-bdev-w-1", false, "", "1.2.3-bdev-w-1"),
        ] {
            assert_eq!(fixed_tags(&tags(named), &image, is_temporary, &list(listed)), tags(fixed), "{named}");
        }
    }
}
