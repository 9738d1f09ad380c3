//! Tests that drive the real binary against real servers. One test binary, so that fixtures are built once.

#[path = "../support/mod.rs"]
mod support;

mod bundle;
mod commands;
mod doozer;
mod faults;
mod find;
mod fleet;
mod image;
mod install;
mod maven;
mod openshift;
mod registry;
mod released;
mod reuse;
mod runtime;
mod start_check;
mod structure;
mod tags;
mod web;
