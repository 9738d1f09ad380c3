//! Which tags an image gets. Everything here is pure; `commands::publish` does the looking and writing.

mod base_version;
mod claim;
pub mod earlier;
mod kind;
mod lookalikes;
mod newer_versions;
mod numbers;
mod rebase;
mod role;
mod rules;
#[cfg(test)]
mod simulation;
mod summary;
mod tag;
pub mod version;
mod view;

pub use base_version::BaseVersion;
pub use claim::{Claim, checksum_tag, release_tag};
pub use kind::{TagKind, TagKinds, builder_in, free_tag};
pub use lookalikes::Lookalikes;
pub use rebase::Rebase;
pub use role::{ExtraTags, Role};
pub use rules::{decide, decide_free, decide_promoted, describe, successor};
pub use summary::ImageSummary;
pub use tag::{Tag, is_of_attachments, spell};
pub use view::{Named, Need, Verdict, View};
