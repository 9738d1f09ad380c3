//! What a base holds, read from its layers. Nothing is run.
//!
//! Layers are applied one by one to a `Tree`, which remembers only what can bear on a start. `describe` then asks that
//! tree the questions whose answers are worth keeping. Only `--cds` needs the files themselves, in a `Root`.

mod describe;
pub mod entries;
mod file;
mod layer;
mod release;
mod root;
mod roots;
mod tree;

pub use describe::describe;
pub use file::NODE_TRUST_VARIABLE;
pub use layer::Reader;
pub use root::{Root, make_directory, set_mode, symlink};
pub use roots::{RootFile, Roots};
