//! Which tags an image gets. Everything here is pure; `policy` asks these rules, and `execute` writes the tags.

mod base_version;
mod claim;
pub mod earlier;
mod kind;
mod lookalikes;
mod newer_versions;
mod numbers;
mod rebase;
mod rerun;
mod role;
mod rules;
mod summary;
mod tag;
pub mod version;
mod view;
mod withdrawal;

pub use base_version::BaseVersion;
pub use claim::{Claim, PromotionSource, checksum_tag, floating_tags, own_name, release_tag};
pub use kind::{TagKind, TagKinds, builder_in, custom_tag, version_in};
pub use lookalikes::Lookalikes;
pub use numbers::numbers_in;
pub use rebase::Rebase;
pub use rerun::has_fresher_base;
pub use role::{ExtraTags, Role};
pub use rules::{decide, decide_custom, describe, higher_release, highest_left, outranking};
pub use summary::ImageSummary;
pub use tag::{Tag, UPGRADED, is_of_attachments, names_no_image, spell};
pub use view::{Named, Need, Verdict, View};
pub use withdrawal::{WITHDRAWAL_FORMAT, Withdrawal, WithdrawalKind, Withdrawals};
