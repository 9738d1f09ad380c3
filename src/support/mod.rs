//! What every step needs, and that knows nothing of images or bundles.

pub mod checksum;
pub mod deadline;
pub mod digest;
pub mod directory;
pub mod error;
pub mod json;
pub mod key_text;
pub mod limits;
pub mod log;
pub mod problems;
pub mod process;
pub mod sandbox;
pub mod secrets;
pub mod shared;
pub mod spool;
pub mod stamp;
pub mod stderr;
pub mod system;
pub mod text;
pub mod threads;
pub mod words;
