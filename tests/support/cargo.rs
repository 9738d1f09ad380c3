//! Cargo for tests that compile Architect: offline, with a home and a target directory of its own.
//!
//! Both are kept among the tools, so dependencies are compiled once for each machine. The checkout's target directory
//! cannot be shared: cargo compiles a crate again when its home is another.

use super::tools::{Scratch, tools_dir};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

/// Only one exists at a time, across all test processes.
pub struct Cargo {
    dir: PathBuf,
    _lock: File,
}

impl Cargo {
    /// Waits for its turn, and starts with an empty [`Cargo::source`].
    pub fn lock() -> Self {
        let dir = tools_dir().join("cargo");
        fs::create_dir_all(dir.join("home")).unwrap();
        let lock = File::create(dir.join("lock")).unwrap();
        lock.lock().unwrap();
        for left in ["source", "home/git", "home/config", "home/config.toml"] {
            let _absent = fs::remove_dir_all(dir.join(left)).or_else(|_| fs::remove_file(dir.join(left)));
        }
        fs::create_dir(dir.join("source")).unwrap();
        Self { dir, _lock: lock }
    }

    /// Where to put what is to be compiled. It is always the same path, so that compiled files do not pile up.
    pub fn source(&self) -> PathBuf {
        self.dir.join("source")
    }

    pub fn target(&self) -> PathBuf {
        self.dir.join("target")
    }

    /// Copies the crates of this lock file from the user's home, which is only ever read.
    pub fn copy_crates(&self, lock_file: impl AsRef<Path>) {
        let users = env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap().join(".cargo"), PathBuf::from);
        let home = self.dir.join("home");
        let wanted = file_names(&fs::read_to_string(lock_file).unwrap());
        for part in ["registry/index", "registry/cache"].into_iter().filter(|part| users.join(part).exists()) {
            copy_named(&users.join(part), &home.join(part), &wanted).unwrap();
        }
        // The configuration may name a mirror, and crates are filed under the name of their source.
        for name in ["config", "config.toml"].into_iter().filter(|name| users.join(name).exists()) {
            std::os::unix::fs::symlink(users.join(name), home.join(name)).unwrap();
        }
    }

    pub fn command(&self) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        // What the outer cargo tells a test about its package would make build scripts run again.
        for (name, _) in
            env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
        cargo.env("CARGO_HOME", self.dir.join("home")).env("CARGO_INCREMENTAL", "0");
        cargo.env("CARGO_TARGET_DIR", self.target()).env("CARGO_BUILD_BUILD_DIR", self.target());
        cargo.current_dir(&self.dir);
        cargo
    }

    /// Installs a debug build as `bin/architect` in `root`, from the source that the caller adds.
    pub fn install(&self, root: &Scratch) -> Command {
        let mut cargo = self.command();
        cargo.args(["install", "--debug", "--locked", "--offline", "--root"]).arg(root.root());
        cargo
    }
}

/// The names of the index entries and archives that a lock file needs.
fn file_names(lock_file: &str) -> BTreeSet<String> {
    let names = lock_file.split("[[package]]").skip(1).flat_map(|package| {
        let value = |key: &str| package.lines().find_map(|line| line.strip_prefix(key)).unwrap().trim_matches('"');
        let (name, version) = (value("name = "), value("version = "));
        [name.to_lowercase(), format!("{name}-{version}.crate")]
    });
    names.chain(["config.json".to_owned()]).collect()
}

fn copy_named(from: &Path, to: &Path, names: &BTreeSet<String>) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_dir() {
            copy_named(&entry.path(), &to.join(entry.file_name()), names)?;
        } else if names.contains(&*entry.file_name().to_string_lossy()) {
            fs::create_dir_all(to)?;
            fs::write(to.join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}
