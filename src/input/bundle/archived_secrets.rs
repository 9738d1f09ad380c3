//! Looks for this run's secrets among the entries of a zip or a tar that goes into an image as one file.
//!
//! Such a file is only data, so one that cannot be read is not refused here.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use flate2::CrcReader;

use super::Content;
use super::held::Held;
use super::zip_records::Zip;
use crate::input::tar_stream::{GzipMembers, Metered};
use crate::support::error::{Error, Result};
use crate::support::spool::CHUNK;
use crate::support::{limits, secrets};

pub fn check(path: &str, content: &Content) -> Result<()> {
    if !secrets::is_any_noted() {
        return Ok(());
    }
    let path = path.to_ascii_lowercase();
    let bytes = || content.reader().map(|bytes| BufReader::with_capacity(CHUNK, bytes));
    let found = if path.ends_with(".zip") {
        in_zip(&Held::of(content)?)
    } else if path.ends_with(".tar") {
        in_tar(Box::new(bytes()?))
    } else if path.ends_with(".tgz") || path.ends_with(".tar.gz") {
        in_tar(Box::new(GzipMembers::new(bytes()?)))
    } else {
        None
    };
    found.map_or(Ok(()), Err)
}

fn in_zip(file: &Held) -> Option<Error> {
    let mut found = None;
    let _unreadable = Zip::locate(file).ok()??.walk(|record| {
        if let Err(error) = secrets::check(record.uncompressed_size_hint(), || Ok(record.crc32())) {
            found = Some(error.context(String::from_utf8_lossy(record.file_path().as_ref())));
        }
        Ok(())
    });
    found
}

fn in_tar(bytes: Box<dyn Read + '_>) -> Option<Error> {
    let (budget, ended) = (Cell::new(limits::TAR_HEADER_BYTES), Cell::new(false));
    let bytes = bytes.take(limits::UNPACKED_BYTES);
    let mut archive = tar::Archive::new(Metered { bytes, budget: &budget, ended: &ended });
    for entry in archive.entries().ok()? {
        let mut entry = entry.ok().filter(|entry| entry.size() <= limits::UNPACKED_BYTES)?;
        budget.set(entry.size() + limits::TAR_HEADER_BYTES);
        let mut bytes = CrcReader::new(&mut entry);
        let size = io::copy(&mut bytes, &mut io::sink()).ok()?;
        if let Err(error) = secrets::check(size, || Ok(bytes.crc().sum())) {
            return Some(error.context(String::from_utf8_lossy(&entry.path_bytes())));
        }
        budget.set(limits::TAR_HEADER_BYTES);
    }
    None
}
