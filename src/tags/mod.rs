//! Which tags an image gets. Everything here is pure; `commands::publish` does the looking and writing.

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

pub use claim::{Claim, checksum_tag, release_tag};
pub use kind::{TagKinds, free_tag};
pub use lookalikes::Lookalikes;
pub use rebase::Rebase;
pub use role::{ExtraTags, Role};
pub use rules::{decide, decide_free, decide_promoted, describe, successor};
pub use summary::ImageSummary;
pub use tag::{Tag, is_of_attachments};
pub use view::{Named, Need, Verdict, View};
