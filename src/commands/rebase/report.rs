//! What became of each image of a rebase.

use serde::Serialize;

use crate::commands::publish::ImageReport;
use crate::image::ImageName;
use crate::support::error::Result;
use crate::support::log::warning;
use crate::tags::Tag;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetReport {
    pub images: Vec<FleetEntry>,
    pub rebased: usize,
    pub current: usize,
    pub held: usize,
    pub failed: usize,
    pub skipped: usize,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct FleetEntry {
    /// The image as it was named.
    pub name: String,
    pub status: Status,
    /// Why it is held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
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
    /// The name itself was on the new base already, and nothing was left to do.
    Current,
    /// The name itself stays on the old base.
    Held,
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
            Self::Held => "held",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

/// What became of an image that did not fail.
pub struct Outcome {
    status: Status,
    reason: Option<String>,
    report: ImageReport,
}

/// How the name that the user gave stands after the rebase.
pub struct Standing {
    /// `None` for an AuroraVersion or a digest, which nobody expects to move.
    pub tag: Option<Tag>,
    /// By this run, which may have met the image under another name first.
    pub was_moved: bool,
    /// Whether the image that it named is on the new base's digest.
    pub is_on_base: bool,
}

impl Outcome {
    pub fn new(report: ImageReport, standing: &Standing) -> Self {
        let has_worked = standing.was_moved || !report.written_tags.is_empty();
        let aurora = &report.aurora_version;
        let reason = match &standing.tag {
            Some(tag) if report.tags.contains(tag) => None,
            Some(tag) => match report.held_tags.iter().find(|held| held.tag == *tag) {
                Some(held) => Some(format!("{tag} is held: {}", held.reason)),
                None if standing.is_on_base => None,
                None => Some(format!("{tag} was set by hand, so it stays on the old base. Point it at {aurora}")),
            },
            None if standing.is_on_base || has_worked => None,
            None => Some(format!("this name never moves, so it stays on the old base. Its rebase is {aurora}")),
        };
        match reason {
            Some(reason) => Self::held(report, reason),
            None => Self { status: if has_worked { Status::Rebased } else { Status::Current }, reason, report },
        }
    }

    pub fn held(report: ImageReport, reason: String) -> Self {
        warning!("{reason}.");
        Self { status: Status::Held, reason: Some(reason), report }
    }
}

impl FleetEntry {
    pub fn new(name: &ImageName, outcome: Option<Result<Outcome>>) -> Self {
        let (status, reason, result, error) = match outcome {
            None => (Status::Skipped, None, None, None),
            Some(Err(error)) => (Status::Failed, None, None, Some(error)),
            Some(Ok(Outcome { status, reason, report })) => (status, reason, Some(report), None),
        };
        let exit_status = error.as_ref().map_or(0, |error| error.exit_status());
        Self { name: name.to_string(), status, reason, result, error: error.map(|error| error.message), exit_status }
    }
}

impl FleetReport {
    pub fn new(images: Vec<FleetEntry>, dry_run: bool) -> Self {
        let count = |status: Status| images.iter().filter(|entry| entry.status == status).count();
        let [rebased, current, held, failed, skipped] =
            [Status::Rebased, Status::Current, Status::Held, Status::Failed, Status::Skipped].map(count);
        Self { images, rebased, current, held, failed, skipped, dry_run }
    }

    /// 2 only when a retry can help none of those that failed.
    pub fn exit_status(&self) -> u8 {
        self.images.iter().map(|entry| entry.exit_status).filter(|status| *status != 0).min().unwrap_or(0)
    }
}
