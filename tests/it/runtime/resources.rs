//! The heap and the processor count follow the container's limits.

use super::fixtures::*;
use crate::support::*;
use std::fs;
use std::os::unix::fs::PermissionsExt;

const MEBIBYTE: u64 = 1024 * 1024;

#[test]
fn the_heap_is_a_share_of_the_real_memory_limit() {
    for shell in shells() {
        let cases: [&[&str]; 4] = [
            &[],
            &["JAVA_MAX_MEM_RATIO=50", "JAVA_MAX_RAM_PERCENTAGE=10", "JAVA_MAX_METASPACE_RATIO=10"],
            &["JAVA_MAX_RAM_PERCENTAGE=33.4 "],
            &["JAVA_MAX_MEM_RATIO=0"],
        ];
        let [usual, half, third, off] = reports(shell.inspector().flag("--memory=400m"), cases);
        assert_eq!(usual.options("-Xmx"), ["-Xmx300m"]);
        assert!((280..=300).contains(&(usual.0["heap"].as_u64().unwrap() / MEBIBYTE)));
        assert_eq!([half.options("-Xmx"), half.options("-XX:MaxMeta")], [["-Xmx200m"], ["-XX:MaxMetaspaceSize=40m"]]);
        assert_eq!(third.options("-Xmx"), ["-Xmx133m"]);
        assert_eq!([off.options("-Xmx"), usual.options("-XX:MaxMeta")], [[""; 0]; 2]);
    }
}

#[test]
fn a_heap_flag_of_the_user_is_never_overruled() {
    for shell in shells() {
        let cases: [&[&str]; 7] = [
            &["JAVA_OPTS=-Xms64m -Dnote=-Xmx1g"],
            &["JVM_OPTS=-Xmx100m"],
            &["JAVA_OPTIONS=-XX:MaxHeapSize=100m"],
            &["JAVA_TOOL_OPTIONS=-Da=b -XX:MaxRAMPercentage=60"],
            &["JDK_JAVA_OPTIONS=\"-Xmx100m\""],
            &["_JAVA_OPTIONS=-XX:MaxRAM=200m"],
            &["JAVA_OPTS=-Xms200M"],
        ];
        let [small_start, given @ ..] = reports(shell.inspector(), cases);
        assert_eq!(small_start.options("-Xmx"), ["-Xmx192m"]);
        for (report, case) in given.iter().zip(&cases[1..]) {
            assert_eq!(report.options("-Xmx192m"), [""; 0], "{case:?}");
            assert_eq!(report.options("-XX:+Use"), [""; 0], "no collector is chosen");
        }
    }
}

#[test]
fn limits_are_read_from_either_version_of_cgroups() {
    let v2 = |memory: &str, quota: &str| format!("echo {memory} >memory.max; echo {quota} 100000 >cpu.max");
    let v1 = |memory: &str, quota: &str| {
        format!(
            "mkdir memory cpu; echo {memory} >memory/memory.limit_in_bytes
             echo {quota} >cpu/cpu.cfs_quota_us; echo 100000 >cpu/cpu.cfs_period_us"
        )
    };
    let cases: [(String, &[&str]); 6] = [
        (v2("8589934592", "50000"), &["-Xmx6144m", "-XX:ActiveProcessorCount=1"]),
        (v2("max", "max"), &[]),
        (v2("max", "900000000"), &[]),
        (v1("536870912", "100000"), &["-Xmx384m", "-XX:ActiveProcessorCount=1"]),
        (v1("9223372036854771712", "-1"), &[]),
        (String::new(), &[]),
    ];
    let command = ["sh", "-c", &format!("cd /limits && rm -rf ./* && eval \"$LIMITS\" && exec {START}")];
    for shell in shells() {
        let dir = Scratch::new();
        fs::set_permissions(dir.root(), fs::Permissions::from_mode(0o777)).unwrap();
        let run = shell.inspector().mount(&dir.path(""), "/sys/fs/cgroup");
        let run = run.flag(format!("--volume={}:/limits", dir.path("")));
        let outcomes = each_with(run, &command, cases.iter().map(|(limits, _)| vec![format!("LIMITS={limits}")]));
        for (report, (limits, expected)) in outcomes.iter().map(Report::of).zip(&cases) {
            assert_eq!([report.options("-Xmx"), report.options("-XX:Active")].concat(), *expected, "{limits}");
        }
    }
}

#[test]
fn the_core_limit_sets_the_processor_count() {
    let cases: [&[&str]; 3] = [
        &["JAVA_CORE_LIMIT=7"],
        &["JAVA_CORE_LIMIT=2.5"],
        &["JAVA_CORE_LIMIT=7", "JAVA_TOOL_OPTIONS=-XX:ActiveProcessorCount=5"],
    ];
    for shell in shells() {
        assert_eq!(reports(shell.inspector(), cases).map(|report| report.0["processors"].as_u64().unwrap()), [7, 3, 5]);
    }
}
