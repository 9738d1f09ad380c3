//! A file's bytes, where they can be read in any order. A jar needs that, since its directory is at its end.

use super::Content;
use crate::support::error::Result;
use crate::support::spool::{Span, Spool};

/// Larger files than this go to a temporary file.
const IN_MEMORY_BYTES: u64 = 4 * 1024 * 1024;

pub enum Held {
    Memory(Vec<u8>),
    File(Span),
}

/// Gathers a file as it is inflated.
pub enum Gathering {
    Memory(Vec<u8>),
    File(Spool),
}

impl Held {
    pub fn of(content: &Content) -> Result<Self> {
        if let Some(span) = content.in_place()? {
            return Ok(Self::File(span));
        }
        let mut copy = Gathering::new(content.size())?;
        content.for_each_chunk(|chunk| copy.append(chunk))?;
        copy.finish()
    }
}

impl Gathering {
    pub fn new(size: u64) -> Result<Self> {
        Ok(if size > IN_MEMORY_BYTES {
            Self::File(Spool::new()?)
        } else {
            Self::Memory(Vec::with_capacity(size as usize))
        })
    }

    pub fn append(&mut self, chunk: &[u8]) -> Result<()> {
        match self {
            Self::Memory(bytes) => bytes.extend_from_slice(chunk),
            Self::File(spool) => spool.append(chunk)?,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Held> {
        Ok(match self {
            Self::Memory(bytes) => Held::Memory(bytes),
            Self::File(spool) => Held::File(spool.finish()?),
        })
    }
}
