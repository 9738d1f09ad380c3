//! Applications as their makers publish them, built with no setting but the base, and run.

use super::*;
use crate::support::http::Request;
use crate::support::podman::{Container, Pulled, pull, shared_path};
use crate::support::tools::tools_dir;
use crate::support::wingnut::source;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

/// As full a Java as a public base has.
static JAVA: LazyLock<String> = LazyLock::new(|| {
    let mut assemble = Command::new(source("base-images/wingnut/assemble.sh"));
    output_of(assemble.arg(shared_path("java-se")).env("MORE_MODULES", "java.se,jdk.zipfs"));
    shared_path("java-se")
});

fn published(path: &str) -> String {
    let path = tools_dir().join(path);
    assert!(path.exists(), "{} is missing: run `scripts/install-tools.sh test`", path.display());
    path.to_str().unwrap().to_owned()
}

/// Gives the application's version too.
fn build(artifact: &str, base: &str, flags: &[&str]) -> (Pulled, String) {
    let dir = Scratch::new();
    let output = format!("oci:{}", dir.path("image"));
    let built = architect(["build", "-f", artifact, "--from", &format!("oci:{base}:1"), "-o", &output, "--json"])
        .args(flags)
        .ok();
    let report = built.hides(&["warning:"]).json();
    (
        pull(&format!("{output}:{}", report["auroraVersion"].as_str().unwrap())),
        report["appVersion"].as_str().unwrap().to_owned(),
    )
}

fn get(container: &mut Container, port: u16, path: &str) -> (u16, String) {
    let reply = container.wait_until(path, |_| Request::new("GET", path).try_send(&format!("127.0.0.1:{port}")).ok());
    (reply.status, reply.text())
}

#[test]
fn wiremocks_shaded_jar_answers() {
    let (image, version) = build(&published("wiremock-3.13.2/build/wiremock-standalone-3.13.2.jar"), &JAVA, &[]);
    let port = free_port();
    let arguments = ["--bind-address", "127.0.0.1", "--root-dir", "/tmp", "--port", &port.to_string()];
    let mut container = image.run().network("host").args(arguments).start();
    assert!(get(&mut container, port, "/__admin/health").1.contains("healthy"));
    assert_eq!(version, "3.13.2");
    container.stop().ok().says(&["starting wiremock.Run", "-Xmx192m"]);
}

#[test]
fn allures_gradle_distribution_finds_its_plugins() {
    let (image, version) = build(&published("allure-2.46.1/dist"), &JAVA, &[]);
    let run =
        image.run().files("/results", &[("a-result.json", r#"{"uuid": "a", "name": "sells", "status": "passed"}"#)]);
    let script = "bin/start --version && bin/start generate /results -o /tmp/report && ls /tmp/report/data";
    let outcome = run
        .flag("--entrypoint=/bin/sh")
        .args(["-c", script])
        .output()
        .ok()
        .says(&["starting io.qameta.allure.CommandLine"]);
    assert!(outcome.stdout.starts_with("2.46.1") && outcome.stdout.contains("behaviors"), "{outcome}");
    assert_eq!(version, "2.46.1");
}

#[test]
fn springs_own_unpacked_application_starts_through_its_launcher() {
    let (image, version) = build(&published("spring-tools-1.13.0/language-server"), &JAVA, &[]);
    assert!(version.starts_with("SNAPSHOT-1.13.0"), "{version}");
    // Its Spring is older than the base's Java.
    let run = image.run().env("JAVA_OPTS", "--add-opens java.base/java.lang=ALL-UNNAMED").flag("--memory=512m");
    run.stdin("").start().wait_for_output("Started BootLanguagServerBootApp");
}

#[test]
fn a_boot_jar_behaves_as_under_java_jar() {
    let (dir, spring) = (Scratch::new(), published("spring-tools-1.13.0/language-server"));
    let mut javac = tool("javac");
    javac.args([
        "--release",
        "8",
        "-proc:none",
        "-cp",
        &format!("{spring}/BOOT-INF/lib/*"),
        "-d",
        &dir.dir("jar/BOOT-INF/classes"),
    ]);
    output_of(javac.arg(source("testdata/java/boot/Shop.java")));
    output_of(tool("cp").args(["-R", &format!("{spring}/org"), &dir.path("jar")]));
    dir.write("jar/BOOT-INF/classes/application.properties", "greeting=hei");
    dir.write("jar/BOOT-INF/classes/place.txt", "own");
    let mut libraries = Vec::new();
    for name in ["zebra", "ant"] {
        libraries.push(format!("BOOT-INF/lib/{name}.jar"));
        dir.write(&format!("jar/BOOT-INF/lib/{name}.jar"), jar(&[("place.txt", name.as_bytes())]));
    }
    for library in fs::read_dir(format!("{spring}/BOOT-INF/lib")).unwrap().map(Result::unwrap) {
        let name = library.file_name().into_string().unwrap();
        if name.starts_with("spring-") {
            libraries.push(format!("BOOT-INF/lib/{name}"));
            fs::copy(library.path(), dir.path(&format!("jar/BOOT-INF/lib/{name}"))).unwrap();
        }
    }
    let pack = |launcher: &str| {
        let attributes = boot_attributes(&format!("org.springframework.boot.loader.{launcher}"), "BOOT-INF");
        dir.write(
            "jar/META-INF/MANIFEST.MF",
            attributes.replace("a.Main", "no.example.shop.Shop") + "\nImplementation-Version: 1.2.3\n",
        );
        let file = dir.path(&format!("{launcher}.jar"));
        output_of(
            tool("zip")
                .current_dir(dir.path("jar"))
                .args(["-qr", "-n", ".jar", &file, "META-INF", "org", "BOOT-INF/classes"])
                .args(&libraries),
        );
        file
    };
    let facts = |output: &str| output.lines().filter(|line| line.starts_with("shop ")).collect::<Vec<_>>().join("\n");

    let file = pack("JarLauncher");
    let expected = facts(&output_of(tool("java").args(["-jar", &file])));
    assert_eq!(expected, "shop tills: 1\nshop greeting: hei\nshop version: 1.2.3\nshop order: own zebra ant");
    let outcome = build(&file, &JAVA, &[]).0.run().output().ok();
    assert_eq!(facts(&outcome.stdout), expected);
    assert!(outcome.stdout.contains("loader: AppClassLoader"), "{outcome}");

    let run = build(&pack("PropertiesLauncher"), &JAVA, &[]).0.run().files("/plugins", &[("place.txt", "plugin")]);
    let outcome = run.env("LOADER_PATH", "/plugins").output().ok();
    assert!(outcome.stdout.contains("shop tills: 1") && outcome.stdout.contains("shop order: plugin own"), "{outcome}");
}

#[test]
fn tomcats_sample_war_serves_its_servlet_and_its_page_and_nothing_else() {
    let dir = Scratch::new();
    output_of(Command::new(source("testdata/java/tomcat/add.sh")).args([&*JAVA, &dir.path("tomcat")]));
    // It has no version anywhere.
    let war = "/usr/share/tomcat10-docs/docs/appdev/sample/sample.war";
    let (image, _) = build(war, &dir.path("tomcat"), &["--app-version", "1.0.0"]);
    let port = free_port();
    let run = image.run().network("host").flag("--read-only=false").env("CATALINA_OPTS", format!("-Dport={port}"));
    let mut container = run.start();
    assert!(get(&mut container, port, "/hello").1.contains("Sample Application Servlet"));
    assert!(get(&mut container, port, "/hello.jsp").1.contains("Hello!"));
    for hidden in ["/welcome.txt", "/bin/start", "/WEB-INF/web.xml"] {
        assert_eq!(get(&mut container, port, hidden).0, 404, "{hidden}");
    }
    container.stop().ok().says(&["-Xmx192m"]);
}
