//! `check`: every problem of a bundle at once, offline.

use crate::support::*;
use serde_json::json;

fn check(bundle: &Bundle) -> Architect {
    architect(["check", "-"]).stdin(bundle.zip())
}

fn faulty() -> Bundle {
    let metadata = r#"{
  "docker": {"maintainer": ["Team"]},
  "java": {
    "mainClass": "no.example.Mian",
    "jvmOpts": "-Dname='unclosed",
    "applicationArg": "--verbose"
  },
  "openshift": {"readinessOnManagementPort": "perhaps"}
}"#;
    Bundle::java("orders", "1.2.3")
        .file("metadata/openshift.json", metadata)
        .file("bin/readiness.sh", "#!/bin/sh\r\ntrue\r\n")
        .library("commons-2.0", 100)
}

#[test]
fn a_good_bundle_passes_as_a_file_a_directory_and_on_stdin() {
    let (dir, bundle) = (Scratch::new(), Bundle::java("orders", "1.2.3"));
    bundle.write_to(dir.path("unpacked"));
    for command in [
        architect(["check", &dir.write("a.zip", bundle.zip())]),
        architect(["check", &dir.path("unpacked")]),
        check(&bundle),
    ] {
        assert_eq!(command.json()["problems"], json!([]));
    }
}

#[test]
fn every_problem_is_listed_at_once_with_its_position_and_remedy() {
    let outcome = check(&faulty()).fails(2, &[]);
    for words in [
        ["error", "line 2, column 28", "docker.maintainer", "double quotes"],
        ["error", "line 4, column 18", "no.example.Mian", "add the jar"],
        ["error", "line 5, column 16", "java.jvmOpts", "quote"],
        ["error", "line 6", "java.applicationArg", "applicationArgs?"],
        ["error", "line 8", "openshift.readinessOnManagementPort", "true or false"],
        ["error", "bin/readiness.sh", "CRLF", "LF"],
        ["warning", "commons-1.0.jar", "commons-2.0.jar", "two versions"],
    ] {
        assert!(
            outcome.stdout.lines().any(|line| words.iter().all(|word| line.contains(word))),
            "no {words:?}: {outcome}"
        );
    }
}

#[test]
fn the_problems_come_as_json_too() {
    let report = check(&faulty()).arg("--json").fails(2, &[]).json();
    let problems = report["problems"].as_array().unwrap();
    let class = problems.iter().find(|problem| problem["key"] == "java.mainClass").unwrap();
    assert_eq!(
        (problems.len(), json!([class["severity"], class["line"], class["column"]])),
        (7, json!(["error", 4, 18]))
    );
}

#[test]
fn warnings_alone_do_not_fail() {
    let report = check(&Bundle::java("orders", "1.2.3").library("commons-2.0", 100)).json();
    assert_eq!(report["problems"][0]["severity"], "warning");
}

#[test]
fn the_main_class_may_be_in_any_jar() {
    let bundle = Bundle::java("orders", "1.2.3").metadata(&json!({"java": {"mainClass": "org.example.Library"}}));
    assert_eq!(check(&bundle).json()["problems"], json!([]));
}

#[test]
fn web_and_doozer_bundles_are_checked_too() {
    for (metadata, key) in [
        (json!({"web": {"webapp": {"content": "absent"}}}), "web.webapp.content"),
        (json!({"doozer": {"fileName": "absent", "destPath": "/opt"}}), "doozer.fileName"),
    ] {
        let report = check(&Bundle::empty("package").metadata(&metadata)).arg("--json").fails(2, &[]).json();
        assert_eq!(report["problems"][0]["key"], key);
    }
    check(&Bundle::empty("tool").metadata(&json!({"doozer": {"fileName": "tool"}})).file("tool", "x")).ok();
}

#[test]
fn a_base_that_no_build_could_use_is_an_error() {
    let metadata = json!({ "docker": { "baseImage": "Aurora/Wingnut", "baseVersion": "1 /x" } });
    let bundle = Bundle::java("orders", "1.2.3").metadata(&metadata).file("bin/start", "#!/bin/sh\n");
    let outcome = check(&bundle).run();
    assert_eq!(outcome.status, Some(2));
    assert!(
        ["docker.baseImage", "docker.baseVersion"].iter().all(|key| outcome.stdout.contains(key)),
        "{}",
        outcome.stdout
    );
}

#[test]
fn a_pasted_character_is_an_error_in_a_check_and_in_a_build_only_among_the_jvms_options() {
    let java = json!({
        "mainClass": bundle::MAIN_CLASS,
        "jvmOpts": "-Da=1\u{a0}-Db=2 –Xmx1g -Dname=O’Brien",
        "applicationArgs": "--title=“Ordre”",
    });
    let bundle = Bundle::java("orders", "1.2.3").metadata(&json!({"java": java}));
    let said = [
        "java.jvmOpts: character 6 is a no-break space (U+00A0)",
        "java.jvmOpts: character 13 is an en dash (U+2013)",
        "java.applicationArgs: character 9 is a curly quote (U+201C)",
        "java.applicationArgs: character 15 is a curly quote (U+201D)",
    ];
    let outcome = check(&bundle).fails(2, &[]);
    assert!(said.iter().all(|text| outcome.stdout.contains(text)), "{outcome}");
    assert_eq!(outcome.stdout.matches("U+").count(), said.len());
    Offline::new().build(&bundle.zip()).fails(2, &said[..2]);
    let java = json!({"mainClass": bundle::MAIN_CLASS, "applicationArgs": "--title=“Ordre”"});
    Offline::new().build(&bundle.metadata(&json!({"java": java})).zip()).ok().says(&said[2..]);

    let doozer = json!({"doozer": {"fileName": "tool", "cmdScript": "/opt/tool —help"}});
    let outcome = check(&Bundle::empty("tool").metadata(&doozer).file("tool", "x")).fails(2, &[]);
    assert!(outcome.stdout.contains("doozer.cmdScript: character 11 is an em dash"), "{outcome}");
}

#[test]
fn settings_that_the_own_start_script_never_reads_get_a_warning() {
    let metadata = json!({"java": {"startScript": "bin/run", "jvmOpts": "-Da=b", "applicationArgs": "c"}});
    let with = |script: &str| {
        let bundle = Bundle::java("orders", "1.2.3").metadata(&metadata).file("bin/setenv.sh", "ALL=$JVM_OPTS\n");
        bundle.file("bin/run", format!("#!/bin/sh\n{script}\n"))
    };
    let gradle = "# JVM_OPTS\nexec java $DEFAULT_JVM_OPTS $JAVA_OPTS Main";
    for (script, keys) in [
        (gradle, json!(["java.applicationArgs", "java.jvmOpts", null])),
        ("exec java -Xmx1g Main $APPLICATION_ARGS", json!(["java.jvmOpts"])),
        ("exec java ${JVM_OPTS} Main $APPLICATION_ARGS", json!([])),
        (". bin/setenv.sh; exec java $ALL Main", json!(["java.applicationArgs"])),
    ] {
        let report = check(&with(script)).json();
        let found: Vec<_> = report["problems"].as_array().unwrap().iter().map(|problem| &problem["key"]).collect();
        assert_eq!(json!(found), keys, "{script}");
    }
    Offline::new().build(&with(gradle).zip()).ok().says(&["bin/run never mentions JVM_OPTS", "a quarter"]);
}
