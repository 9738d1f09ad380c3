//! The stages that an input got past. The tests count them, so that no target only ever meets a first check.

#[derive(Debug, Default)]
pub struct Reached(pub(super) Vec<&'static str>);

impl Reached {
    pub(super) fn note(&mut self, stage: &'static str, passed: bool) {
        self.0.extend(passed.then_some(stage));
    }
}
