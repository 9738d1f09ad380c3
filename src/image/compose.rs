//! Makes an image's configs and manifests from a base and a build record. A build and a rebase differ only in where
//! the record comes from, so both give the same image.

use bytes::Bytes;
use jiff::Timestamp;
use oci_client::annotations::{
    ORG_OPENCONTAINERS_IMAGE_BASE_DIGEST, ORG_OPENCONTAINERS_IMAGE_BASE_NAME, ORG_OPENCONTAINERS_IMAGE_CREATED,
};
use serde_json::json;

use super::record::RECORD_LABEL;
use super::{Base, Config, Descriptor, Family, Image, Manifest, Record};

pub struct Composed {
    /// What the tags will name: the index, or the only image's manifest.
    pub top: Manifest,
    /// The index's manifests. Empty without an index.
    pub children: Vec<Manifest>,
    pub configs: Vec<Bytes>,
}

/// `oci_only` is for layouts, whose readers know no Docker media types.
pub fn compose(base: &Base, record: &Record, created: Timestamp, oci_only: bool) -> Composed {
    let is_docker = |image: &Image| Family::of(&image.manifest, &image.layers) == Family::Docker;
    let family =
        if !oci_only && base.images.iter().all(|(_, image)| is_docker(image)) { Family::Docker } else { Family::Oci };
    let (mut children, mut configs, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    for (platform, image) in &base.images {
        let config = config_on(&image.config, record, created).to_bytes();
        let own = record.layers.iter().map(|layer| family.own_layer(layer.digest.clone(), layer.size));
        let layers: Vec<Descriptor> = image.layers.iter().map(|layer| family.base_layer(layer)).chain(own).collect();
        let manifest = family.image(&config, &layers);
        entries.push(Descriptor { platform: Some(platform.clone()), ..manifest.descriptor() });
        children.push(manifest);
        configs.push(config.into());
    }
    let top = if record.index { None } else { children.pop() };
    Composed { top: top.unwrap_or_else(|| family.index(&entries)), children, configs }
}

fn config_on(base: &Config, record: &Record, created: Timestamp) -> Config {
    let mut config = base.clone();
    config.set_launch(&record.launch);
    config.add_layers(&record.layers, created);

    let given = &record.given_version;
    config.set_env("APP_VERSION", Some(&record.app_version));
    config.set_env("AURORA_VERSION", Some(record.aurora_version.as_str()));
    config.set_env("SNAPSHOT_TAG", given.snapshot().map(|_| given.as_str()));
    config.set_env("PUSH_EXTRA_TAGS", Some(&record.extra_tags.to_string()));
    config.set_env("IMAGE_BUILD_TIME", Some(&created.to_string()));

    let mut labels = record.labels.clone();
    labels.extend(
        [
            (ORG_OPENCONTAINERS_IMAGE_CREATED, created.to_string()),
            (ORG_OPENCONTAINERS_IMAGE_BASE_NAME, record.base.name.clone()),
            (ORG_OPENCONTAINERS_IMAGE_BASE_DIGEST, record.base.digest.to_string()),
            (RECORD_LABEL, json!(record).to_string()),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    config.set_labels(labels);
    config
}
