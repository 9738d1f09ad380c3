//! Certificates from PEM and DER files, and the application's trust store that is made of them.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::server::ParsedCertificate;

use crate::digest::{Digest, Hasher};
use crate::error::{Result, failed, input};
use crate::{limits, text};

const PASSWORD: &[u8] = b"changeit";

/// The certificates of one file, or of every file in a directory. Private keys beside them are passed over.
pub fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    if !path.is_dir() {
        return read_file(path, true);
    }
    let mut certificates = Vec::new();
    for entry in path.read_dir().map_err(|error| input!("cannot read {}: {error}", path.display()))? {
        let file = entry?.path();
        let has_ending = |endings: &[&str]| {
            file.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
        };
        // A mounted ConfigMap keeps its real files in hidden directories, behind links.
        let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if file.is_file() && !is_hidden && !has_ending(&["key"]) {
            certificates.extend(read_file(&file, has_ending(&["crt", "cer", "der", "p7b"]))?);
        }
    }
    Ok(certificates)
}

/// Reads PEM, or the binary DER that Windows exports by default.
fn read_file(path: &Path, must_hold_one: bool) -> Result<Vec<CertificateDer<'static>>> {
    let bytes = (File::open(path).map_err(|error| input!("{error}")))
        .and_then(|file| text::read_bounded(file, limits::TEXT_FILE_BYTES))
        .map_err(|error| error.context(format_args!("cannot read {}", path.display())))?;
    let der = CertificateDer::from(bytes);
    if is_certificate(&der) {
        return Ok(vec![der]);
    }
    // PEM itself is ASCII, but the remarks around it come in any encoding.
    let text = text::decode(&der).unwrap_or_else(|_| String::from_utf8_lossy(&der).into_owned());
    let certificates = parse_pem(&text).map_err(|error| error.context(path.display()))?;
    if certificates.is_empty() && must_hold_one {
        return Err(input!("{} holds no certificate. Give a PEM file with BEGIN CERTIFICATE.", path.display()));
    }
    Ok(certificates)
}

pub fn parse_pem(text: &str) -> Result<Vec<CertificateDer<'static>>> {
    // Certificates pasted from YAML or mail come indented, and files joined by `cat` may lack a line break or keep a BOM.
    let text = text.replace('\u{feff}', "").replace("----------", "-----\n-----");
    let tidy: String = text.lines().flat_map(|line| [line.trim(), "\n"]).collect();
    CertificateDer::pem_slice_iter(tidy.as_bytes())
        .map(|certificate| certificate.ok().filter(is_certificate))
        .collect::<Option<_>>()
        .ok_or_else(|| input!("a certificate is damaged. Export it again as PEM."))
}

/// Old roots are X.509 version 1, which only the parser of trust anchors reads.
fn is_certificate(der: &CertificateDer<'_>) -> bool {
    ParsedCertificate::try_from(der).is_ok() || rustls::RootCertStore::empty().add(der.clone()).is_ok()
}

/// The user's certificates, in an order that does not depend on how they were given.
#[derive(Clone, Debug)]
pub struct TrustStore(BTreeSet<Vec<u8>>);

impl TrustStore {
    /// `None` when there are no certificates, and the base's store stays in use.
    pub fn read(paths: &[PathBuf]) -> Result<Option<Self>> {
        let mut certificates = BTreeSet::new();
        for path in paths {
            certificates.extend(read_certificates(path)?.iter().map(|certificate| certificate.to_vec()));
        }
        Ok((!certificates.is_empty()).then_some(Self(certificates)))
    }

    pub fn fingerprint(&self) -> Digest {
        let mut hasher = Hasher::default();
        self.0.iter().for_each(|certificate| hasher.field(certificate));
        hasher.finish()
    }

    /// The user's certificates alone, for Node, which adds them to its own roots.
    pub fn added_as_pem(&self) -> Vec<u8> {
        let encode = |line: &[u8]| base64::Engine::encode(&base64::prelude::BASE64_STANDARD, line) + "\n";
        let block = |der: &Vec<u8>| {
            let lines: String = der.chunks(48).map(encode).collect();
            format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
        };
        self.0.iter().map(block).collect::<String>().into_bytes()
    }

    /// The public roots and the user's certificates as JKS, which every Java reads and which needs no random salt.
    pub fn java_key_store(&self) -> Result<Vec<u8>> {
        let mut store =
            jks::KeyStore::with_options(jks::KeyStoreOptions { ordered_aliases: true, ..Default::default() });
        let public = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|root| ("public", &root[..]));
        let mut bytes = Vec::new();
        (public.chain(self.0.iter().map(|certificate| ("added", &certificate[..]))))
            .try_for_each(|(origin, der)| {
                let entry = jks::TrustedCertificateEntry {
                    creation_time: SystemTime::UNIX_EPOCH + Duration::from_secs(1),
                    certificate: jks::Certificate { cert_type: "X.509".to_owned(), content: der.to_vec() },
                };
                store.set_trusted_certificate_entry(&format!("{origin}-{}", Digest::of(der).hex()), entry)
            })
            .and_then(|()| store.store(&mut bytes, PASSWORD))
            .map_err(|error| failed!("cannot write the trust store: {error}"))?;
        Ok(bytes)
    }
}
