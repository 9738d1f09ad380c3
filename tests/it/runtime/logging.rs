//! The common logback file, read by real logback.

use super::fixtures::*;
use crate::support::podman::Run;
use crate::support::*;

fn logging(run: Run) -> Run {
    run.env("JVM_OPTS", "-Dlogback.configurationFile=${LOGBACK_FILE}").env("ACTION", "log")
}

/// What follows the inspector's report.
fn events(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.lines().skip(1).collect()
}

#[test]
fn each_event_is_one_line_on_stdout_and_in_the_file() {
    for shell in shells() {
        let run = logging(shell.inspector()).flag("--read-only=false");
        let outcome = run.args(["sh", "-c", "bin/start 2>/dev/null && cat logs/application.log >&2"]).output().ok();
        let [info, error] = events(&outcome)[..] else { panic!("{outcome}") };
        let (time, rest) = info.split_once(' ').unwrap();
        assert!(time.parse::<jiff::Timestamp>().is_ok() && !time.ends_with('Z'), "{time} should be Oslo's time");
        assert_eq!(rest, r"INFO  [main] no.example.Logs - two\nlines, blåbær");
        assert!(
            error.contains(r"ERROR [main] no.example.Logs - it broke\njava.lang.IllegalStateException: the cause\n")
        );
        assert_eq!(outcome.stderr, format!("{info}\n{error}\n"));
    }
}

#[test]
fn on_a_read_only_root_the_log_goes_to_stdout_alone_with_no_complaint() {
    for shell in shells() {
        let outcome = logging(shell.inspector()).flag("--read-only-tmpfs=false").output().ok();
        assert_eq!((events(&outcome).len(), outcome.stderr.lines().count()), (2, 1), "{outcome}");
    }
}

#[test]
fn the_level_comes_from_the_environment() {
    let levels = ["debug", "ERROR", "OFF", ""].map(|level| vec![format!("LOG_LEVEL={level}")]);
    let outcomes = each_with(logging(Shell::Ash.inspector()), &[START], levels);
    assert_eq!(outcomes.iter().map(|outcome| events(outcome).len()).collect::<Vec<_>>(), [3, 1, 0, 2]);
}

#[test]
fn the_file_rolls_at_its_cap_and_the_oldest_is_dropped() {
    let script = "for n in 3 4; do echo old $n >logs/application.log.$n; done
                  bin/start >/dev/null; cd logs; wc -c <application.log.1; ls; cat application.log.4";
    let run = logging(Shell::Ash.inspector()).env("ACTION", "flood").flag("--read-only=false");
    let outcome = run.args(["sh", "-c", script]).output().ok();
    let (size, names) = outcome.stdout.split_once('\n').unwrap();
    assert!((10..12).contains(&(size.parse::<u64>().unwrap() >> 20)), "{outcome}");
    assert_eq!(names, "application.log\napplication.log.1\napplication.log.4\nold 3\n");
}

#[test]
fn where_auroras_collector_runs_the_file_has_the_time_that_it_looks_for() {
    let run = logging(Shell::Ash.inspector()).flag("--read-only=false").env("SPLUNK_INDEX", "shop");
    let outcome = run.args(["sh", "-c", "bin/start 2>/dev/null && cat logs/application.log >&2"]).output().ok();
    let collected = regex::Regex::new(r"^[0-9-]{10}T[0-9:]{8},[0-9]{3}Z (.*)").unwrap();
    assert_eq!(outcome.stderr.lines().count(), 2, "{outcome}");
    for (in_file, on_stdout) in outcome.stderr.lines().zip(events(&outcome)) {
        let (time, rest) = on_stdout.split_once(' ').unwrap();
        assert!(!time.contains(',') && collected.captures(in_file).is_some_and(|parts| &parts[1] == rest), "{outcome}");
    }
}
