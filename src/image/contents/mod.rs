//! What a base holds, read from its layers. Nothing is run.
//!
//! Layers are applied one by one to a `Tree`, which remembers only what can bear on a start. `describe` then asks that
//! tree the questions whose answers are worth keeping.

mod describe;
mod file;
mod layer;
mod tree;

pub use describe::describe;
pub use layer::Reader;
