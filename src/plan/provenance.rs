//! SLSA v1 provenance, made from the build record and so free of secrets. `docs/reference/signing.md` describes the fields.

use serde_json::{Map, Value, json};

use crate::image::record::Upgrade;
use crate::image::{ImageName, Record};
use crate::support::digest::{Digest, Hashed};

const BUILDER: &str = "urn:skatteetaten:architect";
/// The fields of the record that someone chose.
const SETTINGS: [&str; 8] =
    ["givenVersion", "builderVersion", "extraTags", "latestForSnapshot", "temporary", "platforms", "labels", "trust"];

/// What this run has seen of an image's making.
pub enum Origin {
    Build,
    /// From this image, which is named by its digest.
    Rebase(ImageName),
    /// Nothing: the image existed, and only its record tells.
    Record,
}

pub fn predicate(record: &Record, origin: &Origin) -> Value {
    let (kind, earlier) = match origin {
        Origin::Build => ("build", None),
        Origin::Rebase(earlier) => ("rebase", Some(earlier)),
        Origin::Record => ("record", None),
    };
    let recorded = json!(record);
    let chosen = |name: &str| Some((name.to_owned(), recorded.get(name).filter(|value| !value.is_null())?.clone()));
    let mut settings: Map<String, Value> = SETTINGS.into_iter().filter_map(chosen).collect();
    settings.extend(recorded["settings"].as_object().cloned().unwrap_or_default());
    settings.extend(record.facts().map(|facts| ("type".to_owned(), json!(facts.technology()))));

    let jars = &record.upgrades.jars;
    let upgrade = |jar: &Upgrade| json!({ "path": jar.path, "artifact": jar.artifact, "version": jar.version, "replaced": jar.replaced.version });
    settings.extend((!jars.is_empty()).then(|| ("upgrades".to_owned(), jars.iter().map(upgrade).collect())));
    let jars = jars.iter().map(|jar| json!({ "name": jar.path, "digest": { "sha256": jar.sha256 } }));

    let named = record.bundle.coordinates.as_ref().or(record.bundle.artifact.as_ref());
    let inputs = [
        json!({ "name": "bundle", "digest": record.bundle.checksums }),
        image("base", &record.base.name, &record.base.digest),
    ];
    let metadata = record
        .settings
        .metadata_file
        .then(|| json!({ "name": "metadata", "digest": { "sha256": Digest::of(record.metadata.as_bytes()).hex() } }));
    let earlier = earlier.and_then(|name| Some(image("source", &name.to_string(), name.digest.as_ref()?)));
    let mut versions = json!({ "builderVersion": record.builder_version });
    if !matches!(origin, Origin::Record) {
        versions["architect"] = env!("CARGO_PKG_VERSION").into();
    }
    let mut given = json!({ "base": record.base.name, "settings": settings });
    if let Some(named) = named {
        given["bundle"] = json!(named);
    }
    json!({
        "buildDefinition": {
            "buildType": format!("{BUILDER}:{kind}:v1"),
            "externalParameters": given,
            "internalParameters": { "appVersion": record.app_version, "auroraVersion": record.aurora_version },
            "resolvedDependencies": Vec::from_iter(inputs.into_iter().chain(metadata).chain(earlier).chain(jars)),
        },
        "runDetails": { "builder": { "id": BUILDER, "version": versions } },
    })
}

/// A pipeline may attest provenance of its own with the same key.
pub fn is_architects(predicate: &Value) -> bool {
    predicate["runDetails"]["builder"]["id"] == BUILDER
}

fn image(role: &str, name: &str, digest: &Digest) -> Value {
    let uri = if name.starts_with("oci:") { name.to_owned() } else { format!("docker://{name}") };
    json!({ "name": role, "uri": uri, "digest": { digest.algorithm().as_ref(): digest.hex() } })
}
