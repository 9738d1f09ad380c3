//! What a command prints on stdout. Each report is one JSON object with `--json`, and text otherwise.

mod base;
pub mod build_status;
mod check;
mod find;
mod fleet;
mod image;
mod inspection;
mod omissions;
mod rows;
mod signature;
mod status;

use std::fmt;

use serde::Serialize;

use crate::commands::check::CheckReport;
use crate::commands::check_base::BaseReport;
use crate::commands::find::FindReport;
use crate::commands::inspect::Inspection;
use crate::commands::rebase::FleetReport;
use crate::commands::status::StatusReport;
use crate::execute::ImageReport;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Report {
    Image(Box<ImageReport>),
    Fleet(FleetReport),
    Status(StatusReport),
    Find(FindReport),
    Check(CheckReport),
    Base(BaseReport),
    Inspection(Box<Inspection>),
}

impl Report {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Fleet(fleet) => fleet.exit_status(),
            Self::Status(status) => status.exit_status(),
            Self::Find(find) => find.exit_status(),
            Self::Check(check) => check.exit_status(),
            Self::Inspection(image) => image.signature.is_refuted().into(),
            Self::Base(_) | Self::Image(_) => 0,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Image(report) => report.fmt(formatter),
            Self::Fleet(report) => report.fmt(formatter),
            Self::Status(report) => report.fmt(formatter),
            Self::Find(report) => report.fmt(formatter),
            Self::Base(report) => report.fmt(formatter),
            Self::Check(report) => report.fmt(formatter),
            Self::Inspection(report) => report.fmt(formatter),
        }
    }
}
