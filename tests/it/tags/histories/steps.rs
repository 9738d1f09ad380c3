//! Chooses each step from a seed, among those that make sense after the steps before it.

use super::model::{From, Model, Name, Step, Version, is_aurora, is_candidate};
use crate::support::noise;

const VERSIONS: [Version; 4] = [[1, 2, 9], [1, 2, 10], [1, 10, 0], [2, 0, 0]];
const EXTRA_TAGS: [&str; 4] = ["patch", "patch,minor", "major,latest", "none"];
const ALL_TAGS: &str = "patch,minor,major,latest";
pub const BASE_TAGS: [u8; 2] = [1, 2];

/// The versions of the base that a base tag can name, oldest first.
pub fn bases_of(base_tag: u8) -> [u8; 3] {
    [0, 1, 2].map(|patch| base_tag * 10 + patch)
}

pub struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    pub fn new(seed: u32) -> Self {
        Self(noise(&seed.to_string(), 4096).into_iter())
    }

    pub fn below(&mut self, limit: usize) -> usize {
        usize::from(self.0.next().unwrap()) % limit
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn tag(&mut self, model: &Model, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        let tags: Vec<&String> = model.tags.keys().filter(|tag| is_wanted(tag)).collect();
        (!tags.is_empty()).then(|| self.pick(&tags).clone())
    }

    fn from(&mut self) -> From {
        let base_tag = self.pick(&[1, 1, 2]);
        From { base_tag, pin: self.one_in(3).then(|| self.pick(&bases_of(base_tag))) }
    }

    fn name(&mut self, model: &Model) -> Option<Name> {
        match self.below(8) {
            0 => self.tag(model, is_aurora).map(Name::DigestOf),
            1 | 2 => self.tag(model, is_aurora).map(Name::Tag),
            3 => self.tag(model, |tag| is_candidate(tag) || tag == "production").map(Name::Tag),
            _ => self.tag(model, |tag| !is_aurora(tag) && !is_candidate(tag)).map(Name::Tag),
        }
    }

    pub fn step(&mut self, model: &Model, turn: usize) -> Step {
        std::iter::repeat_with(|| self.try_step(model, turn)).flatten().next().unwrap()
    }

    fn try_step(&mut self, model: &Model, turn: usize) -> Option<Step> {
        Some(match self.below(20) {
            0..3 => {
                let base_tag = self.pick(&[1, 1, 2]);
                let base = Some(self.pick(&bases_of(base_tag))).filter(|base| model.bases[&base_tag] != *base)?;
                Step::MoveBase { base_tag, base }
            }
            3 => Step::SetByHand { tag: "production".into(), aurora: self.tag(model, is_aurora)? },
            4 | 5 => {
                let tag = self.tag(model, |tag| ["latest", "1", "2", "1.2"].contains(&tag))?;
                let aurora =
                    self.tag(model, |old| is_aurora(old) && model.tags[old].version < model.tags[&tag].version)?;
                Step::SetByHand { tag, aurora }
            }
            6..11 => Step::Build {
                version: self.pick(&VERSIONS),
                builder: self.pick(&[1, 1, 2]),
                from: self.from(),
                extra_tags: if self.one_in(3) { self.pick(&EXTRA_TAGS) } else { ALL_TAGS },
                tag_with: self.one_in(5).then(|| format!("try-{turn}")),
            },
            // A retried pod: the same build, on whatever base it had found.
            11 => {
                let old = model.tags[&self.tag(model, |tag| !is_aurora(tag))?];
                let from = From { base_tag: old.base_tag, pin: Some(self.pick(&bases_of(old.base_tag))) };
                Step::Build { version: old.version, builder: old.builder, from, extra_tags: ALL_TAGS, tag_with: None }
            }
            12 => Step::Promote(self.tag(model, is_candidate)?),
            _ => Step::Rebase {
                names: (0..self.pick(&[1, 1, 2, 4])).map(|_| self.name(model)).collect::<Option<_>>()?,
                from: self.one_in(3).then(|| self.from()),
                jobs: self.pick(&[1, 8]),
            },
        })
    }
}
