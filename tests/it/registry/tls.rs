//! Whom Architect trusts, and that it never stops checking unasked.

use super::{assert_released, assert_untouched, build_in};
use crate::support::pki::{CA, Identity, LOOPBACK};
use crate::support::*;

#[test]
fn an_unknown_authority_is_refused_with_the_remedy() {
    let registry = Registry::tls(Auth::None);
    build_in(&registry).fails(2, &[&registry.host, "certificate", "--ca-cert"]);
    assert_untouched(&registry.repo("shop/orders"));
}

#[test]
fn configured_authorities_add_to_the_systems() {
    let (other, dir) = (Identity::authority("Other CA"), Scratch::new());
    let (registry, maven) = (Registry::tls(Auth::None), Maven::with(None, Some(&other.issue(LOOPBACK))));
    let (base, output) = (registry.repo("aurora/wingnut"), registry.repo("shop/orders"));
    Base::new("1.1.2").publish(&base, "1");
    maven.deploy("no.example:orders:1.2.3", &Bundle::java("orders", "1.2.3").zip());
    architect(["build", "--gav", "no.example:orders:1.2.3", "--maven-repo", &maven.url, "--builder-version", "1.10.0"])
        .args(["--from", &base.at("1"), "--output", &output.name, "--ca-cert", &registry.ca_file()])
        .env("SSL_CERT_FILE", dir.write("system.pem", &other.cert))
        .ok();
    assert_released(&output);
}

#[test]
fn a_system_without_authorities_is_no_obstacle() {
    let (registry, dir) = (Registry::tls(Auth::None), Scratch::new());
    let run = build_in(&registry).env("SSL_CERT_FILE", dir.path("none")).env("SSL_CERT_DIR", dir.dir("empty"));
    run.args(["--ca-cert", &registry.ca_file()]).ok();
}

#[test]
fn a_self_signed_authority_is_accepted_as_a_server_only_when_it_is_the_configured_one() {
    let (identity, dir) = (Identity::self_signed(LOOPBACK), Scratch::new());
    let registry = Registry::with(Auth::None, Some(&identity));
    let lookalike = dir.write("lookalike.pem", Identity::self_signed(LOOPBACK).cert);
    build_in(&registry).args(["--ca-cert", &lookalike]).fails(2, &["certificate", "--ca-cert"]);
    build_in(&registry).args(["--ca-cert", &dir.write("same.pem", &identity.cert)]).ok();
    assert_released(&registry.repo("shop/orders"));
}

#[test]
fn a_servers_own_certificate_can_be_trusted_without_its_authority() {
    let (registry, dir) = (Registry::tls(Auth::None), Scratch::new());
    build_in(&registry).args(["--ca-cert", &dir.write("server.pem", &pki::SERVER.cert)]).ok();
}

#[test]
fn a_trusted_certificate_for_another_name_is_refused() {
    let dir = Scratch::new();
    for identity in [Identity::self_signed("DNS:other.example"), CA.issue("DNS:other.example")] {
        let registry = Registry::with(Auth::None, Some(&identity));
        let trusted = dir.write("trusted.pem", format!("{}{}", CA.cert, identity.cert));
        build_in(&registry).args(["--ca-cert", &trusted]).fails(2, &["certificate", "other.example"]);
    }
}

#[test]
fn verification_can_be_switched_off_by_asking() {
    let registry = Registry::tls(Auth::None);
    build_in(&registry).arg("--tls-verify=false").ok();
    build_in(&registry).env("TLS_VERIFY", "false").ok();
    assert_released(&registry.repo("shop/orders"));
}

#[test]
fn a_certificate_file_is_read_however_it_was_saved() {
    let (registry, dir) = (Registry::tls(Auth::None), Scratch::new());
    let (pem, other) = (&CA.cert, Identity::authority("Other CA"));
    let utf16 = format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        format!("\u{feff}{}", pem.replace('\n', "\r\n")).into_bytes(),
        utf16,
        format!("\n\n    {}", pem.replace('\n', " \n    ")).into_bytes(),
        format!("Bag Attributes\nsubject=CN = Bl\u{e5}b\u{e6}r\n{}{}# ours\n{}", other.cert, other.key, pem.trim())
            .into(),
        format!("{}{pem}", other.cert.trim()).into_bytes(),
        CA.cert_der().to_vec(),
    ] {
        build_in(&registry).args(["--ca-cert", &dir.write("ca.crt", saved)]).ok();
    }
}

#[test]
fn a_file_that_holds_no_certificate_is_named() {
    let (registry, dir) = (Registry::tls(Auth::None), Scratch::new());
    let garbled = "-----BEGIN CERTIFICATE-----\nbm90IGEgY2VydGlmaWNhdGU=\n-----END CERTIFICATE-----\n";
    for content in ["", &CA.key, &CA.cert[..200], garbled] {
        let file = dir.write("ca.pem", content);
        build_in(&registry).args(["--ca-cert", &file]).fails(2, &[&file]).hides(&[&CA.key[30..60]]);
    }

    build_in(&registry).args(["--ca-cert", &dir.path("absent.pem")]).fails(2, &["absent.pem"]);
}
