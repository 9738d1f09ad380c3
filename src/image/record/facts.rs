//! What planning needs to know of a bundle, so that Architect's own files can be made again without it.

use serde::{Deserialize, Serialize};

use crate::input::metadata::Technology;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum BundleFacts {
    Java(JavaFacts),
    #[serde(rename = "nodejs")]
    Web(WebFacts),
    Doozer(DoozerFacts),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JavaFacts {
    pub start: Start,
    /// Paths in the bundle, in order.
    pub class_path: Vec<String>,
    /// The probes that the bundle brings itself.
    pub own_probes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Start {
    /// A path in the bundle.
    Script(String),
    MainClass(String),
}

/// Nothing: the metadata says all that the generated files need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WebFacts {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DoozerFacts {
    /// Set when the base's label chose the destination.
    pub base_destination: Option<String>,
}

impl BundleFacts {
    pub fn technology(&self) -> Technology {
        match self {
            Self::Java(_) => Technology::Java,
            Self::Web(_) => Technology::Web,
            Self::Doozer(_) => Technology::Doozer,
        }
    }
}
