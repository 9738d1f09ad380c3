//! Writes an SBOM. Its components are flat, since some scanners read no nested ones.

use std::collections::{BTreeMap, HashMap};

use packageurl::PackageUrl;
use serde_json::{Value, json};

use super::properties::{COMPLETE, CURRENT_FORMAT, FOLDED, FORMAT, INFERRED, OTHER_NAME, REPLACED};
use crate::image::RecordedBuild;
use crate::plan::libraries::{Ecosystem, Inventory, Library, NESTED};
use crate::plan::wrapper::APPLICATION;
use crate::support::digest::{Digest, Hashed};
use crate::support::error::Result;
use crate::support::log::warning;

const ROOT: &str = "application";

/// `name` is for an application that has none of its own.
pub fn of_build(inventory: &Inventory, build: &RecordedBuild, name: &str) -> Result<Vec<u8>> {
    let name = build.bundle.artifact.as_deref().unwrap_or(name);
    Ok(document(inventory, (name, &build.app_version, &build.bundle.sha256()?)))
}

pub fn document(
    Inventory { libraries, gaps, .. }: &Inventory,
    (name, version, sha256): (&str, &str, &Digest),
) -> Vec<u8> {
    if let [first, others @ ..] = &gaps[..] {
        let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
        let path = location(&first.path);
        warning!("the SBOM is not complete, since a file cannot be read: {path}: {}{more}.", first.reason);
    }
    let mut references = References(HashMap::from([(ROOT.to_owned(), 1)]));
    let all = Vec::from_iter(libraries.iter().map(|library| (&**library, references.of(library))));
    let application = json!({
        "type": "application", "bom-ref": ROOT, "name": name, "version": version,
        "hashes": [{ "alg": "SHA-256", "content": sha256.hex() }],
    });
    let properties = [property(FORMAT, CURRENT_FORMAT), property(COMPLETE, &gaps.is_empty().to_string())];
    let document = json!({
        "bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1,
        "metadata": { "component": application, "properties": properties },
        "components": Vec::from_iter(all.iter().map(|(library, reference)| component(library, reference))),
        "dependencies": dependencies(&all),
    });
    document.to_string().into_bytes()
}

/// Relative to the application's directory, for what is in it.
fn location(path: &str) -> &str {
    path.strip_prefix(APPLICATION).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

fn property(name: &str, value: &str) -> Value {
    json!({ "name": name, "value": value })
}

/// Keeps each `bom-ref` unique, although a zip may hold one name twice.
struct References(HashMap<String, usize>);

impl References {
    fn of(&mut self, library: &Library) -> String {
        let (Library { group, name, version, .. }, mut wanted) = (library, location(&library.path).to_owned());
        if library.is_folded {
            let [group, version] = [group, version].map(|text| text.as_deref().unwrap_or_default());
            wanted += &format!("!{group}:{name}:{version}");
        }
        match self.0.entry(wanted.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => wanted,
            count => format!("{wanted}#{count}"),
        }
    }
}

/// The application depends on what it brings, and an archive on what it holds.
fn dependencies(all: &[(&Library, String)]) -> Vec<Value> {
    let whole = all.iter().filter(|(library, _)| !library.is_folded);
    let archives: HashMap<&str, &str> = whole.map(|(library, reference)| (&*library.path, &**reference)).collect();
    let mut parts: BTreeMap<&str, Vec<&str>> = all.iter().map(|(_, reference)| (&**reference, Vec::new())).collect();
    for (Library { path, is_folded, .. }, reference) in all {
        let around = path.rmatch_indices(NESTED).map(|(end, _)| &path[..end]);
        let holder = is_folded.then_some(&**path).into_iter().chain(around).find_map(|path| archives.get(path));
        parts.entry(holder.unwrap_or(&ROOT)).or_default().push(reference);
    }
    parts.into_iter().map(|(holder, parts)| json!({ "ref": holder, "dependsOn": parts })).collect()
}

fn component(library: &Library, reference: &str) -> Value {
    let Library { path, version, .. } = library;
    let (kind, group, name) = match (library.ecosystem, library.name.split_once('/')) {
        (Ecosystem::Maven, _) => ("maven", library.group.as_deref(), &*library.name),
        (Ecosystem::Npm, Some((scope, name))) => ("npm", Some(scope), name),
        (Ecosystem::Npm, None) => ("npm", None, &*library.name),
    };
    let url = || {
        let mut url = PackageUrl::new(kind, name).ok()?;
        url.with_version(version.as_deref()?).ok()?;
        if group.is_some() || library.ecosystem == Ecosystem::Maven {
            url.with_namespace(group?).ok()?;
        }
        Some(url.to_string())
    };
    let marks = [(FOLDED, library.is_folded), (INFERRED, library.is_inferred)];
    let properties = (library.other_names.iter().map(|name| property(OTHER_NAME, name)))
        .chain(marks.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| property(name, "true")))
        .chain(library.replaced.iter().map(|version| property(REPLACED, version)));
    let mut component = json!({
        "type": "library", "bom-ref": reference,
        "group": group, "name": name, "version": version, "purl": url(),
        "hashes": Vec::from_iter(library.sha256.iter().map(|hex| json!({ "alg": "SHA-256", "content": hex }))),
        "evidence": { "occurrences": [{ "location": location(path) }] },
        "properties": Vec::from_iter(properties),
    });
    if let Some(fields) = component.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
    }
    component
}
