//! Reads back an SBOM that Architect made.

use serde::Deserialize;

use super::properties::{COMPLETE, CURRENT_FORMAT, FOLDED, FORMAT, INFERRED, OTHER_NAME, REPLACED};
use crate::plan::libraries::{Ecosystem, Library};
use crate::plan::wrapper::{APPLICATION, is_displaced_by_logs};

#[derive(Deserialize)]
struct Document {
    metadata: SbomMetadata,
    components: Vec<Component>,
}

#[derive(Deserialize)]
struct SbomMetadata {
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: String,
}

#[derive(Deserialize)]
struct Component {
    group: Option<String>,
    name: String,
    version: Option<String>,
    evidence: Evidence,
    #[serde(default)]
    properties: Vec<Property>,
    #[serde(default)]
    hashes: Vec<Hash>,
}

#[derive(Deserialize)]
struct Hash {
    content: String,
}

#[derive(Deserialize)]
struct Evidence {
    occurrences: [Occurrence; 1],
}

#[derive(Deserialize)]
struct Occurrence {
    location: String,
}

/// The libraries of a Java or web image, with their paths in it. `None` unless a scan of its layers would find no more.
pub fn complete_list(document: &[u8]) -> Option<Vec<Library>> {
    let Document { metadata, components } = serde_json::from_slice(document).ok()?;
    let says = |name, value| metadata.properties.iter().any(|it| it.name == name && it.value == value);
    let in_image = components.into_iter().filter(|it| !is_displaced_by_logs(&it.evidence.occurrences[0].location));
    (says(FORMAT, CURRENT_FORMAT) && says(COMPLETE, "true")).then(|| in_image.map(library).collect())
}

fn library(component: Component) -> Library {
    let Component { group, name, version, evidence, properties, mut hashes } = component;
    let [Occurrence { location }] = evidence.occurrences;
    let path = if location.starts_with('/') { location } else { format!("{APPLICATION}/{location}") };
    let (ecosystem, group, name) = match group {
        _ if !path.ends_with("/package.json") => (Ecosystem::Maven, group, name),
        Some(scope) => (Ecosystem::Npm, None, format!("{scope}/{name}")),
        None => (Ecosystem::Npm, None, name),
    };
    let values = |name: &'static str| properties.iter().filter(move |it| it.name == name).map(|it| it.value.clone());
    Library {
        group,
        is_folded: values(FOLDED).next().is_some(),
        is_inferred: values(INFERRED).next().is_some(),
        other_names: values(OTHER_NAME).collect(),
        sha256: hashes.pop().map(|hash| hash.content),
        replaced: values(REPLACED).next(),
        ..Library::new(&path, ecosystem, &name, version.as_deref())
    }
}
