//! The binary of each release in `testdata/releases.txt`, built from git history and kept among the tools.

use crate::support::cargo::Cargo;
use crate::support::tools::tools_dir;
use crate::support::wingnut::source;
use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub static RELEASES: LazyLock<Vec<Binary>> = LazyLock::new(|| {
    let table = include_str!("../../../testdata/releases.txt");
    let rows = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let releases: Vec<_> =
        rows.map(|row| row.split_once(' ').unwrap()).map(|(it, commit)| obtain(it, commit)).collect();
    assert!(!releases.is_empty(), "testdata/releases.txt lists no release");
    releases
});

pub struct Binary {
    pub version: &'static str,
    path: PathBuf,
}

impl Binary {
    pub fn today() -> Self {
        Self { version: env!("CARGO_PKG_VERSION"), path: run::BINARY.into() }
    }

    pub fn run<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Architect {
        Architect::through(Command::new(&self.path)).args(args)
    }
}

pub fn release(version: &str) -> &'static Binary {
    RELEASES.iter().find(|release| release.version == version).unwrap()
}

fn obtain(version: &'static str, commit: &str) -> Binary {
    let binary = Binary { version, path: tools_dir().join("releases").join(commit) };
    if !binary.path.exists() {
        let cargo = Cargo::lock();
        // Another run may have built it while this one waited.
        if !binary.path.exists() {
            build(&cargo, commit, &binary.path);
        }
    }
    assert_eq!(binary.run(["--version"]).ok().stdout.trim(), format!("architect {version}"), "at {commit}");
    binary
}

fn build(cargo: &Cargo, commit: &str, path: &Path) {
    let dir = Scratch::new();
    let archive = dir.path("source.tar");
    run_or_advise(
        tool("git").current_dir(source("")).args(["archive", "--output", &archive, commit]),
        &format!("cannot read commit {commit}. Work in a full clone; in a shallow one, run `git fetch --unshallow`"),
    );
    // With the commit's times, cargo would take the files of an earlier build for current.
    output_of(tool("tar").args(["-xmf", &archive, "-C"]).arg(cargo.source()));
    run_or_advise(
        cargo.install(&dir).arg("--path").arg(cargo.source()),
        &format!("cannot build commit {commit}. If a crate is missing, run `scripts/fetch-release-crates.sh`"),
    );
    // Other runs look without the lock, so the binary must appear whole. A file that this process had open for
    // writing could be held by a fork elsewhere in it, and then not be run.
    let partial = path.with_extension("partial");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    output_of(tool("cp").arg(dir.path("bin/architect")).arg(&partial));
    fs::rename(partial, path).unwrap();
}

fn run_or_advise(command: &mut Command, advice: &str) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{advice}.\n{}", String::from_utf8_lossy(&output.stderr));
}
