//! A CycloneDX document of the jars and npm packages in a bundle.
//!
//! It holds no time or serial number and says nothing of the base, so one bundle always gives the same bytes, and a
//! rebased image can keep it.

use packageurl::PackageUrl;
use serde_json::{Value, json};

use crate::bundle::{Bundle, BundlePath, Content, Jar};
use crate::digest::Hasher;
use crate::error::Result;
use crate::plan::JarName;
use crate::{limits, text};

pub const MEDIA_TYPE: &str = "application/vnd.cyclonedx+json";

pub fn make(bundle: &Bundle, name: &str, version: &str) -> Result<Vec<u8>> {
    let mut components = Vec::new();
    for (path, node) in &bundle.nodes {
        let Some(content) = node.content() else { continue };
        if path.to_ascii_lowercase().ends_with(".jar") {
            components.push(jar(path, content).map_err(|error| error.context(path))?);
        } else if is_package_manifest(path) {
            components.extend(npm_package(bundle, path, content).map_err(|error| error.context(path))?);
        }
    }
    let application = json!({
        "type": "application", "bom-ref": "application", "name": name, "version": version,
        "hashes": [{ "alg": "SHA-256", "content": bundle.sha256.hex() }],
    });
    let document = json!({
        "bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1,
        "metadata": { "component": application },
        "components": components,
    });
    Ok(document.to_string().into_bytes())
}

fn component(path: &str, name: &str, version: &str, hasher: Hasher) -> Value {
    let mut component = json!({
        "type": "library", "bom-ref": path, "name": name,
        "hashes": [{ "alg": "SHA-256", "content": hasher.finish().hex() }],
        "evidence": { "occurrences": [{ "location": path }] },
    });
    if !version.is_empty() {
        component["version"] = version.into();
    }
    component
}

fn identify(component: &mut Value, kind: &str, group: Option<&str>, name: &str, version: &str) -> Option<()> {
    let mut url = PackageUrl::new(kind, name).ok()?;
    url.with_version(version).ok()?;
    if let Some(group) = group {
        url.with_namespace(group).ok()?;
        component["group"] = group.into();
    }
    component["name"] = name.into();
    component["version"] = version.into();
    component["purl"] = url.to_string().into();
    Some(())
}

fn hash(content: &Content, hasher: &mut Hasher) -> Result<()> {
    content.for_each_chunk(|chunk| {
        hasher.update(chunk);
        Ok(())
    })
}

/// Without a `pom.properties` of its own, a jar gets no package URL: a guessed group would hide real advisories.
fn jar(path: &BundlePath, content: &Content) -> Result<Value> {
    let mut hasher = Hasher::default();
    hash(content, &mut hasher)?;
    let name = JarName::parse(path);
    let mut component = component(path, name.library, name.version, hasher);
    let poms = Jar::open(content)?.map(|mut jar| jar.pom_properties()).unwrap_or_default();
    // A shaded jar also holds those of the libraries folded into it.
    let own =
        poms.iter().filter_map(|pom| coordinates(pom)).filter(|[_, artifact, _]| path.file_name().contains(artifact));
    if let Some([group, artifact, version]) = own.max_by_key(|[_, artifact, _]| artifact.len()) {
        identify(&mut component, "maven", Some(group), artifact, version);
    }
    Ok(component)
}

fn coordinates(pom: &str) -> Option<[&str; 3]> {
    let value = |key: &str| {
        let values = pom.lines().filter_map(|line| line.split_once('=').filter(|(name, _)| name.trim() == key));
        values.map(|(_, value)| value.trim()).find(|value| !value.is_empty())
    };
    Some([value("groupId")?, value("artifactId")?, value("version")?])
}

fn is_package_manifest(path: &str) -> bool {
    match path.rsplit('/').take(4).collect::<Vec<_>>()[..] {
        ["package.json"] | ["package.json", _, "node_modules", ..] => true,
        ["package.json", _, scope, "node_modules"] => scope.starts_with('@'),
        _ => false,
    }
}

/// The package's own tarball is not in the bundle, so its hash is that of its files' names and bytes, in order.
fn npm_package(bundle: &Bundle, path: &BundlePath, manifest: &Content) -> Result<Option<Value>> {
    let json = text::decode(&manifest.head(limits::TEXT_FILE_BYTES)?).unwrap_or_default();
    let package: Value = serde_json::from_str(&json).unwrap_or_default();
    let Some((name, version)) = package["name"].as_str().zip(package["version"].as_str()) else { return Ok(None) };
    let directory = path.strip_suffix("package.json").unwrap_or_default();
    let from_directory = (std::ops::Bound::Included(directory), std::ops::Bound::Unbounded);
    let inside = bundle
        .nodes
        .range::<str, _>(from_directory)
        .map_while(|(path, node)| Some((path.strip_prefix(directory)?, node)));
    let mut hasher = Hasher::default();
    for (file, content) in inside
        .filter(|(file, _)| !file.starts_with("node_modules/"))
        .filter_map(|(file, node)| Some((file, node.content()?)))
    {
        hasher.field(file.as_bytes());
        hasher.update(&content.size().to_le_bytes());
        hash(content, &mut hasher)?;
    }
    let mut component = component(path, name, version, hasher);
    let (scope, name) = name.split_once('/').map_or((None, name), |(scope, name)| (Some(scope), name));
    identify(&mut component, "npm", scope, name, version);
    Ok(Some(component))
}
