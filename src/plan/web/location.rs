//! URL paths and patterns that can stand in an nginx `location` and mean nothing else.

use std::fmt;
use std::ops::Deref;

use crate::input::bundle::BundlePath;
use crate::support::error::{Result, input};

const PUNCTUATION: &str = "/-._~@+,=:";
/// Far below the 4 kB that nginx reads as one word, even when escaped twice.
const LONGEST: usize = 500;

/// Starts with a slash, and is written as nginx sees a request's path: decoded, with no `.`, `..` or `//`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UrlPath(String);

impl UrlPath {
    pub fn root() -> Self {
        Self("/".to_owned())
    }

    /// `text` below this directory, whether or not it starts with a slash.
    pub fn join(&self, text: &str) -> Result<Self> {
        check_characters(text, |character| character.is_alphanumeric() || PUNCTUATION.contains(character))
            .map_err(|error| input!("{error} A path holds only letters, digits and {PUNCTUATION}"))?;
        let joined = format!("{self}{}", text.strip_prefix('/').unwrap_or(text));
        if joined.contains("//") || joined.split('/').any(|name| matches!(name, "." | "..")) {
            return Err(input!("{text:?} has an empty, . or .. segment, which no request has. Remove the segment."));
        }
        // The path is also a directory of the image.
        BundlePath::parse(&format!("static{joined}"))?;
        Ok(Self(joined))
    }

    pub fn directory(self) -> Self {
        Self(format!("{}/", self.trim_end_matches('/')))
    }
}

impl Deref for UrlPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for UrlPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A regular expression over the URL path. Unlike a prefix, it beats every other location and may occur twice.
#[derive(Debug, PartialEq)]
pub struct Pattern {
    pub expression: String,
    pub ignore_case: bool,
}

impl Pattern {
    pub fn prefix(path: &str) -> Self {
        Self { expression: format!("^{}", regex_syntax::escape(path)), ignore_case: false }
    }

    pub fn exact(path: &str) -> Self {
        Self { expression: Self::prefix(path).expression + "$", ignore_case: false }
    }

    /// nginx would refuse a bad expression only when the image starts, so this takes what PCRE and Rust agree on.
    fn parse(expression: &str, ignore_case: bool) -> Result<Self> {
        check_characters(expression, |character| {
            !character.is_control() && !character.is_whitespace() && !"\"';#".contains(character)
        })
        .map_err(|error| input!("{error} Leave it out of the expression."))?;
        // A named group would set one of nginx's variables.
        let unshared = ["(?<", "(?P", "\\p", "\\P", "\\u", "\\U", "**"];
        if let Some(found) = unshared.iter().find(|text| expression.contains(**text)) {
            return Err(input!("the expression {expression} uses {found}, which is not supported. Write it without."));
        }
        let without_lookahead = expression.replace("(?!", "(?:").replace("(?=", "(?:");
        match regex_syntax::ast::parse::Parser::new().parse(&without_lookahead) {
            Ok(_) if expression.is_empty() => Err(input!("the expression is empty. Write one after the ~.")),
            Ok(_) => Ok(Self { expression: expression.to_owned(), ignore_case }),
            Err(error) => Err(input!("{expression} is not a regular expression: {}. Mend it.", error.kind())),
        }
    }
}

/// Reads an nginx location. A path with no leading slash lies below `site_path`.
pub fn exclusion(text: &str, site_path: &UrlPath) -> Result<Pattern> {
    let modifier = ["~*", "~", "^~", "="].into_iter().find(|modifier| text.starts_with(modifier)).unwrap_or_default();
    let rest = text[modifier.len()..].trim_start_matches(' ');
    if modifier.starts_with('~') {
        return Pattern::parse(rest, modifier == "~*");
    }
    let path = if rest.starts_with('/') { UrlPath::root().join(rest) } else { site_path.join(rest) }?;
    match modifier {
        "=" => Ok(Pattern::exact(&path)),
        _ if site_path.starts_with(&*path) => Err(input!("{path} would hide every file. Name less.")),
        _ => Ok(Pattern::prefix(&path)),
    }
}

fn check_characters(text: &str, is_allowed: impl Fn(char) -> bool) -> Result<()> {
    match text.chars().find(|&character| !is_allowed(character)) {
        _ if text.len() > LONGEST => Err(input!("the text is longer than the limit of {LONGEST} bytes.")),
        Some(character) => Err(input!("{text:?} holds {character:?}, which could change nginx's configuration.")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shop() -> UrlPath {
        UrlPath::root().join("shop").unwrap().directory()
    }

    #[test]
    fn every_kind_of_location_becomes_a_pattern() {
        for (text, expression) in [
            ("/shop/a.swf", r"^/shop/a\.swf"),
            ("test/a.swf", r"^/shop/test/a\.swf"),
            ("^~ /admin/", "^/admin/"),
            ("= /shop/", "^/shop/$"),
            (r"~\.map$", r"\.map$"),
            (r"~ /\.(?!well-known)[a-z]{2,}", r"/\.(?!well-known)[a-z]{2,}"),
        ] {
            let expected = Pattern { expression: expression.to_owned(), ignore_case: false };
            assert_eq!(exclusion(text, &shop()).unwrap(), expected);
        }
        assert!(exclusion(r"~* \.MD$", &shop()).unwrap().ignore_case);
    }

    #[test]
    fn what_nginx_would_misread_or_refuse_is_refused() {
        let long = "a".repeat(LONGEST + 1);
        let paths = ["/a b", "/a;", "/a{", "/$uri", "/a\n", "/a\"", "/a/../b", "/a//b", "/.wh.a", "*.map", "/", &long];
        let expressions = ["~", "~ (", "~ *.map", "~ a b", "~ a;", "~ a\"", "~ (?<dollar>a)", r"~ a\", "~ [z-a]"];
        for text in paths.iter().chain(&expressions) {
            assert!(exclusion(text, &shop()).is_err(), "{text:?} was accepted");
        }
    }
}
