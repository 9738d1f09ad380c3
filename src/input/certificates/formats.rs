//! Finds the certificates in the bytes of a PEM or DER file, and tells what else may hold some.

use std::fmt;

use der::asn1::{AnyRef, ObjectIdentifier};
use der::{Decode, Tag, TagNumber, Tagged};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::server::ParsedCertificate;

use crate::support::error::{Error, Result, input};
use crate::support::text;

const BEGIN: &str = "-----BEGIN ";
const LABELS: [&str; 4] = ["CERTIFICATE", "TRUSTED CERTIFICATE", "X509 CERTIFICATE", "X.509 CERTIFICATE"];
const SERVER_AUTHENTICATION: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1");
const ANY_USE: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.37.0");
const PKCS7_DATA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.1");
const PKCS7_SIGNED: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.2");
/// How JKS and JCEKS files start.
const JAVA_MAGIC: [&[u8]; 2] = [b"\xfe\xed\xfe\xed", b"\xce\xce\xce\xce"];

#[derive(Default)]
pub struct ParsedCertificates {
    pub trusted: Vec<CertificateDer<'static>>,
    /// How many have trust settings that rule out servers.
    pub distrusted: usize,
    pub unread: Option<UnreadFormat>,
}

pub enum UnreadFormat {
    Pkcs7,
    KeyStore,
    NoBeginLine,
    NotText(Error),
}

impl ParsedCertificates {
    pub fn is_empty(&self) -> bool {
        self.trusted.is_empty() && self.distrusted == 0
    }

    /// Adds certificates that follow each other, each perhaps with trust settings. `None` when anything else is there.
    fn add_der(&mut self, mut bytes: &[u8]) -> Option<()> {
        loop {
            let (certificate, mut rest) = split_certificate(bytes)?;
            let mut is_trusted = true;
            if !rest.is_empty() && split_certificate(rest).is_none() {
                let (settings, after) = AnyRef::from_der_partial(rest).ok()?;
                (is_trusted, rest) = (allows_servers(settings)?, after);
            }
            if is_trusted {
                self.trusted.push(certificate);
            } else {
                self.distrusted += 1;
            }
            if rest.is_empty() {
                return Some(());
            }
            bytes = rest;
        }
    }
}

impl UnreadFormat {
    pub fn holds_certificates(&self) -> bool {
        !matches!(self, Self::NotText(_))
    }
}

impl fmt::Display for UnreadFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pkcs7 => write!(formatter, "PKCS#7 is not read. Convert it to PEM with openssl pkcs7 -print_certs."),
            Self::KeyStore => write!(formatter, "a key store is not read. Export it as PEM with keytool -list -rfc."),
            Self::NoBeginLine => {
                write!(
                    formatter,
                    "a certificate without the line {BEGIN}CERTIFICATE----- is not read. Mend or remove it."
                )
            }
            Self::NotText(error) => write!(formatter, "it is neither DER nor PEM, so it is not read. As text, {error}"),
        }
    }
}

/// Reads PEM, or the binary DER that Windows exports by default.
pub fn parse(bytes: &[u8]) -> Result<ParsedCertificates> {
    let mut found = ParsedCertificates::default();
    if found.add_der(bytes).is_some() {
        return Ok(found);
    }
    let unread = match text::decode(bytes) {
        Ok(text) => return parse_pem(&text),
        Err(error) if holds(bytes, BEGIN.as_bytes()) => return Err(error),
        // A whole DER value of another kind is a key or a revocation list.
        Err(error) => {
            container(bytes).or_else(|| AnyRef::from_der(bytes).is_err().then_some(UnreadFormat::NotText(error)))
        }
    };
    Ok(ParsedCertificates { unread, ..ParsedCertificates::default() })
}

pub fn parse_pem(text: &str) -> Result<ParsedCertificates> {
    // Certificates pasted from YAML or mail come indented, and files joined by `cat` may lack a line break or keep a BOM.
    let text = text.replace('\u{feff}', "").replace("----------", "-----\n-----");
    let tidy: String = text.lines().flat_map(|line| ["\n", line.trim()]).collect();
    let damaged = || input!("a certificate is damaged, or lacks its END line. Export it again as PEM.");
    let (mut found, mut blocks) = (ParsedCertificates::default(), 0);
    for block in tidy.split(&format!("\n{BEGIN}")).skip(1) {
        let label = block.split(['-', '\n']).next().unwrap_or_default();
        if LABELS.contains(&label) {
            // rustls knows only the usual label.
            let block = format!("{BEGIN}{block}\n").replace(&format!(" {label}-"), " CERTIFICATE-");
            let bytes = CertificateDer::from_pem_slice(block.as_bytes()).map_err(|_| damaged())?;
            if found.add_der(&bytes).is_none() {
                // Windows saves PKCS#7 under this label.
                return Err(container(&bytes).map_or_else(damaged, |unread| input!("{unread}")));
            }
            blocks += 1;
        } else if ["PKCS7", "PKCS #7 SIGNED DATA", "CMS"].contains(&label) {
            found.unread = Some(UnreadFormat::Pkcs7);
        } else if label == "PKCS12" {
            found.unread = Some(UnreadFormat::KeyStore);
        }
    }
    let ends = LABELS.iter().flat_map(|label| tidy.split(&format!("END {label}")).skip(1).collect::<Vec<_>>());
    let has_stray_end = ends.filter(|after| !after.starts_with(" REQUEST")).count() > blocks;
    // Every certificate of a usual size starts so in base64.
    if has_stray_end || tidy.trim_start().starts_with("MII") {
        found.unread.get_or_insert(UnreadFormat::NoBeginLine);
    }
    Ok(found)
}

fn split_certificate(bytes: &[u8]) -> Option<(CertificateDer<'static>, &[u8])> {
    let (_, rest) = AnyRef::from_der_partial(bytes).ok()?;
    let der = CertificateDer::from(&bytes[..bytes.len() - rest.len()]);
    // Old roots are X.509 version 1, which only the parser of trust anchors reads.
    let is_sound = ParsedCertificate::try_from(&der).is_ok() || rustls::RootCertStore::empty().add(der.clone()).is_ok();
    is_sound.then(|| (der.into_owned(), rest))
}

/// OpenSSL's rule: a rejection wins, and a list of trusted uses rules out all others. `None` when these are no settings.
fn allows_servers(settings: AnyRef<'_>) -> Option<bool> {
    let names_servers = |uses: AnyRef<'_>| {
        let uses = members(uses)?.into_iter().map(|oid| oid.decode_as().ok()).collect::<Option<Vec<_>>>()?;
        Some(uses.contains(&SERVER_AUTHENTICATION) || uses.contains(&ANY_USE))
    };
    let mut is_allowed = true;
    for setting in members(settings).filter(|_| settings.tag() == Tag::Sequence)? {
        match setting.tag() {
            Tag::Sequence => is_allowed &= names_servers(setting)?,
            Tag::ContextSpecific { number: TagNumber(0), .. } => is_allowed &= !names_servers(setting)?,
            // An alias, a key's id, and a field that nothing uses.
            Tag::Utf8String | Tag::OctetString | Tag::ContextSpecific { number: TagNumber(1), .. } => {}
            _ => return None,
        }
    }
    Some(is_allowed)
}

fn members(list: AnyRef<'_>) -> Option<Vec<AnyRef<'_>>> {
    let (mut members, mut rest) = (Vec::new(), list.value());
    while !rest.is_empty() {
        let (member, after) = AnyRef::from_der_partial(rest).ok()?;
        members.push(member);
        rest = after;
    }
    Some(members)
}

/// PKCS#7 and PKCS#12 are often not strict DER, so they are told by the type that they name at their start.
fn container(bytes: &[u8]) -> Option<UnreadFormat> {
    let start = &bytes[..bytes.len().min(32)];
    if holds(start, PKCS7_SIGNED.as_bytes()) {
        return Some(UnreadFormat::Pkcs7);
    }
    let is_store = holds(start, PKCS7_DATA.as_bytes()) || JAVA_MAGIC.iter().any(|magic| start.starts_with(magic));
    is_store.then_some(UnreadFormat::KeyStore)
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
