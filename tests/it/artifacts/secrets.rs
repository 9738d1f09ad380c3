//! What a run reads a secret from reaches no layer, no message and no event.

use super::*;
use crate::support::bundle::{gzip, tar};
use crate::support::http::Response;
use crate::support::server::Server;
use serde_json::json;
use std::fs;
use std::os::unix::fs::symlink;
use std::sync::{Arc, Mutex};

const PACKED: &str = "would be packed into the image";

/// Asserts the refusal, and that no blob of the output holds `secret`, tagged or not.
#[track_caller]
fn assert_kept_out(offline: &Offline, build: Architect, secret: &str, words: &[&str]) {
    build.fails(2, words).says(&[PACKED]).hides(&[secret]);
    assert_eq!(offline.output.tags(), [""; 0]);
    for blob in fs::read_dir(offline.dir.path("out/blobs/sha256")).into_iter().flatten() {
        let (bytes, mut plain) = (fs::read(blob.unwrap().path()).unwrap(), Vec::new());
        let _ = flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut plain);
        assert!(!String::from_utf8_lossy(&[bytes, plain].concat()).contains(secret));
    }
}

#[test]
fn a_list_that_is_a_file_of_secrets_is_not_quoted() {
    let list = Scratch::new();
    let file = list.write(".env", "TOKEN=s3cret\nregistry.invalid/Shop:1\n");
    let words = ["line 1: this is no image's name", "line 2", "Shop"];
    architect(["status", "--list", &file]).fails(2, &words).hides(&["s3cret"]);
    let logins = list.write("auth.json", json!({"auths": {"registry.invalid/a": {"auth": "s3cret"}}}).to_string());
    architect(["status", "--list", &logins]).fails(2, &words[..1]).hides(&["s3cret", "auths"]);
}

#[test]
fn a_url_in_place_of_a_file_is_not_repeated() {
    let url = "http://me:s3cret@host.invalid/a.jar?sig=s1gned";
    Offline::new()
        .build_path(url)
        .arg("--verbose")
        .fails(2, &["given as a URL", "Download it"])
        .hides(&["s3cret", "s1gned"]);
    let checked = architect(["check", url]).fails(2, &[]);
    assert!(checked.stdout.contains("given as a URL") && !checked.stdout.contains("s3cret"), "{}", checked.stdout);
}

#[test]
fn the_signing_key_is_packed_by_no_route() {
    let offline = Offline::new();
    let (dir, key) = (&offline.dir, Key::new(&offline.dir, "release"));
    let pem = fs::read_to_string(&key.private).unwrap();
    let refused = |build: Architect, place: &str| {
        let build = build.args(["--sign-key", &key.private]);
        assert_kept_out(&offline, build, pem.lines().nth(2).unwrap(), &[place, "the signing key of", &key.private]);
    };
    let named = |entries: &str| offline.build_path(&dir.write("shop-1.2.3.jar", runnable(entries, &[])));
    refused(named("Class-Path: release.key"), "release.key: it holds");
    dir.write("copies/windows.txt", pem.replace('\n', "\r\n"));
    refused(named("Class-Path: copies/"), "copies/windows.txt");
    symlink("../release.key", format!("{}/soft", dir.dir("links"))).unwrap();
    refused(named("Class-Path: links/"), "links/soft");
    fs::hard_link(&key.private, format!("{}/hard", dir.dir("more"))).unwrap();
    refused(named("").arg(format!("--add={}:/opt/more", dir.path("more"))), "/opt/more/hard");
    refused(named("").arg(format!("--add={}:/opt/named", key.private)), "/opt/named");
    let entry = [("a.pem", 0o644, pem.as_bytes())];
    let longer = format!("{pem}\n").into_bytes();
    for (name, bytes) in [("a.zip", zip(entry)), ("a.tar", tar(entry)), ("a.tgz", gzip(&tar(entry))), ("a.txt", longer)]
    {
        refused(named("").arg(format!("--add={}:/opt/", dir.write(name, &bytes))), name);
        refused(named(&format!("Class-Path: {name}")), name);
        refused(offline.build(&Bundle::java("orders", "1.2.3").file(name, bytes).zip()), name);
    }

    let bundle = Bundle::java("orders", "1.2.3").file("conf/a.pem", pem.clone());
    bundle.write_to(dir.path("orders-1.2.3"));
    refused(offline.build_path(&dir.path("orders-1.2.3")), "conf/a.pem");
    refused(offline.build(&bundle.zip()), "conf/a.pem");
    refused(offline.build(&bundle.tgz()), "conf/a.pem");
    refused(offline.build(&runnable("", &[("a.pem", pem.as_bytes())])), "bundle: a.pem");
    let library = jar(&[("a.pem", pem.as_bytes())]);
    refused(offline.build(&Bundle::java("orders", "1.2.3").file("lib/b-1.0.jar", library).zip()), "b-1.0.jar: a.pem");
}

#[test]
fn a_key_under_cosigns_own_name_is_left_out_of_a_class_path_directory() {
    let offline = Offline::new();
    let dir = &offline.dir;
    dir.write("conf/app.properties", "");
    let (key, password) = (Key::new(dir, "conf/cosign"), dir.write("conf/cosign.password", "s3cret\n"));
    let build = || {
        let jar = dir.write("shop-1.2.3.jar", runnable("Class-Path: conf/", &[]));
        offline.build_path(&jar).args(["--sign-key", &key.private])
    };
    assert_kept_out(&offline, build().arg(format!("--add={password}:/opt/a")), "s3cret", &["the key's password"]);
    build().ok().says(&["conf/cosign.key, conf/cosign.password"]);
    assert_eq!(file_names(&offline.output.image("1")), ["conf/app.properties", "conf/cosign.pub", "shop-1.2.3.jar"]);
}

#[test]
fn files_of_logins_are_not_packed_unless_they_hold_no_secret() {
    let offline = Offline::new();
    let adding = |file: &str| offline.build(&runnable("", &[])).arg(format!("--add={file}:/opt/file"));
    let logins = |entry| offline.dir.write("auth.json", json!({"auths": {"registry.example": entry}}).to_string());
    let settings = |password: &str| {
        let server = format!("<server><id>corp</id><username>me</username><password>{password}</password></server>");
        offline.dir.write("maven.xml", format!("<settings><servers>{server}</servers></settings>"))
    };
    let (auth, maven) = (logins(json!({"identitytoken": "s3cret"})), settings("s3cret"));
    let as_metadata = offline.build(&runnable("", &[])).args(["--metadata", &auth]);
    for build in [adding(&auth), as_metadata] {
        assert_kept_out(&offline, build.env("REGISTRY_AUTH_FILE", &auth), "s3cret", &["the registry logins of"]);
    }
    assert_kept_out(&offline, adding(&maven).args(["--maven-settings", &maven]), "s3cret", &["the Maven logins of"]);

    adding(&logins(json!({}))).env("REGISTRY_AUTH_FILE", &auth).ok();
    adding(&settings("${env.TOKEN}")).args(["--maven-settings", &maven, "--app-version=2.0.0"]).ok();
}

#[test]
fn a_file_of_logins_is_known_in_any_encoding_and_with_a_slip_in_it() {
    let offline = Offline::new();
    let adding = |file: &str| offline.build(&runnable("", &[])).arg(format!("--add={file}:/opt/file"));
    let text = format!("\u{feff}{}", json!({"auths": {"registry.example": {"identitytoken": "s3cret"}}}));
    let slip = text.replace("}}}", "},}}").into_bytes();
    for bytes in [slip, text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let auth = offline.dir.write("auth.json", bytes);
        assert_kept_out(&offline, adding(&auth).env("REGISTRY_AUTH_FILE", &auth), "s3cret", &["the registry logins"]);
    }
    let latin = b"<?xml version='1.0' encoding='ISO-8859-1'?>\
        <settings><servers><server><id>bl\xe5</id><password>s3cret</password></server></servers></settings>";
    let maven = offline.dir.write("maven.xml", latin);
    assert_kept_out(&offline, adding(&maven).args(["--maven-settings", &maven]), "s3cret", &["the Maven logins"]);
}

#[test]
fn a_key_in_the_wrong_place_is_not_repeated() {
    let offline = Offline::new();
    let key = Key::new(&offline.dir, "release");
    let pem = fs::read_to_string(&key.private).unwrap();
    let lines: Vec<&str> = pem.lines().filter(|line| !line.starts_with('-')).collect();
    let starts: Vec<&str> = lines.iter().map(|line| &line[..12]).collect();
    let build = || offline.build(&runnable("", &[]));
    for pasted in [pem.clone(), lines.concat()] {
        for name in ["TRUST_CERTS", "TAG_WITH", "BASE_KEY"] {
            build().env(name, &pasted).fails(2, &[name, "a key itself"]).hides(&starts);
        }
        build().args(["--trust-cert", &pasted]).fails(2, &["argument 9", "a key itself"]).hides(&starts);
        build().arg(format!("--ca-cert={pasted}")).fails(2, &["a key itself"]).hides(&starts);
    }
    for run in [
        architect(["status", "--list", &key.private]),
        architect(["rebase", "--list", "-"]).stdin(pem.clone()),
        architect(["bc", "--file", &key.private]),
        build().args(["--metadata", &key.private]),
    ] {
        run.fails(2, &["it holds a private key"]).hides(&starts);
    }
}

#[test]
fn a_token_in_the_command_of_verify_is_not_repeated() {
    let offline = Offline::new();
    let verify = |command: &str| offline.build(&runnable("", &[])).args(["--verify", command]);
    verify("TOKEN=s3cret /bin/true").fails(2, &["TOKEN=... sets nothing", "write env before it"]).hides(&["s3cret"]);
    verify("'smoke --token s3cret'").fails(2, &["there is no program smoke ..."]).hides(&["s3cret"]);
}

#[test]
fn a_signed_url_in_a_servers_error_reaches_neither_the_log_nor_the_event() {
    let world = World::new();
    let events = Arc::new(Mutex::new(String::new()));
    let seen = Arc::clone(&events);
    let sink = Server::start(None, move |request| {
        seen.lock().unwrap().push_str(&String::from_utf8_lossy(&request.body));
        Response::new(202).into()
    });
    world.registry_proxy.on("PUT", "/blobs/uploads/", |request, _| {
        let state = &request.params("_state")[0];
        let said = format!("state <{state}> failed at https://store.example/b?X-Amz-Signature=s3cret today");
        Response::error(400, "UNKNOWN", &said).into()
    });
    let cause = "state <***> failed at https://store.example/b today";
    world.release("1.2.3").args(["--events", &sink.url, "--verbose"]).fails(1, &[cause]).hides(&["s3cret"]);
    let events = events.lock().unwrap();
    assert!(events.contains(cause) && !events.contains("s3cret"), "{events}");
}
