//! Tests that drive the real binary against real servers. One test binary, so that fixtures are built once.

#[path = "../support/mod.rs"]
mod support;

mod faults;
mod maven;
mod registry;
mod runtime;
