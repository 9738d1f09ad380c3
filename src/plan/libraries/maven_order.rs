//! The order of Maven's versions, as Maven 3.8 and 3.9 have it.
//!
//! The one crate for this has had no release since its first, and lacks the later rules, such as that for `.RELEASE`.

use std::cmp::Ordering;

/// From the oldest. A word that is not here comes after them all.
const QUALIFIERS: [&str; 7] = ["alpha", "beta", "milestone", "rc", "snapshot", "", "sp"];
const RELEASE: usize = 5;

/// Of two different kinds at one place, the later one here is the newer.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Token {
    /// Its place among the qualifiers, and its text.
    Word(usize, String),
    /// A hyphen, or the step between letters and digits. What follows counts for less than what follows a dot.
    Break,
    /// The count of its digits without leading zeros, and those digits, so that it may be of any size.
    Number(usize, String),
}

impl Token {
    fn new(text: &str, before_digit: bool) -> Self {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let digits = text.trim_start_matches('0');
            return Self::Number(digits.len(), digits.to_owned());
        }
        let word = match text {
            "a" if before_digit => "alpha",
            "b" if before_digit => "beta",
            "m" if before_digit => "milestone",
            "cr" => "rc",
            "ga" | "final" | "release" => "",
            other => other,
        };
        Self::Word(QUALIFIERS.iter().position(|it| *it == word).unwrap_or(QUALIFIERS.len()), word.to_owned())
    }

    /// How it compares with the end of a shorter version.
    fn against_nothing(&self) -> Ordering {
        match self {
            Self::Word(place, _) => place.cmp(&RELEASE),
            Self::Break => Ordering::Equal,
            Self::Number(digits, _) => digits.cmp(&0),
        }
    }
}

pub fn compare(left: &str, right: &str) -> Ordering {
    let (left, right) = (tokens(left), tokens(right));
    let at = |index| match (left.get(index), right.get(index)) {
        (Some(left), Some(right)) => Token::cmp(left, right),
        (Some(left), None) => left.against_nothing(),
        (None, right) => right.map_or(Ordering::Equal, |right| right.against_nothing().reverse()),
    };
    (0..left.len().max(right.len())).map(at).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

fn tokens(version: &str) -> Vec<Token> {
    let version = version.to_lowercase();
    let is_digit = |letter: char| letter.is_ascii_digit();
    let (mut tokens, mut rest) = (Vec::new(), version.as_str());
    while !rest.is_empty() {
        let is_number = rest.starts_with(is_digit);
        let end = rest.find(|letter| matches!(letter, '.' | '-') || is_digit(letter) != is_number);
        let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
        // 1.0.RC1 is 1.0-RC1.
        let is_qualifier = !is_number && !text.is_empty() && !after.starts_with(['.', '-']);
        if is_qualifier && tokens.last().is_some_and(|last| *last != Token::Break) {
            add_break(&mut tokens);
        }
        tokens.push(Token::new(text, after.starts_with(is_digit)));
        if !after.starts_with('.') {
            add_break(&mut tokens);
        }
        rest = after.strip_prefix(['.', '-']).unwrap_or(after);
    }
    while tokens.pop_if(|last| last.against_nothing().is_eq()).is_some() {}
    tokens
}

/// Zeros and words for a release mean nothing before a break: 1.0-1 is 1-1.
fn add_break(tokens: &mut Vec<Token>) {
    while tokens.pop_if(|last| *last != Token::Break && last.against_nothing().is_eq()).is_some() {}
    tokens.push(Token::Break);
}
