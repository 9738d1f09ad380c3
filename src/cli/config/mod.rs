//! The config file. Each table stands for flags, so it is read by the command line's own parser.

mod file;
mod keys;
mod project;

use std::ffi::OsString;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, Parser};

use super::arguments::{Arguments, BuildFlags, Command, SelectionFlags};
use crate::support::error::{Result, input};
use crate::support::log::step;
use crate::support::text;
use file::{ConfigFile, FLEET_EXAMPLE, Group};
pub use keys::schema;
#[cfg(test)]
pub use keys::{FLEET_COMMANDS, keys_of};

const PROJECT_FILE: &str = "architect.toml";
/// What only a registry or a layout can take.
const NOT_LOADED: [&str; 5] = ["platform", "provenance", "sbom", "sign-key", "verify"];

/// The path of `--config`, if a command of fleets was given one.
pub fn path(command: &Command) -> Option<&Path> {
    match command {
        Command::Status(flags) => flags.config.config.as_deref(),
        Command::Rebase(flags) => flags.config.config.as_deref(),
        Command::Find(flags) => flags.config.config.as_deref(),
        Command::Audit(flags) => flags.config.config.as_deref(),
        Command::Promote(flags) => flags.config.config.as_deref(),
        _ => None,
    }
}

/// One command line for each group, with the line of its table. `typed` is what the user wrote.
pub fn groups(path: &Path, typed: &[OsString]) -> Result<Vec<(usize, Arguments)>> {
    let groups = read(path)?.fleet;
    if groups.is_empty() {
        return Err(input!("{} has no group. {FLEET_EXAMPLE}", path.display()));
    }
    let with_line = |group: Group| {
        let line = group.line;
        let arguments = command_line(&group, typed).and_then(|arguments| with_images(arguments, group));
        Ok((line, arguments.map_err(|it| it.context(format_args!("{}, the group at line {line}", path.display())))?))
    };
    groups.into_iter().map(with_line).collect()
}

/// A build's command line with the `[build]` table in it, and with the project's artifact if it names none.
///
/// `names_artifact` means that the variables do.
pub fn build(flags: &BuildFlags, typed: &[OsString], names_artifact: bool) -> Result<Arguments> {
    let path = flags.config.as_deref().or(Some(Path::new(PROJECT_FILE)).filter(|path| path.exists()));
    let mut table = match path.map(read).transpose()?.and_then(|file| file.build) {
        None if flags.config.is_some() => return Err(input!("--config: the file has no table [build]. Add one.")),
        table => table.unwrap_or_default(),
    };
    let name = path.unwrap_or(Path::new(PROJECT_FILE)).display();
    let for_registries = Vec::from_iter(
        table.flags.extract_if(.., |(key, _)| flags.load.is_some() && NOT_LOADED.contains(&key.as_str())),
    );
    for (key, _) in for_registries {
        step!("With --load, `{key}` in {name} does not apply");
    }
    if !table.flags.is_empty() {
        step!("Settings from {name}");
    }
    let mut arguments = command_line(&table, typed).map_err(|error| error.context(&name))?;
    if let Some(Command::Build(flags)) = &mut arguments.command
        && !(names_artifact || flags.names_artifact())
        && (flags.output.is_some() || flags.load.is_some())
    {
        flags.file = project::built_artifact(Path::new("."))?;
        match &flags.file {
            Some(place) => step!("Building what is in {}", place.display()),
            None if !table.flags.is_empty() => {
                return Err(input!(
                    "there is nothing built here. Run Maven's package or Gradle's build first, go to the application's module, or give --file."
                ));
            }
            None => {}
        }
    }
    Ok(arguments)
}

fn read(path: &Path) -> Result<ConfigFile> {
    file::parse(&path.display().to_string(), &text::read_file(path).map_err(|error| error.context("--config"))?)
}

/// A key gives way to its own flag, and to any flag that it conflicts with.
fn command_line(table: &Group, typed: &[OsString]) -> Result<Arguments> {
    let mut root = Arguments::command();
    let given = root.try_get_matches_from_mut(typed).map_err(|error| input!("{error}"))?;
    root.build();
    let found = given.subcommand().and_then(|(name, given)| Some((root.find_subcommand(name)?, given)));
    let (command, given) = found.ok_or_else(|| input!("--config needs a command"))?;
    let is_typed = |flag: &&Arg| given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    let conflicts = |one: &Arg, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    let gives_way = |key: &Arg| {
        command.get_arguments().filter(is_typed).any(|it| it == key || conflicts(it, key) || conflicts(key, it))
    };
    let applies = |key: &str| command.get_arguments().any(|flag| flag.get_long() == Some(key) && !gives_way(flag));
    let added = table.flags.iter().filter(|(key, _)| applies(key)).map(|(key, value)| match value {
        Some(value) => OsString::from(format!("--{key}={value}")),
        None => OsString::from(format!("--{key}")),
    });
    let (options, rest) = typed.split_at(typed.iter().position(|word| word == "--").unwrap_or(typed.len()));
    Arguments::try_parse_from(options.iter().cloned().chain(added).chain(rest.iter().cloned())).map_err(|error| {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        input!("{}.", Vec::from_iter(cause.lines().map(str::trim)).join(" "))
    })
}

fn with_images(mut arguments: Arguments, group: Group) -> Result<Arguments> {
    let from = group.flags.into_iter().find(|(key, _)| key == "from").and_then(|(_, value)| value);
    let (images, selection, from): (&mut Vec<String>, &mut SelectionFlags, _) = match &mut arguments.command {
        Some(Command::Status(flags)) => (&mut flags.images, &mut flags.selection, flags.from.clone()),
        Some(Command::Rebase(flags)) => (&mut flags.images, &mut flags.selection, flags.from.clone()),
        Some(Command::Find(flags)) => {
            flags.images.extend(flags.library.take_if(|_| flags.class.is_some()));
            (&mut flags.images, &mut flags.selection, from)
        }
        Some(Command::Audit(flags)) => (&mut flags.images, &mut flags.selection, from),
        Some(Command::Promote(flags)) => {
            flags.to = flags.images.pop().or(flags.to.take());
            if flags.to.is_none() {
                return Err(input!("there is no destination. Give the key `to`, or name one on the command line."));
            }
            (&mut flags.images, &mut flags.selection, from)
        }
        _ => return Ok(arguments),
    };
    if !images.is_empty() {
        return Err(input!("the file names the images. Leave them out of the command line, or leave out --config."));
    }
    (*images, selection.moved_to) = (group.images, from);
    Ok(arguments)
}
