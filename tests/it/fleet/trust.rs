//! An image trusts its base's roots and the added certificates, on every base, and `status` says what it trusts.

use super::*;
use crate::support::bundle::tar;
use crate::support::pki::Identity;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

/// Java 17 has a JKS file, and Java 21 a PKCS#12 one without a password.
pub fn cacerts_of(java: u32) -> PathBuf {
    fs::canonicalize(jdk(java).join("bin/java")).unwrap().ancestors().nth(2).unwrap().join("lib/security/cacerts")
}

fn keytool(java: u32, store: &str, args: &[&str]) -> String {
    let mut keytool = std::process::Command::new(jdk(java).join("bin/keytool"));
    output_of(keytool.args(args).args(["-keystore", store, "-storepass", "changeit"]))
}

pub fn import(java: u32, store: &str, certificate: &str) {
    keytool(java, store, &["-importcert", "-noprompt", "-alias", certificate, "-file", certificate]);
}

fn owners(java: u32, store: &str) -> BTreeSet<String> {
    let listing = keytool(java, store, &["-list", "-v"]);
    listing.lines().filter_map(|line| line.strip_prefix("Owner: ")).map(str::to_owned).collect()
}

fn authority(world: &World, name: &str) -> String {
    world.dir.write(&format!("{name}.pem"), Identity::authority(name).cert)
}

/// Publishes a base with that Java's roots and one more, behind a link as Debian has it. Gives the store's path.
fn publish_base(world: &World, java: u32, certificate: &str) -> String {
    let store = world.dir.write(&format!("cacerts-{java}"), fs::read(cacerts_of(java)).unwrap());
    import(java, &store, certificate);
    let mut link = ::tar::Builder::new(Vec::new());
    let mut header = ::tar::Header::new_gnu();
    header.set_entry_type(::tar::EntryType::Symlink);
    header.set_size(0);
    header.set_mode(0o777);
    header.set_uid(0);
    header.set_gid(0);
    link.append_link(&mut header, "usr/lib/security/cacerts", "/etc/ssl/java/company.jks").unwrap();
    let file = tar([("etc/ssl/java/company.jks", 0o644, &fs::read(&store).unwrap()[..])]);
    Base::new(&java.to_string()).tar(file).tar(link.into_inner().unwrap()).publish(&world.base, "1");
    store
}

fn trusted(world: &World) -> BTreeSet<String> {
    owners(17, &world.dir.write("found", world.output.image("latest").file("/u01/architect/cacerts").content))
}

fn reason(world: &World, flags: &[&str]) -> Value {
    architect(["status", &world.output.at("latest")]).args(flags).json()["images"][0]["reason"].take()
}

#[test]
fn the_store_is_the_bases_and_the_added_certificates_in_every_rebase_until_those_are_dropped() {
    let world = World::new();
    let [old, new, partner] = ["Old", "New", "Partner"].map(|name| authority(&world, name));
    let with_partner = |store: &str| owners(21, store).into_iter().chain(["CN=Partner".to_owned()]).collect();
    let store = publish_base(&world, 17, &old);
    world.release("1.0.0").args(["--trust-cert", &partner]).ok();
    assert_eq!(trusted(&world), with_partner(&store));
    assert_eq!(reason(&world, &["--trust-cert", &old, "--trust-cert", &partner, "--distrust-cert", &new]), Value::Null);
    assert_eq!(reason(&world, &["--distrust-cert", &old]), "it still trusts the certificate CN=Old");

    // The next build on that base takes the layer from the first, and reads none of the base's.
    world.clear_logs();
    world.release("1.0.1").args(["--trust-cert", &partner]).ok();
    assert!(world.base.image("1").layers().iter().all(|layer| world.registry_proxy.count("GET", layer) == 0));
    world.release("1.0.2").fails(2, &["added certificates", "--trust-cert", "--drop certificates"]);

    let store = publish_base(&world, 21, &new);
    let rebase = || architect(["rebase", &world.output.at("latest")]);
    rebase().ok();
    assert_eq!(trusted(&world), with_partner(&store));
    assert_eq!(reason(&world, &["--trust-cert", &new, "--distrust-cert", &old]), Value::Null);

    rebase().args(["--refresh", "--builder-version=2", "--drop=certificates"]).ok();
    assert_eq!(world.output.image("latest").env("TRUST_STORE"), None);
    assert_eq!(reason(&world, &["--trust-cert", &new, "--distrust-cert", &partner]), Value::Null);
    assert_eq!(reason(&world, &["--trust-cert", &partner]), "it lacks the certificate CN=Partner");
}

#[test]
fn a_store_that_the_base_names_in_a_variable_is_kept_for_java_and_for_node() {
    let world = World::new();
    let ([company, partner], store) =
        (["Company", "Partner"].map(|name| authority(&world, name)), world.dir.path("own"));
    import(17, &store, &company);
    let variables = ["TRUST_STORE=/etc/own", "NODE_EXTRA_CA_CERTS=/etc/extra.crt"];
    let files = tar([
        ("etc/own", 0o644, &fs::read(store).unwrap()[..]),
        ("etc/extra.crt", 0o644, &fs::read(&company).unwrap()),
    ]);
    let set =
        move |config: &mut Value| config["config"]["Env"].as_array_mut().unwrap().extend(variables.map(Value::from));
    Base::new("2").tar(files).config(set).publish(&world.base, "1");
    world.release("1.0.0").args(["--trust-cert", &partner]).ok();
    assert_eq!(trusted(&world), ["CN=Company", "CN=Partner"].map(str::to_owned).into());

    // No script reads the variable in a direct launch.
    world.release("1.0.1").args(["--trust-cert", &partner, "--launch=direct"]).ok();
    assert!(!trusted(&world).contains("CN=Company") && trusted(&world).contains("CN=Partner"));

    let site = world.repo("shop/site");
    let build = ["build", "-f", "-", "--app-version=1.0.0", "--from", &world.base.at("1"), "-o", &site.name];
    architect(build).args(["--trust-cert", &partner]).stdin(samples::web().tgz()).ok();
    architect(["status", "--check", &site.at("*"), "--trust-cert", &company, "--trust-cert", &partner]).ok();
}

#[test]
fn a_base_whose_roots_would_be_lost_or_would_win_is_refused_and_its_status_is_unknown() {
    let option = |config: &mut Value| {
        config["config"]["Env"].as_array_mut().unwrap().push(json!("JAVA_OPTIONS=-Djavax.net.ssl.trustStore=/own"));
    };
    let damaged = Base::new("2").tar(tar([("usr/lib/security/cacerts", 0o644, &b"\xfe\xed\xfe\xed cut"[..])]));
    for (base, cause) in [(damaged, "damaged JKS file"), (Base::new("2").config(option), "trust store")] {
        let (world, flags) = (World::new(), ["--trust-cert", &samples::certificate()]);
        base.publish(&world.base, "1");
        world.release("1.0.0").args(flags).fails(2, &[cause]);
        assert_eq!(world.output.tags(), [""; 0]);
        world.build("1.0.0").ok();
        let report = check(&[&world.output.at("*"), flags[0], flags[1]], 1);
        assert!(report["unknown"] == 1 && report["images"][0]["reason"].as_str().unwrap().contains(cause), "{report}");
    }
}

#[test]
fn no_single_certificate_is_lost_to_a_build_a_retag_or_a_promotion() {
    let world = World::new();
    let [company, partner, new] = ["Company", "Partner", "New"].map(|name| authority(&world, name));
    let (output, test) = (&world.output, world.repo("test/orders"));
    world.release("1.0.0").args(["--trust-cert", &company, "--trust-cert", &partner]).ok();
    world.release("1.0.1").args(["--trust-cert", &company, "--tag-with=try"]).ok();
    world.build_with("1.0.1", &world.base.at("1"), &test.name).args(["--trust-cert", &company]).ok();
    for run in [
        world.build("1.0.1").args(["--trust-cert", &company]),
        world.build("1.0.1").args(["--trust-cert", &company, "--dry-run"]),
        architect(["retag", &output.at("try")]),
        architect(["promote", &test.at("1.0.1"), &output.name]),
    ] {
        run.fails(2, &["such as CN=Partner", "--drop certificates"]);
    }
    architect(["rebase", &output.at("latest"), "--drop=certificates"]).fails(2, &["--refresh"]);
    world.build("1.0.1").args(["--trust-cert", &company, "--trust-cert", &partner, "--trust-cert", &new]).ok();
    world.release("1.0.2").args(["--trust-cert", &new, "--drop=certificates"]).ok();
}
