//! The application's trust store, made of the user's certificates.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::input::certificates::read_certificates;
use crate::support::digest::{Digest, Hashed, Hasher};
use crate::support::error::{Result, failed};

const PASSWORD: &[u8] = b"changeit";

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
