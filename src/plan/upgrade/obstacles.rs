//! Why a library cannot be replaced in an image.

use std::fmt;

use crate::image::RecordedBuild;
use crate::plan::libraries::{Ecosystem, Inventory, Library};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Base,
    Npm,
    Folded,
    Nested,
    Indexed,
    Application,
}

/// What holds for all libraries of one image.
pub struct Obstacles<'a> {
    application: Option<&'a str>,
    is_indexed: bool,
}

impl<'a> Obstacles<'a> {
    pub fn new(build: &'a RecordedBuild, application: &Inventory) -> Self {
        // Quarkus lists each jar's packages when it builds, and generates classes from them.
        let is_quarkus =
            |library: &Library| library.group.as_deref() == Some("io.quarkus") && library.name == "quarkus-core";
        let is_indexed = application.libraries.iter().any(|library| is_quarkus(library));
        Self { application: build.bundle.artifact.as_deref(), is_indexed }
    }

    pub fn of(&self, library: &Library, is_in_base: bool) -> Option<Obstacle> {
        let all = [
            (is_in_base, Obstacle::Base),
            (library.ecosystem == Ecosystem::Npm, Obstacle::Npm),
            (library.is_folded || library.sha256.is_none(), Obstacle::Folded),
            (!library.is_own_jar(), Obstacle::Nested),
            (self.is_indexed, Obstacle::Indexed),
            (self.application == Some(&library.name), Obstacle::Application),
        ];
        all.into_iter().find_map(|(holds, obstacle)| holds.then_some(obstacle))
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Base => "is in the base, and needs a new base",
            Self::Npm => "is an npm package, and needs a new build",
            Self::Folded => "is folded in among other classes, and needs a new build",
            Self::Nested => "is inside another archive, and needs a new build",
            Self::Indexed => "is in the index that Quarkus has made, and needs a new build",
            Self::Application => "is the application itself, and needs a new release",
        })
    }
}
