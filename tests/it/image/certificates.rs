//! Each certificate that is given is trusted, or the build says why not.

use super::orders;
use crate::support::pki::{CA, Identity};
use crate::support::*;
use std::os::unix::fs::symlink;

/// Builds with this `--trust-cert`, and gives the image's trust store.
fn trusting(path: &str) -> (Vec<u8>, Outcome) {
    let offline = Offline::new();
    let outcome = offline.build(&orders()).args(["--trust-cert", path]).ok();
    (offline.output.image("1.2.3").file("/u01/architect/cacerts").content, outcome)
}

/// What `openssl` writes when it is given this certificate.
fn converted(identity: &Identity, command: &str) -> Vec<u8> {
    let dir = Scratch::new();
    let (file, _) = identity.write(&dir, "in");
    output_of(tool("openssl").args(command.split(' ')).args([&file, "-out", &dir.path("out")]));
    std::fs::read(dir.path("out")).unwrap()
}

#[test]
fn every_form_of_a_certificate_gives_the_same_store() {
    let (dir, other) = (Scratch::new(), Identity::authority("Other CA"));
    let (expected, _) = trusting(&dir.write("plain.pem", format!("{}{}", CA.cert, other.cert)));
    let beside = |form: Vec<u8>| [CA.cert.as_bytes(), &form].concat();
    for content in [
        beside(converted(&other, "x509 -trustout -in")),
        beside(converted(&other, "x509 -addtrust serverAuth -addreject emailProtection -setalias ours -in")),
        beside(converted(&other, "x509 -addtrust anyExtendedKeyUsage -in")),
        beside(other.cert.replace("CERTIFICATE", "X509 CERTIFICATE").into()),
        [CA.cert_der().to_vec(), other.cert_der().to_vec()].concat(),
    ] {
        let (store, outcome) = trusting(&dir.write("both", content));
        assert!(store == expected, "{outcome}");
        outcome.hides(&["both"]);
    }
}

#[test]
fn a_certificate_that_is_not_for_servers_is_left_out_with_a_warning() {
    let (dir, other) = (Scratch::new(), Identity::authority("Other CA"));
    let (expected, _) = trusting(&dir.write("trust/ca.pem", &CA.cert));
    for settings in
        ["-addreject serverAuth", "-addreject anyExtendedKeyUsage -addtrust serverAuth", "-addtrust emailProtection"]
    {
        dir.write("trust/other.crt", converted(&other, &format!("x509 {settings} -in")));
        let (store, outcome) = trusting(&dir.path("trust"));
        assert!(store == expected, "{settings}");
        outcome.says(&["other.crt", "server authentication"]);
    }
    let alone = Offline::new();
    alone.build(&orders()).args(["--trust-cert", &dir.path("trust/other.crt")]).fails(2, &["no certificate to trust"]);
}

#[test]
fn a_certificate_that_is_not_read_fails_the_build() {
    let (scratch, other) = (Scratch::new(), Identity::authority("Other CA"));
    let (expected, _) = trusting(&scratch.write("ca.pem", &CA.cert));
    let commented: String = other.cert.lines().map(|line| format!("# {line}\n")).collect();
    let bare: String = other.cert.lines().filter(|line| !line.starts_with('-')).collect();
    let cases = [
        ("chain.pem", converted(&other, "crl2pkcs7 -nocrl -certfile"), "chain.pem: PKCS#7"),
        ("chain.p7c", converted(&other, "crl2pkcs7 -nocrl -outform DER -certfile"), "chain.p7c: PKCS#7"),
        ("store.p12", converted(&other, "pkcs12 -export -nokeys -passout pass:a -in"), "store.p12: a key store"),
        ("store.jks", expected.clone(), "store.jks: a key store"),
        ("commented.pem", commented.into(), "commented.pem: a PEM block in it is damaged"),
        ("bare.txt", bare.into(), "bare.txt: a certificate without"),
        ("cut", other.cert_der()[..100].into(), "cut: a certificate is damaged"),
        ("wide.pem", other.cert.encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16 without a BOM"),
        ("spaced.pem", other.cert.replace('\n', "\n\n").into(), "a blank line inside"),
        ("more/deep/other.pem", other.cert.clone().into(), "more may hold"),
        ("server.key", format!("{}{}", other.key, other.cert).into(), "server.key may hold"),
        (".hidden.pem", other.cert.clone().into(), ".hidden.pem may hold"),
    ];
    let offline = Offline::new();
    for (name, content, said) in cases {
        let dir = Scratch::new();
        dir.write("ca.pem", &CA.cert);
        dir.write(name, content);
        offline.build(&orders()).args(["--trust-cert", &dir.path("")]).fails(2, &[said]).hides(&[&other.key[30..60]]);
    }
    for name in ["truststore.jks", "java/cacerts"] {
        let alone = Scratch::new();
        alone.write(name, &expected);
        offline.build(&orders()).env("TRUST_CERTS", alone.path("")).fails(2, &["not read", "PEM"]);
    }
    assert_eq!(offline.output.tags(), [""; 0]);

    // An authority that Architect's own connections lack shows at once.
    scratch.write("store.jks", expected);
    offline.build(&orders()).args(["--ca-cert", &scratch.path("")]).ok().says(&["store.jks: a key store"]);
}

#[test]
fn a_certificate_with_no_end_fails_the_build_wherever_it_stands() {
    let (offline, other) = (Offline::new(), Identity::authority("Other CA"));
    let open = other.cert.replace("-----END CERTIFICATE-----\n", "");
    for content in
        [format!("{}{open}", CA.cert), format!("{open}{}", CA.cert), format!("{}{open}{}", CA.cert, other.key)]
    {
        let file = offline.dir.write("ca.pem", content);
        offline.build(&orders()).args(["--trust-cert", &file]).fails(2, &["ca.pem", "END"]);
    }
}

#[test]
fn a_mounted_secret_and_a_systems_directory_cause_no_warning() {
    let dir = Scratch::new();
    dir.write("trust/..2026_01_05/ca.crt", &CA.cert);
    dir.write("trust/..2026_01_05/tls.key", &CA.key);
    let (expected, _) = trusting(&dir.write("trust/copies/ca.pem", &CA.cert));
    dir.write("trust/java/cacerts", &expected);
    dir.write("trust/key.pem", &CA.key);
    dir.write("trust/key.pk8", CA.key_der().secret_der());
    dir.write("trust/README", "Each file starts with BEGIN CERTIFICATE.");
    let links =
        [("..2026_01_05", "..data"), ("..data/ca.crt", "ca.crt"), ("..data/tls.key", "tls.key"), ("ca.crt", "1a2b.0")];
    for (target, name) in links {
        symlink(target, dir.path(&format!("trust/{name}"))).unwrap();
    }
    let (store, outcome) = trusting(&dir.path("trust"));
    assert!(store == expected);
    outcome.hides(&[&dir.path("trust")]);
}
