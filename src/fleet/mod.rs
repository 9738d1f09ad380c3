//! Work on many images: which ones a pattern means, what is read of each, and the events that tell of the work.

pub mod events;
mod finder;
pub mod search;
pub mod selection;
mod signature;

pub use finder::Finder;
pub use signature::SignatureStatus;
