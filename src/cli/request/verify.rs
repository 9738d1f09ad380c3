//! The command of `--verify`, checked before any work is done.

use super::selection::optional;
use crate::execute::Verifier;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::{process, system, words};

pub fn resolve(text: &Option<String>, problems: &mut Problems) -> Option<Verifier> {
    optional("--verify", text, parse, problems)
}

fn parse(text: &str) -> Result<Verifier> {
    let mut words = words::split_command(text)?.into_iter();
    let program = words.next().ok_or_else(|| input!("it names no command. Give one, or leave the flag out."))?;
    // The value is not repeated: it may be a token.
    if let Some((name, _)) = program.split_once('=').filter(|(name, _)| words::is_variable_name(name)) {
        return Err(input!(
            "no shell runs it, so {name}=... sets nothing. Set {name} for Architect, or write env before it."
        ));
    }
    if process::find(&program).is_none() {
        // A command that was quoted once too often is one word, with all its arguments.
        let (first, is_more) = program.split_once(' ').map_or((&*program, false), |(first, _)| (first, true));
        let rest = if is_more { " ..." } else { "" };
        return Err(input!("there is no program {first}{rest}. {}", system::PROGRAM_REMEDY));
    }
    let arguments: Vec<String> = words.collect();
    // Passed on as words, these would leave the second command unrun, and the first one's success would move the tags.
    if let Some(operator) = arguments.iter().find(|word| ["&&", "||", "|", ";"].contains(&word.as_str())) {
        return Err(input!(
            "no shell runs it, so {operator} has no meaning. Put it in a script, or write sh -c '...'."
        ));
    }
    Ok(Verifier { program: process::complete(&program), arguments })
}
