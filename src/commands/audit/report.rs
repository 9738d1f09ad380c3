//! The result of `audit`, grouped by vulnerability.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use super::fleet::{AuditedBase, Fleet, Occurrence, Remedy};
use super::request::AuditRequest;
use crate::fleet::search::Coverage;
use crate::input::advisories::Damaged;
use crate::plan::libraries::{Ecosystem, Uncertainty, compare};
use crate::plan::upgrade::major;
use crate::policy::audit::{Finding, Hit, Severity};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditReport {
    /// The worst first.
    pub advisories: Vec<Vulnerability>,
    /// The coordinates to give to `rebase --upgrade`.
    pub upgrades: Vec<String>,
    pub bases: Vec<AuditedBase>,
    #[serde(flatten)]
    pub read: AdvisoriesRead,
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(skip)]
    check: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AdvisoriesRead {
    pub advisories_read: u64,
    pub damaged_advisories: Vec<Damaged>,
    /// The ecosystems that the images have libraries from, and that no advisory is about.
    pub unaudited: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct Vulnerability {
    pub id: String,
    pub aliases: BTreeSet<String>,
    pub cves: Vec<String>,
    pub severity: Option<Severity>,
    pub summary: Option<String>,
    /// The reason that the user gave.
    pub accepted: Option<String>,
    pub libraries: Vec<AffectedLibrary>,
}

#[derive(Serialize)]
pub struct AffectedLibrary {
    /// As the advisory names it.
    pub package: String,
    pub version: Option<String>,
    pub fixed: Option<String>,
    /// `None` where no version has a fix.
    pub remedy: Option<Remedy>,
    pub doubt: Option<Uncertainty>,
    pub images: Arc<[Occurrence]>,
}

impl AuditReport {
    pub(super) fn new(
        request: &AuditRequest,
        findings: Vec<Finding>,
        Fleet { occurrences, bases }: Fleet,
        read: AdvisoriesRead,
        coverage: Coverage,
    ) -> Self {
        // An old library has many advisories, which share the list of its images.
        let by_remedy = Vec::from_iter(occurrences.into_iter().map(|mut all| {
            all.sort_by_key(|it| it.remedy);
            Vec::from_iter(all.chunk_by(|one, other| one.remedy == other.remedy).map(Arc::<[Occurrence]>::from))
        }));
        let libraries = |(place, Hit { package, fixed, doubt }): (usize, Hit)| {
            by_remedy[place].iter().map(move |images| AffectedLibrary {
                package: package.clone(),
                version: images[0].library.version.clone(),
                remedy: fixed.as_ref().map(|_| images[0].remedy),
                fixed: fixed.clone(),
                doubt,
                images: Arc::clone(images),
            })
        };
        let vulnerability = |finding: Finding| Vulnerability {
            accepted: request.accepted.iter().find(|it| finding.is_called(&it.id)).map(|it| it.reason.clone()),
            cves: [&finding.id]
                .into_iter()
                .chain(&finding.aliases)
                .filter(|id| id.starts_with("CVE-"))
                .cloned()
                .collect(),
            id: finding.id,
            aliases: finding.aliases,
            severity: finding.severity,
            summary: finding.summary,
            libraries: finding.hits.into_iter().flat_map(&libraries).collect(),
        };
        let mut advisories = Vec::from_iter(findings.into_iter().filter(|it| request.takes(it)).map(vulnerability));
        advisories.sort_by_cached_key(|it| (it.accepted.is_some(), Reverse(it.severity), it.id.clone()));
        let upgrades = upgrades(&advisories);
        Self { advisories, upgrades, bases, read, coverage, check: request.check }
    }

    pub fn open(&self) -> impl Iterator<Item = &Vulnerability> {
        self.advisories.iter().filter(|it| it.accepted.is_none())
    }

    pub fn exit_status(&self) -> u8 {
        let is_whole = self.read.damaged_advisories.is_empty() && self.read.unaudited.is_empty();
        let is_clean = self.open().next().is_none() && is_whole && self.coverage.is_whole();
        u8::from(self.check && !is_clean)
    }
}

/// For each library that certainly matches, the highest of its fixes in each major version.
fn upgrades(advisories: &[Vulnerability]) -> Vec<String> {
    let mut highest = BTreeMap::<(&str, &str), &str>::new();
    let libraries = advisories.iter().filter(|it| it.accepted.is_none()).flat_map(|it| &it.libraries);
    for library in libraries.filter(|it| it.remedy == Some(Remedy::Upgrade) && it.doubt.is_none()) {
        let Some(fixed) = &library.fixed else { continue };
        let known = highest.entry((&library.package, major(fixed))).or_insert(fixed);
        if compare(Ecosystem::Maven, fixed, known).is_some_and(|order| order.is_gt()) {
            *known = fixed;
        }
    }
    highest.into_iter().map(|((package, _), fixed)| format!("{package}:{fixed}")).collect()
}
