//! Cargo for tests that compile Architect, offline.
//!
//! It builds in the checkout's build directory, so that no dependency is compiled twice. That takes the user's cargo
//! home too: cargo compiles a crate again when its home is another. What it makes goes to a directory among the tools,
//! and never replaces the binary under test.

use super::tools::{Scratch, tool, tools_dir};
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Only one exists at a time, across all test processes.
pub struct Cargo {
    dir: PathBuf,
    clones: Option<PathBuf>,
    _lock: File,
}

impl Cargo {
    /// Waits for its turn, and starts with an empty [`Cargo::source`].
    pub fn lock() -> Self {
        let dir = tools_dir().join("cargo");
        fs::create_dir_all(&dir).unwrap();
        let lock = File::create(dir.join("lock")).unwrap();
        lock.lock().unwrap();
        let cargo = Self { dir, clones: None, _lock: lock };
        make_empty(&cargo.source());
        cargo
    }

    /// Keeps the repositories that cargo clones out of the user's home, by a mount that only it sees. This needs root.
    pub fn with_own_clones(self) -> Self {
        let clones = self.dir.join("git");
        make_empty(&clones);
        Self { clones: Some(clones), ..self }
    }

    /// Where to put what is to be compiled. It is always the same path, so that compiled files do not pile up.
    pub fn source(&self) -> PathBuf {
        self.dir.join("source")
    }

    pub fn target(&self) -> PathBuf {
        self.dir.join("target")
    }

    pub fn command(&self) -> Command {
        let mut cargo = self.clones.as_deref().map_or_else(|| Command::new(env!("CARGO")), cloning_into);
        // What the outer cargo tells a test about its package would make build scripts run again.
        for (name, _) in
            env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
        let build_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        cargo.env("CARGO_TARGET_DIR", self.target()).env("CARGO_BUILD_BUILD_DIR", build_dir);
        cargo.env("CARGO_INCREMENTAL", "0").current_dir(&self.dir);
        cargo
    }

    /// Installs a debug build as `bin/architect` in `root`, from the source that the caller adds.
    pub fn install(&self, root: &Scratch) -> Command {
        let mut cargo = self.command();
        cargo.args(["install", "--debug", "--locked", "--offline", "--root"]).arg(root.root());
        cargo
    }
}

fn cloning_into(clones: &Path) -> Command {
    let home = env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let script = r#"mkdir -p "$2" && mount --bind "$1" "$2" && shift 2 && exec "$@""#;
    let mut unshare = tool("unshare");
    unshare.args(["--mount", "sh", "-c", script, "sh"]).arg(clones).arg(home.join("git")).arg(env!("CARGO"));
    unshare
}

fn make_empty(dir: &Path) {
    let _absent = fs::remove_dir_all(dir);
    fs::create_dir(dir).unwrap();
}
