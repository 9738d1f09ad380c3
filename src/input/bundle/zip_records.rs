//! Reads a zip's directory, and makes sure that it is the file's own, and all there.
//!
//! This uses `rawzip` because it shows every record. The `zip` crate hides all but the last entry of a name, so two
//! different files of one name could not be told from two copies.

use rawzip::{ReaderAt, ZipArchive, ZipEntry, ZipFileHeaderRecord, ZipLocator};

use super::held::Held;
use crate::support::error::{Error, Result, input};

/// A record's name, extra field and comment can each take 64 KiB.
const RECORD_BUFFER: usize = 256 * 1024;
/// The search for the directory reads this much at a time, and nearly always ends with the first.
const SEARCH_BUFFER: usize = 4096;
const LONGEST_PREFIX: u64 = 1024 * 1024;
const ENTRY_MARK: &[u8] = b"PK\x03\x04";

/// A zip, which may start behind a launch script.
pub struct Zip<'a> {
    archive: ZipArchive<Bytes<'a>>,
    /// Where its own offsets count from.
    start: u64,
}

#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    file: &'a Held,
    start: u64,
}

impl<'a> Zip<'a> {
    /// `None` for a file that does not even start as a zip.
    pub fn locate(file: &'a Held) -> Result<Option<Self>> {
        let size = match file {
            Held::Memory(bytes) => bytes.len() as u64,
            Held::File(span) => span.size(),
        };
        let from = |start: u64| {
            let found =
                ZipLocator::new().locate_in_reader(Bytes { file, start }, &mut [0; SEARCH_BUFFER], size - start);
            found.ok().map(|archive| Self { archive, start })
        };
        if let Some(zip) = from(0) {
            return Ok(Some(zip));
        }
        // `rawzip` finds a zip behind a launch script, unless it is a zip64 whose offsets leave the script out.
        first_entry(Bytes { file, start: 0 }, size)?.map(|start| from(start).ok_or_else(cut_off)).transpose()
    }

    pub fn declared_count(&self) -> u64 {
        self.archive.entries_hint()
    }

    pub fn walk(&self, mut visit: impl FnMut(&ZipFileHeaderRecord<'_>) -> Result<()>) -> Result<()> {
        let mut buffer = vec![0; RECORD_BUFFER];
        let (mut count, mut first) = (0_u64, self.archive.directory_offset());
        let mut records = self.archive.entries(&mut buffer);
        while let Some(record) = records.next_entry().map_err(broken)? {
            count += 1;
            first = first.min(record.local_header_offset());
            visit(&record)?;
        }
        // Old writers let the 16-bit count wrap instead of using zip64.
        if count as u16 != self.declared_count() as u16 {
            return Err(broken("its directory does not hold as many entries as it declares"));
        }
        // In a zip that is cut off, the last directory may be that of a jar inside it.
        if first_entry(*self.archive.get_ref(), first)?.is_some() {
            return Err(cut_off());
        }
        Ok(())
    }

    /// The entry, and where its compressed bytes start and end in the file. `room` is for its own header.
    pub fn entry(
        &self,
        record: &ZipFileHeaderRecord<'_>,
        room: &mut Vec<u8>,
    ) -> Result<(ZipEntry<'_, Bytes<'a>>, u64, u64)> {
        let path = record.file_path();
        let name = || String::from_utf8_lossy(path.as_ref());
        let entry =
            self.archive.get_entry(record.wayfinder()).map_err(|why| broken(format_args!("{}: {why}", name())))?;
        let (start, end) = entry.compressed_data_range();
        if start > end || end > self.archive.directory_offset() {
            return Err(broken(format_args!("{} reaches outside the entries", name())));
        }
        room.resize(RECORD_BUFFER, 0);
        let own = entry.local_header(room).map_err(broken)?.file_path();
        if is_garbled(path.as_ref(), own.as_ref()) {
            let own = String::from_utf8_lossy(own.as_ref());
            return Err(broken(format_args!("{} is called {own} where its bytes are", name())));
        }
        Ok((entry, self.start + start, self.start + end))
    }
}

/// No CRC covers a name, but it is written twice. Some archivers spell the two in different encodings.
fn is_garbled(listed: &[u8], own: &[u8]) -> bool {
    let differ = |(one, other): (&u8, &u8)| one != other && !(br"/\".contains(one) && br"/\".contains(other));
    listed.len() == own.len() && (listed.is_ascii() || own.is_ascii()) && listed.iter().zip(own).any(differ)
}

/// Where an entry starts before `end`: at the very start, or after a launch script.
fn first_entry(bytes: Bytes<'_>, end: u64) -> Result<Option<u64>> {
    let mut start = vec![0; end.min(LONGEST_PREFIX) as usize];
    bytes.read_exact_at(&mut start, 0)?;
    let place = start.windows(ENTRY_MARK.len()).position(|bytes| bytes == ENTRY_MARK);
    Ok(place.filter(|place| *place == 0 || start.starts_with(b"#!")).map(|place| place as u64))
}

impl ReaderAt for Bytes<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> std::io::Result<usize> {
        match self.file {
            Held::Memory(bytes) => bytes.read_at(buffer, self.start.saturating_add(offset)),
            Held::File(span) => span.read_at(buffer, self.start.saturating_add(offset)),
        }
    }
}

fn cut_off() -> Error {
    input!("the zip is cut off: its directory is missing. Send or build it again.")
}

pub fn broken(why: impl std::fmt::Display) -> Error {
    input!("the zip is damaged: {why}. Build it again.")
}
