//! An archive of the libraries alone, which outlasts a change to the application and changes nothing that it can see.

use super::*;
use crate::support::podman::pull;

const MAIN: &str = r#"
public class Main {
    public static void main(String[] arguments) throws Exception {
        var loader = Main.class.getClassLoader();
        var manifest = new java.util.jar.Manifest(loader.getResourceAsStream("META-INF/MANIFEST.MF"));
        System.out.println("WORD " + manifest.getMainAttributes().getValue("Implementation-Version"));
        System.out.println(java.util.Collections.list(loader.getResources("META-INF/shared.txt")));
        System.out.println(lib.Library.name() + " " + new ch.qos.logback.classic.LoggerContext().getName());
    }
}"#;

fn library(name: &str) -> String {
    format!(r#"package lib; public class Library {{ public static String name() {{ return "{name}"; }} }}"#)
}

#[test]
fn a_changed_class_keeps_the_archive_unless_it_hides_a_librarys() {
    let offline = on_wingnut();
    let compile = |library_name: &str, word: &str| {
        let dir = Scratch::new();
        let sources =
            [dir.write("lib/Library.java", library(library_name)), dir.write("Main.java", MAIN.replace("WORD", word))];
        let class_path = ["core", "classic"].map(|it| format!("/usr/share/java/logback-{it}.jar:")).concat();
        output_of(tool("javac").args(["-cp", &(class_path + "/usr/share/java/slf4j-api.jar")]).args(sources));
        ["lib/Library.class", "Main.class"].map(|name| (name, 0o644, fs::read(dir.path(name)).unwrap()))
    };
    let [(name, _, released), _] = compile("released", "");
    let build = |version: &str, word: &str, first_class: usize, flags: &[&str]| {
        let manifest = format!("Implementation-Version: {version}\n").into_bytes();
        let files = [("META-INF/MANIFEST.MF", 0o644, manifest), ("META-INF/shared.txt", 0o644, Vec::new())];
        let own = Vec::from_iter(files.into_iter().chain(compile("patched", word).into_iter().skip(first_class)));
        let bundle = inspector_bundle()
            .without("lib/inspector-1.2.3.jar")
            .metadata(&json!({"java": {"mainClass": "Main"}}))
            .file("lib/a-library-1.0.jar", jar(&[(name, &released), ("META-INF/shared.txt", b"")]))
            .file(&format!("lib/inspector-{version}.jar"), bundle::zip(own.iter().map(|(a, b, c)| (a, *b, &c[..]))));
        offline.build(&bundle.zip()).args(["--cds", "--app-version", version]).args(flags).ok()
    };
    let assert_start = |version: &str, word: &str, said: &str| {
        let run = pull(&offline.output.at(version)).run().env("JDK_JAVA_OPTIONS", "-Xshare:on -Xlog:class+load:stderr");
        let outcome = run.output().ok().says(&["logback.classic.LoggerContext source: shared objects file"]);
        let found = [&format!("inspector-{version}"), "a-library-1.0"]
            .map(|jar| format!("jar:file:/u01/application/lib/{jar}.jar!/META-INF/shared.txt"));
        assert_eq!(outcome.stdout, format!("{word} {version}\n[{}]\n{said} null\n", found.join(", ")));
    };

    build("1.0.0", "first", 1, &[]).says(&[MADE]);
    assert_start("1.0.0", "first", "released");
    build("1.0.10", "second", 1, &["--launch=direct"]).says(&[KEPT]).hides(&[MADE]);
    assert_start("1.0.10", "second", "released");
    build("1.1.0", "third", 0, &[]).says(&[MADE]);
    assert_start("1.1.0", "third", "patched");

    patch(&offline.base, "1.0.1", &bundle::tar([("etc/patch", 0o644, &b""[..])]), &[]);
    architect(["rebase", "--verbose", &offline.output.at("1.0.10")]).ok().says(&[KEPT]);
    assert_start("1.0.10", "second", "released");
    architect(["rebase", &offline.output.at("1.0.0"), "--no-cds"]).ok();
    assert!(!has_archive(&offline.output.image("1.0.0")));
}

#[test]
fn the_libraries_are_not_archived_alone_where_that_could_be_noticed() {
    let offline = on_wingnut();
    output_of(
        tool("javac")
            .arg(offline.dir.write("Main.java", "public class Main { public static void main(String[] a) {} }")),
    );
    let main = fs::read(offline.dir.path("Main.class")).unwrap();
    let logging = b"<configuration><appender class='ch.qos.logback.classic.LoggerContext'/></configuration>";
    let is_alone = |version: &str, class_path: &str, resource: &str| {
        let manifest = format!("Class-Path: {class_path}\n");
        let files = [("META-INF/MANIFEST.MF", manifest.as_bytes()), ("Main.class", &main), (resource, logging)];
        let bundle = inspector_bundle()
            .metadata(&json!({"java": {"mainClass": "Main"}}))
            .file("lib/inspector-1.2.3.jar", bundle::zip(files.map(|(name, bytes)| (name, 0o644, bytes))))
            .file("lib/z-1.0.jar", jar(&[("shared.xml", b"")]))
            .file("ext/patch.jar", jar(&[("patch", b"")]));
        let report = offline.build(&bundle.zip()).args(["--cds", "--dry-run", "--app-version", version]).json();
        report["layers"].as_array().unwrap().iter().any(|layer| layer["name"] == "cds-start")
    };
    assert!(is_alone("1.0.0", "z-1.0.jar absent.jar", "own.xml"));
    assert!(!is_alone("1.0.1", "../ext/patch.jar", "own.xml"));
    assert!(!is_alone("1.0.2", "z-1.0.jar", "shared.xml"));
}
