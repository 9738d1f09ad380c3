//! The start check's reading: gets a base's facts the cheapest way, and works out what older images need and have.

mod earlier;
mod examine;
mod guard;

pub use examine::{Examined, base_facts, examine, examine_published};
pub use guard::{Mode, StartCheck};
