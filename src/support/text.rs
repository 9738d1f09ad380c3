//! Text as people save it: with a BOM, with CRLF, or as the UTF-16 that Windows tools write.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::support::error::{Error, Result, input};
use crate::support::{key_text, limits};

/// Decodes UTF-8, or what a BOM names, to text with `\n` line ends.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let line_of = |letter: char| text.find(letter).map(|offset| text[..offset].split('\n').count());
    if let Some(line) = line_of(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        return Err(input!("line {line} is not valid {}. Save the file as UTF-8.", encoding.name()));
    }
    if let Some(line) = line_of('\0') {
        return Err(input!("line {line} holds a NUL byte, as UTF-16 without a BOM does. Save the file as UTF-8."));
    }
    Ok(text)
}

/// All bytes of `reader`, unless there are more than `limit`.
pub fn read_bounded(reader: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(|error| Error::from_io(error, |error| input!("{error}")))?;
    if bytes.len() as u64 > limit {
        return Err(input!("it is larger than the limit of {}", size(limit)));
    }
    Ok(bytes)
}

/// The same, decoded. A key is refused here, since a parser would quote its lines.
pub fn read(reader: impl Read, limit: u64) -> Result<String> {
    let text = decode(&read_bounded(reader, limit)?)?;
    if key_text::is_key_file(&text) {
        return Err(input!("it holds a private key. Give the file that was meant."));
    }
    Ok(text)
}

pub fn read_file(path: &Path) -> Result<String> {
    File::open(path)
        .map_err(|error| input!("{error}"))
        .and_then(|file| read(file, limits::TEXT_FILE_BYTES))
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

pub fn parse_switch(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Ok(true),
        "false" | "0" | "no" | "off" => Ok(false),
        _ => Err(input!("{text:?} is neither true nor false. Write one of them.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let windows = "\u{feff}blå\r\nb\r\n";
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [windows.as_bytes(), &little, &big, "blå\rb\r".as_bytes()] {
            assert_eq!(decode(bytes).unwrap(), "blå\nb\n");
        }
    }

    #[test]
    fn bytes_that_do_not_decode_are_refused_with_their_line() {
        for (bytes, said) in [
            (&b"a\rbl\xe5"[..], "line 2 is not valid UTF-8"),
            (b"\xff\xfea\0\n\0\n\0\x00\xd8", "line 3 is not valid UTF-16LE"),
            (b"a\0b\0", "line 1 holds a NUL byte, as UTF-16 without a BOM"),
        ] {
            assert!(decode(bytes).unwrap_err().message.starts_with(said), "{said}");
        }
    }
}
