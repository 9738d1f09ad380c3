//! The application's trust store, made of the user's certificates.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use der::Decode;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Serialize;
use x509_cert::certificate::Raw;

use crate::input::bundle::Bundle;
use crate::input::certificates::read_certificates;
use crate::support::digest::{Digest, Hashed, Hasher};
use crate::support::error::{Result, failed};
use crate::support::limits;

const PASSWORD: &[u8] = b"changeit";
const ADDED: &str = "added";
/// Where a Java and a web image have their certificates, under `/u01`.
pub const KEY_STORE: &str = "architect/cacerts";
pub const PEM_FILE: &str = "architect/certificates.pem";

#[derive(Serialize)]
pub struct Certificate {
    /// These two are `None` for a certificate whose fields cannot be read.
    pub subject: Option<String>,
    pub expires: Option<String>,
    pub sha256: String,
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

    /// The certificates that were added to an image, from the files of its `architect` layer.
    pub fn in_layer(layer: &Bundle) -> Result<Self> {
        let read = |path| layer.file(path).map(|file| file.head(limits::TEXT_FILE_BYTES)).transpose();
        if let Some(pem) = read(PEM_FILE)? {
            return Ok(Self(CertificateDer::pem_slice_iter(&pem).flatten().map(|der| der.to_vec()).collect()));
        }
        let mut store = jks::KeyStore::new();
        store.load(&read(KEY_STORE)?.unwrap_or_default()[..], PASSWORD).map_err(|error| failed!("{error}"))?;
        let added = store.aliases().into_iter().filter(|alias| alias.starts_with(ADDED));
        let entries = added.filter_map(|alias| store.get_trusted_certificate_entry(&alias).ok());
        Ok(Self(entries.map(|entry| entry.certificate.content).collect()))
    }

    /// Those that `other` does not have.
    pub fn without(&self, other: Option<&Self>) -> Self {
        Self(other.map_or_else(|| self.0.clone(), |other| &self.0 - &other.0))
    }

    /// The first to expire comes first.
    pub fn certificates(&self) -> Vec<Certificate> {
        let describe = |der: &Vec<u8>| {
            let parsed = x509_cert::certificate::CertificateInner::<Raw>::from_der(der).ok();
            let fields = parsed.as_ref().map(|parsed| parsed.tbs_certificate());
            Certificate {
                subject: fields.map(|fields| fields.subject().to_string()),
                expires: fields.map(|fields| fields.validity().not_after.to_string()),
                sha256: Digest::of(der).hex().to_owned(),
            }
        };
        let mut all: Vec<Certificate> = self.0.iter().map(describe).collect();
        all.sort_by(|first, second| first.expires.cmp(&second.expires));
        all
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
        (public.chain(self.0.iter().map(|certificate| (ADDED, &certificate[..]))))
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
