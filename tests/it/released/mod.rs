//! What every release promises: its images stay usable, and its flags and JSON fields stay.
//!
//! The old binaries themselves say what must hold. Today's may add to it, so no test here compares a whole report,
//! counts layers or reads stderr.

pub mod binaries;
mod help;
mod images;
mod reports;
mod schema;
mod start_check;
mod stored;
mod versions;
mod written;
