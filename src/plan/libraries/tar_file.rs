//! Tells a tar among the files of a search.

use std::io::Read;

use flate2::read::GzDecoder;

const ENDINGS: [&str; 4] = [".tar", ".tar.gz", ".tar.zst", ".tgz"];
const UNREAD_ENDINGS: [&str; 4] = [".tar.bz2", ".tar.xz", ".tbz2", ".txz"];
const MARK: &[u8] = b"ustar";
const MARK_PLACE: usize = 257;
/// More than gzip needs for a tar's first header.
pub const PEEK_BYTES: u64 = 4096;

pub fn is_named_so(name: &str) -> bool {
    has_ending(name, &ENDINGS)
}

/// Whether it is compressed in a way that Architect cannot read.
pub fn is_unreadable(name: &str) -> bool {
    has_ending(name, &UNREAD_ENDINGS)
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

pub fn starts_so(mut start: &[u8]) -> bool {
    let (is_gzip, mut header) = (start.starts_with(&[0x1f, 0x8b]), [0; MARK_PLACE + MARK.len()]);
    let read = if is_gzip { GzDecoder::new(start).read_exact(&mut header) } else { start.read_exact(&mut header) };
    read.is_ok() && header.ends_with(MARK)
}
