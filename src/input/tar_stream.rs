//! Readers between a compressed tar and the `tar` crate, for bundles and for the layers of bases.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

use crate::support::error::input;
use crate::support::{limits, text};

/// Every member of a gzip file. Unlike `MultiGzDecoder` it stops at the zeros that bsdtar adds when it writes to a pipe.
pub struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> GzipMembers<R> {
    pub fn new(bytes: R) -> Self {
        Self(Some(GzDecoder::new(bytes)))
    }
}

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let has_next = matches!(member.get_mut().fill_buf()?, [1..=255, ..]);
            self.0 = self.0.take().filter(|_| has_next).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// The `tar` crate reads long names and pax records into memory whole, so what it may read is rationed.
pub struct Metered<'a, R> {
    pub bytes: R,
    pub budget: &'a Cell<u64>,
    pub ended: &'a Cell<bool>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.ended.set(count == 0 && !buffer.is_empty());
        self.budget.set(self.budget.get().checked_sub(count as u64).ok_or_else(|| {
            input!("a tar header is larger than the limit of {}. Pack it again.", text::size(limits::TAR_HEADER_BYTES))
        })?);
        Ok(count)
    }
}
