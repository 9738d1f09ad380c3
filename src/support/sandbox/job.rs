//! What is run in a sandbox, and in which kind.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The exit status that says that this kind of sandbox cannot be had.
pub const UNAVAILABLE: u8 = 125;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Confinement {
    /// New namespaces for users, the network and processes, and a new root. Most containers forbid it.
    Namespaces,
    /// A new root, as the user `nobody`. It takes root.
    Chroot,
    /// This machine's root, of which only the job's own files can be opened.
    Landlock,
    None,
}

impl Confinement {
    pub fn changes_root(self) -> bool {
        matches!(self, Self::Namespaces | Self::Chroot)
    }
}

#[derive(Serialize, Deserialize)]
pub struct SandboxJob {
    pub confinement: Confinement,
    /// It runs the application, so a sandbox that cannot keep it from the network is none.
    pub is_offline: bool,
    /// These three are paths of this machine.
    pub root: PathBuf,
    pub writable: PathBuf,
    pub directory: PathBuf,
    /// As the program sees them. Without any, the sandbox is only tried.
    pub command: Vec<String>,
    /// The most that it may write to one file.
    pub file_bytes: u64,
    /// All that it has.
    pub environment: Vec<(String, String)>,
}
