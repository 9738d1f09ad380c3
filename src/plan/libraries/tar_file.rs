//! Tells a tar among the files of a search, which does not look inside one and has to say so.

use std::io::Read;

use flate2::read::GzDecoder;

const ENDINGS: [&str; 8] = [".tar", ".tar.bz2", ".tar.gz", ".tar.xz", ".tar.zst", ".tbz2", ".tgz", ".txz"];
const MARK: &[u8] = b"ustar";
const MARK_PLACE: usize = 257;
/// More than gzip needs for a tar's first header.
const PEEK_BYTES: u64 = 4096;

pub fn is_named_so(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// `start` has been read from the file already.
pub fn starts_so(start: &[u8], rest: &mut dyn Read) -> bool {
    let (mut bytes, mut header) = (start.chain(rest).take(PEEK_BYTES), [0; MARK_PLACE + MARK.len()]);
    let is_gzip = start.starts_with(&[0x1f, 0x8b]);
    let read = if is_gzip { GzDecoder::new(bytes).read_exact(&mut header) } else { bytes.read_exact(&mut header) };
    read.is_ok() && header.ends_with(MARK)
}
