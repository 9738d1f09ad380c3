//! Plays builds against a repository in memory, one request at a time, in any order and interleaving.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::support::digest::{Digest, Hashed};
use crate::tags::version::AppVersion;

type Repository = BTreeMap<Tag, ImageSummary>;

enum Step {
    Decide,
    Write(Tag, Box<ImageSummary>),
    LookAgain,
}

struct Build {
    claim: Claim,
    image: ImageSummary,
    placed: BTreeMap<Tag, Digest>,
    steps: Vec<Step>,
}

impl Build {
    fn new(version: &str) -> Self {
        let (version, base_digest) = (AppVersion::parse(version), Digest::of(b"base"));
        let image = ImageSummary {
            version: Some(version.clone()),
            ..ImageSummary::of(Digest::of(version.to_string().as_bytes()))
        };
        let extra_tags = ExtraTags::default();
        let claim = Claim {
            version,
            extra_tags,
            latest_for_snapshot: false,
            checksum_tag: None,
            base_name: String::new(),
            base_digest,
            overwrite: false,
            free_tags: Vec::new(),
        };
        Self { claim, image, placed: BTreeMap::new(), steps: vec![Step::Decide] }
    }

    fn advance(&mut self, repository: &mut Repository) {
        let tags: Vec<String> = repository.keys().map(Tag::to_string).collect();
        let mut view = View { tags: &tags, ..View::default() };
        let wanted = self.claim.tags().unwrap();
        for tag in repository.keys().chain(wanted.iter().map(|(_, tag)| tag)) {
            view.images.insert(tag.clone(), repository.get(tag).cloned().into());
        }
        match self.steps.remove(0) {
            Step::Decide => {
                let aurora = Tag::aurora_version(&self.claim.version, "1", "wingnut", "1").unwrap();
                let granted = wanted.into_iter().filter(|(role, tag)| {
                    decide(&self.claim, &self.image.digest, *role, tag, &view).unwrap() == Verdict::Write
                });
                let writes = std::iter::once(aurora).chain(granted.map(|(_, tag)| tag));
                self.steps.extend(writes.map(|tag| Step::Write(tag, Box::new(self.image.clone()))));
                self.steps.push(Step::LookAgain);
            }
            Step::Write(tag, image) => {
                self.placed.insert(tag.clone(), image.digest.clone());
                repository.insert(tag, *image);
            }
            Step::LookAgain => {
                for (role, tag) in wanted {
                    let placed = self.placed.get(&tag).unwrap_or(&self.image.digest);
                    if let Some(higher) = successor(&self.claim, placed, role, &tag, &view).unwrap() {
                        self.steps.push(Step::Write(tag, Box::new(repository[&higher].clone())));
                    }
                }
                if !self.steps.is_empty() {
                    self.steps.push(Step::LookAgain);
                }
            }
        }
    }
}

/// Runs the builds, letting `turns` choose whose request comes next; with none left they run one after another.
fn play(versions: &[String], turns: &[usize]) -> BTreeMap<String, String> {
    let mut repository = Repository::new();
    let mut builds: Vec<Build> = versions.iter().map(|version| Build::new(version)).collect();
    let mut turns = turns.iter();
    while !builds.is_empty() {
        let next = turns.next().unwrap_or(&0) % builds.len();
        builds[next].advance(&mut repository);
        builds.retain(|build| !build.steps.is_empty());
    }
    repository.into_iter().map(|(tag, image)| (tag.to_string(), image.version.unwrap().to_string())).collect()
}

/// What the tags must be, worked out without the rules: in ascending order, each release takes all of its tags.
fn expected(mut releases: Vec<([u64; 3], bool)>) -> BTreeMap<String, String> {
    releases.sort();
    let mut tags = BTreeMap::new();
    for (numbers @ [major, minor, patch], lts) in releases {
        let line = if lts { "_lts" } else { "" };
        let exact = format!("{major}.{minor}.{patch}{line}");
        let names =
            [format!("{exact}-b1-wingnut-1"), exact, format!("{major}.{minor}{line}"), format!("{major}{line}")];
        tags.extend(
            names.into_iter().chain((!lts).then(|| "latest".to_owned())).map(|name| (name, version(&(numbers, lts)))),
        );
    }
    tags
}

fn version(([major, minor, patch], lts): &([u64; 3], bool)) -> String {
    format!("{major}.{minor}.{patch}{}", if *lts { "+lts" } else { "" })
}

fn releases() -> impl Strategy<Value = Vec<([u64; 3], bool)>> {
    let number = || prop::sample::select(vec![0, 1, 2, 10]);
    prop::collection::vec(([number(), number(), number()], prop::bool::weighted(0.2)), 1..10)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_order_of_releases_ends_in_the_same_tags(releases in releases()) {
        prop_assert_eq!(play(&releases.iter().map(version).collect::<Vec<_>>(), &[]), expected(releases));
    }

    #[test]
    fn any_interleaving_of_releases_ends_in_the_same_tags(releases in releases(), turns in prop::collection::vec(0..100usize, 150)) {
        prop_assert_eq!(play(&releases.iter().map(version).collect::<Vec<_>>(), &turns), expected(releases));
    }

    #[test]
    fn any_interleaving_of_snapshot_builds_ends_on_the_newest(
        numbers in prop::collection::vec(1..30u8, 1..8),
        turns in prop::collection::vec(0..100usize, 100),
    ) {
        let build = |number: &u8| format!("SNAPSHOT-x-20260105.1015{number:02}-{number}");
        let tags = play(&numbers.iter().map(build).collect::<Vec<_>>(), &turns);
        let newest = build(numbers.iter().max().unwrap());
        prop_assert_eq!((&tags["x-SNAPSHOT"], &tags["SNAPSHOT-x"]), (&newest, &newest));
    }
}
