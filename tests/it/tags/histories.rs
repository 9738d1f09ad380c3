//! Seeded histories of builds, candidates, promotions, rebases and base changes, checked after every step.

use crate::support::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::collections::{BTreeMap, BTreeSet};

/// In rising order.
const VERSIONS: [&str; 5] = ["1.2.9", "1.2.10", "1.3.0", "1.10.0", "2.0.0"];

#[derive(Clone, Copy, Debug)]
enum Step {
    /// The base's tag moves, forwards or back.
    Base(usize),
    Build {
        version: usize,
        builder: usize,
    },
    /// A retried pod, pinned to a base that may be outdated.
    Retry {
        version: usize,
        base: usize,
    },
    Candidate(usize),
    /// These two choose among the tags that are there.
    Promote(prop::sample::Index),
    Rebase(prop::sample::Index),
}

fn step() -> impl Strategy<Value = Step> {
    let version = || 0..VERSIONS.len();
    prop_oneof![
        (0..3_usize).prop_map(Step::Base),
        (version(), 0..2_usize).prop_map(|(version, builder)| Step::Build { version, builder }),
        (version(), 0..3_usize).prop_map(|(version, base)| Step::Retry { version, base }),
        version().prop_map(Step::Candidate),
        any::<prop::sample::Index>().prop_map(Step::Promote),
        any::<prop::sample::Index>().prop_map(Step::Rebase),
    ]
}

struct History {
    offline: Offline,
    /// The digest of each base, and which of them the tag names.
    bases: Vec<String>,
    current_base: usize,
    released: BTreeSet<usize>,
}

impl History {
    fn new() -> Self {
        let offline = Offline::on(&Base::new("0"));
        let bases = ["0", "1", "2"].map(|version| Base::new(version).publish(&offline.base, &format!("v{version}")));
        Self { offline, bases: bases.into(), current_base: 0, released: BTreeSet::new() }
    }

    fn build(&self, version: usize, base: &str) -> Architect {
        let build = architect(["build", "--file", "-", "--from", base, "--output", &self.offline.output.name]);
        build.stdin(Bundle::java("orders", VERSIONS[version]).zip()).env("BUILDER_VERSION", "0")
    }

    fn take(&mut self, step: Step, turn: usize) {
        let Offline { base, output, .. } = &self.offline;
        let (candidates, real): (Vec<String>, Vec<String>) =
            output.tags().into_iter().partition(|tag| tag.contains("try"));
        let command = match step {
            Step::Base(n) => {
                self.current_base = n;
                return base.tag(&self.bases[n], "1");
            }
            Step::Build { version, builder } => {
                self.build(version, &base.at("1")).env("BUILDER_VERSION", builder.to_string())
            }
            Step::Retry { version, base: n } => self.build(version, &format!("{}@{}", base.at("1"), self.bases[n])),
            Step::Candidate(version) => {
                self.build(version, &base.at("1")).env("TAG_WITH", format!("{}-build-try-{turn}", VERSIONS[version]))
            }
            Step::Promote(which) if !candidates.is_empty() => {
                architect(["retag", &output.at(which.get::<String>(&candidates))])
            }
            Step::Rebase(which) if !real.is_empty() => architect(["rebase", &output.at(which.get::<String>(&real))]),
            Step::Promote(_) | Step::Rebase(_) => return,
        };
        let report = command.env("SOURCE_DATE_EPOCH", turn.to_string()).json();
        if !matches!(step, Step::Candidate(_)) {
            self.released.extend(VERSIONS.iter().position(|version| report["appVersion"] == *version));
        }
    }

    fn check(&self, before: &BTreeMap<String, String>) -> Result<(), TestCaseError> {
        let (output, after) = (&self.offline.output, self.offline.output.state());
        let is_on_current_base =
            |image: &Image| image.env("BASE_IMAGE_VERSION") == Some(&self.current_base.to_string());
        for (tag, digest) in before.iter().filter(|(tag, digest)| after[*tag] != **digest) {
            prop_assert!(!tag.contains("-b"), "the fixed tag {tag} changed");
            let (old, new) = (output.image(digest), output.image(tag));
            let is_same_version = old.env("APP_VERSION") == new.env("APP_VERSION");
            prop_assert!(
                !(is_same_version && is_on_current_base(&old)) || is_on_current_base(&new),
                "{tag} lost its base"
            );
        }
        let mut expected = BTreeMap::new();
        for version in self.released.iter().map(|&n| VERSIONS[n]) {
            let (minor, major) = (version.rsplit_once('.').unwrap().0, version.split_once('.').unwrap().0);
            prop_assert_eq!(output.image(version).env("APP_VERSION").map(str::to_owned), Some(version.to_owned()));
            expected.extend([version, minor, major, "latest"].map(|tag| (tag.to_owned(), after[version].clone())));
        }
        prop_assert_eq!(after.into_iter().filter(|(tag, _)| !tag.contains("-b")).collect::<BTreeMap<_, _>>(), expected);
        Ok(())
    }
}

#[test]
fn no_history_changes_an_aurora_version_or_leaves_a_floating_tag_off_its_highest_release() {
    let config = Config {
        cases: 4,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 25), |steps| {
        let mut history = History::new();
        for (turn, step) in steps.into_iter().enumerate() {
            let before = history.offline.output.state();
            history.take(step, turn);
            history.check(&before)?;
        }
        Ok(())
    });
    outcome.unwrap();
}
