//! The shape that text reports share.

use std::fmt;

pub fn row(formatter: &mut fmt::Formatter<'_>, heading: &str, value: impl fmt::Display) -> fmt::Result {
    writeln!(formatter, "{heading:<14} {value}")
}

pub fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
