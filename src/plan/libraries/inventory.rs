//! The libraries of a layer, and of layers that lie on each other.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::sync::Arc;

use super::identity::is_java_archive;
use super::library::{Gap, Library, NESTED};
use super::scanner::Scanner;
use crate::image::contents::entries::{self, OPAQUE, WHITEOUT};
use crate::image::record::Upgrades;
use crate::input::known_libraries::{self, Coordinates, KnownLibraries};
use crate::plan::wrapper::APPLICATION;
use crate::support::error::{Kind, Result, input};
use crate::support::limits;

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub libraries: Vec<Arc<Library>>,
    /// The paths of the classes that were looked out for.
    pub classes: Vec<String>,
    pub gaps: Vec<Gap>,
    /// What a build tool has said of the jars, which may be in other layers.
    pub known: KnownLibraries,
    /// The paths that this layer deletes or replaces, with all that is below them.
    hidden: Vec<String>,
}

#[derive(Default)]
pub struct ImageLibraries {
    pub application: Inventory,
    pub base: Inventory,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LayerOf {
    Application,
    /// Only its jars are read. The rest is a system's packages, which scanners know better.
    Base,
}

impl Inventory {
    pub fn new(libraries: Vec<Library>, gaps: Vec<Gap>, known: KnownLibraries) -> Self {
        Self { libraries: libraries.into_iter().map(Arc::new).collect(), gaps, known, ..Self::default() }
    }

    /// `name` is the layer's, and `class` is a simple name to look out for. An error is this machine's.
    pub fn of_layer(name: &str, layer: impl Read, owner: LayerOf, class: Option<&str>) -> Result<Self> {
        let (mut scanner, mut found, mut hidden_bytes) = (Scanner::new(class), Self::default(), 0);
        let known_path = format!("{APPLICATION}/{}", known_libraries::PATH);
        let outcome = entries::for_each(layer, &mut 0, |entry| {
            let path = format!("/{}", entries::name(entry));
            if let Some(hidden) = hidden_by(&path).filter(|_| owner == LayerOf::Base) {
                hidden_bytes += (size_of::<String>() + hidden.len()) as u64;
                found.hidden.push(hidden);
            }
            if hidden_bytes > limits::SCAN_FINDINGS_BYTES {
                return Err(input!("it deletes or replaces more files than can be remembered"));
            }
            let is_wanted = owner == LayerOf::Application || is_java_archive(&path);
            match entry.size() {
                _ if !is_wanted || !entry.header().entry_type().is_file() => {}
                _ if path == known_path => found.known = known_libraries::read(entry),
                size => {
                    found.libraries.extend(scanner.scan(&path, size, entries::Sound(entry))?.into_iter().map(Arc::new))
                }
            }
            Ok(())
        });
        match outcome {
            Err(error) if error.kind == Kind::Input => {
                scanner.gaps.push(Gap { path: name.to_owned(), reason: error.message })
            }
            other => other?,
        }
        Ok(Self { classes: scanner.classes, gaps: scanner.gaps, ..found })
    }

    /// Puts a later layer on top.
    pub fn add(&mut self, upper: &Self) {
        self.hide(&upper.hidden);
        self.libraries.extend_from_slice(&upper.libraries);
        self.classes.extend_from_slice(&upper.classes);
        self.gaps.extend_from_slice(&upper.gaps);
        self.known.extend(upper.known.clone());
    }

    /// Leaves out what is at these paths, below them or inside them.
    pub fn hide(&mut self, paths: &[impl AsRef<str>]) {
        let hidden: HashSet<&str> = paths.iter().map(AsRef::as_ref).collect();
        let stays = |path: &str| {
            let file = path.split(NESTED).next().unwrap_or_default();
            hidden.is_empty()
                || !hidden.contains(file) && !file.match_indices('/').any(|(end, _)| hidden.contains(&file[..end]))
        };
        self.libraries.retain(|library| stays(&library.path));
        self.classes.retain(|path| stays(path));
        self.gaps.retain(|gap| stays(&gap.path));
    }

    /// Once all layers are in. An upgrade knows best what a jar is, then the build tool, and then the jar.
    pub fn settled(mut self, upgrades: &Upgrades) -> Self {
        let known = std::mem::take(&mut self.known);
        for library in self.libraries.iter_mut().filter(|library| library.is_own_jar()) {
            let relative = library.path.strip_prefix(APPLICATION).and_then(|path| path.strip_prefix('/'));
            let (group, name, version, replaced) =
                match (upgrades.at(&library.path), relative.and_then(|path| known.get(path))) {
                    (Some(it), _) => (it.group.as_ref(), &it.artifact, &it.version, Some(it.replaced.version.clone())),
                    (_, Some(Coordinates { group, artifact, version })) => (Some(group), artifact, version, None),
                    _ => continue,
                };
            let (group, name, version) = (group.cloned(), name.clone(), Some(version.clone()));
            *library = Arc::new(Library { group, name, version, replaced, is_inferred: false, ..(**library).clone() });
        }
        // Of what is said of one library in one place, the jar itself comes first, then a version, and last a guess.
        self.libraries.sort_by_key(|library| (library.is_folded, library.version.is_none()));
        let mut versions = HashMap::<_, Vec<_>>::new();
        self.libraries.retain(|library| {
            let is_loose =
                library.is_folded && [".class", "/pom.properties"].iter().any(|it| library.path.ends_with(it));
            let place = if is_loose { String::new() } else { library.path.clone() };
            let seen = versions.entry((place, library.group.clone(), library.name.clone())).or_default();
            let is_told = library.version.is_none() && !seen.is_empty() || !is_loose && seen.contains(&library.version);
            seen.push(library.version.clone());
            !(library.is_folded && is_told)
        });
        self.libraries.sort_unstable();
        self.gaps.sort_unstable();
        self
    }
}

impl ImageLibraries {
    pub fn new(application: Inventory, mut base: Inventory) -> Self {
        base.hide(&Vec::from_iter(application.libraries.iter().map(|library| library.file())));
        Self { application, base }
    }

    /// Adds what another platform of the image has.
    pub fn join(&mut self, other: &Self) {
        fn once<T: Ord>(all: &mut Vec<T>) {
            all.sort_unstable();
            all.dedup();
        }
        for (own, other) in [(&mut self.application, &other.application), (&mut self.base, &other.base)] {
            own.add(other);
            once(&mut own.libraries);
            once(&mut own.classes);
            once(&mut own.gaps);
        }
    }

    /// Each with whether it is the base's.
    pub fn libraries(&self) -> impl Iterator<Item = (&Arc<Library>, bool)> {
        self.application.libraries.iter().map(|it| (it, false)).chain(self.base.libraries.iter().map(|it| (it, true)))
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.application.gaps.iter().chain(&self.base.gaps)
    }
}

/// What an entry of a layer takes away from those below.
fn hidden_by(path: &str) -> Option<String> {
    match entries::split(path) {
        (directory, OPAQUE) => Some(directory.to_owned()),
        (directory, name) => match name.strip_prefix(WHITEOUT) {
            Some(name) => Some(format!("{directory}/{name}")),
            None => is_java_archive(path).then(|| path.to_owned()),
        },
    }
}
