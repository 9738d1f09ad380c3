//! Tests that drive the real binary against real servers. One test binary, so that fixtures are built once.

#[path = "../support/mod.rs"]
mod support;

mod artifacts;
mod audit;
mod bundle;
mod cds;
mod commands;
mod corpus;
mod doozer;
mod faults;
mod find;
mod fleet;
mod image;
mod install;
mod kubernetes;
mod manual;
mod maven;
mod openshift;
mod peers;
mod pipelines;
mod plugins;
mod ports;
mod registry;
mod released;
mod reuse;
mod runtime;
mod signing;
mod start_check;
mod structure;
mod tags;
mod upgrade;
mod web;

/// Its name sorts first, so they are compiled beside other tests, and not while every thread waits for them.
#[test]
fn a_binary_of_each_release_is_built() {
    assert!(released::binaries::RELEASES.iter().all(|release| release.version != env!("CARGO_PKG_VERSION")));
}
