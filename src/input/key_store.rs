//! Reads the certificates of a Java trust store, in either of the formats that a JVM opens without a password.

use p12_keystore::{KeyStoreEntry, Pkcs12ImportPolicy};

use crate::support::error::{Result, input};

pub const PASSWORD: &str = "changeit";

/// Each trusted certificate as DER, with its alias.
pub fn certificates(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    match bytes {
        [0xfe, 0xed, 0xfe, 0xed, ..] => in_jks(bytes),
        _ => in_pkcs12(bytes),
    }
}

fn in_jks(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    let mut store = jks::KeyStore::new();
    match store.load(bytes, PASSWORD.as_bytes()) {
        // The password only guards a checksum, which a JVM does not check in a trust store.
        Ok(()) | Err(jks::KeyStoreError::InvalidDigest) => {}
        Err(error) => return Err(input!("it is a damaged JKS file ({error})")),
    }
    let entry =
        |alias: String| store.get_trusted_certificate_entry(&alias).ok().map(|it| (alias, it.certificate.content));
    Ok(store.aliases().into_iter().filter_map(entry).collect())
}

fn in_pkcs12(bytes: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    let store = p12_keystore::KeyStore::from_pkcs12(bytes, PASSWORD, Pkcs12ImportPolicy::Strict)
        .map_err(|error| input!("it is neither JKS nor PKCS#12 that opens with {PASSWORD} ({error})"))?;
    let entry = |(alias, entry): (&String, &KeyStoreEntry)| match entry {
        KeyStoreEntry::Certificate(certificate) => Some((alias.clone(), certificate.as_der().to_vec())),
        _ => None,
    };
    Ok(store.entries().filter_map(entry).collect())
}
