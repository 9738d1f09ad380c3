//! Reads a snapshot's `maven-metadata.xml`, to find the deployment that holds the bundle.

use super::element::Element;
use super::{Flavour, Name};
use crate::support::error::{Result, input};
use crate::tags::version::Deployment;

pub struct SnapshotMetadata(Element);

impl SnapshotMetadata {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Element::parse(bytes, "metadata").map(Self)
    }

    /// `None` means the file with `-SNAPSHOT` in its name, which must not stand in for a deployment that is garbled.
    pub fn deployment(&self, flavour: &Flavour) -> Result<Option<Deployment>> {
        let files = self.0.all("versioning/snapshotVersions/snapshotVersion");
        let garbled = |text: &str| input!("{text:?} names no deployment. Deploy the snapshot again.");
        let wanted = (flavour.classifier.as_ref().map_or("", Name::as_str), flavour.extension.as_str());
        let matching = files.iter().filter(|file| (file.text_at("classifier"), file.text_at("extension")) == wanted);
        let listed = matching.map(|file| match file.text_at("value") {
            literal if literal.ends_with("SNAPSHOT") => Ok(None),
            value => Deployment::at_end(value).map(|(_, deployment)| Some(deployment)).ok_or_else(|| garbled(value)),
        });
        if let Some(newest) = listed.collect::<Result<Vec<_>>>()?.into_iter().max() {
            return Ok(newest);
        }
        match (self.0.text_at("versioning/snapshot/timestamp"), self.0.text_at("versioning/snapshot/buildNumber")) {
            ("", _) | (_, "" | "0") => Ok(None),
            (time, number) => {
                Deployment::new(time, number).map(Some).ok_or_else(|| garbled(&format!("{time}-{number}")))
            }
        }
    }
}
