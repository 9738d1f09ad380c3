//! Finds the images that `status`, `rebase` and `find` work on, each once however many names it has.
//!
//! `coverage`, `exclusion` and `standing` decide, and do no I/O.

mod chosen;
mod coverage;
mod exclusion;
mod only_base;
mod pin;
mod reader;
mod recorded_base;
mod repositories;
mod request;
pub mod standing;
mod survey;

pub use chosen::{Chosen, LeftOut, Omissions};
pub use exclusion::Exclusion;
pub use pin::pin_of;
pub use recorded_base::BaseRegistry;
pub use request::{BaseFilter, Selection, Shard, Target};
pub use survey::survey;
