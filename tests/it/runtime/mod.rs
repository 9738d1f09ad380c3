//! Java images as they run: built by the real binary on real bases, and started in podman.

mod configuration;
pub mod fixtures;
pub mod java_versions;
mod logging;
mod manifest;
mod options;
mod probes;
mod properties;
mod resources;
mod restarts;
mod sample;
mod signals;
mod trust;
mod wingnut;
mod words;
