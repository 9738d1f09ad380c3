//! What became of each image of a rebase.

use std::collections::HashSet;

use serde::Serialize;

use super::job::RebaseJob;
use crate::commands::status::StatusReport;
use crate::execute::ImageReport;
use crate::fleet::selection::Omissions;
use crate::image::ImageName;
use crate::support::digest::Digest;
use crate::support::error::{Result, input, overall_status};
use crate::support::log::warning;
use crate::tags::Tag;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetReport {
    pub images: Vec<FleetEntry>,
    pub rebased: usize,
    pub current: usize,
    pub held: usize,
    pub unmended: usize,
    pub failed: usize,
    pub skipped: usize,
    pub foreign: usize,
    #[serde(flatten)]
    pub omissions: Omissions,
    pub dry_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<StatusReport>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FleetEntry {
    /// The image as it was named.
    pub name: String,
    pub status: RebaseStatus,
    /// What the name stood for before this run, if that is known.
    pub previous_digest: Option<Digest>,
    /// Why it is held or unmended, or why a foreign image matters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub result: Option<Box<ImageReport>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub exit_status: u8,
    #[serde(skip)]
    pub(super) left_behind: Vec<Self>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RebaseStatus {
    Rebased,
    /// The name itself was on the new base already, and nothing was left to do.
    Current,
    /// The name itself stays on the old base.
    Held,
    /// It still has a copy that `--upgrade` cannot replace, whatever else was done.
    Unmended,
    Failed,
    /// Not started, because too many others had failed.
    Skipped,
    /// A pattern found it, and another tool built it.
    Foreign,
}

impl RebaseStatus {
    pub fn word(self, dry_run: bool) -> &'static str {
        match self {
            Self::Rebased if dry_run => "to rebase",
            Self::Rebased => "rebased",
            Self::Current => "current",
            Self::Held => "held",
            Self::Unmended => "unmended",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Foreign => "foreign",
        }
    }
}

/// What became of an image that did not fail.
pub struct Outcome {
    status: RebaseStatus,
    reason: Option<String>,
    pub(super) report: ImageReport,
    previous: Digest,
    /// The custom tags beside its name that stay on the old image, each with the reason.
    left_behind: Vec<(Tag, RebaseStatus, String)>,
}

/// How the names that the image was chosen by stand after the rebase.
pub struct Names<'a> {
    /// Without an AuroraVersion or a digest, which nobody expects to move.
    pub tags: &'a [Tag],
    /// By this run, which may have met the image under another name first.
    pub was_moved: bool,
    /// Whether the image that they named needed nothing.
    pub is_up_to_date: bool,
    /// Whether the new image has upgrades that theirs lacks.
    pub is_upgrade: bool,
}

impl Outcome {
    pub fn new(report: ImageReport, previous: Digest, names: &Names<'_>) -> Self {
        let has_worked = names.was_moved || !report.written_tags.is_empty();
        let aurora = &report.aurora_version;
        let held = |tag: &Tag| report.held_tags.iter().find(|held| held.tag == *tag);
        let stays = |tag: &&Tag| !names.is_up_to_date && held(tag).is_none() && !report.tags.contains(tag);
        let fate = if names.is_upgrade { "keeps its old jars" } else { "stays on the old base" };
        let why =
            |tag: &Tag| format!("{tag} is a custom tag, so it {fate}. Point it at {aurora}, or give --move-tag {tag}");
        let staying = if names.is_upgrade { RebaseStatus::Unmended } else { RebaseStatus::Held };
        let reason = if names.tags.is_empty() && !names.is_up_to_date && !has_worked {
            Some(format!("this name never moves, so it {fate}. Its rebase is {aurora}"))
        } else {
            let by_rule = names.tags.iter().find_map(held).map(|it| format!("{} is held: {}", it.tag, it.reason));
            names.tags.first().filter(stays).map(why).or(by_rule)
        };
        let others = names.tags.iter().filter(|tag| names.tags.first() != Some(tag));
        let left_behind: Vec<_> = others.filter(stays).map(|tag| (tag.clone(), staying, why(tag))).collect();
        left_behind.iter().for_each(|(.., reason)| warning!("{reason}."));
        let status = if has_worked { RebaseStatus::Rebased } else { RebaseStatus::Current };
        let status_if_held =
            if names.tags.first().is_some_and(|tag| stays(&tag)) { staying } else { RebaseStatus::Held };
        match reason {
            Some(reason) => Self { left_behind, status: status_if_held, ..Self::held(report, previous, reason) },
            None => Self { status, reason, report, previous, left_behind },
        }
    }

    pub fn unless_mended(self, reasons: &[String]) -> Self {
        if reasons.is_empty() {
            return self;
        }
        reasons.iter().for_each(|reason| warning!("{reason}."));
        let reason = Vec::from_iter(reasons.iter().chain(&self.reason).map(String::as_str)).join("; ");
        Self { status: RebaseStatus::Unmended, reason: Some(reason), ..self }
    }

    /// For an image that must move.
    pub fn unless_held(self, consequence: &str) -> Result<Self> {
        self.reason.as_ref().map(|reason| input!("{consequence}: {reason}.")).map_or(Ok(self), Err)
    }

    pub fn held(report: ImageReport, previous: Digest, reason: String) -> Self {
        warning!("{reason}.");
        Self { status: RebaseStatus::Held, reason: Some(reason), report, previous, left_behind: Vec::new() }
    }
}

impl FleetEntry {
    pub fn new(job: &RebaseJob, status: RebaseStatus) -> Self {
        let (name, previous_digest) = (job.name.to_string(), job.digest.clone());
        Self {
            name,
            status,
            previous_digest,
            reason: None,
            result: None,
            error: None,
            exit_status: u8::from(status == RebaseStatus::Unmended),
            left_behind: Vec::new(),
        }
    }

    pub fn of(job: &RebaseJob, outcome: Result<Outcome>) -> Self {
        let held = |(tag, status, reason)| Self {
            name: ImageName { location: job.name.location.clone(), tag: Some(tag), digest: None }.to_string(),
            reason: Some(reason),
            ..Self::new(job, status)
        };
        match outcome {
            Ok(Outcome { status, reason, report, previous, left_behind }) => Self {
                reason,
                left_behind: left_behind.into_iter().map(held).collect(),
                result: Some(Box::new(report)),
                previous_digest: Some(previous),
                ..Self::new(job, status)
            },
            Err(error) => Self {
                exit_status: error.exit_status(),
                error: Some(error.message),
                ..Self::new(job, RebaseStatus::Failed)
            },
        }
    }

    /// A custom tag that stays behind has a row of its own, so that it neither hides nor is hidden by those that moved.
    pub(super) fn with_tags_left_behind(mut self) -> impl Iterator<Item = Self> {
        let others = std::mem::take(&mut self.left_behind);
        std::iter::once(self).chain(others)
    }
}

impl FleetReport {
    /// Each name that the user wrote has its row, but an image is counted once.
    pub fn new(images: Vec<FleetEntry>, omissions: Omissions, dry_run: bool) -> Self {
        let count = |status: RebaseStatus| {
            let mut seen = HashSet::new();
            let entries = images.iter().filter(|entry| entry.status == status);
            entries
                .filter(|entry| entry.result.as_ref().is_none_or(|it| seen.insert((&it.image, &it.aurora_version))))
                .count()
        };
        let [rebased, current, held, unmended, failed, skipped, foreign] = [
            RebaseStatus::Rebased,
            RebaseStatus::Current,
            RebaseStatus::Held,
            RebaseStatus::Unmended,
            RebaseStatus::Failed,
            RebaseStatus::Skipped,
            RebaseStatus::Foreign,
        ]
        .map(count);
        Self { images, rebased, current, held, unmended, failed, skipped, foreign, omissions, dry_run, check: None }
    }

    pub fn exit_status(&self) -> u8 {
        let own = overall_status(self.images.iter().map(|entry| entry.exit_status));
        self.check.as_ref().filter(|_| own == 0).map_or(own, StatusReport::exit_status)
    }
}
