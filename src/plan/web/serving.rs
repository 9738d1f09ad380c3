//! How the static files of one location are served: their headers, and whether `.gz` files stand in for them.

use std::collections::BTreeMap;

use super::quoting;
use crate::input::metadata::Literal;
use crate::input::metadata::web::{Gzip, Headers};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;

/// nginx writes these itself, and a second one would leave clients unable to tell where the response ends.
const FRAMING: [&str; 3] = ["content-length", "transfer-encoding", "connection"];

#[derive(Clone, Default)]
pub struct Serving {
    /// Name and value as written, by the name in lower case. A blank value stands for a header that was removed.
    headers: BTreeMap<String, (String, String)>,
    pub gzip_static: bool,
}

impl Serving {
    /// Later headers replace earlier ones, and a blank value removes one.
    pub fn add_headers(&mut self, key: &str, headers: &Headers, problems: &mut Problems) {
        for (name, Literal(value)) in headers {
            let folded = name.to_ascii_lowercase();
            match check_header(&folded, value) {
                Err(error) => problems.error(&format!("{key}.{name}"), error),
                Ok(()) => drop(self.headers.insert(folded, (name.clone(), value.clone()))),
            }
        }
    }

    /// Names and values. Unless the user says how long a file lasts, browsers ask each time.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        let given = self.headers.values().map(|(name, value)| (&**name, &**value));
        let given = given.filter(|(_, value)| !value.trim().is_empty());
        let is_decided = self.headers.contains_key("cache-control")
            || given.clone().any(|(name, _)| name.eq_ignore_ascii_case("expires"));
        given.chain((!is_decided).then_some(("Cache-Control", "no-cache")))
    }

    pub fn set_gzip(&mut self, key: &str, gzip: &Gzip, problems: &mut Problems) {
        match gzip.use_static.get().map(str::to_ascii_lowercase).as_deref() {
            None => {}
            Some("on" | "true") => self.gzip_static = true,
            Some("off" | "false") => self.gzip_static = false,
            Some(other) => {
                problems.error(&format!("{key}.use_static"), format_args!("{other:?} is neither on nor off."))
            }
        }
    }
}

fn check_header(name: &str, value: &str) -> Result<()> {
    let is_token = name.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character));
    if name.is_empty() || !is_token {
        Err(input!("this is no header name. Use letters, digits, -, _ and dots."))
    } else if FRAMING.contains(&name) {
        Err(input!("nginx sets this header itself. Remove it."))
    } else if let Some(character) = value.chars().find(|character| character.is_control()) {
        Err(input!("the value holds the control character {character:?}. Write it on one line."))
    } else if quoting::literal(value).len().max(name.len()) > quoting::LONGEST_WORD {
        Err(input!("the header is longer than the {} bytes that nginx reads. Shorten it.", quoting::LONGEST_WORD))
    } else {
        Ok(())
    }
}
