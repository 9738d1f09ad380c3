//! Architect builds container images from Delivery Bundles, without a daemon, and tags them with care.
//!
//! The command line is the interface, so this library offers [`run`] and nothing else. Data flows one way:
//! `cli` → `request` → `workflow` → `report`. A workflow reads through `maven`, `bundle` and `store`, and leaves its
//! decisions to `plan`, `tags` and `image`.

mod bundle;
mod checksum;
mod cli;
mod digest;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod http;
mod image;
mod json;
mod layer;
mod limits;
mod log;
mod maven;
mod metadata;
mod openshift;
mod plan;
mod problems;
mod report;
mod request;
mod sbom;
mod spool;
mod store;
mod tags;
mod text;
mod threads;
mod trust;
mod version;
mod workflow;

/// Runs the `architect` command with this process's arguments and environment.
pub fn run() -> std::process::ExitCode {
    cli::run().into()
}
