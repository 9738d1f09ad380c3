//! Streams the entries of gzip, zstd and plain layers, within the limits for a base.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use crate::input::tar_stream::{GzipMembers, Metered};
use crate::support::error::{Error, Result, input};
use crate::support::spool::CHUNK;
use crate::support::{limits, text};

pub const WHITEOUT: &str = ".wh.";
pub const OPAQUE: &str = ".wh..wh..opq";

pub type LayerEntry<'a, 'b> = tar::Entry<'a, Metered<'b, Box<dyn Read + 'b>>>;

/// `total` counts the bytes of all layers so far.
pub fn for_each(layer: impl Read, total: &mut u64, mut take: impl FnMut(&mut LayerEntry) -> Result<()>) -> Result<()> {
    let (budget, ended) = (Cell::new(limits::TAR_HEADER_BYTES), Cell::new(false));
    let mut layer = BufReader::with_capacity(CHUNK, layer);
    // Runtimes too go by the bytes, since media types are often wrong.
    let bytes: Box<dyn Read> = match layer.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(BufReader::with_capacity(CHUNK, GzipMembers::new(layer))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(BufReader::with_capacity(CHUNK, zstd::Decoder::with_buffer(layer)?))
        }
        _ => Box::new(layer),
    };
    let mut archive = tar::Archive::new(Metered { bytes, budget: &budget, ended: &ended });
    for entry in archive.entries().map_err(broken)? {
        let mut entry = entry.map_err(broken)?;
        *total = total.saturating_add(entry.size()).saturating_add(limits::TAR_HEADER_BYTES - budget.get());
        if *total > limits::BASE_BYTES {
            return Err(input!("it unpacks to more than the limit of {}", text::size(limits::BASE_BYTES)));
        }
        budget.set(entry.size() + limits::TAR_HEADER_BYTES);
        take(&mut entry)?;
        io::copy(&mut entry, &mut io::sink()).map_err(broken)?;
        budget.set(limits::TAR_HEADER_BYTES);
    }
    Ok(())
}

/// With nothing before its first name.
pub fn name(entry: &LayerEntry) -> String {
    String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").trim_start_matches('/').to_owned()
}

/// Tells a layer's faults from this machine's.
pub struct Sound<R>(pub R);

impl<R: Read> Read for Sound<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| broken(error).into())
    }
}

/// The directory and the last name of an entry's path.
pub fn split(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn broken(error: io::Error) -> Error {
    if error.raw_os_error().is_some() {
        return error.into();
    }
    Error::from_io(error, |error| input!("it is no sound tar archive ({:.120})", error.to_string()))
}
