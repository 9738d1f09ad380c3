//! The closing table of a rebase.

use std::fmt;

use serde::Serialize;

use super::{ImageReport, joined};
use crate::error::Result;
use crate::image::ImageName;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetReport {
    images: Vec<FleetEntry>,
    rebased: usize,
    current: usize,
    failed: usize,
    skipped: usize,
    dry_run: bool,
}

#[derive(Serialize)]
pub struct FleetEntry {
    /// The image as it was named.
    name: String,
    pub status: Status,
    #[serde(flatten)]
    result: Option<ImageReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip)]
    exit_status: u8,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Rebased,
    /// On the new base already, with all its tags.
    Current,
    Failed,
    /// Not started, because too many others had failed.
    Skipped,
}

impl Status {
    pub fn word(self, dry_run: bool) -> &'static str {
        match self {
            Self::Rebased if dry_run => "to rebase",
            Self::Rebased => "rebased",
            Self::Current => "current",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

impl FleetEntry {
    pub fn new(name: &ImageName, outcome: Option<Result<ImageReport>>) -> Self {
        let (status, result, error) = match outcome {
            None => (Status::Skipped, None, None),
            Some(Err(error)) => (Status::Failed, None, Some(error)),
            Some(Ok(report)) if report.written_tags.is_empty() => (Status::Current, Some(report), None),
            Some(Ok(report)) => (Status::Rebased, Some(report), None),
        };
        let exit_status = error.as_ref().map_or(0, |error| error.exit_status());
        Self { name: name.to_string(), status, result, error: error.map(|error| error.message), exit_status }
    }
}

impl FleetReport {
    pub fn new(images: Vec<FleetEntry>, dry_run: bool) -> Self {
        let count = |status: Status| images.iter().filter(|entry| entry.status == status).count();
        let [rebased, current, failed, skipped] =
            [Status::Rebased, Status::Current, Status::Failed, Status::Skipped].map(count);
        Self { images, rebased, current, failed, skipped, dry_run }
    }

    /// 2 only when a retry can help none of those that failed.
    pub fn exit_status(&self) -> u8 {
        self.images.iter().map(|entry| entry.exit_status).filter(|status| *status != 0).min().unwrap_or(0)
    }
}

impl fmt::Display for FleetReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.images.iter().map(|entry| entry.name.chars().count()).max().unwrap_or(0).min(100);
        writeln!(formatter, "{:width$}  {:9}  RESULT", "IMAGE", "STATUS")?;
        for FleetEntry { name, status, result, error, .. } in &self.images {
            let result = match (result, error) {
                (Some(report), _) if report.held_tags.is_empty() => joined(&report.tags),
                (Some(report), _) => {
                    format!("{}; held: {}", joined(&report.tags), joined(report.held_tags.iter().map(|held| &held.tag)))
                }
                (None, Some(error)) => error.replace('\n', " "),
                (None, None) => "--max-fail-percentage was passed".to_owned(),
            };
            writeln!(formatter, "{name:width$}  {:9}  {result}", status.word(self.dry_run))?;
        }
        let Self { rebased, current, failed, skipped, dry_run, .. } = self;
        writeln!(
            formatter,
            "\n{rebased} {}, {current} current, {failed} failed, {skipped} skipped",
            Status::Rebased.word(*dry_run)
        )
    }
}
