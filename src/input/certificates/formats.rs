//! Finds the certificates in the bytes of a PEM or DER file, and tells what else may hold some.

use std::fmt;

use der::asn1::{AnyRef, ObjectIdentifier};
use der::{Decode, Tag, TagNumber, Tagged};
use rustls::pki_types::CertificateDer;
use rustls::server::ParsedCertificate;

use crate::input::pem_blocks;
use crate::support::error::{Error, Result, input};
use crate::support::text;

const LABELS: [&str; 4] = ["CERTIFICATE", "TRUSTED CERTIFICATE", "X509 CERTIFICATE", "X.509 CERTIFICATE"];
const SERVER_AUTHENTICATION: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1");
const ANY_USE: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29.37.0");
const PKCS7_DATA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.1");
const PKCS7_SIGNED: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.7.2");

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
    DamagedDer,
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
                    "a certificate without the line -----BEGIN CERTIFICATE----- is not read. Mend or remove it."
                )
            }
            Self::DamagedDer => write!(formatter, "a certificate is damaged or cut off. Export it again as PEM."),
            Self::NotText(error) => write!(formatter, "it is neither DER nor PEM, so it is not read. As text, {error}"),
        }
    }
}

/// Reads PEM, or the binary DER that Windows exports by default. The first bytes say which it is.
pub fn parse(bytes: &[u8]) -> Result<ParsedCertificates> {
    let unread = match bytes {
        // JKS and JCEKS.
        [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..] => Some(UnreadFormat::KeyStore),
        // A long DER sequence. No text starts so.
        [0x30, 0x80..=0x84, ..] => return Ok(parse_der(bytes)),
        // A short one, as of a key.
        [0x30, length, rest @ ..] if usize::from(*length) == rest.len() => None,
        _ => match text::decode(bytes) {
            Ok(text) => return parse_pem(&text),
            Err(error) => Some(UnreadFormat::NotText(error)),
        },
    };
    Ok(ParsedCertificates { unread, ..ParsedCertificates::default() })
}

fn parse_der(bytes: &[u8]) -> ParsedCertificates {
    let mut found = ParsedCertificates::default();
    if found.add_der(bytes).is_some() {
        return found;
    }
    // A whole DER value of another kind is a key or a revocation list.
    let unread = container(bytes).or_else(|| AnyRef::from_der(bytes).is_err().then_some(UnreadFormat::DamagedDer));
    ParsedCertificates { unread, ..ParsedCertificates::default() }
}

pub fn parse_pem(text: &str) -> Result<ParsedCertificates> {
    let (mut found, mut blocks) = (ParsedCertificates::default(), 0);
    for block in pem_blocks::parse(text)? {
        match block.tag() {
            label if LABELS.contains(&label) => {
                if found.add_der(block.contents()).is_none() {
                    // Windows saves PKCS#7 under this label.
                    return Err(input!("{}", container(block.contents()).unwrap_or(UnreadFormat::DamagedDer)));
                }
                blocks += 1;
            }
            "PKCS7" | "PKCS #7 SIGNED DATA" | "CMS" => found.unread = Some(UnreadFormat::Pkcs7),
            "PKCS12" => found.unread = Some(UnreadFormat::KeyStore),
            _ => {}
        }
    }
    let ends = LABELS.iter().flat_map(|label| text.split(&format!("END {label}")).skip(1).collect::<Vec<_>>());
    let has_stray_end = ends.filter(|after| !after.starts_with(" REQUEST")).count() > blocks;
    // Every certificate of a usual size starts so in base64.
    if has_stray_end || text.trim_start().starts_with("MII") {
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
    let names = |kind: ObjectIdentifier| {
        bytes[..bytes.len().min(32)].windows(kind.as_bytes().len()).any(|window| window == kind.as_bytes())
    };
    if names(PKCS7_SIGNED) { Some(UnreadFormat::Pkcs7) } else { names(PKCS7_DATA).then_some(UnreadFormat::KeyStore) }
}
