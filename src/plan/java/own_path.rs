//! A direct launch finds `java` along the image's `PATH`, which the user may have replaced.

use super::direct;
use crate::image::record::{BaseFacts, PlatformFacts};
use crate::input::metadata::Metadata;
use crate::plan::added::Added;
use crate::support::error::{Result, input};

/// Where the runtime will look. `None` unless the launch is direct and the `PATH` is the user's.
pub fn places_of_java(metadata: &Metadata) -> Option<Vec<String>> {
    let path = metadata.docker.env.get("PATH").filter(|_| direct::is_asked(&metadata.java))?;
    Some(path.0.split(':').map(|directory| format!("{}/java", directory.trim_end_matches('/'))).collect())
}

/// Of a directory that is not on the base's own `PATH`, nothing may be known, and then it passes.
pub fn check_java_on_path(metadata: &Metadata, added: Option<&Added>, base: &BaseFacts) -> Result<()> {
    let Some(places) = places_of_java(metadata) else { return Ok(()) };
    let is_added = |place: &String| added.is_some_and(|it| it.layer.nodes.contains_key(place.trim_start_matches('/')));
    let lacks = |facts: &PlatformFacts| {
        places.iter().all(|place| facts.has_looked_at(place) && !facts.programs.contains_key(place) && !is_added(place))
    };
    if base.platforms.values().any(lacks) {
        return Err(input!(
            "a direct launch looks for java on the PATH that the image is given, and the base has none there. Add Java's directory to it."
        ));
    }
    Ok(())
}
