//! Java images as they run: built by the real binary on real bases, and started in podman.

mod configuration;
mod fixtures;
mod java_versions;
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
