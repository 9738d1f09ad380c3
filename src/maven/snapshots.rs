//! Reads a snapshot's `maven-metadata.xml`, to find the deployment that holds the bundle.

use quick_xml::events::Event;
use serde::Deserialize;

use super::Flavour;
use crate::error::{Result, input};
use crate::version::Deployment;
use crate::{limits, text};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SnapshotMetadata {
    versioning: Versioning,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Versioning {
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
    snapshot_version: Vec<File>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct File {
    classifier: String,
    extension: String,
    value: String,
}

impl SnapshotMetadata {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let xml = text::decode(bytes)?;
        check_shape(&xml)?;
        quick_xml::de::from_str(&xml).map_err(|error| input!("it is not Maven metadata: {error}"))
    }

    /// `None` means the file with `-SNAPSHOT` in its name.
    pub fn deployment(&self, flavour: &Flavour) -> Option<Deployment> {
        let Versioning { snapshot, snapshot_versions: Files { snapshot_version: files } } = &self.versioning;
        let matches = |file: &&File| {
            file.classifier.trim() == flavour.classifier.as_str() && file.extension.trim() == flavour.extension
        };
        if !files.iter().any(|file| matches(&file)) {
            return Deployment::new(snapshot.timestamp.trim(), snapshot.build_number.trim());
        }
        files.iter().filter(matches).filter_map(|file| Some(Deployment::split(file.value.trim())?.1)).max()
    }
}

fn check_shape(xml: &str) -> Result<()> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut depth, mut has_root) = (0, false);
    loop {
        match reader.read_event().map_err(|error| input!("it is not XML: {error}"))? {
            Event::Start(_) if depth == limits::XML_DEPTH => {
                return Err(input!("it is nested deeper than the limit of {} elements", limits::XML_DEPTH));
            }
            Event::Start(element) => {
                has_root |= depth == 0 && element.local_name().as_ref() == "metadata";
                depth += 1;
            }
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof if has_root && depth == 0 => return Ok(()),
            Event::Eof => return Err(input!("it has no whole <metadata> element")),
            _ => {}
        }
    }
}
