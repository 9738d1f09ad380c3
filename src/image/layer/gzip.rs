//! Joins plain bytes and ready-made deflate streams into one gzip member.
//!
//! Several members would be simpler, but some readers of layers stop after the first.

use std::io::Read;

use flate2::{Compress, Compression, FlushCompress};

use super::splice::{EMPTY_STORED_LENGTH, Splicer};
use crate::input::bundle::damaged;
use crate::support::digest::{Digest, Hasher};
use crate::support::error::{Result, failed};
use crate::support::spool::CHUNK;

/// Deflate, no name, no time, unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const LEVEL: u32 = 2;
/// The tar headers between two jars are not worth starting a compressor for.
const SHORT_RUN: usize = 4096;

pub struct Joiner<Emit> {
    emit: Emit,
    splicer: Splicer,
    /// Plain bytes not yet written. The compressor gets them in fixed portions, so its output is reproducible.
    pending: Vec<u8>,
    /// Lives for one run of plain bytes: it must not refer back across bytes that it never saw.
    compressor: Option<Compress>,
    compressed: Vec<u8>,
    crc: crc32fast::Hasher,
    length: u64,
    content: Hasher,
}

impl<Emit: FnMut(&[u8]) -> Result<()>> Joiner<Emit> {
    pub fn new(mut emit: Emit, splicer: Splicer) -> Result<Self> {
        emit(&HEADER)?;
        Ok(Self {
            emit,
            splicer,
            pending: Vec::new(),
            compressor: None,
            compressed: Vec::with_capacity(CHUNK),
            crc: crc32fast::Hasher::new(),
            length: 0,
            content: Hasher::default(),
        })
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Result<()> {
        self.count(bytes);
        self.pending.extend_from_slice(bytes);
        while self.pending.len() >= CHUNK {
            self.deflate(CHUNK, FlushCompress::None)?;
        }
        Ok(())
    }

    /// For bytes that are compressed already.
    pub fn store(&mut self, bytes: &[u8]) -> Result<()> {
        self.end_run()?;
        self.count(bytes);
        stored_blocks(&mut self.emit, bytes)
    }

    /// Copies a deflate stream, which must inflate to `size` bytes with this `crc`, and shows those to `observe`. Returns its
    /// spare bits.
    pub fn splice(
        &mut self,
        stream: impl Read,
        size: u64,
        crc: u32,
        mut observe: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<u8> {
        self.end_run()?;
        let (mut seen_crc, mut remaining) = (crc32fast::Hasher::new(), size);
        let spare_bits = self.splicer.splice(stream, &mut self.emit, |bytes| {
            remaining = remaining
                .checked_sub(bytes.len() as u64)
                .ok_or_else(|| damaged("it is larger than its declared size"))?;
            seen_crc.update(bytes);
            self.content.update(bytes);
            observe(bytes)
        })?;
        self.crc.combine(&seen_crc);
        self.length += size;
        if remaining > 0 {
            return Err(damaged("it is smaller than its declared size"));
        }
        if seen_crc.finalize() != crc {
            return Err(damaged("its CRC is wrong"));
        }
        Ok(spare_bits)
    }

    /// Ends the member, and gives the digest of all that it inflates to.
    pub fn finish(mut self) -> Result<Digest> {
        self.end_run()?;
        let last_block = [1];
        let length_modulo_4_gib = self.length as u32;
        let (crc, length) = (self.crc.finalize().to_le_bytes(), length_modulo_4_gib.to_le_bytes());
        (self.emit)(&[&last_block[..], &EMPTY_STORED_LENGTH, &crc, &length].concat())?;
        Ok(self.content.finish())
    }

    fn count(&mut self, bytes: &[u8]) {
        self.crc.update(bytes);
        self.content.update(bytes);
        self.length += bytes.len() as u64;
    }

    /// Writes out the pending bytes, ending on a whole byte.
    fn end_run(&mut self) -> Result<()> {
        if self.compressor.is_none() && self.pending.len() <= SHORT_RUN {
            stored_blocks(&mut self.emit, &self.pending)?;
            self.pending.clear();
        } else {
            self.deflate(self.pending.len(), FlushCompress::Sync)?;
            self.compressor = None;
        }
        Ok(())
    }

    fn deflate(&mut self, count: usize, flush: FlushCompress) -> Result<()> {
        let compressor = self.compressor.get_or_insert_with(|| Compress::new(Compression::new(LEVEL), false));
        let start = compressor.total_in();
        loop {
            let taken = (compressor.total_in() - start) as usize;
            self.compressed.clear();
            compressor
                .compress_vec(&self.pending[taken..count], &mut self.compressed, flush)
                .map_err(|error| failed!("cannot compress: {error}"))?;
            (self.emit)(&self.compressed)?;
            if compressor.total_in() - start == count as u64 && self.compressed.len() < self.compressed.capacity() {
                self.pending.drain(..count);
                return Ok(());
            }
        }
    }
}

fn stored_blocks(emit: &mut impl FnMut(&[u8]) -> Result<()>, bytes: &[u8]) -> Result<()> {
    for block in bytes.chunks(u16::MAX.into()) {
        let [low, high] = (block.len() as u16).to_le_bytes();
        emit(&[0, low, high, !low, !high])?;
        emit(block)?;
    }
    Ok(())
}
