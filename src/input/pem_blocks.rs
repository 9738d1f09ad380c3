//! The blocks of a PEM file: all of them, or an error. The library's own messages quote the text, which may be a key.

use pem::{Pem, PemError};

use crate::support::error::{Result, input};

pub fn parse(text: &str) -> Result<Vec<Pem>> {
    let cause = match pem::parse_many(text) {
        // The library passes over a last block that has no end.
        Ok(blocks) if blocks.len() == text.matches("-----BEGIN").count() => return Ok(blocks),
        Err(PemError::InvalidHeader(_)) => "has a blank line inside, or lacks its END line",
        Err(PemError::InvalidData(_)) => "holds more or less than Base64, or lacks its END line",
        _ => "is cut off, or its BEGIN and END lines do not match",
    };
    Err(input!("a PEM block in it is damaged: it {cause}. Mend that, or copy the whole file again."))
}
