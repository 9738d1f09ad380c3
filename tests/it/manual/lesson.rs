//! Runs the commands of `docs/getting-started.md` as they stand.

use crate::support::podman::{podman, run_flags};
use crate::support::run::BINARY;
use crate::support::wingnut::source;
use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;

/// Points the lesson's `architect` and `podman` at this build and at the tests' store, and ends the registry after a
/// failure too.
const PRELUDE: &str = r#"set -e
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
busybox ip link set lo up
podman_options=("$@")
architect() { "$TEST_ARCHITECT" "$@"; }
podman() { command podman "${podman_options[@]}" "$1" $TEST_RUN_FLAGS "${@:2}"; }
"#;

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[test]
fn the_commands_print_what_the_lesson_says() {
    let page = fs::read_to_string(source("docs/getting-started.md")).unwrap();
    // What comes before the first step installs programs, which the tests have already.
    let (_, steps) = page.split_once("\n## 1. ").unwrap();
    let checkout = Scratch::new();
    symlink(source("base-images"), checkout.path("base-images")).unwrap();
    let script = checkout.write("lesson.sh", format!("{PRELUDE}{}", blocks(steps, "sh").concat()));

    // In a network of its own, the lesson's fixed port is always free.
    let mut shell = tool("unshare");
    shell.args(["--net", "bash", &script]).args(podman().get_args()).current_dir(checkout.root());
    shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", checkout.dir("home"));
    let output = output_of(shell.env("TEST_ARCHITECT", BINARY).env("TEST_RUN_FLAGS", run_flags()));

    let expected = blocks(steps, "text").concat();
    assert!(expected.contains("Hello from orders"), "the lesson shows no output");
    let mut printed = output.lines();
    for line in expected.lines() {
        assert!(printed.any(|it| it == line), "`{line}` is missing, or out of order, in:\n{output}");
    }
}
