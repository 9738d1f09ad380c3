//! What a command prints on stdout. Each report is one JSON object with `--json`, and text otherwise.

mod check;
mod fleet;
mod image;
mod inspection;

use std::fmt;

use serde::Serialize;

pub use check::CheckReport;
pub use fleet::{FleetEntry, FleetReport};
pub use image::{HeldTag, ImageReport, LayerReport};
pub use inspection::Inspection;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Report {
    Image(ImageReport),
    Fleet(FleetReport),
    Check(CheckReport),
    Inspection(Inspection),
}

impl Report {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Fleet(fleet) => fleet.exit_status(),
            Self::Check(check) => check.exit_status(),
            Self::Image(_) | Self::Inspection(_) => 0,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image(report) => report.fmt(formatter),
            Self::Fleet(report) => report.fmt(formatter),
            Self::Check(report) => report.fmt(formatter),
            Self::Inspection(report) => report.fmt(formatter),
        }
    }
}

fn row(formatter: &mut fmt::Formatter<'_>, heading: &str, value: impl fmt::Display) -> fmt::Result {
    writeln!(formatter, "{heading:<14} {value}")
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
