//! The trust store, shown by real HTTPS calls to a server under a private CA.

use super::fixtures::*;
use super::java_versions::{VERSIONS, on_java};
use crate::support::podman::{Pulled, Run};
use crate::support::*;
use std::sync::LazyLock;

static TRUSTING: LazyLock<Pulled> = LazyLock::new(|| {
    let dir = Scratch::new();
    Shell::Ash.build(inspector_bundle().zip(), &["--trust-cert", &dir.write("ca.pem", &pki::CA.cert)])
});

fn fetch(run: Run, command: &str) -> Outcome {
    let server = server::Server::start(Some(&pki::SERVER), |_| http::Response::new(200).body("!").into());
    run.network("host").env("ACTION", "fetch").args([command, &server.url]).output()
}

#[test]
fn a_private_server_is_trusted_only_with_its_certificate_given() {
    fetch(Shell::Ash.inspector(), START).fails(1, &["SSLHandshakeException", "certification path"]);
    for version in VERSIONS {
        assert!(fetch(on_java(TRUSTING.run(), version), START).ok().stdout.ends_with("fetched !\n"));
    }
}

#[test]
fn a_script_of_the_application_gets_the_store_too() {
    let outcome = fetch(TRUSTING.run().env("JAVA_TOOL_OPTIONS", "-Da=b"), "bin/own.sh").ok();
    assert!(outcome.stdout.contains("fetched !\n"), "{outcome}");
    assert_eq!(Report::of(&outcome).property("a"), Some("b"));
}

#[test]
fn a_store_of_the_user_is_left_in_place() {
    let own = "-Djavax.net.ssl.trustStore=/mine";
    let [tool, option] =
        reports(TRUSTING.run(), [&[&format!("JAVA_TOOL_OPTIONS={own}")], &[&format!("JAVA_OPTS={own}")]]);
    assert_eq!([tool.options("-Djavax"), option.options("-Djavax")], [[own]; 2]);
}

#[test]
fn the_store_opens_with_changeit_and_holds_the_bases_roots_too() {
    let list = ["keytool", "-list", "-v", "-keystore", "/u01/architect/cacerts", "-storepass", "changeit"];
    let listing = TRUSTING.run().args(list).output().ok().stdout;
    assert!(
        listing.contains("Owner: CN=Example Company CA") && listing.contains("Owner: CN=ISRG Root X1"),
        "{listing}"
    );
}

#[test]
fn the_store_is_the_same_however_the_certificates_are_given() {
    let (world, other) = (World::new(), pki::Identity::authority("Other CA"));
    let saved_on_windows = format!("\u{feff}{}{}{}", other.cert, other.key, pki::CA.cert).replace('\n', "\r\n");
    let file = world.dir.write("both.pem", saved_on_windows);
    world.dir.write("trust/company.CER", pki::CA.cert_der());
    world.dir.write("trust/other.pem", format!("# bl\u{e5}\n{}", other.cert));
    world.dir.write("trust/other-key.pem", &other.key);
    world.dir.write("trust/README", "Ask before you add one.");
    world.release("1.0.0").args(["--trust-cert", &file]).ok();
    world.release("2.0.0").env("TRUST_CERTS", world.dir.path("trust")).arg("--no-reuse").ok();
    let [first, second] = ["1.0.0", "2.0.0"].map(|tag| world.output.image(tag).file("/u01/architect/cacerts").content);
    assert!(first == second);
}

#[test]
fn a_file_with_no_sound_certificate_fails_the_build() {
    let world = World::new();
    let cut = format!("{}\n-----END CERTIFICATE-----\n", &pki::CA.cert[..158]);
    let cases: [(&str, &[u8], &str); 3] = [
        ("key.pem", pki::CA.key.as_bytes(), "no certificate"),
        ("cut.pem", cut.as_bytes(), "damaged"),
        ("cut.der", &pki::CA.cert_der()[..100], "PEM"),
    ];
    for (name, content, cause) in cases {
        world.release("1.0.0").args(["--trust-cert", &world.dir.write(name, content)]).fails(2, &[name, cause]);
    }
    assert_eq!(world.output.tags(), [""; 0]);
}

#[test]
fn a_ca_of_the_base_is_still_trusted_beside_an_added_one() {
    let offline = crate::cds::on_wingnut();
    let (ca, store) = (offline.dir.write("ca.pem", &pki::CA.cert), offline.dir.path("cacerts"));
    std::fs::copy(crate::fleet::trust::cacerts_of(17), &store).unwrap();
    crate::fleet::trust::import(17, &store, &ca);
    let layer = bundle::tar([("opt/java/lib/security/cacerts", 0o644, &std::fs::read(store).unwrap()[..])]);
    crate::cds::patch(&offline.base, "1.0.1", &layer, &[]);
    offline.build(&inspector_bundle().zip()).args(["--trust-cert", &samples::certificate()]).ok();
    assert!(fetch(podman::pull(&offline.output.at("1.2.3")).run(), START).ok().stdout.ends_with("fetched !\n"));
}
