//! The shape that text reports share.

use std::fmt;

pub fn row(formatter: &mut fmt::Formatter<'_>, heading: &str, value: impl fmt::Display) -> fmt::Result {
    writeln!(formatter, "{heading:<14} {value}")
}

pub fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Every column but the last is as wide as its longest cell, within reason.
pub fn table<const N: usize>(
    formatter: &mut fmt::Formatter<'_>,
    headings: [&str; N],
    rows: &[[String; N]],
) -> fmt::Result {
    let headings = headings.map(str::to_owned);
    let all = || [&headings].into_iter().chain(rows);
    let width = |column: usize| all().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100);
    let widths: [usize; N] = std::array::from_fn(width);
    all().try_for_each(|row| {
        let line: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{:width$}  ", cell.replace('\n', " "))).collect();
        writeln!(formatter, "{}", line.trim_end())
    })
}
