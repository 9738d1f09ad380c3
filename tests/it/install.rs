//! `cargo install` gives a binary that needs nothing from the checkout.
//!
//! Dependencies are taken from this build's own target directory, so each test compiles Architect alone.

use crate::support::wingnut::source;
use crate::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const REPOSITORY: &str = "architect-install-test";

/// An empty directory with the same path in every run, so that the compiled files do not pile up.
fn fresh(name: &str) -> PathBuf {
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _absent = fs::remove_dir_all(&dir);
    fs::create_dir_all(&dir).unwrap();
    dir
}

fn cargo(dir: &Scratch) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // What the outer cargo tells a test about its package would make build scripts run again.
    for (name, _) in
        env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    // Only intermediate files are shared: the binary that other tests are running stays as it is.
    cargo.env("CARGO_BUILD_BUILD_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    cargo.env("CARGO_TARGET_DIR", dir.path("target")).current_dir(dir.root());
    cargo
}

/// A number of `codegen_units` that no other build uses keeps cargo from taking that build's Architect for this one's.
fn install(dir: &Scratch, codegen_units: u32) -> Command {
    let mut cargo = cargo(dir);
    for setting in [&format!("codegen-units={codegen_units}"), "incremental=false"] {
        cargo.args(["--config", &format!("profile.dev.package.architect.{setting}")]);
    }
    cargo.args(["install", "--debug", "--locked", "--offline", "--root", &dir.path("installed")]);
    cargo
}

fn assert_builds_images(dir: &Scratch) {
    let (base, output) = (Repo::layout(dir.path("wingnut")), Repo::layout(dir.path("image")));
    Base::new("1.1.2").publish(&base, "1");
    let bundle = dir.write("orders-1.2.3-Leveransepakke.zip", Bundle::java("orders", "1.2.3").zip());
    Architect::through(Command::new(dir.path("installed/bin/architect")))
        .args(["build", "--file", &bundle, "--from", &base.at("1"), "--output", &output.name])
        .ok();
    let image = output.image(&format!("1.2.3-b{}-wingnut-1.1.2", env!("CARGO_PKG_VERSION")));
    image.assert_complete();
    assert_eq!(image.text("/u01/architect/run"), fs::read_to_string(source("templates/wrapper/run")).unwrap());
}

#[test]
fn an_install_from_a_git_url_builds_an_image() {
    let (dir, repository) = (Scratch::new(), fresh(REPOSITORY));
    for args in [&["init", "--quiet"][..], &["add", "--all"], &["commit", "--quiet", "--message=The working tree"]] {
        let mut git = tool("git");
        git.env_clear().env("GIT_DIR", &repository).env("GIT_WORK_TREE", source("")).current_dir(source(""));
        output_of(git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]).args(args));
    }
    let url = format!("file://{}", repository.display());
    // Offline, cargo fetches not even a local repository. Asked for a package that is not there, it fetches and stops.
    let fetch = cargo(&dir).args(["install", "--git", &url, "no-such-package"]).output().unwrap();
    assert!(String::from_utf8_lossy(&fetch.stderr).contains("could not find `no-such-package`"), "{fetch:?}");
    output_of(install(&dir, 7).args(["--git", &url, "architect"]));

    let home = env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let copies = ["git/db", "git/checkouts"].into_iter().flat_map(|it| fs::read_dir(home.join(it)).unwrap().flatten());
    for copy in copies.filter(|copy| copy.file_name().to_string_lossy().starts_with(REPOSITORY)) {
        fs::remove_dir_all(copy.path()).unwrap();
    }
    fs::remove_dir_all(repository).unwrap();
    assert_builds_images(&dir);
}

#[test]
fn an_install_from_the_packaged_crate_builds_an_image() {
    let (dir, unpacked) = (Scratch::new(), fresh("crate"));
    let options = ["--no-verify", "--allow-dirty", "--locked", "--offline", "--manifest-path", &source("Cargo.toml")];
    output_of(cargo(&dir).arg("package").args(options));
    let package = dir.path(&format!("target/package/architect-{}.crate", env!("CARGO_PKG_VERSION")));
    // With the archive's fixed times, cargo would take the files of an earlier run for current.
    output_of(tool("tar").args(["-xzmf", &package, "--strip-components=1", "-C"]).arg(&unpacked));
    output_of(install(&dir, 9).arg("--path").arg(&unpacked));
    fs::remove_dir_all(unpacked).unwrap();
    assert_builds_images(&dir);
}
