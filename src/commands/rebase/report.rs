//! What became of each image of a rebase.

use serde::Serialize;

use crate::commands::publish::ImageReport;
use crate::image::ImageName;
use crate::support::error::Result;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetReport {
    pub images: Vec<FleetEntry>,
    pub rebased: usize,
    pub current: usize,
    pub failed: usize,
    pub skipped: usize,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct FleetEntry {
    /// The image as it was named.
    pub name: String,
    pub status: Status,
    #[serde(flatten)]
    pub result: Option<ImageReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub exit_status: u8,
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
