//! `--cds=trained`: what the one run of the application can reach, and what becomes of a run that goes wrong.

use super::sandbox::{MACHINES, build_under};
use super::*;
use crate::runtime::fixtures::AGENT;
use crate::support::podman::pull;

const MAIN: &str = r#"
public class Main {
    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0 || arguments[0].equals("exit")) return;
        System.out.println("seen: " + System.getenv("SECRET") + " " + System.getenv("OWN") + " " + System.getProperty("given"));
        if (arguments[0].equals("wait")) Thread.sleep(Long.MAX_VALUE);
        try (var socket = new java.net.Socket("127.0.0.1", Integer.parseInt(arguments[0]))) {
            System.out.println("connected");
        } catch (java.io.IOException error) {
            System.out.println("no network");
        }
        try (var server = new java.net.ServerSocket(0, 1, java.net.InetAddress.getByName("localhost"))) {
            System.out.println("listens");
        }
        System.exit(3);
    }
}"#;

fn application(offline: &Offline) -> Bundle {
    output_of(tool("javac").arg(offline.dir.write("Main.java", MAIN)));
    let main = jar(&[("Main.class", &fs::read(offline.dir.path("Main.class")).unwrap())]);
    inspector_bundle().metadata(&json!({"java": {"mainClass": "Main"}})).file("lib/main-1.0.jar", main)
}

#[test]
fn training_is_refused_where_it_could_not_work() {
    let offline = on_wingnut();
    let bundle = application(&offline).zip();
    let build = |flags: &[&str]| offline.build(&bundle).args(flags);
    build(&["--cds=fast"]).fails(2, &["--cds", "true, false or trained"]);
    build(&["--dry-run", "--training-args=exit"]).ok().says(&["no effect without --cds=trained"]);
    build(&["--cds=trained"]).fails(2, &["only Spring 6.1", "--training-args"]);
    build(&[]).env("CDS", "trained").env("TRAINING_ARGS", "exit").fails(2, &["takes Java 25", "has Java 17"]);
    let in_pod = build_under(MACHINES[2].1, &offline, &bundle, "1.0.0");
    in_pod
        .args(["--cds=trained", "--training-args=exit", "--cds-without-sandbox"])
        .fails(2, &["no user namespace or chroot"]);
    assert_eq!(offline.output.tags(), [""; 0]);
}

#[test]
#[ignore = "slow: make test-all"]
fn the_run_reaches_nothing_and_no_option_of_a_deployment_stops_the_start() {
    let offline = on_wingnut();
    patch_to_java(&offline.base, 25);
    let (bundle, latest) = (application(&offline).zip(), offline.output.at("latest"));
    let train = |script: &str, arguments: &str| {
        let build = build_under(script, &offline, &bundle, "1.0.0");
        build.args(["--cds=trained", "--image-env=OWN=own", "--training-args", arguments])
    };
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("-Dgiven=yes {}", server.local_addr().unwrap().port());
    let said = ["the training run failed", "seen: null own yes", "no network"];
    train(MACHINES[0].1, &connect).fails(2, &said).says(&["listens", "ended with status 3"]);
    // Root in a container gets no namespace at all.
    let confined = MACHINES[1].1.replace(r#"chroot "$EMPTY""#, r#"chroot "$EMPTY" setpriv --bounding-set=-sys_admin"#);
    train(&confined, &connect).fails(2, &said).says(&["sandbox is Chroot"]).hides(&["listens"]);
    train(MACHINES[0].1, "wait").arg("--timeout=60").fails(2, &["did not end within", "seen: null own null"]);
    assert_eq!(offline.output.tags(), [""; 0]);

    train(MACHINES[0].1, "exit").ok().says(&[MADE]);
    let record = offline.output.image("latest").record();
    let layer = record["layers"].as_array().unwrap().iter().find(|layer| layer["name"] == "cds").unwrap();
    let layer = offline.dir.write("layer.gz", offline.output.blob(layer["digest"].as_str().unwrap()));
    let archive = output_of(tool("gzip").args(["-dc", &layer]));
    assert!(
        archive.contains("main-1.0.jar")
            && !archive.contains(&offline.dir.path(""))
            && !archive.contains("architect-cds-")
    );
    let uses_archive = |variable: &str, value: &str| {
        let run = pull(&latest).run().env("JDK_JAVA_OPTIONS", "-Xlog:class+load:stderr").env(variable, value);
        run.output().ok().stderr.contains(" Main source: shared objects file")
    };
    assert!(uses_archive("JAVA_OPTS", "-Xshare:on -XX:+UseSerialGC"));
    assert!(!uses_archive("ENABLE_REMOTE_DEBUG", "true"));
    let agent = format!("-javaagent:{AGENT}");
    for option in
        [&agent, "--add-opens=java.base/java.lang=ALL-UNNAMED", "-XX:AOTMode=off", "-XX:+UseCompactObjectHeaders"]
    {
        assert!(!uses_archive("JAVA_TOOL_OPTIONS", option), "{option}");
    }

    // Another JVM, in a base that adds an agent.
    let release = b"JAVA_VERSION=\"25.0.99\"\n";
    patch(
        &offline.base,
        "25.0.1",
        &bundle::tar([("opt/jdk/release", 0o644, &release[..])]),
        &[&format!("JAVA_OPTIONS={agent}")],
    );
    architect(["rebase", "--verbose", &latest]).ok().says(&["Running the application once", MADE]);
    assert!(uses_archive("ENABLE_REMOTE_DEBUG", "true"));
}

#[test]
#[ignore = "slow: make test-all"]
fn java_25_gets_linked_classes_with_no_run_unless_the_bytes_must_repeat() {
    let offline = on_wingnut();
    patch_to_java(&offline.base, 25);
    let build = || offline.build(&inspector_bundle().zip()).arg("--cds").env("SOURCE_DATE_EPOCH", "1");
    assert_eq!(build().arg("--dry-run").json()["digest"], build().json()["digest"]);
    offline.build(&inspector_bundle().zip()).args(["--cds", "--builder-version=2"]).ok();
    assert_eq!(offline.output.image("latest").record()["cds"]["linked"], true);
    let image = pull(&offline.output.at("latest"));
    assert!(starts_from_archive(image.run()));
    let outcome = image.run().env("JAVA_OPTS", format!("-javaagent:{AGENT}")).output().ok();
    assert!(!outcome.says(&["no class-data archive"]).stdout.contains("[error]"));
}
