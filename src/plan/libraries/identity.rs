//! Tells which library a file is, from its name and from what it says of itself.

use serde::Deserialize;
use serde_json::Value;

use super::families::Packages;
use super::library::{Ecosystem, Library};
use super::maven_order;
use crate::input::jar_manifest::JarManifest;
use crate::input::pom::Pom;
use crate::plan::JarName;
use crate::support::text;

const JAVA_ARCHIVES: [&str; 9] = ["jar", "war", "ear", "sar", "par", "nar", "aar", "hpi", "jpi"];
const NAME_ATTRIBUTES: [&str; 5] =
    ["Bundle-SymbolicName", "Automatic-Module-Name", "Implementation-Title", "Bundle-Name", "Extension-Name"];
const VERSION_ATTRIBUTES: [&str; 2] = ["Implementation-Version", "Bundle-Version"];

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn is_java_archive(path: &str) -> bool {
    // macOS keeps a file's attributes in a second one, with this prefix.
    !file_name(path).starts_with("._")
        && path.rsplit_once('.').is_some_and(|(_, end)| JAVA_ARCHIVES.iter().any(|it| it.eq_ignore_ascii_case(end)))
}

/// The name under which npm installed the package that `path` describes.
pub fn installed_as(path: &str) -> Option<String> {
    let directory = path.strip_suffix("/package.json")?;
    match directory.rsplit('/').take(3).collect::<Vec<_>>()[..] {
        [name, "node_modules", ..] => Some(name.to_owned()),
        [name, scope, "node_modules"] if scope.starts_with('@') => Some(format!("{scope}/{name}")),
        _ => None,
    }
}

/// A package whose `package.json` makes no sense is still known by its directory.
pub fn npm_package(path: &str, json: &[u8]) -> Option<Library> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Package {
        name: Value,
        version: Value,
    }
    let package: Package = serde_json::from_str(&text::decode(json).unwrap_or_default()).unwrap_or_default();
    let installed = installed_as(path);
    let name = package.name.as_str().or(installed.as_deref())?;
    let other_names = installed.iter().filter(|installed| *installed != name).cloned().collect();
    Some(Library { other_names, ..Library::new(path, Ecosystem::Npm, name, package.version.as_str()) })
}

/// The library that the `pom.properties` at `path` describes.
pub fn maven_artifact(path: &str, pom: &[u8]) -> Option<Library> {
    let Pom { group, artifact, version } = Pom::read(path, pom)?;
    Some(Library { group, is_folded: true, ..Library::new(path, Ecosystem::Maven, &artifact, version.as_deref()) })
}

/// The archive at `path`. Of its `poms`, one may be its own. Those that are left were folded into it.
pub fn java_archive(path: &str, manifest: &JarManifest, packages: &Packages, poms: &mut Vec<Library>) -> Library {
    poms.iter_mut().for_each(|pom| path.clone_into(&mut pom.path));
    poms.sort_unstable();
    poms.dedup();
    let own: Vec<usize> = (0..poms.len()).filter(|&index| is_named_after(file_name(path), &poms[index])).collect();
    match own[..] {
        [index] => Library { is_folded: false, ..poms.remove(index) },
        _ => by_name_and_manifest(path, manifest, packages),
    }
}

/// Only one of a known family gets a group: a wrong one would hide real advisories.
fn by_name_and_manifest(path: &str, manifest: &JarManifest, packages: &Packages) -> Library {
    let JarName { library, version } = JarName::parse(path);
    let mut stated = VERSION_ATTRIBUTES.iter().filter_map(|name| manifest.get(name)?.split(' ').next());
    let stated = stated.find(|version| version.starts_with(|letter: char| letter.is_ascii_digit()));
    let names = NAME_ATTRIBUTES.iter().filter_map(|name| manifest.get(name)?.split(';').next());
    let mut other_names: Vec<String> = names.filter(|name| *name != library).map(str::to_owned).collect();
    other_names.sort_unstable();
    other_names.dedup();
    let version = Some(version).filter(|version| !version.is_empty()).or(stated);
    let Some((group, artifact)) = packages.coordinates(library, version) else {
        return Library { other_names, ..Library::new(path, Ecosystem::Maven, library, version) };
    };
    let has_classifier = |stated: &&str| {
        let rest = version.and_then(|it| it.strip_prefix(*stated)?.strip_prefix('-'));
        rest.is_some_and(|it| it.starts_with(char::is_alphabetic))
            && version.is_some_and(|it| maven_order::compare(it, stated).is_gt())
    };
    let version = stated.filter(has_classifier).or(version);
    other_names.extend((artifact != library).then(|| library.to_owned()));
    let group = Some(group.to_owned());
    Library { group, is_inferred: true, other_names, ..Library::new(path, Ecosystem::Maven, &artifact, version) }
}

/// Whether Maven, or a plugin that strips the version or adds the group, would give the artifact this file name.
fn is_named_after(file: &str, artifact: &Library) -> bool {
    let (Some(group), Some(version)) = (&artifact.group, &artifact.version) else { return false };
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let ungrouped = stem.strip_prefix(group).and_then(|rest| rest.strip_prefix(['.', '-']));
    let mut endings = [Some(stem), ungrouped].into_iter().filter_map(|stem| stem?.strip_prefix(&artifact.name));
    // A deployed snapshot has a timestamp in place of the word.
    let version = version.strip_suffix("-SNAPSHOT").unwrap_or(version);
    // A newer jar may have been put in an older one's place, under its name.
    let named = JarName::parse(file);
    let is_replaced = named.library == artifact.name && maven_order::compare(named.version, version).is_lt();
    is_replaced
        || endings.any(|ending| {
            let after_version = ending.strip_prefix('-').and_then(|rest| rest.strip_prefix(version));
            ending.is_empty() || after_version.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jar_is_its_artifact_only_by_its_whole_name() {
        for (file, version, expected) in [
            ("core-1.0.jar", "1.0", true),
            ("core-1.0.war", "1.0", true),
            ("core-1.0-linux-x86_64.jar", "1.0", true),
            ("core.jar", "1.0", true),
            ("org.example.core-1.0.jar", "1.0", true),
            ("core-1.0-20240105.101500-7.jar", "1.0-SNAPSHOT", true),
            ("core-0.9.jar", "1.0", true),
            ("core-1.0.1.jar", "1.0", false),
            ("core-shaded-1.0.jar", "1.0", false),
            ("spark-core-1.0.jar", "1.0", false),
        ] {
            let pom = format!("groupId=org.example\nartifactId=core\nversion={version}");
            assert_eq!(is_named_after(file, &maven_artifact("", pom.as_bytes()).unwrap()), expected, "{file}");
        }
    }
}
