//! The commands and options around a build.

mod check;
mod dry_run;
mod events;
mod help;
mod inspect;
mod output;
mod outputs_on_disk;
mod sbom;

use crate::support::*;

/// Whether the registry got any request that could change it.
fn wrote(world: &World) -> bool {
    world.registry_proxy.log().iter().any(|seen| !["GET", "HEAD"].contains(&seen.request.method.as_str()))
}
