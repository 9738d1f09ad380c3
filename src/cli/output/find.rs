//! The list that `find` prints: each image, and below it what it holds or what could not be read.

use std::fmt;

use super::rows::joined;
use crate::commands::find::{FindReport, Match, Place, Unread};
use crate::plan::libraries::{LibraryMatch, Uncertainty};

impl fmt::Display for FindReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let matches = self.matches.iter().map(|Match { place, found }| (place, line(found)));
        let unread = self.unread.iter().map(|Unread { place, path, error }| {
            (place, format!("not read: {}{error}", path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default()))
        });
        let foreign = self.foreign.iter().map(|place| (place, "foreign: not searched".to_owned()));
        let [holding, unread, foreign] =
            [list(formatter, matches)?, list(formatter, unread)?, list(formatter, foreign)?];
        writeln!(
            formatter,
            "Found in {holding} image{}. {} searched, {unread} not read in full, {foreign} foreign and not searched.\n\
             Only applications are searched, and not their bases.",
            if holding == 1 { "" } else { "s" },
            self.searched
        )?;
        self.omissions.fmt(formatter)
    }
}

/// Returns the number of images.
fn list<'a>(
    formatter: &mut fmt::Formatter<'_>,
    lines: impl Iterator<Item = (&'a Place, String)>,
) -> Result<usize, fmt::Error> {
    let lines: Vec<_> = lines.collect();
    let images: Vec<_> = lines.chunk_by(|one, other| one.0 == other.0).collect();
    for lines in &images {
        let Place { image, digest, tags } = lines[0].0;
        match digest {
            Some(digest) if tags.is_empty() => writeln!(formatter, "{image}@{digest}")?,
            _ => writeln!(formatter, "{}", format!("{image}  {}", joined(tags)).trim_end())?,
        }
        lines.iter().try_for_each(|(_, line)| writeln!(formatter, "  {}", line.replace('\n', " ")))?;
    }
    if !images.is_empty() {
        writeln!(formatter)?;
    }
    Ok(images.len())
}

fn line(LibraryMatch { path, group, name, version, doubt }: &LibraryMatch) -> String {
    let group = group.as_ref().map(|group| format!("{group}:")).unwrap_or_default();
    let version = version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    let doubt = match doubt {
        None => "",
        Some(Uncertainty::Version) => " (its version may be outside the range)",
        Some(Uncertainty::Name) => " (it may be another library)",
        Some(Uncertainty::Group) => " (it states no group)",
    };
    format!("{group}{name}{version}  {path}{doubt}")
}
