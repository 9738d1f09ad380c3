//! The class-data archive of `--cds`, and how an image that has one starts.

use serde::{Deserialize, Serialize};

use crate::support::digest::Digest;

pub const CDS_FORMAT: u32 = 2;
pub const CDS_LAYER: &str = "cds";
/// Where only the libraries are archived, this layer has the class path that fits the archive.
pub const CDS_START_LAYER: &str = "cds-start";
pub const CLASS_PATH_FILE: &str = "/u01/architect/classpath.args";
pub const CDS_ARCHIVE: &str = "/u01/architect/classes.jsa";
/// The defaults of a direct launch, which every other source of options overrules, and the same with the archive.
pub const FLAGS_FILE: &str = "/u01/architect/jvm-flags";
pub const FLAGS_FILE_WITH_CDS: &str = "/u01/architect/jvm-flags-cds";
/// Tells the start script of the archive.
pub const CDS_VARIABLE: &str = "ARCHITECT_CDS";
pub const LINKED_VARIABLE: &str = "ARCHITECT_CDS_LINKED";

/// It is written anew with each image, so no field of a later Architect is passed on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedCds {
    pub format: u32,
    /// The base in which `jvm` was found. An Architect that knows no archives changes only the record's own base.
    pub base: Digest,
    /// The fingerprint of the JVM's files.
    pub jvm: Digest,
    /// Its major version. Format 1 does not have it.
    #[serde(default)]
    pub java: u32,
    /// Its classes are linked, so the JVM cannot use it beside an agent.
    #[serde(default)]
    pub linked: bool,
}
