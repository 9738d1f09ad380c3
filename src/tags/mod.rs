//! Which tags an image gets. Everything here is pure; `policy` asks these rules, and `execute` writes the tags.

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
mod summary;
mod tag;
pub mod version;
mod view;

pub use base_version::BaseVersion;
pub use claim::{Claim, checksum_tag, release_tag};
pub use kind::{TagKind, TagKinds, builder_in, custom_tag, version_in};
pub use lookalikes::Lookalikes;
pub use rebase::Rebase;
pub use role::{ExtraTags, Role};
pub use rules::{decide, decide_custom, decide_promoted, describe, has_fresher_base, successor};
pub use summary::ImageSummary;
pub use tag::{Tag, is_of_attachments, spell};
pub use view::{Named, Need, Verdict, View};
