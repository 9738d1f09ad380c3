//! Finds the images that `status`, `rebase` and `find` work on, each once however many names it has.

mod recorded_base;
mod repositories;
mod request;
mod survey;

pub use recorded_base::BaseRegistry;
pub use request::{BaseFilter, Selection, Shard, Target};
pub use survey::{Chosen, survey};
