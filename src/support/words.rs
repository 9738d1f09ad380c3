//! Splits text into words by the shell's quoting rules, and evaluates nothing.
//!
//! `templates/java/words.awk` holds the same grammar, so that a build refuses what a start would.

use crate::support::error::{Error, Result, input};
use crate::support::system;

const DEEPEST: usize = 8;
/// Linux allows 128 KiB for one argument or variable, with its name.
pub const LONGEST_ARGUMENT: usize = 120 * 1024;

/// A `$` is text like any other.
pub fn split(text: &str) -> Result<Vec<String>> {
    WordReader::new(text, KnownVariables::Text).words()
}

/// A command for this machine. On Windows, a backslash is a part of a path.
pub fn split_command(text: &str) -> Result<Vec<String>> {
    WordReader { escapes: system::BACKSLASH_ESCAPES, ..WordReader::new(text, KnownVariables::Text) }.words()
}

/// Whether the start script can split this text, in which it also expands variables.
pub fn check_expandable(text: &str) -> Result<()> {
    WordReader::new(text, KnownVariables::Unknown).words().map(drop)
}

/// Puts these values in, which are never split. Any other variable is an error.
pub fn expand(text: &str, values: &[(&str, &str)]) -> Result<Vec<String>> {
    WordReader::new(text, KnownVariables::Known(values)).words()
}

/// Text that the start script splits into just these words.
pub fn join(words: &[String]) -> String {
    words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect::<Vec<_>>().join(" ")
}

#[derive(Clone, Copy, PartialEq)]
enum KnownVariables<'a> {
    Text,
    /// Until the start.
    Unknown,
    Known(&'a [(&'a str, &'a str)]),
}

struct WordReader<'a> {
    rest: &'a str,
    variables: KnownVariables<'a>,
    escapes: bool,
    depth: usize,
}

impl<'a> WordReader<'a> {
    fn new(text: &'a str, variables: KnownVariables<'a>) -> Self {
        Self { rest: text, variables, escapes: true, depth: 0 }
    }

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
            Some('$') if self.variables != KnownVariables::Text => self.variable(quoted, word)?,
            Some('\'') if !quoted => {
                let (inside, rest) = self.rest.split_once('\'').ok_or_else(|| unclosed("the quote '"))?;
                word.push_str(inside);
                self.rest = rest;
            }
            Some('\\') if self.escapes => match self.take() {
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

    /// Only a default, as in `${NAME:-default}`, has a grammar of its own.
    fn variable(&mut self, quoted: bool, word: &mut String) -> Result<()> {
        let braced = self.rest.strip_prefix('{');
        if braced.is_some_and(|inside| !inside.contains('}')) {
            return Err(unclosed("a ${"));
        }
        let inside = braced.unwrap_or(self.rest);
        let after_name = inside.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
        let name = &inside[..inside.len() - after_name.len()];
        let default = braced.and(after_name.strip_prefix(":-"));
        let rest = default.or(if braced.is_some() { after_name.strip_prefix('}') } else { Some(after_name) });
        let Some(rest) = rest.filter(|_| is_variable_name(name)) else {
            word.push('$');
            return Ok(());
        };
        self.rest = rest;
        if let KnownVariables::Known(values) = self.variables {
            let value = values.iter().find(|(known, _)| *known == name && default.is_none());
            word.push_str(value.ok_or_else(|| input!("it uses the variable {name}"))?.1);
        }
        default.map_or(Ok(()), |_| self.pieces_until("}", quoted, word, "a ${"))
    }
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|letter: char| !letter.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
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
    fn only_known_variables_are_put_in() {
        let words = expand(r#"$A/x "${A}"y '$A' \$B $$ ${a.b}"#, &[("A", "a b")]).unwrap();
        assert_eq!(words, ["a b/x", "a by", "$A", "$B", "$$", "${a.b}"]);
        assert_eq!(split(&join(&["it's $A".into(), String::new()])).unwrap(), ["it's $A", ""]);
        for text in ["$AB", "${A:-x}"] {
            assert!(expand(text, &[("A", "")]).unwrap_err().message.contains("uses the variable A"), "{text}");
        }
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
