//! Full and read-only disks: small real file systems, mounted where only the one run sees them.

use crate::support::run::BINARY;
use crate::support::*;

const MEGABYTE: usize = 1 << 20;

/// Runs Architect with a tmpfs at `disk`, which starts as a copy of `before` and is copied to `after` at the end.
fn on_disk(world: &World, options: &str) -> Architect {
    let script = r#"PATH=/usr/bin:/bin; cd "$1"; options=$2; shift 2
        mount -t tmpfs tmpfs disk && cp -a before/. disk && mount -o "remount,$options" disk || exit 99
        "$@"; status=$?
        rm -rf after && cp -a disk after && exit $status"#;
    world.dir.dir("disk");
    world.dir.dir("before");
    let mut unshare = tool("unshare");
    unshare.args(["--mount", "--map-root-user", "/bin/sh", "-c", script, "sh", &world.dir.path(""), options, BINARY]);
    Architect::through(unshare).args(["build", "--from", &world.base.at("1"), "--maven-repo", &world.maven_url()])
}

/// Every file under `dir`, with a hash of its content.
fn listing(dir: &str) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter().flatten().filter(|e| e.path().is_file());
    let describe = |path: &std::path::Path| {
        (path.strip_prefix(dir).unwrap().display().to_string(), sha256(&std::fs::read(path).unwrap()))
    };
    files.map(|entry| describe(entry.path())).collect()
}

fn large_bundle() -> Bundle {
    Bundle::java("orders", "1.3.0").library("big-1.0", 2 * MEGABYTE)
}

#[test]
fn a_full_or_read_only_temporary_directory_is_named_and_left_empty() {
    let world = World::new();
    world.deploy("1.3.0", &large_bundle());
    let disk = world.dir.path("disk");
    for (options, cause) in [("size=1m", "no space left"), ("ro", "read-only")] {
        let run = || on_disk(&world, options).env("TMPDIR", &disk).args(["--output", &world.output.name]);
        let downloaded = run().args(["--gav", "no.example:orders:1.3.0"]);
        let piped = run().args(["--file", "-", "--app-version", "1.3.0"]).stdin(large_bundle().zip());
        for run in [downloaded, piped] {
            run.fails(1, &[&disk, cause, "TMPDIR"]);
            assert_eq!(listing(&world.dir.path("after")), []);
            assert_eq!(world.output.tags(), [""; 0]);
        }
    }
}

#[test]
fn a_temporary_directory_that_fills_while_layers_are_made_is_named() {
    let world = World::new();
    large_bundle().write_to(world.dir.path("bundle"));
    let disk = world.dir.path("disk");
    on_disk(&world, "size=1m")
        .env("TMPDIR", &disk)
        .args(["--file", &world.dir.path("bundle"), "--app-version", "1.3.0", "--output", &world.output.name])
        .fails(1, &[&disk, "no space left", "TMPDIR"]);
    assert_eq!(listing(&world.dir.path("after")), []);
    assert_eq!(world.output.tags(), [""; 0]);
}

#[test]
fn a_layout_on_a_disk_that_fills_at_any_point_stays_sound() {
    let world = World::new();
    let (before, after) = (Repo::layout(world.dir.path("before")), Repo::layout(world.dir.path("after")));
    for version in ["1.2.3", "1.3.0"] {
        world.deploy(version, &Bundle::java("orders", version));
    }
    world.build_with("1.2.3", &world.base.at("1"), &before.name).ok();
    let (old_tags, old_files) = (before.state(), listing(&world.dir.path("before")));
    let sizes = old_files.iter().map(|(name, _)| std::fs::metadata(world.dir.path(&format!("before/{name}"))).unwrap());
    let used: u64 = sizes.map(|file| file.len().div_ceil(4096)).sum();
    let disk = world.dir.path("disk");

    // One more page each time, so that each write in turn is the one that fails.
    for pages in used.. {
        let run = on_disk(&world, &format!("size={}", pages * 4096));
        let outcome = run.args(["--gav", "no.example:orders:1.3.0", "--output", &format!("oci:{disk}")]).run();
        after.tags().iter().for_each(|tag| after.image(tag).assert_complete());
        assert_eq!(after.digest("1.2.3"), old_tags["1.2.3"]);
        for (name, hash) in listing(&world.dir.path("after")) {
            let is_known = old_files.iter().any(|(old, _)| *old == name);
            assert!(is_known || name == format!("blobs/sha256/{hash}"), "{name} was left behind");
        }
        if outcome.status == Some(0) {
            assert!(pages > used + 1, "the disk was never full");
            break;
        }
        outcome.fails(1, &[&disk, "no space left"]);
    }
    assert_eq!(after.digest("latest"), after.digest("1.3.0"));
}

#[test]
fn a_read_only_layout_is_refused_as_output() {
    let world = World::new();
    let disk = world.dir.path("disk");
    world.deploy("1.3.0", &large_bundle());
    let run = on_disk(&world, "ro").args(["--gav", "no.example:orders:1.3.0", "--output", &format!("oci:{disk}")]);
    assert_ne!(run.run().says(&[&disk, "read-only"]).status, Some(0));
}

#[test]
fn an_archive_that_does_not_fit_leaves_the_old_one_in_place() {
    let world = World::new();
    world.deploy("1.3.0", &large_bundle());
    world.dir.write("before/image.tar", "the old archive");
    let archive = world.dir.path("disk/image.tar");
    on_disk(&world, "size=1m")
        .args(["--gav", "no.example:orders:1.3.0", "--output", &format!("oci-archive:{archive}")])
        .fails(1, &[&world.dir.path("disk"), "no space left"]);
    assert_eq!(listing(&world.dir.path("after")), listing(&world.dir.path("before")));
}

#[test]
fn an_archive_does_not_replace_what_is_no_ordinary_file() {
    let world = World::new();
    let pipe = world.dir.path("pipe");
    output_of(tool("mkfifo").arg(&pipe));
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    world.build_with("1.2.3", &world.base.at("1"), &format!("oci-archive:{pipe}")).fails(2, &[&pipe]);
    assert!(!std::fs::metadata(pipe).unwrap().is_file());
}

#[test]
fn what_a_killed_build_left_in_a_layout_is_cleared_once_it_is_old() {
    let world = World::new();
    let [old, fresh] = ["old", "fresh"].map(|name| world.dir.write(&format!("out/.unfinished-{name}"), "half"));
    std::fs::File::open(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    world.build_with("1.2.3", &world.base.at("1"), &Repo::layout(world.dir.path("out")).name).ok();
    assert_eq!([old, fresh].map(|file| std::fs::exists(file).unwrap()), [false, true]);
}

#[test]
fn a_cancelled_build_leaves_nothing_of_its_archive() {
    let world = World::new();
    let layer = world.base.image("1").layers().remove(0);
    world.registry_proxy.on("GET", &layer, |_, _| server::Reply::stall());
    world.deploy("1.2.3", &Bundle::java("orders", "1.2.3"));
    let output = format!("oci-archive:{}/image.tar", world.dir.dir("out"));
    let build = world.build_with("1.2.3", &world.base.at("1"), &output).spawn();
    wait_for("the base's layer to be asked for", || (world.registry_proxy.count("GET", &layer) > 0).then_some(()));
    build.signal("TERM");
    build.wait().fails(1, &["cancelled"]);
    assert_eq!(listing(&world.dir.path("out")), []);
}
