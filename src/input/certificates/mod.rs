//! Reads the certificates of a file or a directory. None is passed over in silence.

mod formats;

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use rustls::pki_types::CertificateDer;
use walkdir::WalkDir;

use crate::support::error::{Error, Result, input};
use crate::support::log::warning;
use crate::support::spool::unreadable;
use crate::support::{limits, text};
use formats::ParsedCertificates;
#[cfg(any(test, fuzzing))]
pub use formats::parse_pem;

/// What becomes of the news that something was not read.
type OnUnread = fn(Error) -> Result<()>;

/// For Architect's own connections, where a missing authority shows at once. What is not read is warned of.
pub fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    read(path, |unread| {
        warning!("{unread}");
        Ok(())
    })
}

/// For the application's trust store, where a missing authority would show only in production. All must be read.
pub fn read_every_certificate(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    read(path, |unread| Err(input!("{unread} If the application does not need it, move it away.")))
}

/// The certificates of one file, or of the files in a directory. Private keys beside them are passed over.
fn read(path: &Path, on_unread: OnUnread) -> Result<Vec<CertificateDer<'static>>> {
    if !path.is_dir() {
        return read_file(path, true, on_unread);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|error| unreadable(path, &error))?;
    // A mounted ConfigMap keeps its real files in directories such as `..data`, behind links.
    entries.retain(|entry| !name_starts_with(entry, ".."));
    entries.sort();
    let (files, others): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.is_file() && !name_starts_with(entry, ".") && !ends_in(entry, &["key"]));

    let mut certificates = Vec::new();
    for file in files {
        certificates.extend(read_file(file, ends_in(file, &["crt", "cer", "der", "p7b"]), on_unread)?);
    }
    let taken = certificates.iter().map(|certificate| &certificate[..]).collect();
    for other in others.into_iter().filter(|other| may_hold_more(other, &taken)) {
        on_unread(input!(
            "{} may hold certificates, but subdirectories, hidden files and .key files are not read. Put them in a PEM file beside it.",
            other.display()
        ))?;
    }
    Ok(certificates)
}

fn name_starts_with(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    text::read_bounded(file, limits::TEXT_FILE_BYTES)
        .map_err(|error| error.context(format_args!("cannot read {}", path.display())))
}

fn read_file(path: &Path, must_hold_one: bool, on_unread: OnUnread) -> Result<Vec<CertificateDer<'static>>> {
    let found = formats::parse(&read_bytes(path)?).map_err(|error| error.context(path.display()))?;
    let name = path.display();
    if found.is_empty() && must_hold_one {
        return Err(match found.unread {
            Some(unread) => input!("{name} holds no certificate that can be read: {unread}"),
            None => input!("{name} holds no certificate. Give a PEM file with BEGIN CERTIFICATE."),
        });
    }
    if let Some(unread) = &found.unread {
        on_unread(input!("{name}: {unread}"))?;
    }
    if found.distrusted > 0 {
        warning!(
            "{name}: passing over {} of its certificates, whose trust settings do not allow server authentication.",
            found.distrusted
        );
    }
    Ok(found.trusted)
}

/// Whether a file or a tree that is not read has anything to add to `taken`.
fn may_hold_more(path: &Path, taken: &HashSet<&[u8]>) -> bool {
    let adds = |found: ParsedCertificates| {
        found.unread.is_some_and(|unread| unread.holds_certificates())
            || found.trusted.iter().any(|certificate| !taken.contains(&certificate[..]))
    };
    let holds_more = |file: &Path| {
        // Systems keep a copy of their certificates in `java/cacerts`. With none beside it, it is no copy.
        file.is_file()
            && (taken.is_empty() || !file.ends_with("java/cacerts"))
            && read_bytes(file).is_ok_and(|bytes| formats::parse(&bytes).ok().is_none_or(adds))
    };
    let mut entries = WalkDir::new(path).into_iter().flatten();
    entries.by_ref().take(limits::CERTIFICATE_DIRECTORY_ENTRIES).any(|entry| holds_more(entry.path()))
        || entries.next().is_some()
}
