//! Reads a snapshot's `maven-metadata.xml`, to find the deployment that holds the bundle.

use serde::Deserialize;

use super::{Flavour, Name, xml};
use crate::support::error::{Result, input};
use crate::tags::version::Deployment;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SnapshotMetadata {
    versioning: SnapshotVersioning,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SnapshotVersioning {
    snapshot: Newest,
    snapshot_versions: Files,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Newest {
    timestamp: String,
    build_number: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Files {
    snapshot_version: Vec<SnapshotFile>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct SnapshotFile {
    classifier: String,
    extension: String,
    value: String,
}

impl SnapshotMetadata {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        xml::parse(bytes)
    }

    /// `None` means the file with `-SNAPSHOT` in its name, which must not stand in for a deployment that is garbled.
    pub fn deployment(&self, flavour: &Flavour) -> Result<Option<Deployment>> {
        let SnapshotVersioning { snapshot, snapshot_versions: Files { snapshot_version: files } } = &self.versioning;
        let garbled = |text: &str| input!("{text:?} names no deployment. Deploy the snapshot again.");
        let wanted = (flavour.classifier.as_ref().map_or("", Name::as_str), flavour.extension.as_str());
        let matching = files.iter().filter(|file| (file.classifier.trim(), file.extension.trim()) == wanted);
        let listed = matching.map(|file| match file.value.trim() {
            literal if literal.ends_with("SNAPSHOT") => Ok(None),
            value => Deployment::at_end(value).map(|(_, deployment)| Some(deployment)).ok_or_else(|| garbled(value)),
        });
        if let Some(newest) = listed.collect::<Result<Vec<_>>>()?.into_iter().max() {
            return Ok(newest);
        }
        match (snapshot.timestamp.trim(), snapshot.build_number.trim()) {
            ("", _) | (_, "" | "0") => Ok(None),
            (time, number) => {
                Deployment::new(time, number).map(Some).ok_or_else(|| garbled(&format!("{time}-{number}")))
            }
        }
    }
}
