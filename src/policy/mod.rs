//! Every decision about a repository, as a pure function of a `Snapshot`. Nothing here waits, reads or writes.

pub mod audit;
pub mod coverage;
pub mod immutability;
mod intent;
pub mod publication;
pub mod rebase;
pub mod replacement;
pub mod reuse;
pub mod rollback;
#[cfg(test)]
mod samples;
#[cfg(test)]
mod simulation;
mod snapshot;
pub mod staleness;
pub mod start;
pub mod successor;
pub mod trust;
pub mod unfollowed;
pub mod upgrades;
pub mod withdrawal;

pub use intent::{Choices, Droppable, Goal, Intent};
pub use snapshot::{Decision, Keys, Missing, Snapshot, Stop};
pub use trust::Trusted;
