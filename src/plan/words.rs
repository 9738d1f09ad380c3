//! Splits text into words by the shell's quoting rules, and evaluates nothing.
//!
//! `templates/java/words.awk` holds the same grammar, so that a build refuses what a start would.

use crate::support::error::{Error, Result, input};

const DEEPEST: usize = 8;
/// Linux allows 128 KiB for one argument or variable, with its name.
pub const LONGEST_ARGUMENT: usize = 120 * 1024;

/// A `$` is text like any other.
pub fn split(text: &str) -> Result<Vec<String>> {
    Reader { rest: text, expanding: false, depth: 0 }.words()
}

/// Whether the start script can split this text, in which it also expands variables.
pub fn check_expandable(text: &str) -> Result<()> {
    Reader { rest: text, expanding: true, depth: 0 }.words().map(drop)
}

struct Reader<'a> {
    rest: &'a str,
    expanding: bool,
    depth: usize,
}

impl Reader<'_> {
    fn words(mut self) -> Result<Vec<String>> {
        if self.rest.contains('\0') {
            return Err(input!("the text holds NUL, which no program can be given. Remove it."));
        }
        if self.rest.len() > LONGEST_ARGUMENT {
            return Err(input!("the text is longer than {} KiB. Move it to a file.", LONGEST_ARGUMENT / 1024));
        }
        let mut words = Vec::new();
        let mut word = None;
        while !self.rest.is_empty() {
            if [" ", "\t", "\r", "\n"].iter().any(|gap| self.skip(gap)) {
                words.extend(word.take());
            } else if !self.skip("\\\n") {
                self.piece(false, word.get_or_insert_default())?;
            }
        }
        words.extend(word);
        Ok(words)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|first| self.rest = &self.rest[first.len_utf8()..])
    }

    /// Consumes one character, escape, quotation or variable.
    fn piece(&mut self, quoted: bool, word: &mut String) -> Result<()> {
        match self.take() {
            Some('"') => self.pieces_until("\"", true, word, "the quote \"")?,
            Some('$') if self.expanding => self.variable(quoted, word)?,
            Some('\'') if !quoted => {
                let (inside, rest) = self.rest.split_once('\'').ok_or_else(|| unclosed("the quote '"))?;
                word.push_str(inside);
                self.rest = rest;
            }
            Some('\\') => match self.take() {
                Some('\n') => {}
                Some(escaped) if quoted && !"\"\\$`".contains(escaped) => word.extend(['\\', escaped]),
                escaped => word.push(escaped.unwrap_or('\\')),
            },
            other => word.extend(other),
        }
        Ok(())
    }

    fn pieces_until(&mut self, end: &str, quoted: bool, word: &mut String, opening: &str) -> Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(input!("quotes and defaults are nested more than {DEEPEST} deep. Simplify them."));
        }
        while !self.skip(end) {
            if self.rest.is_empty() {
                return Err(unclosed(opening));
            }
            self.piece(quoted, word)?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Values are unknown until the start. Only a default, as in `${NAME:-default}`, has a grammar of its own.
    fn variable(&mut self, quoted: bool, word: &mut String) -> Result<()> {
        let Some(inside) = self.rest.strip_prefix('{') else { return Ok(()) };
        if !inside.contains('}') {
            return Err(unclosed("a ${"));
        }
        let is_named = inside.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_');
        let after_name = inside.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
        if is_named && let Some(default) = after_name.strip_prefix(":-") {
            self.rest = default;
            self.pieces_until("}", quoted, word, "a ${")?;
        } else if is_named && let Some(rest) = after_name.strip_prefix('}') {
            self.rest = rest;
        }
        Ok(())
    }
}

fn unclosed(opening: &str) -> Error {
    input!("{opening} is never closed. Close it, or escape it with a backslash.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_nothing_is_evaluated() {
        let words = split(r#"a  "b c"'d' e\ f '' "\"\n" $(id) ${x * \"#).unwrap();
        assert_eq!(words, ["a", "b cd", "e f", "", "\"\\n", "$(id)", "${x", "*", "\\"]);
    }

    #[test]
    fn what_is_opened_must_be_closed() {
        for text in ["-Da='b", "-Da=\"b\\\"", "-Da=${B", "${A:-${B}", "${A:-'}"] {
            assert!(check_expandable(text).unwrap_err().message.contains("never closed"), "{text}");
        }
        for text in ["\"${A:-\"b c\"}\"", "${a.b} $ $1", "'${A'", "\\${A"] {
            assert!(check_expandable(text).is_ok(), "{text}");
        }
    }

    #[test]
    fn endless_nesting_and_nul_are_refused() {
        assert!(check_expandable(&format!("{}}}", "${A:-".repeat(10_000))).unwrap_err().message.contains("nested"));
        assert!(split("a\0b").unwrap_err().message.contains("NUL"));
    }
}
