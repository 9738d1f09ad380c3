//! Finds the libraries and classes in an application's files, however deep in archives they lie.
//!
//! The SBOM and `find` both read with this, so that an SBOM and the layers that it describes give the same answers.

mod archive;
mod identity;
mod library;
mod scanner;

pub use library::{Ecosystem, Gap, Library, NESTED};
pub use scanner::Scanner;
