//! Text as people save it: with a BOM, with CRLF, or as the UTF-16 that Windows tools write.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Result, input};
use crate::limits;

/// Decodes to UTF-8 with `\n` line ends.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes)?,
        [1..=0x7f, 0, ..] => from_utf16(bytes, u16::from_le_bytes)?,
        [0, 1..=0x7f, ..] => from_utf16(bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes.to_vec()).map_err(|error| {
            let line = bytes[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
            input!("line {line} is not valid UTF-8. Save the file as UTF-8.")
        })?,
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let text: Option<String> = char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok).collect();
    text.filter(|_| odd.is_empty()).ok_or_else(|| input!("the text is broken UTF-16. Save the file as UTF-8."))
}

/// All bytes of `reader`, unless there are more than `limit`.
pub fn read_bounded(reader: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| crate::error::Error::from_io(error, |error| input!("{error}")))?;
    if bytes.len() as u64 > limit {
        return Err(input!("it is larger than the limit of {}", size(limit)));
    }
    Ok(bytes)
}

pub fn read_file(path: &Path) -> Result<String> {
    File::open(path)
        .map_err(|error| input!("{error}"))
        .and_then(|file| decode(&read_bounded(file, limits::TEXT_FILE_BYTES)?))
        .map_err(|error| error.context(format_args!("cannot read {}", path.display())))
}

/// Whether these first bytes are a web page, such as a sign-on proxy sends in place of a file.
pub fn is_html(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&start[..start.len().min(1024)]).to_ascii_lowercase();
    start.trim_start_matches('\u{feff}').trim_start().starts_with('<')
        && ["<!doctype html", "<html", "<head", "<body"].iter().any(|tag| start.contains(tag))
}

pub fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let windows = "\u{feff}blå\r\nb\r\n";
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [windows.as_bytes(), &little, &big, &little[2..], &big[2..], "blå\rb\r".as_bytes()] {
            assert_eq!(decode(bytes).unwrap(), "blå\nb\n");
        }
    }

    #[test]
    fn latin_1_is_refused_with_its_line() {
        assert!(decode(b"a\nbl\xe5").unwrap_err().message.contains("line 2"));
    }
}
