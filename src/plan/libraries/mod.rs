//! Finds the libraries and classes in an image's files, however deep in archives they lie.
//!
//! The SBOM, `find`, `audit` and upgrades all read with this, so that they give the same answers.

mod allowance;
mod families;
mod identity;
mod inventory;
mod library;
mod maven_order;
mod query;
mod range;
mod scanner;
mod tar_file;

pub use inventory::{ImageLibraries, Inventory, LayerOf};
pub use library::{Ecosystem, Gap, Library, NESTED};
pub use query::{LibraryMatch, Query, Uncertainty, may_be_in, words};
pub use range::compare;
pub use scanner::Scanner;
