//! Makes an image's configs and manifests from a base and a build record. A build and a rebase differ only in where
//! the record comes from, so both give the same image.

use std::collections::BTreeSet;

use jiff::Timestamp;
use oci_spec::image::{ANNOTATION_BASE_IMAGE_DIGEST, ANNOTATION_BASE_IMAGE_NAME, ANNOTATION_CREATED};

use super::record::{
    BundleFacts, CDS_ARCHIVE, CDS_START_LAYER, CDS_VARIABLE, CLASS_PATH_FILE, FLAGS_FILE, FLAGS_FILE_WITH_CDS,
    LINKED_VARIABLE, PlatformFacts, labels,
};
use super::{Base, Config, Descriptor, Family, Image, Manifest, Record};
use crate::tags::version::AppVersion;

const ENTRYPOINT_VARIABLE: &str = "ARCHITECT_BASE_ENTRYPOINT";
/// Labels that say what an image is or where it came from. The base's would be false of the application.
const IDENTITY_PREFIXES: [&str; 4] =
    ["org.opencontainers.image.", "org.label-schema.", "io.openshift.build.", "org.opencontainers.artifact."];
const IDENTITY_LABELS: [&str; 18] = [
    "authoritative-source-url",
    "build-date",
    "com.redhat.build-host",
    "com.redhat.component",
    "description",
    "io.k8s.description",
    "io.k8s.display-name",
    "io.openshift.tags",
    "maintainer",
    "name",
    "release",
    "summary",
    "url",
    "vcs-ref",
    "vcs-type",
    "vcs-url",
    "vendor",
    "version",
];

pub struct Composed {
    /// What the tags will name: the index, or the only image's manifest.
    pub top: Manifest,
    /// One for each platform.
    pub images: Vec<Image>,
    /// Labels that were left out, since containerd would refuse the image. They are the base's, or an earlier release's.
    pub long_labels: BTreeSet<String>,
}

/// `oci_only` is for layouts and registries that know no Docker media types. The configs are the same either way.
pub fn compose(base: &Base, record: &Record, created: Timestamp, oci_only: bool) -> Composed {
    let is_docker = |image: &Image| Family::of(&image.manifest, &image.layers) == Family::Docker;
    let family =
        if !oci_only && base.images.iter().all(|(_, image)| is_docker(image)) { Family::Docker } else { Family::Oci };
    let own: Vec<Descriptor> =
        record.layers.iter().map(|layer| family.own_layer(layer.digest.clone(), layer.size)).collect();
    let facts = record.base_facts().map(|facts| facts.platforms).unwrap_or_default();
    let (mut images, mut entries, mut long_labels) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (platform, base) in &base.images {
        let mut config = config_on(&base.config, record, facts.get(&platform.normalized().to_string()), created);
        long_labels.extend(config.remove_long_labels());
        let manifest = family.image(&config.to_bytes(), &base.manifest, &own);
        let mut entry = manifest.descriptor();
        entry.set_platform(Some(platform.into()));
        entries.push(entry);
        images.push(Image { manifest, config, layers: [&base.layers[..], &own].concat() });
    }
    let only = images.first().filter(|_| !record.index).map(|image| image.manifest.clone());
    Composed { top: only.unwrap_or_else(|| family.index(&entries)), images, long_labels }
}

fn config_on(base: &Config, record: &Record, facts: Option<&PlatformFacts>, created: Timestamp) -> Config {
    let mut config = base.clone();
    config.remove_labels(|name| is_identity(name) || labels::is_of_record(name));
    // A pod with `runAsNonRoot` needs a number.
    if let Some(uid) =
        facts.and_then(|facts| facts.user.as_ref()).filter(|user| user.name != "root").and_then(|user| user.uid)
    {
        config.set_uid(uid);
    }
    // Set here, it also protects images whose start script is older than its own check.
    if let Some(fault) =
        facts.and_then(PlatformFacts::jolokia_fault).filter(|_| matches!(record.facts(), Some(BundleFacts::Java(_))))
    {
        config.set_env("DISABLE_JOLOKIA", Some("true"));
        config.set_env("ARCHITECT_JOLOKIA_FAULT", Some(&fault));
    }
    // A Delivery Bundle is written for Architect's entrypoint alone.
    let entrypoint = facts.and_then(|facts| facts.entrypoint_for(record.launch.user.as_deref()));
    let entrypoint = entrypoint.filter(|_| record.kind().is_some());
    if entrypoint.or(config.raw_env(ENTRYPOINT_VARIABLE)).is_some() {
        config.set_env(ENTRYPOINT_VARIABLE, entrypoint);
    }
    set_launch(&mut config, record);
    config.add_layers(&record.layers, created);

    let is_snapshot = matches!(record.version(), AppVersion::Snapshot { .. });
    config.set_env("APP_VERSION", Some(&record.app_version));
    config.set_env("AURORA_VERSION", Some(record.aurora_version.as_str()));
    config.set_env("SNAPSHOT_TAG", is_snapshot.then_some(record.given_version.as_str()));
    config.set_env("PUSH_EXTRA_TAGS", Some(&record.extra_tags().to_string()));
    config.set_env("IMAGE_BUILD_TIME", Some(&created.to_string()));

    let mut all = record.labels.clone();
    all.extend(
        [
            (ANNOTATION_CREATED, created.to_string()),
            (ANNOTATION_BASE_IMAGE_NAME, record.base.name.clone()),
            (ANNOTATION_BASE_IMAGE_DIGEST, record.base.digest.to_string()),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    all.extend(labels::write(record));
    config.set_labels(all);
    config
}

/// The recorded launch says nothing of an archive, so that it stays true when a rebase drops that.
fn set_launch(config: &mut Config, record: &Record) {
    let mut launch = record.launch.clone();
    // The archive of an image that serves as a base is of other jars, which the JVM might take for these.
    for name in [CDS_VARIABLE, LINKED_VARIABLE] {
        if config.raw_env(name).is_some() {
            config.set_env(name, None);
        }
    }
    match (&record.cds, record.launch.direct_options(), &mut launch.entrypoint) {
        (None, ..) => {}
        (_, Some(options), Some(command)) => {
            if record.layers.iter().any(|layer| layer.name == CDS_START_LAYER) {
                // `-cp` and its value.
                let end = (options.len() + 3).min(command.len());
                command.splice(options.len() + 1..end, [format!("@{CLASS_PATH_FILE}")]);
            }
            match command.iter_mut().find(|word| word.ends_with(FLAGS_FILE)) {
                Some(word) => *word = word.replace(FLAGS_FILE, FLAGS_FILE_WITH_CDS),
                None => command.insert(1, format!("-XX:SharedArchiveFile={CDS_ARCHIVE}")),
            }
        }
        (Some(cds), ..) => {
            config.set_env(CDS_VARIABLE, Some(CDS_ARCHIVE));
            if cds.linked {
                config.set_env(LINKED_VARIABLE, Some("true"));
            }
        }
    }
    config.set_launch(&launch);
}

fn is_identity(label: &str) -> bool {
    IDENTITY_LABELS.contains(&label) || IDENTITY_PREFIXES.iter().any(|prefix| label.starts_with(prefix))
}
