//! The check of an upgrade's links, on classes that `javac` has made.

use super::*;

const OLD: &str = "
    public class Api extends Parent { public static int count; public void stays() {} public void goes(String[] a, long b) {}
        public void hides() {} public void moves() {} public static void turns() {} public String toString() { return null; }
        public void adapts() { new absent.one.two.Used(); } }
    public class Parent { public void inherited() {} }
    public class Gone {}
    public class Open {}";
const APPLICATION: &str = "
    public class Own extends lib.Api { void run(lib.Gone gone) { stays(); goes(null, count); inherited(); new lib.Gone(); } }
    public class Heir extends lib.Api { public void inherited() {} }
    public class Other extends lib.Open { void run(lib.Api api) { api.hides(); api.moves(); lib.Api.turns(); api.toString(); } }";

/// Each declaration starts with `public class`. Earlier ones are on the class path of later ones.
fn compile(dir: &Scratch, package: &str, source: &str, java: u32) -> Vec<(String, Vec<u8>)> {
    let (sources, out) = (Scratch::new(), dir.dir("classes"));
    let declarations = source.split("\n    public ").filter(|text| !text.trim().is_empty());
    let files = Vec::from_iter(declarations.map(|text| {
        let name = text.split("class ").nth(1).unwrap().split(' ').next().unwrap();
        (name, sources.write(&format!("{name}.java"), format!("package {package}; public {text}")))
    }));
    let flags = ["-J-XX:TieredStopAtLevel=1", "--release", &java.to_string(), "-cp", &out, "-d", &out];
    output_of(std::process::Command::new(jdk(21).join("bin/javac")).args(flags).args(files.iter().map(|it| &it.1)));
    let path = |name: &str| format!("{}/{name}.class", package.replace('.', "/"));
    files.iter().map(|(name, _)| (path(name), std::fs::read(format!("{out}/{}", path(name))).unwrap())).collect()
}

fn packed(coordinates: &str, mut files: Vec<(String, Vec<u8>)>) -> Vec<u8> {
    files.push(pom(coordinates));
    jar(&Vec::from_iter(files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..]))))
}

/// On Java 11 without `java.sql`.
fn base() -> Base {
    Base::new("1").layer("usr/release", b"JAVA_VERSION=\"11.0.2\"\nMODULES=\"java.base\"\n")
}

#[test]
fn only_a_link_that_the_upgrade_breaks_or_brings_is_refused() {
    let (offline, dir) = (Offline::on(&base()), Scratch::new());
    compile(&dir, "absent.one.two", "\n    public class Used {}\n    public class Newer {}", 8);
    let helper = compile(&dir, "helper", "\n    public class Helper {}", 8);
    let old = packed("org.example:core:1.0", compile(&dir, "lib", OLD, 8));
    let application = packed("no.example:own:1.0", compile(&dir, "own", APPLICATION, 8));
    let bundle = bundle("1.2.3").file("lib/core-1.0.jar", old).file("lib/own-1.0.jar", application);
    offline.build(&bundle.file("lib/helper-1.0.jar", packed("org.example:helper:1.0", helper)).zip()).ok();
    let newer = compile(
        &dir,
        "helper",
        "\n    public class Helper { public static void added() {} }\n    public class Extra {}",
        8,
    );
    let helper = dir.write("helper-1.1.jar", packed("org.example:helper:1.1", newer));
    let (state, rebase) = (offline.output.state(), |source: &str, java| {
        let jar = dir.write("core-1.1.jar", packed("org.example:core:1.1", compile(&dir, "lib", source, java)));
        architect(["rebase", &offline.output.at("*"), "--upgrade", &jar])
    });

    let broken = "
    public class Api extends Parent { public void stays() {} public void goes(String[] a, int b) {} void hides() {} public void turns() {} }
    public class Parent { public void moves() {} }
    public final class Open {}";
    let names =
        ["own-1.0.jar uses", "own.Own.goes(String[], long)", "own.Own.count", "own.Own.inherited()", "lib.Gone"];
    let changed = ["lib.Api.hides() as it was", "lib.Api.turns() as it was", "lib.Open as a parent"];
    rebase(broken, 8).fails(2, &names).says(&changed).hides(&["stays(", "moves(", "toString("]);
    let needy = OLD
        .replace("inherited() {}", "inherited() { helper.Helper.added(); new helper.Extra(); new java.sql.Date(0); }");
    rebase(&needy, 8).fails(2, &["core-1.1.jar needs helper.Extra, helper.Helper.added(), java.sql.Date."]);
    let closed = OLD.replace("void inherited()", "final void inherited()").replace("class Gone", "abstract class Gone");
    rebase(&closed.replace("class Open", "abstract class Open"), 8)
        .fails(2, &["lib.Parent with a method to override", "lib.Gone as a class that is not abstract"])
        .hides(&["lib.Open"]);
    rebase(OLD, 17).fails(2, &["needs Java 17, and the base has Java 11"]);
    rebase("\n    public class Stranger {}", 8).fails(2, &["none of the classes of core-1.0.jar"]);
    assert_eq!(offline.output.state(), state);

    // It uses more of a library that the old one did without, and its helper comes in the same run.
    let fitting = needy
        .replace("new java.sql.Date(0);", "")
        .replace("Open {}", "Open { Object it = new absent.one.two.Newer(); }");
    rebase(&fitting, 11).args(["--upgrade", &helper]).ok();
    Base::new("2").layer("usr/release", b"JAVA_VERSION=\"1.8.0_402\"\n").publish(&offline.base, "1");
    architect(["rebase", &offline.output.at("*")]).fails(2, &["core-1.0.jar needs Java 11"]);
    architect(["rebase", &offline.output.at("*"), "--drop=upgrades"]).ok();
}
