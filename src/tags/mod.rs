//! Which tags an image gets. Everything here is pure; `workflow::publish` does the looking and writing.

mod claim;
pub mod earlier;
mod rivals;
mod rules;
#[cfg(test)]
mod simulation;
mod tag;

pub use claim::{Claim, ExtraTags, Role, release_tag};
pub use rules::{Need, Seen, Verdict, View, decide, describe, successor};
pub use tag::Tag;
