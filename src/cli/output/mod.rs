//! What a command prints on stdout. Each report is one JSON object with `--json`, and text otherwise.

mod audit;
mod base;
pub mod build_status;
mod check;
mod find;
mod fleet;
mod image;
mod inspection;
mod omissions;
mod promotion;
mod rows;
mod search;
mod signature;
mod status;
mod withdrawal;

use std::fmt;

use serde::Serialize;

use crate::commands::audit::AuditReport;
use crate::commands::check::CheckReport;
use crate::commands::check_base::BaseReport;
use crate::commands::find::FindReport;
use crate::commands::inspect::Inspection;
use crate::commands::promote::PromotionReport;
use crate::commands::rebase::FleetReport;
use crate::commands::status::StatusReport;
use crate::commands::withdraw::WithdrawReport;
use crate::execute::ImageReport;
use crate::support::error::{Result, overall_status};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Report {
    Image(Box<ImageReport>),
    Fleet(Box<FleetReport>),
    Status(StatusReport),
    Find(FindReport),
    Audit(Box<AuditReport>),
    Check(CheckReport),
    Base(BaseReport),
    Inspection(Box<Inspection>),
    Promotion(PromotionReport),
    Withdrawal(WithdrawReport),
    Groups { groups: Vec<GroupReport> },
}

/// What became of one group of a config file.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GroupReport {
    /// Where its table starts.
    line: usize,
    /// `None` if it was not run, since an earlier one had failed.
    exit_status: Option<u8>,
    report: Option<Report>,
    error: Option<String>,
}

impl GroupReport {
    pub fn new(line: usize, outcome: Option<Result<Report>>) -> Self {
        match outcome {
            Some(Ok(report)) => {
                Self { line, exit_status: Some(report.exit_status()), report: Some(report), error: None }
            }
            Some(Err(error)) => {
                Self { line, exit_status: Some(error.exit_status()), report: None, error: Some(error.message) }
            }
            None => Self { line, exit_status: None, report: None, error: None },
        }
    }
}

impl Report {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Fleet(fleet) => fleet.exit_status(),
            Self::Status(status) => status.exit_status(),
            Self::Find(find) => u8::from(!find.coverage.is_whole()),
            Self::Audit(audit) => audit.exit_status(),
            Self::Check(check) => check.exit_status(),
            Self::Inspection(image) => image.signature.is_refuted().into(),
            Self::Promotion(promotion) => promotion.exit_status(),
            Self::Withdrawal(withdrawal) => withdrawal.exit_status(),
            Self::Groups { groups } => overall_status(groups.iter().filter_map(|group| group.exit_status)),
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
            Self::Audit(report) => report.fmt(formatter),
            Self::Base(report) => report.fmt(formatter),
            Self::Check(report) => report.fmt(formatter),
            Self::Inspection(report) => report.fmt(formatter),
            Self::Promotion(report) => report.fmt(formatter),
            Self::Withdrawal(report) => report.fmt(formatter),
            Self::Groups { groups } => groups.iter().zip(1..).try_for_each(|(group, number)| {
                let gap = if number > 1 { "\n" } else { "" };
                writeln!(formatter, "{gap}Group {number} of {}, at line {}", groups.len(), group.line)?;
                match (&group.report, &group.error) {
                    (Some(report), _) => report.fmt(formatter),
                    (None, Some(error)) => writeln!(formatter, "FAILED: {error}"),
                    (None, None) => writeln!(formatter, "Not run, since an earlier group failed."),
                }
            }),
        }
    }
}
