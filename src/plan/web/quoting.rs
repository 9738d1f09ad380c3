//! Makes a user's text one word of nginx's configuration.

/// nginx reads its configuration through a buffer of 4096 bytes, which must hold a whole word.
pub const LONGEST_WORD: usize = 4000;

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// For a directive that expands variables.
pub fn literal(text: &str) -> String {
    quoted(&text.replace('$', "${dollar}"))
}
