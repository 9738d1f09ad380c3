//! What the system does to a process: signals, and limits on its files.

use crate::support::run::BINARY;
use crate::support::*;
use std::fs::{self, File};
use std::io::Write;

/// Runs Architect from a shell, after `setup`. HUP starts as usual, also when the tests run under `nohup`.
fn after(setup: &str) -> Architect {
    let mut shell = tool("env");
    shell.args(["--default-signal=HUP", "/bin/sh", "-c", &format!("{setup} \"$@\""), "sh", BINARY]);
    Architect::through(shell)
}

/// Starts Architect with a pipe as stdin, and returns once it reads from that.
fn reading(dir: &Scratch, launcher: &str, args: &[&str], start: &[u8]) -> (run::Running, File) {
    let path = dir.path("pipe");
    let _ = fs::remove_file(&path);
    output_of(tool("mkfifo").arg(&path));
    let running = after(&format!("exec < {path}; exec {launcher}")).args(args).spawn();
    let mut pipe = File::options().write(true).open(path).unwrap();
    assert!(start.len() > 1 << 17, "the pipe would hold it all");
    pipe.write_all(start).unwrap();
    (running, pipe)
}

fn large_bundle() -> Vec<u8> {
    Bundle::java("orders", "1.2.3").library("big-1.0", 2 << 20).zip()
}

fn names_in(dir: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(dir).min_depth(1).into_iter().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

#[test]
fn a_signal_cancels_every_command_that_waits_for_a_pipe() {
    let offline = Offline::new();
    let build = ["build", "--file", "-", "--from", &offline.base.name, "--output", &offline.output.name];
    for args in [&build[..], &["check", "-"], &["rebase", "--list", "-"], &["bc", "--file", "/dev/stdin"]] {
        for signal in ["HUP", "TERM"] {
            let (running, _pipe) = reading(&offline.dir, "", args, &[b'#'; 1 << 18]);
            running.signal(signal);
            running.wait().fails(1, &["cancelled"]);
        }
    }
}

#[test]
fn a_hangup_leaves_nothing_of_an_archive() {
    let world = World::new();
    let layer = world.base.image("1").layers().remove(0);
    world.registry_proxy.on("GET", &layer, |_, _| server::Reply::stall());
    let output = format!("oci-archive:{}/image.tar", world.dir.dir("out"));
    let build = after("exec").args(["build", "--file", "-", "--from", &world.base.at("1"), "--output", &output]);
    let build = build.env("VERSION", "1.2.3").stdin(large_bundle()).spawn();
    wait_for("the base's layer to be asked for", || (world.registry_proxy.count("GET", &layer) > 0).then_some(()));
    build.signal("HUP");
    build.wait().fails(1, &["cancelled"]);
    assert_eq!(names_in(&world.dir.path("out")), [""; 0]);
}

#[test]
fn a_build_under_nohup_outlives_a_hangup() {
    let (offline, bundle) = (Offline::new(), large_bundle());
    let (base, output) = (&offline.base.name, &offline.output.name);
    let args = ["build", "--file", "-", "--app-version", "1.2.3", "--from", base, "--output", output];
    let (start, rest) = bundle.split_at(1 << 20);
    let (running, mut pipe) = reading(&offline.dir, "/usr/bin/nohup", &args, start);
    running.signal("HUP");
    pipe.write_all(rest).unwrap();
    drop(pipe);
    running.wait().ok();
    offline.output.image("1.2.3").assert_complete();
}

#[test]
fn a_limit_on_file_size_is_named_wherever_it_is_met() {
    let offline = Offline::new();
    let limited = || after("ulimit -f 1024; exec").env("VERSION", "1.2.3");
    let words = ["too large", "ulimit -f"];
    limited().args(["check", "-"]).stdin(large_bundle()).fails(1, &words).hides(&["space"]);

    // The base's layer goes from one layout to the other with no temporary file between.
    offline.build(&large_bundle()).ok();
    let small = offline.dir.write("small", Bundle::java("orders", "1.2.3").zip());
    let out = offline.dir.dir("limited");
    for output in [format!("oci-archive:{out}/image.tar"), format!("oci:{out}")] {
        let build = ["build", "--file", &small, "--from", &offline.output.at("1.2.3"), "--output", &output];
        limited().args(build).fails(1, &words).hides(&["space"]);
        assert!(!names_in(&out).iter().any(|name| name.starts_with(".unfinished") || name == "image.tar"));
    }
}

#[test]
fn a_limit_on_open_files_is_named_wherever_it_is_met() {
    let offline = Offline::new();
    let bundle = offline.dir.write("bundle", large_bundle());
    for output in [offline.output.name.clone(), format!("oci-archive:{}", offline.dir.path("image.tar"))] {
        let build = ["build", "--file", &bundle, "--from", &offline.base.name, "--output", &output];
        // Removing an archive's temporary directory takes open files too, so that may stay.
        let limited = |limit| after(&format!("ulimit -n {limit}; exec")).env("TMPDIR", offline.dir.dir("tmp"));
        let run = |limit| limited(limit).args(build).env("VERSION", "1.2.3").run();
        let failures: Vec<Outcome> = (10..100).map(run).take_while(|outcome| outcome.status != Some(0)).collect();
        assert!((1..90).contains(&failures.len()), "{} runs failed", failures.len());
        for outcome in failures {
            outcome.says(&["ulimit -n"]).hides(&["space"]);
        }
    }
}

/// A build whose stderr is a pipe that is full already, and the end of that pipe, which nobody reads yet.
fn with_full_stderr(offline: &Offline, flags: &[&str]) -> (run::Running, File) {
    let path = offline.dir.path("stderr");
    output_of(tool("mkfifo").arg(&path));
    let pipe = File::options().read(true).write(true).open(&path).unwrap();
    let filled = tool("dd").args(["if=/dev/zero", &format!("of={path}"), "oflag=nonblock", "bs=4096"]).output();
    assert!(String::from_utf8_lossy(&filled.unwrap().stderr).contains("temporarily unavailable"));
    let bundle = offline.dir.write("bundle", Bundle::java("orders", "1.2.3").zip());
    let build = ["build", "--file", &bundle, "--from", &offline.base.name, "--output", &offline.output.name];
    (after(&format!("exec 2> {path}; exec")).args(build).args(flags).env("VERSION", "1.2.3").spawn(), pipe)
}

#[test]
fn a_stderr_that_nobody_reads_stops_neither_the_timeout_nor_a_signal() {
    let offline = Offline::new();
    let (running, _pipe) = with_full_stderr(&offline, &["--timeout=2", "--verify=/bin/sleep 600"]);
    running.wait().fails(1, &[]);
    assert_eq!(offline.output.tags(), [""; 0]);

    let offline = Offline::new();
    let started = offline.dir.path("started");
    let verify = format!("--verify=/bin/sh {}", offline.dir.write("verify", format!(": >{started}; /bin/sleep 600")));
    let (running, _pipe) = with_full_stderr(&offline, &["--timeout=600", &verify]);
    wait_for("the command to start", || fs::metadata(&started).ok());
    running.signal("TERM");
    running.wait().fails(1, &[]);
    assert_eq!(offline.output.tags(), [""; 0]);
}

#[test]
fn a_stderr_that_is_read_late_holds_up_no_work_and_loses_no_line() {
    let offline = Offline::new();
    let (running, both_ends) = with_full_stderr(&offline, &["--timeout=600"]);
    let index = offline.dir.path("out/index.json");
    wait_for("the last tag", || fs::read_to_string(&index).ok().filter(|index| index.contains("\"latest\"")));
    let pipe = File::open(offline.dir.path("stderr")).unwrap();
    drop(both_ends);
    let log = std::io::read_to_string(pipe).unwrap();
    running.wait().ok();
    assert_eq!(log.matches("] Tagged ").count(), offline.output.tags().len(), "{}", log.trim_start_matches('\0'));
}
