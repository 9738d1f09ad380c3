//! The list that `find` prints: each image, and below it what it holds.

use std::fmt;

use super::search::{counted, doubt, list, write_coverage};
use crate::commands::find::{FindReport, Match};
use crate::plan::libraries::LibraryMatch;

impl fmt::Display for FindReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let holding = list(formatter, self.matches.iter().map(|Match { place, found }| (&**place, line(found))))?;
        write_coverage(formatter, &self.coverage, &format!("Found in {}", counted(holding, ["image", "images"])))
    }
}

fn line(found: &LibraryMatch) -> String {
    let LibraryMatch { path, group, name, version, .. } = found;
    let group = group.as_ref().map(|group| format!("{group}:")).unwrap_or_default();
    let version = version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    format!("{group}{name}{version}  {path}{}{}", if found.in_base { " (in the base)" } else { "" }, doubt(found.doubt))
}
