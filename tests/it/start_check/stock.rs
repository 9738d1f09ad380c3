//! The shapes of public base images, as far as they bear on a start: links, modes, loaders, variables and users.

use super::*;

const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const GLIBC: &str = "/lib64/ld-linux-x86-64.so.2";
const MUSL: &str = "/lib/ld-musl-x86_64.so.1";
const TEMURIN: &str = "/opt/java/openjdk";
const COREUTILS: &str = "cat chmod env mktemp mv sleep tr";
const ROOT: &str = "root:x:0:0:root:/root:/bin/sh\n";

/// A base that is put together one entry at a time. Paths are absolute.
struct Stock {
    loader: &'static str,
    layers: Vec<Vec<u8>>,
    config: Value,
}

impl Stock {
    fn new(loader: &'static str) -> Self {
        let empty = Self { loader, layers: vec![Vec::new()], config: json!({"Env": [format!("PATH={PATH}")]}) };
        empty.directory("/tmp", 0o1777, 0).text("/etc/passwd", ROOT)
    }

    fn put(mut self, path: &str, item: Item) -> Self {
        let archive = layer(&[(&path[1..], item)]);
        self.layers.last_mut().unwrap().extend(&archive[..archive.len() - 1024]);
        self
    }

    fn next_layer(mut self) -> Self {
        self.layers.push(Vec::new());
        self
    }

    fn directory(self, path: &str, mode: u32, uid: u64) -> Self {
        self.put(path, Directory(mode, uid, 0))
    }

    fn text(self, path: &str, text: &str) -> Self {
        self.put(path, File(0o644, text.as_bytes()))
    }

    fn link(self, path: &str, target: &str) -> Self {
        self.put(path, Link(target))
    }

    fn program(self, path: &str) -> Self {
        let program = elf(AMD64, self.loader);
        self.put(path, File(0o755, &program))
    }

    fn each(self, names: &str, add: impl Fn(Self, &str) -> Self) -> Self {
        names.split(' ').fold(self, add)
    }

    fn programs(self, names: &str) -> Self {
        self.each(names, |stock, name| stock.program(&format!("/usr/bin/{name}")))
    }

    fn alternative(self, path: &str, target: &str) -> Self {
        let choice = format!("/etc/alternatives/{}", path.rsplit('/').next().unwrap());
        self.link(path, &choice).link(&choice, target)
    }

    fn merged_usr(self) -> Self {
        self.each("bin lib lib64 sbin", |stock, name| stock.link(&format!("/{name}"), &format!("usr/{name}")))
    }

    fn env(mut self, name: &str, value: &str) -> Self {
        let all = self.config["Env"].as_array_mut().unwrap();
        all.retain(|variable| !variable.as_str().unwrap().starts_with(&format!("{name}=")));
        all.push(format!("{name}={value}").into());
        self
    }

    fn set(mut self, key: &str, value: Value) -> Self {
        self.config[key] = value;
        self
    }

    /// Java 8 has a second `java` in `jre/`, and neither modules nor a class-data archive.
    fn java(self, home: &str, version: &str) -> Self {
        let (stock, release) = (self.next_layer().program(&format!("{home}/bin/java")), format!("{home}/release"));
        let version = format!("JAVA_VERSION=\"{version}\"\n");
        if version.contains("1.8.") {
            return stock.program(&format!("{home}/jre/bin/java")).text(&release, &version);
        }
        let text = format!("JAVA_VERSION_DATE=\"2025-01-21\"\n{version}MODULES=\"java.base java.logging\"\n");
        stock.text(&release, &text).put(&format!("{home}/lib/server/classes.jsa"), File(0o444, b""))
    }

    fn temurin(self, version: &str) -> Self {
        let stock = self.java(TEMURIN, version).env("JAVA_HOME", TEMURIN).env("PATH", &format!("{TEMURIN}/bin:{PATH}"));
        stock.set("Entrypoint", json!(["/__cacert_entrypoint.sh"]))
    }

    fn nginx(self, version: &str) -> Self {
        let program = [elf(AMD64, self.loader), format!("nginx version: nginx/{version}\n").into_bytes()].concat();
        let stock = self.next_layer().put("/usr/sbin/nginx", File(0o755, &program));
        stock.text("/etc/nginx/mime.types", "").link("/var/log/nginx/error.log", "/dev/stderr")
    }

    fn node(self) -> Self {
        self.next_layer().program("/usr/local/bin/node").link("/usr/local/bin/nodejs", "/usr/local/bin/node")
    }

    fn base(self) -> Base {
        let bare = Base::new("1").bare().config(move |config| config["config"] = self.config.clone());
        self.layers.into_iter().fold(bare, |base, entries| base.tar([entries, vec![0; 1024]].concat()))
    }
}

fn distroless() -> Stock {
    let loader = "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2";
    let stock = Stock::new(GLIBC).merged_usr().put(loader, PROGRAM);
    stock.link("/usr/lib64/ld-linux-x86-64.so.2", "../lib/x86_64-linux-gnu/ld-linux-x86-64.so.2")
}

/// Ubuntu has the same shape.
fn debian() -> Stock {
    let stock = distroless().programs(COREUTILS).programs("bash dash grep mawk sed");
    stock.link("/usr/bin/sh", "dash").alternative("/usr/bin/awk", "/usr/bin/mawk")
}

fn alpine() -> Stock {
    let applets = "/bin/cat /bin/chmod /bin/grep /bin/mktemp /bin/mv /bin/sed /bin/sh /bin/sleep \
        /usr/bin/awk /usr/bin/env /usr/bin/nc /usr/bin/tr /usr/bin/wget";
    let stock = Stock::new(MUSL).put(MUSL, PROGRAM).program("/bin/busybox");
    stock.each(applets, |stock, path| stock.link(path, "/bin/busybox"))
}

/// Nobody may write to the system's directories, and the core tools are scripts for one program.
fn ubi_micro() -> Stock {
    let stock =
        Stock::new(GLIBC).each("/usr/bin /usr/lib /usr/lib64 /usr/sbin", |it, path| it.directory(path, 0o555, 0));
    let stock = stock.merged_usr().put("/usr/lib64/ld-linux-x86-64.so.2", PROGRAM).directory("/root", 0o550, 0);
    stock.programs("bash coreutils").link("/usr/bin/sh", "bash").each(COREUTILS, |stock, name| {
        let stub = format!("#!/usr/bin/coreutils --coreutils-prog-shebang={name}\n");
        stock.put(&format!("/usr/bin/{name}"), File(0o555, stub.as_bytes()))
    })
}

/// Amazon Linux has the same shape.
fn ubi_minimal() -> Stock {
    ubi_micro().programs("gawk grep sed").link("/usr/bin/awk", "gawk")
}

fn ubi_openjdk() -> Stock {
    let home = "/usr/lib/jvm/java-21-openjdk-21.0.6.0.7-1.el9.x86_64";
    let stock = ubi_minimal().java(home, "21.0.6").alternative("/usr/bin/java", &format!("{home}/bin/java"));
    let stock = stock.alternative("/usr/lib/jvm/jre", home).env("JAVA_HOME", "/usr/lib/jvm/jre");
    let stock = stock.text("/etc/passwd", &format!("{ROOT}default:x:185:0::/home/default:/sbin/nologin\n"));
    stock.directory("/home/default", 0o770, 185).set("User", "185".into()).set("WorkingDir", "/home/default".into())
}

fn corretto_on_alpine(major: u8, version: &str) -> Stock {
    let name = format!("java-{major}-amazon-corretto");
    alpine().java(&format!("/usr/lib/jvm/{name}"), version).link("/usr/lib/jvm/default-jvm", &name)
}

/// What `check-base` says, after a strict build of the bundle has passed without a warning.
#[track_caller]
fn passes(stock: Stock, bundle: &Bundle) -> Value {
    let offline = Offline::on(&stock.base());
    let built = offline.build(&bundle.zip()).args(["--start-check", "strict"]).json();
    assert_eq!(built["startCheck"], json!({"mode": "strict", "mismatches": [], "warnings": []}));
    architect(["check-base", &offline.base.at("1")]).json()["platforms"][0].take()
}

#[test]
fn stock_java_images_pass_and_their_java_is_found() {
    let (corretto, temurin) = ("/usr/lib/jvm/java-17-amazon-corretto", "/opt/java/openjdk/bin/java");
    let on_amazon_linux = || {
        let real = format!("{corretto}.x86_64");
        let stock = ubi_minimal().java(&real, "17.0.14").alternative("/usr/bin/java", &format!("{real}/bin/java"));
        stock.env("JAVA_HOME", corretto)
    };
    let default_jvm = |stock: Stock, below: &str| stock.env("JAVA_HOME", &format!("/usr/lib/jvm/default-jvm{below}"));
    for (stock, path, version) in [
        (debian().temurin("21.0.6"), temurin, "21.0.6"),
        (debian().temurin("1.8.0_442"), temurin, "1.8.0_442"),
        (alpine().temurin("25"), temurin, "25"),
        (ubi_minimal().temurin("11.0.26"), temurin, "11.0.26"),
        (ubi_openjdk(), "/usr/lib/jvm/jre/bin/java", "21.0.6"),
        (
            on_amazon_linux().alternative(corretto, &format!("{corretto}.x86_64")),
            "/usr/lib/jvm/java-17-amazon-corretto/bin/java",
            "17.0.14",
        ),
        // Without that link, `JAVA_HOME` leads nowhere.
        (on_amazon_linux(), "/usr/bin/java", "17.0.14"),
        (default_jvm(corretto_on_alpine(17, "17.0.14"), ""), "/usr/lib/jvm/default-jvm/bin/java", "17.0.14"),
        (default_jvm(corretto_on_alpine(8, "1.8.0_442"), "/jre"), "/usr/lib/jvm/default-jvm/jre/bin/java", "1.8.0_442"),
    ] {
        let held = passes(stock, &orders("1.2.3", 8));
        assert_eq!(held["java"], json!({"path": path, "version": version, "architecture": "amd64"}));
        assert_eq!(json!([held["starts"], held["advice"]]), json!([["java", "doozer"], []]), "{path} {version}");
    }
}

#[test]
fn an_image_on_red_hats_openjdk_keeps_its_user() {
    let image = Offline::on(&ubi_openjdk().base()).image_of(&orders("1.2.3", 21).zip());
    assert_eq!(image.config["config"]["User"], "185");
}

#[test]
fn stock_nginx_images_pass_and_with_node_take_a_backend() {
    for (system, version) in [(debian as fn() -> Stock, "1.28.0"), (alpine, "1.28.0"), (ubi_minimal, "1.20.1")] {
        let held = passes(system().nginx(version), &site(false));
        assert_eq!(
            json!([held["nginx"]["version"], held["starts"], held["advice"]]),
            json!([version, ["web", "doozer"], []])
        );
        let held = passes(system().node().nginx(version), &site(true));
        assert_eq!(held["starts"], json!(["web", "nodejs", "doozer"]));
    }
}

#[test]
fn stock_images_without_the_runtime_or_the_tools_are_refused_for_just_that() {
    let java = |stock: Stock| found(&orders("1.2.3", 17), &stock.base()).0.join(" ");
    assert_eq!(java(alpine()), "java");
    assert_eq!(java(ubi_micro().temurin("21.0.6")), "tool:awk tool:sed");
    assert_eq!(java(Stock { loader: GLIBC, ..alpine() }.temurin("21.0.6")), "java-loader");
    assert_eq!(
        java(distroless().java("/usr/lib/jvm/21", "21.0.6").link("/usr/bin/java", "/usr/lib/jvm/21/bin/java")),
        "tool:/bin/sh tool:awk tool:env tool:mv tool:sed tool:sleep tool:tr"
    );
    assert_eq!(found(&site(true), &debian().node().base()).0, ["nginx"]);
}

#[test]
fn a_doozer_program_starts_on_the_stock_images_of_its_c_library() {
    let doozer = json!({"doozer": {"srcPath": "out", "destPath": "/usr/bin", "entrypoint": "tool"}});
    let bundle = |loader| Bundle::empty("tool-1.2.3").metadata(&doozer).file("out/tool", elf(AMD64, loader));
    for (system, other) in [(distroless as fn() -> Stock, MUSL), (ubi_micro, MUSL), (alpine, GLIBC)] {
        assert_eq!(passes(system(), &bundle(system().loader))["starts"], json!(["doozer"]));
        assert_eq!(found(&bundle(other), &system().base()).0, [format!("program:{other}")]);
    }
}
