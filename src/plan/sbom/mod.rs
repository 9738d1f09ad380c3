//! A CycloneDX document of the jars and npm packages in a bundle.
//!
//! It holds no time or serial number and says nothing of the base, so one bundle always gives the same bytes, and a
//! rebased image can keep it.

mod bundle;
mod properties;
mod read;
mod write;

pub use bundle::inventory;
pub use read::complete_list;
#[cfg(any(test, fuzzing))]
pub use write::document;
pub use write::of_build;
