//! The lines that say what a command left out. There are none if it left out nothing.

use std::fmt;

use super::rows::joined;
use crate::fleet::selection::{LeftOut, Omissions};

impl fmt::Display for Omissions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let LeftOut { fixed, narrowed, other_base, excluded, excluded_repositories, unread } = self.left_out;
        let counts = [
            (fixed, ["tag that never moves", "tags that never move"]),
            (narrowed, ["tag by --tags", "tags by --tags"]),
            (other_base, ["tag by --only-base", "tags by --only-base"]),
            (excluded, ["tag by --exclude", "tags by --exclude"]),
            (excluded_repositories, ["repository by --exclude", "repositories by --exclude"]),
        ];
        let some = counts.into_iter().filter(|(count, _)| *count > 0);
        let line = joined(some.map(|(count, [one, many])| format!("{count} {}", if count == 1 { one } else { many })));
        if !line.is_empty() {
            writeln!(formatter, "Left out: {line}")?;
        }
        if unread > 0 {
            writeln!(formatter, "Tags not read in repositories that count as foreign: {unread}")?;
        }
        if !self.uncovered.is_empty() {
            writeln!(formatter, "No tag is covered in {}", joined(&self.uncovered))?;
        }
        Ok(())
    }
}
