//! A jar that is to take another's place, and what that changes in a layer, in the image's needs and in its SBOM.

use std::sync::Arc;

use super::choice::{Target, classifier, major};
use super::classes::Classes;
use crate::image::layer::LayerSpec;
use crate::image::record::Upgrades;
use crate::input::bundle::{self, Content, Jar, Node};
use crate::plan::libraries::{Ecosystem, Gap, Inventory, Library, Scanner, compare};
use crate::plan::{ImagePlan, JarName};
use crate::support::digest::{Hashed, Hasher};
use crate::support::error::{Result, input};

pub struct NewJar {
    pub target: Target,
    pub content: Content,
    pub classes: Classes,
    /// Itself and what it holds, with paths that start with its own name.
    inventory: Inventory,
    /// Its manifest's.
    stated_version: Option<String>,
}

/// A path in the image, and the jar to put there.
pub type Swap = (String, Arc<NewJar>);

pub fn sha256_of(content: &Content) -> Result<String> {
    let mut hasher = Hasher::default();
    content.hash_into(&mut hasher).map(|()| hasher.finish().hex().to_owned())
}

impl NewJar {
    /// Without `known`, the jar must say what it is.
    pub fn read(name: &str, content: Content, known: Option<Target>) -> Result<Self> {
        let mut jar = Jar::open_whole(&content)?;
        let stated_version = jar.manifest().unwrap_or_default().get("Implementation-Version").map(str::to_owned);
        bundle::check_file(name, &content).and_then(|()| bundle::check_entries(&content))?;
        let (classes, mut scanner) = (Classes::of_jar(name, jar)?, Scanner::new(None));
        let libraries = scanner.scan(name, content.size(), content.reader()?)?;
        let target = Target { sha256: sha256_of(&content)?, ..known.map_or_else(|| identify(name, &libraries), Ok)? };
        Ok(Self {
            target,
            content,
            classes,
            stated_version,
            inventory: Inventory::new(libraries, scanner.gaps, Default::default()),
        })
    }

    /// For one that the user has given. A jar that has been in an image is taken as it is.
    pub fn checked(self) -> Result<Self> {
        let Target { version, .. } = &self.target;
        if compare(Ecosystem::Maven, version, version).is_none() {
            return Err(input!(
                "its version {version:?} starts with no number, so no version is below it. Give a release."
            ));
        }
        if let Some(lower) = self.lower_version() {
            return Err(input!("it says itself that it is version {lower:.100}, and not {version}. Get the real one."));
        }
        match &self.classes.damaged {
            Some(class) => Err(input!("{class} in it is no sound class. Download the jar again.")),
            None => Ok(self),
        }
    }

    /// Many manifests have a number that is not the release's, so only one of the same form counts.
    fn lower_version(&self) -> Option<&str> {
        let Target { artifact, version, .. } = &self.target;
        let own = self.inventory.libraries.iter().filter(|it| it.path == self.classes.path && it.name == *artifact);
        let form = |version| (major(version), version.matches('.').count());
        let stated = self.stated_version.as_deref().filter(|stated| form(stated) == form(version));
        let is_lower = |other: &&str| compare(Ecosystem::Maven, other, version).is_some_and(|order| order.is_lt());
        own.filter(|it| it.group.is_some() && !it.is_inferred)
            .filter_map(|it| it.version.as_deref())
            .chain(stated)
            .find(is_lower)
    }
}

/// Tells the start check of later rebases which Java the plan's new jars need.
pub fn note_needs(plan: &mut ImagePlan, swaps: &[Swap]) {
    let Some(need) = plan.needs.as_mut().and_then(|needs| needs.java.as_mut()) else { return };
    need.upgraded.retain(|path, _| swaps.iter().all(|(swapped, _)| swapped != path));
    let upgraded = swaps.iter().filter(|(path, _)| plan.build.upgrades.at(path).is_some());
    need.upgraded.extend(upgraded.filter_map(|(path, jar)| Some((path.clone(), jar.classes.java()?))));
}

/// A file may have been renamed, so its only `pom.properties` counts whatever it is called.
fn identify(name: &str, libraries: &[Library]) -> Result<Target> {
    let own = libraries.iter().find(|it| !it.is_folded && it.path == name);
    let poms = Vec::from_iter(libraries.iter().filter(|it| it.is_folded && !it.is_inferred && it.path == name));
    let library = match (own, &poms[..]) {
        (Some(own), [only]) if own.name == only.name || JarName::parse(name).version.is_empty() => Some(*only),
        _ => own,
    };
    let Some((library, version)) = library.and_then(|it| Some((it, it.version.clone()?))) else {
        return Err(input!(
            "it does not say which version it is. Name it like log4j-core-2.17.1.jar, or give its coordinates."
        ));
    };
    let (group, artifact, classifier) =
        (library.group.clone(), library.name.clone(), classifier(name, &version).to_owned());
    Ok(Target { group, artifact, version, classifier, sha256: String::new() })
}

/// Each file keeps its mode. A path that the layer does not have is passed over.
pub fn swap_in(layer: &mut LayerSpec, swaps: &[Swap]) {
    let modes = Vec::from_iter(
        layer
            .entries()
            .filter_map(|(path, node)| Some((swaps.iter().find(|(swapped, _)| swapped[1..] == path)?, node.mode()))),
    );
    for ((path, jar), mode) in modes {
        layer.nodes.insert(path[1..].to_owned(), Node::BaseFile { mode, content: jar.content.clone() });
    }
}

/// The libraries of an application after these swaps, which give it these `upgrades`.
pub fn with_swaps(mut inventory: Inventory, swaps: &[Swap], upgrades: &Upgrades) -> Inventory {
    // A Doozer bundle's SBOM has other paths than its image.
    let was_replaced =
        |it: &&Arc<Library>| upgrades.jars.iter().any(|jar| it.sha256.as_ref() == Some(&jar.replaced.sha256));
    let replaced =
        inventory.libraries.iter().filter(was_replaced).filter(|it| it.is_own_jar()).map(|it| it.path.clone());
    let gone = Vec::from_iter(swaps.iter().map(|(path, _)| path.clone()).chain(replaced));
    inventory.hide(&gone);
    for (path, jar) in swaps {
        let moved = |inside: &str| format!("{path}{}", &inside[jar.classes.path.len()..]);
        inventory.libraries.extend(jar.inventory.libraries.iter().map(|library| {
            let mut library = Library { path: moved(&library.path), ..(**library).clone() };
            if library.is_own_jar() && library.group.is_none() {
                let Target { group, artifact, version, .. } = jar.target.clone();
                library = Library { group, name: artifact, version: Some(version), ..library };
            }
            Arc::new(library)
        }));
        inventory.gaps.extend(jar.inventory.gaps.iter().map(|gap| Gap { path: moved(&gap.path), ..gap.clone() }));
    }
    inventory.settled(upgrades)
}
