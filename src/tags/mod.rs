//! Which tags an image gets. Everything here is pure; `commands::publish` does the looking and writing.

mod claim;
pub mod earlier;
mod newer_versions;
mod role;
mod rules;
#[cfg(test)]
mod simulation;
mod summary;
mod tag;
pub mod version;

pub use claim::{Claim, release_tag};
pub use role::{ExtraTags, Role};
pub use rules::{Need, Verdict, View, decide, describe, successor};
pub use summary::ImageSummary;
pub use tag::Tag;
