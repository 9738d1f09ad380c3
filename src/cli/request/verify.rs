//! The command of `--verify`, checked before any work is done.

use std::env;
use std::path::Path;

use super::selection::optional;
use crate::commands::publish::Verifier;
use crate::plan::split_words;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;

pub fn resolve(text: &Option<String>, problems: &mut Problems) -> Option<Verifier> {
    optional("--verify", text, parse, problems)
}

fn parse(text: &str) -> Result<Verifier> {
    let mut words = split_words(text)?.into_iter();
    let program = words.next().ok_or_else(|| input!("it names no command. Give one, or leave the flag out."))?;
    let is_on_path =
        || env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(&program).is_file());
    if cfg!(unix) && !(if program.contains('/') { Path::new(&program).is_file() } else { is_on_path() }) {
        return Err(input!("there is no program {program}. Check its path, or PATH."));
    }
    let arguments: Vec<String> = words.collect();
    // Passed on as words, these would leave the second command unrun, and the first one's success would move the tags.
    if let Some(operator) = arguments.iter().find(|word| ["&&", "||", "|", ";"].contains(&word.as_str())) {
        return Err(input!(
            "no shell runs it, so {operator} has no meaning. Put it in a script, or write sh -c '...'."
        ));
    }
    Ok(Verifier { program, arguments })
}
