//! No directory brings version control or the credentials of a developer's tools.

use super::*;
use serde_json::json;
use std::os::unix::fs::symlink;

const PRIVATE: [&str; 6] =
    [".env", ".git/config", ".npmrc", "deep/er/.env.production", "deep/.m2/settings.xml", "deep/.ssh/work"];

fn litter(dir: &Scratch, below: &str) {
    PRIVATE.iter().for_each(|name| drop(dir.write(&format!("{below}/{name}"), "TOKEN=s3cret")));
    dir.write(&format!("{below}/deep/.env.example"), "TOKEN=");
}

#[track_caller]
fn assert_left_out(offline: &Offline, build: Architect) {
    build.ok().says(&["Left out of", ".env, ", ".git, ", ".npmrc", "deep/.ssh", "--add"]);
    let files = offline.output.image("1.2.3").files();
    assert!(files.keys().any(|path| path.ends_with("/deep/.env.example")), "{:#?}", files.keys());
    let leaked: Vec<_> = files.values().filter(|file| file.content == b"TOKEN=s3cret").map(|file| &file.path).collect();
    assert_eq!(leaked, [""; 0]);
}

#[test]
fn no_kind_of_directory_brings_version_control_or_credentials() {
    let doozer = json!({"doozer": {"srcPath": ".", "destPath": "/opt/tool"}});
    let web = json!({"web": {"webapp": {"content": "."}}});
    let manifest = "Manifest-Version: 1.0\nMain-Class: a.Main\n";
    for bundle in [
        Bundle::java("orders", "1.2.3"),
        Bundle::empty("").metadata(&web).file("index.html", "<p>"),
        Bundle::empty("").metadata(&doozer),
        Bundle::empty("").file(MANIFEST, manifest).file("a/Main.class", class(17)),
        Bundle::empty("").file("bin/shop", "#!/bin/sh\n").file("lib/shop.jar", runnable("", &[])),
    ] {
        let offline = Offline::new();
        bundle.write_to(offline.dir.path("site"));
        litter(&offline.dir, "site");
        assert_left_out(&offline, offline.build_path(&offline.dir.path("site")).arg("--app-version=1.2.3"));
    }
}

#[test]
fn a_class_path_brings_none_of_them_by_a_directory_a_name_or_a_link() {
    let offline = Offline::new();
    let dir = &offline.dir;
    litter(dir, "target/conf");
    dir.write("target/.git/config", "TOKEN=s3cret");
    symlink(".env", dir.path("target/conf/settings")).unwrap();
    let main = dir.write("target/shop-1.2.3.jar", runnable("Class-Path: conf/ .git/config conf/.env", &[]));
    assert_left_out(&offline, offline.build_path(&main));
}

#[test]
fn add_leaves_them_out_of_a_directory_and_takes_a_file_by_its_name() {
    let offline = Offline::new();
    litter(&offline.dir, "conf");
    let add =
        |source: &str| offline.build(&runnable("", &[])).arg(format!("--add={}:/opt/conf/", offline.dir.path(source)));
    add("conf/deep/.ssh").fails(2, &["directory of version control or credentials", "name that with --add"]);
    assert_left_out(&offline, add("conf"));
    add("conf/.env").arg("--app-version=2.0.0").ok();
    assert_eq!(offline.output.image("2.0.0").text("/opt/conf/.env"), "TOKEN=s3cret");
}

#[test]
fn what_is_left_out_is_no_part_of_the_release_and_still_shows_a_place_of_work() {
    let offline = Offline::new();
    let build = || offline.build_path(&offline.dir.path("work")).json()["digest"].clone();
    offline.dir.write("work/shop-1.2.3.jar", runnable("", &[]));
    offline.dir.write("work/notes.txt", "");
    offline.dir.write("work/.git/HEAD", "one");
    let first = build();
    assert_eq!(file_names(&offline.output.image("1.2.3")), ["shop-1.2.3.jar"]);
    offline.dir.write("work/.git/HEAD", "two");
    assert_eq!(build(), first);
}

#[test]
fn an_archive_is_taken_as_it_is() {
    let bundle = Bundle::java("orders", "1.2.3").file(".env", "MODE=live");
    for (bytes, is_piped) in [(bundle.zip(), true), (bundle.zip(), false), (bundle.tgz(), false)] {
        let offline = Offline::new();
        if is_piped { offline.build_path("-").stdin(bytes) } else { offline.build(&bytes) }.ok();
        assert_eq!(offline.output.image("1.2.3").text("/u01/application/.env"), "MODE=live");
    }
}

#[test]
fn a_directory_that_is_piped_in_as_a_tar_is_a_directory_still() {
    for (path, mode, top) in [("-", "c", "."), ("-", "c", "site"), ("-", "cz", "site"), ("/dev/stdin", "c", ".")] {
        let offline = Offline::new();
        Bundle::java("orders", "1.2.3").write_to(offline.dir.path("site"));
        litter(&offline.dir, "site");
        offline.dir.write("site/repo.git/HEAD", "TOKEN=s3cret");
        let from = offline.dir.path(if top == "." { "site" } else { "." });
        let packed = tool("tar").args([mode, "-C", &from, top]).output().unwrap().stdout;
        assert_left_out(&offline, offline.build_path(path).arg("--app-version=1.2.3").stdin(packed));
    }
}

#[test]
fn an_archive_of_a_working_copy_is_refused() {
    let offline = Offline::new();
    let bundle = Bundle::java("orders", "1.2.3").file(".git/config", "");
    for bytes in [bundle.zip(), bundle.tgz(), runnable("", &[(".git/config", b"")])] {
        offline.build(&bytes).fails(2, &["it has .git at its top", "Give the directory itself"]);
    }
    offline.build_path("-").stdin(bundle.zip()).fails(2, &["it has .git at its top"]);
    assert_eq!(offline.output.tags(), [""; 0]);
    offline.build(&Bundle::java("orders", "1.2.3").file("templates/.git/config", "").zip()).ok();
}

#[test]
fn backups_and_variants_are_left_out_and_nothing_that_the_application_needs() {
    let private = ".env .env~ .env-local .env_prod prod.env .npmrc.bak id_ed25519_deploy id_ecdsa_sk terraform.tfstate \
        terraform.tfstate.backup .secrets .bash_history repo.git/HEAD x/y/kubeconfig";
    let needed = [".env-example", "config/java.env", "data/id_rsa.pub", "org.git/a", "x/kubeconfig/A.class"];
    let offline = Offline::new();
    private.split(' ').chain(needed).for_each(|name| drop(offline.dir.write(&format!("app/{name}"), "text")));
    offline.dir.write("app/z-1.2.3.jar", runnable("", &[]));
    offline.build_path(&offline.dir.path("app")).ok().says(&["Left out of", "prod.env", "repo.git"]);
    assert_eq!(file_names(&offline.output.image("1.2.3")), [&needed[..], &["z-1.2.3.jar"]].concat());
}

#[test]
fn an_env_file_beside_a_jar_in_an_archive_is_all_that_is_left_out() {
    let offline = Offline::new();
    let bundle = Bundle::empty("").file("shop.jar", runnable("", &[])).file("data/a", "").file(".env", "A=1");
    offline.build(&bundle.zip()).ok().says(&["Left out of", ".env"]);
    assert_eq!(file_names(&offline.output.image("1.2.3")), ["data/a", "shop.jar"]);
}
