//! Splits text into words by the shell's quoting rules, and evaluates nothing.

use crate::error::{Result, input};

pub fn split(text: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, ' ' | '\t' | '\n') => words.extend(word.take()),
            (None, '\'' | '"') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => match characters.next() {
                None => return Err(input!("the text ends in a backslash. Double it or remove it.")),
                Some('\n') => {}
                Some(escaped) => {
                    let word = word.get_or_insert_default();
                    if quote.is_some() && !matches!(escaped, '"' | '\\' | '$' | '`') {
                        word.push('\\');
                    }
                    word.push(escaped);
                }
            },
            _ => word.get_or_insert_default().push(character),
        }
    }
    if let Some(open) = quote {
        return Err(input!("the quote {open} is never closed. Close it, or escape it with a backslash."));
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_nothing_is_evaluated() {
        let words = split(r#"a  "b c"'d' e\ f '' "\"\n" $(id) *"#).unwrap();
        assert_eq!(words, ["a", "b cd", "e f", "", "\"\\n", "$(id)", "*"]);
    }

    #[test]
    fn an_open_quote_is_refused() {
        assert!(split("-Da='b").unwrap_err().message.contains("never closed"));
    }
}
