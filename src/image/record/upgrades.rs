//! The jars that `rebase --upgrade` has put in the place of the application's own.

use oci_spec::image::Descriptor;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::digest::{Digest, Hashed};
use crate::tags::UPGRADED;

pub const UPGRADES_FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upgrades {
    pub format: u32,
    /// Sorted by path.
    pub jars: Vec<Upgrade>,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upgrade {
    /// In the image. The new jar has the old one's name, since scripts, manifests and options may hold that.
    pub path: String,
    pub group: Option<String>,
    pub artifact: String,
    pub version: String,
    pub sha256: String,
    /// What the application was released with, however many upgrades have followed.
    pub replaced: ReplacedJar,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplacedJar {
    pub version: String,
    pub sha256: String,
    /// The layer that held it, from which an undo takes it. Set once that has been opened.
    pub layer: Option<Descriptor>,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, Value>,
}

impl Default for Upgrades {
    fn default() -> Self {
        Self { format: UPGRADES_FORMAT, jars: Vec::new(), unknown: serde_json::Map::new() }
    }
}

impl Upgrades {
    pub fn is_empty(&self) -> bool {
        self.jars.is_empty()
    }

    pub fn at(&self, path: &str) -> Option<&Upgrade> {
        self.jars.iter().find(|jar| jar.path == path)
    }

    /// The builder's part of an AuroraVersion, which gives each set of upgrades its own.
    pub fn after(&self, builder_version: &str) -> String {
        self.mark().map_or(builder_version.to_owned(), |mark| format!("{builder_version}{UPGRADED}{mark}"))
    }

    /// Equal where the same jars are in the same places, and `None` where there are none.
    pub fn mark(&self) -> Option<String> {
        let jars = Vec::from_iter(self.jars.iter().map(|jar| [&jar.path, &jar.sha256]));
        (!jars.is_empty()).then(|| Digest::of(json!(jars).to_string().as_bytes()).hex()[..8].to_owned())
    }
}

impl std::fmt::Display for Upgrade {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {} in place of {}", self.artifact, self.version, self.replaced.version)
    }
}
