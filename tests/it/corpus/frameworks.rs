//! Samples that each framework's own Maven plugin has packed.

use super::*;

const JAR: &str = "shop-1.2.3.jar";
const WAR: &str = "shop-1.2.3.war";

fn on_springs_port(run: Run, port: u16) -> Run {
    run.env("SERVER_ADDRESS", "127.0.0.1").env("SERVER_PORT", port.to_string())
}

fn on_quarkus_port(run: Run, port: u16) -> Run {
    run.env("QUARKUS_HTTP_HOST", "127.0.0.1").env("QUARKUS_HTTP_PORT", port.to_string())
}

/// Gives the answers on Docker.
#[track_caller]
fn compare_spring_boot(name: &str, file: &str) -> String {
    let paths = ["/facts", "/page.html", "/war.html", "/fault"];
    let answers = Trial::of_jar(&sample(name, file)).compare_answers(on_springs_port, &paths);
    assert_facts(&answers);
    let [_, answers] = answers;
    assert_has(
        &answers,
        &["greeting: hei", "version: 1.2.3", "DevTools' settings: null", "200 <h1>Shop", "500 \"status\""],
    );
    assert_has(&answers, &["found at the root: 1 and 1"]);
    assert!(!answers.contains("for the log alone"), "{answers}");
    answers
}

#[test]
fn devtools_stays_off_in_a_spring_boot_3_jar() {
    compare_spring_boot("boot-3-devtools", JAR);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn devtools_stays_off_in_a_spring_boot_4_jar() {
    compare_spring_boot("boot-4-devtools", JAR);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn spring_boot_jars() {
    compare_spring_boot("boot-3", JAR);
    compare_spring_boot("boot-4", JAR);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn spring_boot_wars_run_on_their_own_server() {
    for name in ["boot-3-war", "boot-4-war"] {
        assert_has(&compare_spring_boot(name, WAR), &["200 <h1>Of the WAR"]);
    }
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn a_spring_boot_war_with_no_server_is_deployed_in_the_bases_tomcat() {
    let war = sample("boot-3-no-server", WAR);
    let refused = architect(["check", &war, "--from", &TEMURIN.name()]).fails(2, &[]);
    assert_has(&refused.stdout, &["a WAR needs Tomcat"]);

    // Tomcat on its own cannot unpack a WAR into a read-only root, so it is given the unpacked one.
    let dir = Scratch::new();
    let unpacked = dir.path("unpacked");
    output_of(tool("unzip").args(["-q", &war, "-d", &unpacked]));
    let trial = Trial { artifact: war, ..Trial::of_war(&unpacked, "/usr/local/tomcat/webapps/ROOT") };
    let answers =
        trial.compare_answers(|run, port| run.env("CATALINA_OPTS", format!("-Dport={port}")), &["/facts", "/war.html"]);
    assert_has(&answers[1], &["greeting: hei", "home is writable: true", "200 <h1>Of the WAR"]);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn spring_boot_takes_a_context_path_and_a_direct_launch_with_an_archive() {
    let flags = ["--context-path", "/shop", "--launch", "direct", "--cds"];
    let (image, port) = (TEMURIN.build(&sample("boot-4-devtools", JAR), &flags), free_port());
    let run = Platform::OpenShift.run(&image).network("host").env("JAVA_TOOL_OPTIONS", "-Xshare:on");
    let facts = answer(&mut on_springs_port(run, port).start(), port, Request::new("GET", "/shop/facts"));
    assert_has(&facts, &["home is writable: true", "DevTools' settings: null"]);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn spring_boot_is_trained_with_no_setting() {
    let (offline, port) = (crate::cds::on_wingnut(), free_port());
    crate::cds::patch_to_java(&offline.base, 25);
    offline.build(&std::fs::read(sample("boot-3", JAR)).unwrap()).args(["--cds=trained", "--app-version=1.0.0"]).ok();
    let image = podman::pull(&offline.output.at("latest"));
    let run = Platform::OpenShift.run(&image).network("host").env("JAVA_TOOL_OPTIONS", "-Xshare:on");
    let mut container = on_springs_port(run, port).start();
    assert_has(&answer(&mut container, port, Request::new("GET", "/facts")), &["home is writable: true"]);
    container.so_far().says(&[", class-data archive"]);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn quarkus_runs_from_its_jar_and_from_the_builds_directory() {
    let trial = Trial::of_jar(&sample("quarkus", "quarkus-app/quarkus-run.jar"));
    let answers = trial.compare_answers(on_quarkus_port, &["/facts", "/page.html"]);
    assert_facts(&answers);

    let (image, built) = TEMURIN.build_with_report(&sample("quarkus", ""), &[]);
    assert_eq!(built.json()["appVersion"], "1.2.3");
    let port = free_port();
    let mut container = on_quarkus_port(Platform::Docker.run(&image).network("host"), port).start();
    assert!(answers[1].starts_with(&answer(&mut container, port, Request::new("GET", "/facts"))));

    let alone = Scratch::new();
    let jar = alone.write("quarkus-run.jar", std::fs::read(&trial.artifact).unwrap());
    assert_has(&architect(["check", &jar]).fails(2, &[]).stdout, &["Give the whole directory quarkus-app"]);
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn micronaut() {
    let listen = |run: Run, port: u16| {
        run.env("MICRONAUT_SERVER_HOST", "127.0.0.1").env("MICRONAUT_SERVER_PORT", port.to_string())
    };
    let trial = Trial { artifact: sample("micronaut", ""), ..Trial::of_jar(&sample("micronaut", JAR)) };
    assert_facts(&trial.compare_answers(listen, &["/facts"]));
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn helidon() {
    let trial = Trial { artifact: sample("helidon", ""), ..Trial::of_jar(&sample("helidon", "shop.jar")) };
    assert_facts(
        &trial.compare_answers(|run, port| run.env("JAVA_TOOL_OPTIONS", format!("-Dport={port}")), &["/facts"]),
    );
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn dropwizard_is_given_its_command() {
    let mut trial = Trial::of_jar(&sample("dropwizard", JAR)).flags(&["--args", "server shop.yml"]);
    trial.command.extend(["server", "shop.yml"].map(str::to_owned));
    let listen = |run: Run, port| run.env("JAVA_TOOL_OPTIONS", format!("-Ddw.server.connector.port={port}"));
    assert_facts(&trial.compare_answers(listen, &["/facts"]));
}

#[test]
#[ignore = "slow, and needs more downloads: make test-corpus"]
fn hadoop_logs_in_from_a_directory_of_only_jars() {
    let directory = sample("hadoop", "shop");
    let trial = Trial::new(&directory, &directory, "java -cp /app/lib/* no.example.shop.Shop");
    let outputs =
        trial.flags(&["--main-class", "no.example.shop.Shop", "--app-version", "1.2.3"]).compare_output(&["a b", "c"]);
    assert_facts(&outputs);
    assert_has(&outputs[1], &["arguments: a b|c", "logged in: true"]);
}
