//! Advisories in OSV's format, from files, directories and zips. They are handed on one by one, and never held together.

mod osv;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::zip_walk::Archive;
use crate::support::error::{Error, Kind, Result, input};
use crate::support::spool::{Span, unreadable};
use crate::support::{limits, text};
pub use osv::{Advisory, Affected, Event, Score, VersionRange, parse};

/// A file whose advisories could not be read.
#[derive(Serialize)]
pub struct Damaged {
    pub path: String,
    pub error: String,
}

struct Reader<F> {
    take: F,
    damaged: Vec<Damaged>,
    count: u64,
    bytes: u64,
}

/// For a quick error, since the advisories are read only after the images.
pub fn check(path: &Path) -> Result<()> {
    let metadata = path.metadata().map_err(|error| unreadable(path, &error))?;
    if metadata.is_file() && metadata.len() == 0 {
        return Err(input!("{} is empty. Download it again.", path.display()));
    }
    Ok(())
}

/// Gives how many there were, and what could not be read.
pub fn for_each(paths: &[PathBuf], take: impl FnMut(Advisory)) -> Result<(u64, Vec<Damaged>)> {
    let mut reader = Reader { take, damaged: Vec::new(), count: 0, bytes: 0 };
    for path in paths {
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|it| it.depth() == 0 || !is_hidden(&it.file_name().to_string_lossy())) {
            let (name, outcome) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => (entry.path().display().to_string(), reader.file(entry.path(), entry.depth() == 0)),
                Err(error) => (error.path().unwrap_or(path).display().to_string(), Err(input!("{error}"))),
            };
            reader.note(name, outcome)?;
        }
    }
    match reader.damaged.first() {
        _ if reader.count > 0 => Ok((reader.count, reader.damaged)),
        Some(Damaged { path, error }) => Err(input!("no advisory could be read: {path}: {error}")),
        None => Err(input!("--advisories holds no advisory. Give OSV's zip, or a directory with its JSON files.")),
    }
}

/// Version control, and what macOS and Kubernetes put beside files.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && name != "."
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, end)| endings.iter().any(|it| it.eq_ignore_ascii_case(end)))
}

/// Whether a file among others is to be read. One that may hold advisories in another form must not pass unseen.
fn is_json(name: &str) -> Result<bool> {
    if has_ending(name, &["yaml", "yml", "jsonl", "gz", "tgz", "tar", "zip"]) {
        return Err(input!("only JSON files and zips of them are read. Unpack it, convert it or remove it."));
    }
    Ok(has_ending(name, &["json"]))
}

impl<F: FnMut(Advisory)> Reader<F> {
    /// One that the user has named is read whatever it is called, and may be a pipe.
    fn file(&mut self, path: &Path, is_named: bool) -> Result<()> {
        let name = path.display().to_string();
        if !(is_named || has_ending(&name, &["zip"]) || is_json(&name)?) {
            return Ok(());
        }
        let (mut file, mut start) = (File::open(path).map_err(|error| input!("{error}"))?, Vec::new());
        (&mut file).take(2).read_to_end(&mut start).map_err(|error| input!("{error}"))?;
        if start != b"PK" {
            return self.json(&mut start.chain(file));
        }
        Archive::of(Span::of_input(file)?).walk(|entry| {
            let outcome = match is_json(entry.name) {
                _ if entry.name.split('/').any(is_hidden) => Ok(()),
                Ok(true) => (entry.open)(&mut |bytes| self.json(bytes)),
                other => other.map(drop),
            };
            self.note(format!("{name}!/{}", entry.name), outcome).map(|()| true)
        })
    }

    fn json(&mut self, bytes: &mut dyn Read) -> Result<()> {
        let bytes = text::read_bounded(bytes, limits::ADVISORY_BYTES);
        self.bytes += bytes.as_ref().map_or(limits::ADVISORY_BYTES, |bytes| bytes.len() as u64);
        let all = parse(&bytes?)?;
        self.count += all.len() as u64;
        all.into_iter().for_each(&mut self.take);
        Ok(())
    }

    /// An error ends the whole reading.
    fn note(&mut self, path: String, outcome: Result<()>) -> Result<()> {
        if self.count > limits::ADVISORIES || self.bytes > limits::SCAN_BYTES {
            let (count, size) = (limits::ADVISORIES, text::size(limits::SCAN_BYTES));
            return Err(input!("the advisories pass the limit of {count}, or of {size}. Give only Maven's and npm's."));
        }
        if self.damaged.len() >= limits::DAMAGED_ADVISORIES {
            let Damaged { path, error } = &self.damaged[0];
            return Err(input!("{} files are no advisories, such as {path}: {error}", self.damaged.len()));
        }
        match outcome {
            Err(Error { kind: Kind::Input, message }) => self.damaged.push(Damaged { path, error: message }),
            other => other.map_err(|error| error.context(path))?,
        }
        Ok(())
    }
}
