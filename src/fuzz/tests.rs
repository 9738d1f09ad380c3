//! A quick, seeded pass over the same ground as the fuzzer: valid inputs, damaged at random.

use std::cell::RefCell;
use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};
use tar::EntryType;

use super::*;
use crate::image::signature::write;

const CASES: usize = 200;
const METADATA: &str = r#"{"java":{"mainClass":"a.B","jvmOpts":"'-Da' ${B:-c}"},"doozer":{"fileName":"bin"},
    "web":{"webapp":{"content":"build","path":"/a"},"exclude":["~ a$"]}}"#;

/// Fails unless damaged copies of `valid` both reach each of `stages` and, at times, are stopped before it.
#[track_caller]
fn explore(target: fn(&[u8], &mut Reached), valid: impl AsRef<[u8]>, stages: &[&str]) {
    let valid = valid.as_ref();
    // Punctuation and digits change what a text means, where most other bytes only make it unreadable.
    let byte = prop_oneof![any::<u8>(), prop::sample::select(&b"{}[]<>\"'\\$:;,.=/-_+ \n019az"[..])];
    let changes = prop::collection::vec((0..valid.len(), byte), 1..4);
    let config = ProptestConfig {
        cases: CASES as u32,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let runs = RefCell::new(Vec::new());
    let outcome = TestRunner::new(config).run(&changes, |changes| {
        let (mut data, mut reached) = (valid.to_vec(), Reached::default());
        changes.into_iter().for_each(|(position, byte)| data[position] = byte);
        target(&data, &mut reached);
        runs.borrow_mut().push(reached.0);
        Ok(())
    });
    outcome.unwrap();
    for stage in stages {
        let count = runs.borrow().iter().filter(|reached| reached.contains(stage)).count();
        assert!((CASES / 50..CASES).contains(&count), "{count} of {CASES} inputs reached {stage}");
    }
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::DEFAULT).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn the_joiner_takes_exactly_the_streams_that_zlib_takes() {
    explore(joiner, [vec![0], miniz_oxide::deflate::compress_to_vec(METADATA.as_bytes(), 6)].concat(), &["joined"]);
}

#[test]
fn a_damaged_zip_or_tar_is_refused_or_makes_a_sound_layer() {
    let jar = zip(&[("META-INF/maven/g/a/pom.properties", b"groupId=g\nartifactId=a\nversion=1"), ("a/B.class", b"x")]);
    let files = [("a/metadata/openshift.json", METADATA.as_bytes()), ("a/lib/a.jar", &jar), ("a/b", &[7; 5000])];
    explore(bundle, zip(&files), &["java", "package URL", "complete SBOM", "layer"]);

    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in &files[..2] {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, *bytes).unwrap();
    }
    explore(bundle, tar.into_inner().unwrap(), &["java", "package URL", "layer"]);
}

#[test]
fn a_damaged_artifact_or_start_script_is_refused_or_planned() {
    let (manifest, class) = ("META-INF/MANIFEST.MF", &b"\xca\xfe\xba\xbe\0\0\0\x41"[..]);
    let jar = zip(&[(manifest, b"Main-Class: a.B\nClass-Path: b.jar ../c/\n"), ("a/B.class", class)]);
    let boot =
        b"Main-Class: org.springframework.boot.loader.JarLauncher\nStart-Class: a.B\nSpring-Boot-Lib: BOOT-INF/lib/\n";
    let boot = zip(&[(manifest, boot), ("BOOT-INF/lib/a.jar", &jar), ("BOOT-INF/classpath.idx", b"- \"a.jar\"")]);
    let script =
        "#!/bin/sh\nCLASSPATH=$APP_HOME/lib/a.jar\nexec \"$JAVACMD\" -Da='b c' -classpath \"$CLASSPATH\" a.B \"$@\"\n";
    explore(artifact, &jar, &["jar", "java"]);
    explore(artifact, boot, &["spring-boot", "java"]);
    explore(artifact, zip(&[("WEB-INF/lib/a.jar", &jar)]), &["war", "java"]);
    explore(artifact, zip(&[("bin/a", script.as_bytes()), ("lib/a.jar", &jar)]), &["distribution", "java"]);
    explore(artifact, script, &["script", "shell"]);
}

#[test]
fn a_damaged_layer_is_refused_or_described() {
    let mut nginx = b"\x7fELF\x02\x01\x01".to_vec();
    nginx.resize(120, 0);
    // The machine, where the program headers lie and how many there are, and one that names a loader at 120.
    for (offset, byte) in [(18, 62), (32, 64), (56, 1), (64, 3), (72, 120)] {
        nginx[offset] = byte;
    }
    nginx.extend(b"/lib/ld.so\0nginx/1.26.0\0");
    let jar = zip(&[("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0"), ("a/B.class", b"\xca\xfe\xba\xbe\0\0\0\x41")]);
    let mut tar = tar::Builder::new(Vec::new());
    for (name, kind, bytes) in [
        ("u01", EntryType::Directory, &b""[..]),
        ("bin", EntryType::Symlink, b""),
        ("opt/.wh..wh..opq", EntryType::Regular, b""),
        ("opt/bin/java", EntryType::Regular, b"#!/bin/sh"),
        ("opt/bin/nginx", EntryType::Regular, &nginx),
        ("opt/release", EntryType::Regular, b"JAVA_VERSION=\"21\"\nMODULES=\"java.base\""),
        ("etc/passwd", EntryType::Regular, b"app:x:1001:0::/:"),
        ("j.jar", EntryType::Regular, &jar),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_link_name("opt/bin").unwrap();
        header.set_mode(0o775);
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, bytes).unwrap();
    }
    let tar = tar.into_inner().unwrap();
    explore(base, &tar, &["Java version", "loader", "user", "directories"]);
    explore(base, zstd::encode_all(&tar[..], 1).unwrap(), &["Java version"]);
    explore(base, jar, &["first class"]);
}

#[test]
fn a_damaged_archive_or_query_never_stops_a_search() {
    let jar = zip(&[("META-INF/maven/g/a/pom.properties", b"groupId=g\nartifactId=a\nversion=1"), ("c/B.class", b"")]);
    explore(libraries, zip(&[("lib/b.jar", &jar), ("index.html", METADATA.as_bytes())]), &["library", "class"]);
    explore(libraries, "g:a>=0.9-beta2,<2.17.1 || =3.0.Final", &["query"]);
}

#[test]
fn no_damaged_class_or_advisory_panics() {
    explore(upgrades::classes, upgrades::sample_class(), &["members", "broken"]);
    let range = json!({"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "2.0"}]});
    let affected = json!({"package": {"ecosystem": "Maven", "name": "g:a"}, "ranges": [range]});
    let scores = json!([{"score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H"}]);
    let advisory = json!({"id": "A", "details": "Words. ".repeat(40), "severity": scores, "affected": [affected]});
    explore(upgrades::advisories, advisory.to_string(), &["finding"]);
}

#[test]
fn metadata_that_passes_the_analysis_gets_its_runtime_files() {
    explore(metadata, METADATA, &["java", "web", "doozer"]);
}

#[test]
fn any_version_reads_back_and_no_name_panics() {
    explore(names, "1.2.3+lts\n1.3.0_lts-b1-wingnut-1", &["held", "successor"]);
    explore(names, "x-20260105.101500-7\nSNAPSHOT-x-20260105.101501-8-b1-w-1", &["held", "successor"]);
    explore(
        names,
        "r.example:5000/a/b:1\ng.h:a:1\nlinux/arm/v7,linux/amd64",
        &["image name", "coordinates", "platforms"],
    );
}

#[test]
fn no_header_checksum_login_certificate_or_maven_metadata_panics() {
    explore(documents, r#"Bearer realm="https://r.example/t",service="s""#, &["challenge"]);
    explore(documents, r#"</v2/a/tags/list?n=1>; rel="next""#, &["link"]);
    explore(documents, format!("SHA1(orders-1.2.3-Leveransepakke.zip)= {:040}", 0), &["checksum"]);
    let login =
        json!({ "auths": { "https://registry.example/team": { "auth": "YTpi", "email": "team@example.org" } } });
    explore(documents, format!("{login:#}"), &["login"]);
    let root = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, &webpki_root_certs::TLS_SERVER_ROOT_CERTS[0]);
    explore(documents, format!("-----BEGIN CERTIFICATE-----\n{root}\n-----END CERTIFICATE-----\n"), &["certificate"]);
    let snapshot = "<snapshot><timestamp>20260105.101500</timestamp><buildNumber>7</buildNumber></snapshot>";
    let remark = "<!-- Written by the deploy plugin, for the snapshot 1.0-SNAPSHOT of no.example:orders -->";
    explore(documents, format!("{remark}<metadata><versioning>{snapshot}</versioning></metadata>"), &["deployment"]);
    let mirror = "<mirrors><mirror><id>a</id><mirrorOf>*</mirrorOf><url>https://m.example/r</url></mirror></mirrors>";
    let server = "<servers><server><id>a</id><username>u</username><password>p</password></server></servers>";
    explore(documents, format!("{remark}<settings>{mirror}{server}</settings>"), &["settings"]);
}

#[test]
fn no_damaged_key_panics_and_no_strangers_signature_holds() {
    let encode = |bytes: &[u8]| base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes);
    let remark = "This is the key of the release pipeline.\n".repeat(9);
    let pem = |label: &str, bytes: &[u8]| {
        format!("{remark}-----BEGIN {label}-----\n{}\n-----END {label}-----\n", encode(bytes))
    };
    explore(signatures, pem("PRIVATE KEY", &new_key()), &["private key"]);
    let info = hex::decode(format!("3059301306072a8648ce3d020106082a8648ce3d03010703420004{:0128}", 0)).unwrap();
    explore(signatures, pem("PUBLIC KEY", &info), &["public key"]);
    let sealed = json!({
        "kdf": { "name": "scrypt", "params": { "N": 16, "r": 8, "p": 1 }, "salt": encode(&[1; 32]) },
        "cipher": { "name": "nacl/secretbox", "nonce": encode(&[2; 24]) },
        "ciphertext": encode(&[3; 154]),
    });
    explore(signatures, pem("ENCRYPTED SIGSTORE PRIVATE KEY", sealed.to_string().as_bytes()), &["decryption"]);

    let (key, image) = (SigningKey::from_pkcs8(&new_key()).unwrap(), Digest::of(b"image"));
    let statement = write::statement("r.example/a", &image, words::SIGNATURE, b"{}").unwrap();
    explore(signatures, write::payload("r.example/a", &crate::tags::Tag::parse("1").unwrap(), &image), &["payload"]);
    explore(signatures, write::attestation(&key, words::SIGNATURE, &statement).unwrap().1, &["envelope"]);
    explore(signatures, write::bundle(&key, words::SIGNATURE, &statement).unwrap().1, &["bundle"]);
}

#[test]
fn a_damaged_image_is_refused_or_can_be_composed_again() {
    let record: Value = serde_json::from_str(include_str!("../../testdata/format-1/java.json")).unwrap();
    let each = |field: fn(&Value) -> Value| record["layers"].as_array().unwrap().iter().map(field).collect::<Value>();
    let layers = each(|layer| json!({ "mediaType": "gzip", "digest": layer["digest"], "size": layer["size"] }));
    let variables = [("APP_VERSION", "appVersion"), ("AURORA_VERSION", "auroraVersion")]
        .map(|(name, key)| format!("{name}={}", record[key].as_str().unwrap()));
    let config = json!({
        "config": { "Env": variables, "Labels": { image::record::labels::RECORD_LABEL: record.to_string() } },
        "rootfs": { "diff_ids": each(|layer| layer["diffId"].clone()) },
    });
    let manifest = json!({ "schemaVersion": 2, "config": layers[0], "layers": layers });
    explore(documents, format!("{manifest}\n{config}"), &["record"]);
}
