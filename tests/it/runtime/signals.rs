//! The wrapper as the first process: signals, orphans, stdin and the exit status.

use super::fixtures::*;
use crate::support::podman::{Container, Run};
use serde_json::json;

const OWN: &str = "/u01/application/bin/own.sh";

fn waiting(run: Run) -> Container {
    let mut container = run.env("ACTION", "wait").start();
    container.wait_for_output("waiting");
    container
}

#[track_caller]
fn assert_stops_cleanly(container: Container, signal: &str) {
    container.signal(signal);
    let outcome = container.wait().ok();
    assert!(outcome.stdout.ends_with("hook began\nhook finished\n"), "{outcome}");
}

/// `pid state name` of each process.
fn processes(container: &Container) -> String {
    container.exec(&["busybox", "ps", "-o", "pid,stat,comm"]).ok().stdout
}

#[test]
fn term_and_int_let_shutdown_hooks_finish_and_give_status_0() {
    for shell in shells() {
        assert_stops_cleanly(waiting(shell.inspector()), "TERM");
        assert_stops_cleanly(waiting(shell.inspector()), "INT");
    }
}

#[test]
fn a_jvm_under_a_script_without_exec_is_told_and_awaited() {
    for shell in shells() {
        assert_stops_cleanly(waiting(shell.inspector().args([OWN])), "TERM");
    }
}

#[test]
fn the_script_that_the_bundle_names_is_the_command_and_gets_the_options_as_text() {
    let metadata = json!({"java": {"startScript": "bin/a=b.sh", "mainClass": "no.Other", "jvmOpts": "-Da=\"$B c\""}});
    let bundle = inspector_bundle().metadata(&metadata).file_with_mode("bin/a=b.sh", 0o600, OWN_SCRIPT);
    let mut container = waiting(Shell::Ash.build(bundle.zip(), &[]).run().env("a.b", "c"));
    assert_eq!(Report::of(&container.so_far()).env("JVM_OPTS"), Some("-Da=\"$B c\""));
    assert_stops_cleanly(container, "TERM");
}

#[test]
fn in_a_shared_process_namespace_only_the_command_is_signalled() {
    let mut neighbour = waiting(Shell::Ash.inspector());
    for shell in shells() {
        let run = shell.inspector().flag(format!("--pid=container:{}", neighbour.name));
        // The JVM outlives a wrapper that is not PID 1, so ask what was left when the wrapper ended.
        let script = format!(
            "{WRAPPER} {OWN} >/tmp/out & until grep -q waiting /tmp/out; do sleep 0.1; done; kill $!; wait $! && cat /tmp/out"
        );
        let outcome = run.env("ACTION", "wait").flag("--entrypoint=busybox").args(["sh", "-c", &script]).output().ok();
        assert!(outcome.stdout.ends_with("hook finished\n"), "{outcome}");
    }
    assert_eq!(neighbour.so_far().hides(&["hook began"]).status, None);
}

#[test]
fn quit_gives_a_thread_dump_and_stops_nothing() {
    for shell in shells() {
        let mut container = waiting(shell.inspector().args([OWN]));
        container.signal("QUIT");
        container.wait_for_output("Full thread dump");
        assert!(processes(&container).contains("own.sh"));
        let outcome = container.stop().ok();
        assert!(outcome.stdout.ends_with("hook finished\n"), "{outcome}");
    }
}

#[test]
fn the_signal_is_held_back_for_the_configured_delay() {
    for shell in shells() {
        let delay = [("secret/latest.properties", "RADISH_SIGNAL_FORWARD_DELAY=3600")];
        let mut container = waiting(shell.inspector().files("/u01/config", &delay));
        container.signal("TERM");
        let sleeper = container.wait_until("the delay to begin", |container| {
            let all = container.exec(&["busybox", "ps", "-o", "pid,args"]).stdout;
            Some(all.lines().find(|line| line.contains("sleep"))?.split_whitespace().next()?.to_owned())
        });
        container.so_far().hides(&["hook began"]);
        container.exec(&["busybox", "kill", "-KILL", &sleeper]);
        assert!(container.wait().ok().stdout.ends_with("hook finished\n"));
    }
}

#[test]
fn orphans_are_reaped() {
    for shell in shells() {
        let mut container = waiting(shell.inspector());
        container.exec(&["busybox", "sh", "-c", "for n in 1 2 3; do (usleep 100000 >/dev/null 2>&1 &); done"]).ok();
        // The heading, the wrapper, the JVM and ps itself.
        container
            .wait_until("the orphans to go", |container| (processes(container).lines().count() == 4).then_some(()));
        assert_eq!(container.so_far().status, None);
    }
}

#[test]
fn every_status_but_those_of_term_and_int_is_kept() {
    let cases = [("0", 0), ("1", 1), ("127", 127), ("130", 0), ("137", 137), ("143", 0), ("255", 255)];
    for shell in shells() {
        let statuses = cases.map(|(status, _)| vec![format!("STATUS={status}")]);
        let outcomes = each_with(shell.inspector(), &["sh", "-c", "exit $STATUS"], statuses);
        let found: Vec<_> = outcomes.iter().map(|outcome| outcome.status.unwrap()).collect();
        assert_eq!(found, cases.map(|(_, expected)| expected));
    }
}

#[test]
fn the_command_gets_stdin() {
    for shell in shells() {
        assert_eq!(shell.inspector().stdin("typed\n").args(["cat"]).output().ok().stdout, "typed\n");
    }
}

#[test]
fn a_crash_report_is_printed_once_and_without_the_options() {
    let crash =
        vec!["ACTION=exhaust", "JAVA_OPTS=-XX:+CrashOnOutOfMemoryError -XX:-HeapDumpOnOutOfMemoryError -Dp=hunter2"];
    for shell in shells() {
        let run = shell.inspector().flag("--ulimit=core=0");
        let mut outcomes = each_with(run, &[START], [crash.clone(), vec!["REMOTE_DEBUG=maybe"]]);
        outcomes.pop().unwrap().fails(2, &[]).hides(&["hs_err"]);
        let outcome =
            outcomes.pop().unwrap().fails(134, &["/tmp/hs_err_pid", "S U M M A R Y", "no.example.Inspector.main"]);
        assert!(!outcome.stderr.contains("hunter2"), "{outcome}");
    }
}
