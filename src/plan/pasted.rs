//! Finds the characters that a wiki or a word processor puts in place of a command line's spaces, quotes and dashes.

use crate::input::metadata::Text;
use crate::support::problems::{Problems, Severity};

const MOST_SHOWN: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
enum TextRole {
    Space,
    Invisible,
    Quote,
    Dash,
}

fn lookalike(letter: char) -> Option<(TextRole, &'static str)> {
    Some(match letter {
        '\u{a0}' | '\u{202f}' | '\u{2007}' => (TextRole::Space, "a no-break space"),
        _ if letter.is_whitespace() && !letter.is_ascii() => (TextRole::Space, "a typographic space"),
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => {
            (TextRole::Invisible, "an invisible character")
        }
        '\u{2018}'..='\u{201f}' => (TextRole::Quote, "a curly quote"),
        '«' | '»' => (TextRole::Quote, "an angle quote"),
        '\u{2013}' => (TextRole::Dash, "an en dash"),
        '\u{2014}' => (TextRole::Dash, "an em dash"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{ff0d}' => (TextRole::Dash, "a typographic dash"),
        _ => return None,
    })
}

/// An error when `thorough`, and where it breaks an option of the JVM. Elsewhere the character may be meant.
pub fn check(key: &str, text: &Text, thorough: bool, problems: &mut Problems) {
    let letters: Vec<char> = text.get().unwrap_or_default().chars().collect();
    for at in find(&letters) {
        let Some((role, name)) = lookalike(letters[at]) else { continue };
        let remedy = match role {
            TextRole::Space => "which does not separate words. Type a space in its place",
            TextRole::Invisible => "which becomes part of the word. Remove it",
            TextRole::Quote => "which does not quote. Type ' or \\\" in its place",
            TextRole::Dash => "which is no option's dash. Type - or -- in its place",
        };
        let breaks_option = key == "java.jvmOpts" && role != TextRole::Quote;
        let (place, code) = (at + 1, u32::from(letters[at]));
        problems.add(
            if thorough || breaks_option { Severity::Error } else { Severity::Warning },
            key,
            format_args!(
                "character {place} is {name} (U+{code:04X}), {remedy}. If it is meant, put a backslash before it."
            ),
        );
    }
}

/// The places where one stands for syntax. In a value, as in `-Dname=O’Brien`, or inside real quotes, it is text.
fn find(letters: &[char]) -> Vec<usize> {
    let role = |letter: char| lookalike(letter).map(|(role, _)| role);
    let is_dash = |letter: char| letter == '-' || role(letter) == Some(TextRole::Dash);
    let last_quotes = ['"', '\''].map(|quote| letters.iter().rposition(|&letter| letter == quote));
    let (mut found, mut at) = (Vec::new(), 0);
    // The word so far, without its quotes, and whether it has come to its value.
    let (mut word, mut in_value) = (Vec::new(), false);
    // The real quote that is open, with whether anything closes it, and whether a curly one is open.
    let (mut quote, mut in_curly): (Option<(char, bool)>, bool) = (None, false);
    while let Some(&letter) = letters.get(at).filter(|_| found.len() < MOST_SHOWN) {
        let next = letters.get(at + 1).copied().unwrap_or(' ');
        let ends_word = next.is_whitespace();
        let is_syntax = match (role(letter), quote) {
            (Some(TextRole::Dash), _) if word.is_empty() => next.is_ascii_alphabetic() || is_dash(next),
            (Some(TextRole::Quote), Some((_, is_closed))) => !is_closed && ends_word,
            (None, _) | (_, Some(_)) => false,
            (Some(TextRole::Dash), None) => !in_value && word.first().copied().is_some_and(is_dash),
            (Some(TextRole::Quote), None) if in_curly => !next.is_alphanumeric(),
            (Some(TextRole::Quote), None) => matches!(word.last(), None | Some('=' | ':')),
            (Some(TextRole::Space | TextRole::Invisible), None) => {
                !in_value || ends_word || is_dash(next) || next == '$'
            }
        };
        found.extend(is_syntax.then_some(at));
        in_curly ^= is_syntax && quote.is_none() && role(letter) == Some(TextRole::Quote);
        match (letter, quote.map(|(open, _)| open)) {
            ('\\', None | Some('"')) => {
                word.push(letter);
                at += 1;
            }
            ('"' | '\'', None) => quote = Some((letter, last_quotes[usize::from(letter == '\'')] > Some(at))),
            (_, Some(open)) if letter == open => quote = None,
            (_, None) if letter.is_ascii_whitespace() || is_syntax && role(letter) == Some(TextRole::Space) => {
                (word, in_value) = (Vec::new(), false);
            }
            _ if is_syntax && role(letter) != Some(TextRole::Dash) => {}
            _ => {
                in_value |= matches!(letter, '=' | '/');
                word.push(letter);
            }
        }
        at += 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lookalike_counts_only_where_it_stands_for_syntax() {
        for (text, places) in [
            ("-Da=1\u{a0}-Db=2", &[5][..]),
            ("--port\u{a0}80 \u{3000}x", &[6, 10]),
            ("-Da=1\u{a0}–Db=2\u{200b}", &[5, 6, 11]),
            ("-Da=“b c” ‘d’", &[4, 8, 10, 12]),
            ("-Da=\"b c”", &[8]),
            ("–Xmx1g —verbose -–x \"−Da=b c\"", &[0, 7, 17, 21]),
            ("-Dx=«a b»", &[4, 8]),
            ("-XX:–UseG1GC --add\u{2011}opens", &[4, 18]),
            ("-Da=O’Brien -Db=1–5 -Dc=10\u{a0}000 -Dd=dogs’ – a–b -javaagent:/a–b.jar", &[]),
            ("-Da='“b”\u{a0}-c' \"– d ‘e’\" \\–f -Dg=\\“h”", &[]),
        ] {
            assert_eq!(find(&text.chars().collect::<Vec<_>>()), places, "{text}");
        }
    }
}
