//! Walks a zip that may lie inside another. `rawzip` holds one record at a time, and hides no repeated name.

use std::io::{self, Read};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, ReaderAt, ZipLocator};

use crate::support::digest::{Hashed, Hasher};
use crate::support::error::{Error, Result, input};
use crate::support::spool::{Span, Spool, for_each_chunk};

/// A zip's directory is at its end, so it must be copied whole. Larger ones than this go to a temporary file.
const IN_MEMORY_BYTES: u64 = 2 * 1024 * 1024;
/// A record's name, extra field and comment can each take 64 KiB.
const RECORD_BUFFER: usize = 256 * 1024;

pub struct Archive {
    bytes: Box<dyn ReaderAt>,
    size: u64,
}

/// A file of an archive, a layer or a bundle. Most are known by their name alone, and are never opened.
pub struct ArchiveFile<'a> {
    pub name: &'a str,
    pub size: u64,
    pub open: &'a mut dyn FnMut(&mut ArchiveReading<'_>) -> Result<()>,
}

/// What is done with a file's bytes once it is open.
pub type ArchiveReading<'a> = dyn FnMut(&mut dyn Read) -> Result<()> + 'a;

impl Archive {
    pub fn of(file: Span) -> Self {
        Self { size: file.size(), bytes: Box::new(file) }
    }

    /// Reads no more than the `size` that was declared, and gives the SHA-256 too.
    pub fn copy(bytes: impl Read, size: u64) -> Result<(Self, String)> {
        let (mut hasher, mut memory, mut count) = (Hasher::default(), Vec::new(), 0);
        let mut spool = (size > IN_MEMORY_BYTES).then(Spool::new).transpose()?;
        for_each_chunk(bytes.take(size.saturating_add(1)), size, |chunk| {
            hasher.update(chunk);
            count += chunk.len() as u64;
            match &mut spool {
                Some(spool) => spool.append(chunk)?,
                None => memory.extend_from_slice(chunk),
            }
            Ok(())
        })?;
        if count != size {
            return Err(input!("it does not have its declared size"));
        }
        let bytes: Box<dyn ReaderAt> = match spool {
            Some(spool) => Box::new(spool.finish()?),
            None => Box::new(memory),
        };
        Ok((Self { bytes, size }, hasher.finish().hex().to_owned()))
    }

    /// Goes on for as long as `visit` says so.
    pub fn walk(&self, mut visit: impl FnMut(ArchiveFile<'_>) -> Result<bool>) -> Result<()> {
        let mut buffer = vec![0; RECORD_BUFFER.min(self.size as usize + 1024)];
        let located = ZipLocator::new().locate_in_reader(&*self.bytes, &mut buffer, self.size);
        let archive = located.map_err(|_| input!("it is no zip, or it is cut off"))?;
        let (mut count, mut stored, mut first) = (0_u64, 0_u64, u64::MAX);
        let mut records = archive.entries(&mut buffer);
        while let Some(record) = records.next_entry().map_err(damaged)? {
            count += 1;
            first = first.min(record.local_header_offset());
            // A zip bomb names the same bytes many times.
            stored = stored.saturating_add(record.compressed_size_hint());
            if stored > self.size {
                return Err(damaged("its entries overlap"));
            }
            let name = String::from_utf8_lossy(record.file_path().as_ref()).replace('\\', "/");
            let mut open = |read: &mut ArchiveReading<'_>| {
                let entry = archive.get_entry(record.wayfinder()).map_err(damaged)?;
                match record.compression_method() {
                    _ if record.flags().is_encrypted() => Err(input!("it is encrypted")),
                    CompressionMethod::STORE => read(&mut ArchiveEntry(entry.verifying_reader(entry.reader()))),
                    CompressionMethod::DEFLATE => {
                        read(&mut ArchiveEntry(entry.verifying_reader(DeflateDecoder::new(entry.reader()))))
                    }
                    other => Err(input!("its compression method {other} is not supported")),
                }
            };
            if !visit(ArchiveFile { name: &name, size: record.uncompressed_size_hint(), open: &mut open })? {
                return Ok(());
            }
        }
        // Old writers let the 16-bit count wrap instead of using zip64.
        if count as u16 != archive.entries_hint() as u16 {
            return Err(damaged("its directory does not hold as many entries as it declares"));
        }
        // In a zip that is cut off, the last directory may be that of a jar inside it.
        let mut start = [0; 4];
        if count > 0 && first > 4 && self.bytes.read_exact_at(&mut start, 0).is_ok() && start == *b"PK\x03\x04" {
            return Err(input!("it is cut off, or holds more than its directory lists"));
        }
        Ok(())
    }
}

/// Tells the archive's faults from this machine's.
struct ArchiveEntry<R>(R);

impl<R: Read> Read for ArchiveEntry<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| if error.raw_os_error().is_some() { error } else { damaged(error).into() })
    }
}

fn damaged(why: impl std::fmt::Display) -> Error {
    input!("it is damaged: {why}")
}
