//! The blocks of a key file. PEM readers at hand pass over labels that they do not know, such as cosign's.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::error::{Result, input};

/// Each block's label and content.
pub fn blocks(text: &str) -> Result<Vec<(&str, Vec<u8>)>> {
    let read = |block| {
        let (label, rest) = str::split_once(block, "-----")?;
        // Header lines belong to OpenSSL's old encrypted keys, which are refused by their label.
        let lines = rest.split_once("-----END ")?.0.lines().filter(|line| !line.contains(':'));
        Some((label, BASE64_STANDARD.decode(lines.flat_map(str::split_whitespace).collect::<String>()).ok()?))
    };
    let all: Option<_> = text.split("-----BEGIN ").skip(1).map(read).collect();
    all.ok_or_else(|| input!("a PEM block in it is damaged or cut off. Copy the whole file again."))
}
