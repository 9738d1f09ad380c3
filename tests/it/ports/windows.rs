//! What a user of Windows writes and has.

use super::System::Windows;
use super::{prepared, wine};
use crate::support::pki::Identity;
use crate::support::server::Reply;
use crate::support::tools::Daemon;
use crate::support::*;
use serde_json::json;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

fn orders(dir: &Scratch) -> String {
    dir.write("orders.zip", Bundle::java("orders", "1.2.3").zip())
}

fn named(scheme: &str, dir: &Scratch, name: &str) -> String {
    format!("{scheme}:{}", Windows.path(&dir.path(name)))
}

fn build(offline: &Offline, file: &str) -> Architect {
    Windows.build(file, &named("oci", &offline.dir, "wingnut:1"), &named("oci", &offline.dir, "out"))
}

/// Writes a batch file, and gives its directory.
fn batch(dir: &Scratch, name: &str, lines: &[&str]) -> String {
    dir.write(&format!("my tools/{name}"), format!("@echo off\r\n{}\r\n", lines.join("\r\n")));
    Windows.path(&dir.path("my tools"))
}

/// Wine sets `USERPROFILE` itself, so all tests share it.
fn write_in_profile(name: &str, content: String) {
    let profile = output_of(wine("cmd").args(["/c", "echo", "%USERPROFILE%"]));
    let profile = profile.trim().replace("C:", "drive_c").replace('\\', "/");
    let file: PathBuf = [&prepared("WINEPREFIX"), &profile, name].iter().collect();
    fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, content)).unwrap();
}

#[test]
#[ignore = "make test-ports"]
fn a_file_on_disk_is_executable_by_its_first_bytes() {
    let offline = Offline::new();
    let bundle = Bundle::java("orders", "1.2.3").file("bin/a", "#!/bin/sh\n").file("bin/b", *b"\x7fELF\x02");
    bundle.file_with_mode("bin/c.exe", 0o755, "MZ").file("bin/.DS_Store", "").write_to(offline.dir.dir("orders"));
    build(&offline, &offline.dir.path("orders")).ok();
    let files = application_files(&offline.output.image("1.2.3"));
    assert_eq!(["bin/a", "bin/b", "bin/c.exe"].map(|name| files[name].mode), [0o755, 0o755, 0o644]);
    assert!(!files.contains_key("bin/.DS_Store"));
}

#[test]
#[ignore = "make test-ports"]
fn paths_have_drives_and_either_separator_and_lists_have_semicolons() {
    let offline = Offline::new();
    let dir = &offline.dir;
    let agent = Windows.path(&dir.write("agents/deep/agent.jar", jar(&[])));
    let authorities = ["a", "b"].map(|name| Identity::authority(name).write(dir, name).0);
    let added = [format!("{agent}:/opt/agent.jar"), format!("Z:{}:/opt/all", dir.path("agents"))];
    build(&offline, &orders(dir))
        .args(added.iter().flat_map(|it| ["--add", it]))
        .env("Trust_Certs", authorities.each_ref().map(|it| Windows.path(it)).join(";"))
        .ok();
    let theirs = offline.output.image("1.2.3");
    let reference = Repo::layout(dir.path("reference"));
    architect(["build", "--file", &orders(dir), "--from", &offline.base.at("1"), "--output", &reference.name])
        .args(added.iter().flat_map(|it| ["--add".to_owned(), it[2..].replace('\\', "/")]))
        .env("VERSION", "1.2.3")
        .env("TRUST_CERTS", authorities.join(":"))
        .ok();
    assert_eq!(theirs.layers(), reference.image("1.2.3").layers());
    assert_eq!(theirs.file("/opt/all/deep/agent.jar").content, jar(&[]));

    // The recorded path of the base reads back.
    Base::new("1.1.3").publish(&offline.base, "1");
    Windows.architect(&["rebase", &named("oci", dir, "out")]).ok();
    let rebased = offline.output.digest("1.2.3");
    assert_ne!(rebased, theirs.digest);
    assert_eq!(Windows.architect(&["inspect", &format!("oci:Z:{}:1", dir.path("out"))]).json()["digest"], rebased);
}

#[test]
#[ignore = "make test-ports"]
fn a_maven_repository_may_be_on_a_drive_and_named_in_the_profile() {
    let (offline, maven) = (Offline::new(), Maven::start());
    maven.deploy("no.example:orders:1.2.3", &Bundle::java("orders", "1.2.3").zip());
    let (base, path) = (named("oci", &offline.dir, "wingnut:1"), maven.file(""));
    let build = |output: &str| {
        let output = named("oci", &offline.dir, output);
        Windows.architect(&["build", "--gav", "no.example:orders:1.2.3", "--from", &base, "--output", &output])
    };
    let on_drive = Windows.path(&path);
    for (output, url) in [("a", format!("file:///Z:{path}")), ("b", format!("file:{on_drive}"))] {
        build(output).args(["--maven-repo", &url]).ok();
    }
    build("c").args(["--maven-repo", &on_drive]).fails(2, &["not a repository's URL", "file:///"]);

    let mirror = format!("<mirror><id>own</id><mirrorOf>*</mirrorOf><url>file://{on_drive}</url></mirror>");
    write_in_profile(".m2/settings.xml", format!("<settings>\r\n<mirrors>{mirror}</mirrors>\r\n</settings>\r\n"));
    build("out").env("WINEHOME", Windows.path(&offline.dir.dir("elsewhere"))).ok();
    offline.output.image("1.2.3").assert_complete();
}

#[test]
#[ignore = "make test-ports"]
fn the_profile_names_a_credential_helper_that_is_a_batch_file() {
    let world = World::with(Auth::Basic);
    let Login { user, password } = Login::PUSH;
    let answer = format!("echo {}", json!({"Username": user, "Secret": password}));
    let tools = batch(&world.dir, "docker-credential-desktop.cmd", &[&answer]);
    world.dir.write("my tools/docker-credential-desktop", "#!/bin/sh\nexit 1\n");
    let config =
        json!({"auths": {&world.registry_proxy.host: {}}, "credHelpers": {&world.registry_proxy.host: "desktop"}});
    write_in_profile(".docker/config.json", config.to_string());
    let build = || {
        let build = Windows.build(&orders(&world.dir), &world.base.at("1"), &world.output.name);
        build.env("WINEHOME", Windows.path(&world.dir.dir("elsewhere")))
    };
    build().fails(2, &["cannot run the credential helper docker-credential-desktop"]);
    build().env("WINEPATH", tools).ok().hides(&[password]);
    world.output.image("1.2.3").assert_complete();
}

#[test]
#[ignore = "make test-ports"]
fn verify_runs_a_batch_file_whose_path_has_backslashes() {
    let offline = Offline::new();
    let (dir, seen) = (&offline.dir, Windows.path(&offline.dir.path("seen")));
    let tools = batch(dir, "smoke.cmd", &["echo %ARCHITECT_IMAGE%>%1", "exit /b %2"]);
    let verify = |command: String| build(&offline, &orders(dir)).args(["--verify", &command]);
    verify(format!("\"{tools}\\smoke\" {seen} 3")).fails(1, &["rejected"]);
    verify(Windows.path(&dir.write("smoke.sh", "#!/bin/sh\n"))).fails(2, &["there is no program", "interpreter"]);
    assert_eq!(offline.output.tags(), [""; 0]);
    verify(format!("smoke {seen} 0")).env("WINEPATH", &tools).ok();
    assert_eq!(dir.read("seen").trim(), format!("{}@{}", named("oci", dir, "out"), offline.output.digest("1.2.3")));
}

#[test]
#[ignore = "make test-ports"]
fn an_archive_is_written_and_load_hands_one_to_the_engine() {
    let offline = Offline::new();
    let (dir, base) = (&offline.dir, named("oci", &offline.dir, "wingnut:1"));
    let keep = format!("if \"%~1\"==\"load\" copy %3 {}", Windows.path(&dir.path("loaded.tar")));
    let tools = batch(dir, "docker.cmd", &[&keep, "exit /b 0"]);
    let temporary = dir.dir("temporary");
    let load = Windows.build(&orders(dir), &base, "orders").arg("--load");
    let loaded = load.env("WINEPATH", tools).env("WINETMP", Windows.path(&temporary)).json();
    dir.write("written.tar", "an earlier one");
    let written = Windows.build(&orders(dir), &base, &named("oci-archive", dir, "written.tar")).json();
    for (file, report) in [("loaded.tar", loaded), ("written.tar", written)] {
        let raw = output_of(tool("skopeo").args(["inspect", "--raw", &format!("oci-archive:{}", dir.path(file))]));
        assert_eq!(digest_of(raw.as_bytes()), report["digest"]);
    }
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
#[ignore = "make test-ports"]
fn builds_share_a_layout() {
    let offline = Offline::new();
    let (file, versions) = (orders(&offline.dir), ["1.0.0", "1.1.0", "1.2.0", "2.0.0"]);
    for running in versions.map(|version| build(&offline, &file).env("VERSION", version).spawn()) {
        running.wait().ok();
    }
    versions.iter().for_each(|version| offline.output.image(version).assert_complete());
    assert_eq!(offline.output.digest("latest"), offline.output.digest("2.0.0"));
}

#[test]
#[ignore = "make test-ports"]
fn a_build_waits_for_an_index_that_another_program_has_open() {
    let offline = Offline::new();
    let (file, out) = (orders(&offline.dir), offline.dir.path("out"));
    build(&offline, &file).ok();
    let mut hold = wine("hold");
    hold.arg(Windows.path(&format!("{out}/index.json"))).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut holder = Daemon(hold.spawn().unwrap());
    holder.0.stdout.as_mut().unwrap().read_exact(&mut [0; 4]).unwrap();
    let mut running = build(&offline, &file).env("VERSION", "2.0.0").spawn();
    let is_new_index = |path: &Path| fs::read_to_string(path).is_ok_and(|text| text.contains("\"2.0.0-"));
    wait_for("the new index", || {
        (running.has_ended() || fs::read_dir(&out).unwrap().any(|it| is_new_index(&it.unwrap().path()))).then_some(())
    });
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(!is_new_index(&Path::new(&out).join("index.json")), "the open file was no obstacle");
    drop(holder.0.stdin.take());
    running.wait().ok();
    assert_eq!(offline.output.digest("latest"), offline.output.digest("2.0.0"));
}

#[test]
#[ignore = "make test-ports"]
fn ctrl_c_cancels_and_leaves_nothing() {
    let world = World::new();
    world.registry_proxy.on("PUT", "/manifests/", |_, _| Reply::stall());
    let temporary = world.dir.dir("temporary");
    let build = Windows.build(&orders(&world.dir), &world.base.at("1"), &world.output.name);
    let running = build.env("WINETMP", Windows.path(&temporary)).spawn();
    wait_for("the manifest", || (world.registry_proxy.count("PUT", "/manifests/") > 0).then_some(()));
    // Wine makes Ctrl-C of it.
    running.signal("INT");
    running.wait().fails(1, &["cancelled"]);
    assert_eq!((world.output.tags().len(), fs::read_dir(temporary).unwrap().count()), (0, 0));
}

#[test]
#[ignore = "make test-ports"]
fn cds_is_refused_with_its_cause() {
    let offline = Offline::new();
    build(&offline, &orders(&offline.dir)).arg("--cds").fails(2, &["--cds", "takes Linux"]);
}
