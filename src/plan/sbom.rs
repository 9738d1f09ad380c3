//! A CycloneDX document of the jars and npm packages in a bundle.
//!
//! It holds no time or serial number and says nothing of the base, so one bundle always gives the same bytes, and a
//! rebased image can keep it.

use packageurl::PackageUrl;
use serde_json::{Value, json};

use crate::input::bundle::{Bundle, BundlePath, Content, Jar};
use crate::plan::JarName;
use crate::support::digest::{Hashed, Hasher};
use crate::support::error::Result;
use crate::support::{limits, text};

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

/// Without a `pom.properties` of its own, a jar gets no package URL: a guessed group would hide real advisories.
fn jar(path: &BundlePath, content: &Content) -> Result<Value> {
    let mut hasher = Hasher::default();
    content.hash_into(&mut hasher)?;
    let name = JarName::parse(path);
    let mut component = component(path, name.library, name.version, hasher);
    let poms = Jar::open(content)?.map(|mut jar| jar.pom_properties()).unwrap_or_default();
    let mut described: Vec<[&str; 3]> = poms.iter().filter_map(|pom| coordinates(pom)).collect();
    described.sort_unstable();
    described.dedup();
    let is_own = |coordinates: &[&str; 3]| is_named_after(path.file_name(), coordinates);
    if described.iter().filter(|coordinates| is_own(coordinates)).count() == 1 {
        for [group, artifact, version] in described.extract_if(.., |coordinates| is_own(coordinates)) {
            identify(&mut component, "maven", Some(group), artifact, version);
        }
    }
    // The rest are libraries folded into a shaded jar. Their advisories apply all the same.
    let folded = described.into_iter().filter_map(|[group, artifact, version]| {
        let mut part = json!({ "type": "library", "bom-ref": format!("{path}!{group}:{artifact}:{version}") });
        identify(&mut part, "maven", Some(group), artifact, version).map(|()| part)
    });
    let folded: Vec<Value> = folded.collect();
    if !folded.is_empty() {
        component["components"] = folded.into();
    }
    Ok(component)
}

/// Whether Maven, or a plugin that strips the version or adds the group, would give the artifact this file name.
fn is_named_after(file: &str, [group, artifact, version]: &[&str; 3]) -> bool {
    let ungrouped = file.strip_prefix(group).and_then(|rest| rest.strip_prefix(['.', '-']));
    let mut endings = [Some(file), ungrouped].into_iter().filter_map(|file| file?.strip_prefix(artifact));
    // A deployed snapshot has a timestamp in place of the word.
    let version = version.strip_suffix("-SNAPSHOT").unwrap_or(version);
    let after_version = |ending: &str| ending.strip_prefix('-')?.strip_prefix(version).map(str::to_ascii_lowercase);
    endings.any(|ending| {
        ending.eq_ignore_ascii_case(".jar")
            || after_version(ending).is_some_and(|rest| rest == ".jar" || rest.starts_with('-'))
    })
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
        content.hash_into(&mut hasher)?;
    }
    let mut component = component(path, name, version, hasher);
    let (scope, name) = name.split_once('/').map_or((None, name), |(scope, name)| (Some(scope), name));
    identify(&mut component, "npm", scope, name, version);
    Ok(Some(component))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jar_is_its_artifact_only_by_its_whole_name() {
        for (file, version, expected) in [
            ("core-1.0.jar", "1.0", true),
            ("core-1.0-linux-x86_64.jar", "1.0", true),
            ("core.jar", "1.0", true),
            ("org.example.core-1.0.jar", "1.0", true),
            ("core-1.0-20240105.101500-7.jar", "1.0-SNAPSHOT", true),
            ("core-1.0.1.jar", "1.0", false),
            ("core-shaded-1.0.jar", "1.0", false),
            ("spark-core-1.0.jar", "1.0", false),
        ] {
            assert_eq!(is_named_after(file, &["org.example", "core", version]), expected, "{file}");
        }
    }
}
