//! Finds what a build has written into an archive: its name, its version and its metadata.

use crate::input::bundle::{ArtifactName, Content, Declared, Jar, artifact_and_version};
use crate::input::jar_manifest::JarManifest;
use crate::input::metadata;
use crate::input::pom::Pom;
use crate::support::error::Result;
use crate::support::{limits, text};

/// A shaded jar has its libraries' `pom.properties` too, and a library's version must never become a tag. So one
/// counts only if something else shows that it is the application's.
pub fn of(jar: &mut Jar<'_>, manifest: &JarManifest, file_name: Option<&str>, may_be_shaded: bool) -> Declared {
    let title = manifest.get("Implementation-Title");
    let paths: Vec<&str> = jar.names().filter(|name| name.starts_with("META-INF/") && Pom::is_at(name)).collect();
    let stem = file_name.map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    let is_named = |path: &&&str| path.rsplit('/').nth(1).is_some_and(|name| [stem, title].contains(&Some(name)));
    let is_alone = paths.len() == 1;
    let named = paths.iter().find(is_named).map(|path| (*path).to_owned());
    let pom = named
        .clone()
        .or(paths.first().filter(|_| is_alone).map(|path| (*path).to_owned()))
        .and_then(|path| Pom::read(&path, &text::read_bounded(jar.entry(&path)?, limits::POM_PROPERTIES_BYTES).ok()?));
    let pom = pom.filter(|pom| named.is_some() || !may_be_shaded || is_of_main_class(pom, manifest));
    let (name, version) = pom.map(|pom| (pom.artifact, pom.version)).unzip();
    // Gradle writes this word for a project that sets no version.
    let stated = manifest.get("Implementation-Version").filter(|version| *version != "unspecified");
    Declared {
        name: name.or(title.filter(|title| !title.contains(' ')).map(str::to_owned)),
        version: version.flatten().or(stated.map(str::to_owned)),
    }
}

/// A jar's name goes before what it declares, inside a directory as outside one.
pub fn by_name_first(path: &str, declared: Declared) -> Declared {
    let named = artifact_and_version(path.rsplit('/').next(), None, &[]);
    let Some(named) = ArtifactName::or_declared(named, &declared, "") else { return declared };
    let version = ArtifactName::certain_version(Some(&named)).ok().map(|version| version.to_string());
    Declared { name: Some(named.artifact).filter(|name| !name.is_empty()), version }
}

/// Whether Maven made the jar, the main class is in the pom's group, and the manifest names no other project.
fn is_of_main_class(pom: &Pom, manifest: &JarManifest) -> bool {
    let domain = |name: &str| name.replace(['-', '_'], "").split('.').take(2).collect::<Vec<_>>().join(".");
    let is_in_group =
        pom.group.as_deref().zip(manifest.main_class()).is_some_and(|(group, class)| domain(group) == domain(&class));
    let stated = manifest.get("Implementation-Version");
    is_in_group
        && manifest.get("Created-By").is_some_and(|tool| tool.contains("Maven"))
        && stated.is_none_or(|version| pom.version.as_deref() == Some(version))
}

/// The `openshift.json` among a jar's resources.
pub fn metadata(jar: &mut Jar<'_>) -> Result<Option<Content>> {
    let read = jar.entry(metadata::PATH).map(|text| text::read_bounded(text, limits::METADATA_BYTES)).transpose();
    Ok(read.map_err(|error| error.context(metadata::PATH))?.map(|bytes| Content::Memory(bytes.into())))
}
