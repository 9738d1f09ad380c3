//! Reads certificates from PEM and DER files.

use std::fs::File;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::server::ParsedCertificate;

use crate::support::error::{Result, input};
use crate::support::{limits, text};

const BEGIN: &[u8] = b"-----BEGIN ";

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
    let certificates = match text::decode(&der) {
        // A key store or the like may lie in the same directory.
        Err(_) if !must_hold_one && !der.windows(BEGIN.len()).any(|bytes| bytes == BEGIN) => Ok(Vec::new()),
        text => text.and_then(|text| parse_pem(&text)),
    };
    let certificates = certificates.map_err(|error| error.context(path.display()))?;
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
