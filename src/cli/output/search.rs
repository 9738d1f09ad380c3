//! What `find` and `audit` both print: an image with its tags, and what could not be searched.

use std::fmt;

use super::rows::joined;
use crate::fleet::search::{Coverage, Place, Unread};
use crate::plan::libraries::Uncertainty;

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.digest {
            Some(digest) if self.tags.is_empty() => write!(formatter, "{}@{digest}", self.image),
            _ => formatter.write_str(format!("{}  {}", self.image, joined(&self.tags)).trim_end()),
        }
    }
}

pub fn doubt(doubt: Option<Uncertainty>) -> &'static str {
    match doubt {
        None => "",
        Some(Uncertainty::Version) => " (its version may be outside the range)",
        Some(Uncertainty::Name) => " (it may be another library)",
        Some(Uncertainty::Group) => " (it states no group)",
    }
}

/// `found` starts the line of totals.
pub fn write_coverage(formatter: &mut fmt::Formatter<'_>, coverage: &Coverage, found: &str) -> fmt::Result {
    let unread = coverage.unread.iter().map(|Unread { place, path, error }| {
        (&**place, format!("not read: {}{error}", path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default()))
    });
    let foreign = coverage.foreign.iter().map(|place| (&**place, "foreign: not searched".to_owned()));
    let (searched, unread, foreign) = (coverage.searched, list(formatter, unread)?, list(formatter, foreign)?);
    writeln!(
        formatter,
        "{found}. {searched} searched, {unread} not read in full, {foreign} foreign and not searched."
    )?;
    write!(formatter, "{}", coverage.omissions)
}

/// Each image, with its lines below it. Returns the number of images.
pub fn list<'a>(
    formatter: &mut fmt::Formatter<'_>,
    lines: impl Iterator<Item = (&'a Place, String)>,
) -> Result<usize, fmt::Error> {
    let lines: Vec<_> = lines.collect();
    let images: Vec<_> = lines.chunk_by(|one, other| one.0 == other.0).collect();
    for lines in &images {
        writeln!(formatter, "{}", lines[0].0)?;
        lines.iter().try_for_each(|(_, line)| writeln!(formatter, "  {}", line.replace('\n', " ")))?;
    }
    if !images.is_empty() {
        writeln!(formatter)?;
    }
    Ok(images.len())
}

pub fn counted(count: usize, [one, many]: [&str; 2]) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
