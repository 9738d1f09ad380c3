//! Holds a fleet's libraries against advisories, and says what mends each match. It only reads.
//!
//! The images are read first. Their libraries are few beside the advisories, which can then stream past.

mod fleet;
mod report;
mod request;

use std::time::Duration;

use jiff::Timestamp;

use crate::fleet::Finder;
use crate::fleet::search::search;
use crate::input::advisories;
use crate::plan::libraries::Ecosystem;
use crate::policy::audit::Matcher;
use crate::store::Stores;
use crate::support::error::{Result, input};
use crate::support::log::{step, warning};
use crate::support::threads;
pub use fleet::{AuditedBase, Occurrence, Remedy};
use fleet::{AuditedImage, Fleet};
pub use report::{AdvisoriesRead, AffectedLibrary, AuditReport, Vulnerability};
pub use request::{Acceptance, AuditRequest};

pub async fn audit(stores: &Stores, request: &AuditRequest, timeout: Duration) -> Result<AuditReport> {
    let (images, coverage) =
        search(stores, (&request.selection, timeout), Finder::new(None), AuditedImage::new).await?;
    let fleet = Fleet::new(images);

    step!("Reading the advisories");
    let (paths, mut matcher) = (request.advisories.clone(), Matcher::new(fleet.libraries(), Timestamp::now()));
    let (matcher, (advisories_read, damaged_advisories), covered) = threads::compute(move || {
        let mut covered = [false; 2];
        let read = advisories::for_each(&paths, |advisory| {
            covered[0] |= advisory.affected.iter().any(|it| it.maven_name().is_some());
            covered[1] |= advisory.affected.iter().any(|it| it.npm_name().is_some());
            matcher.add(advisory);
        })?;
        Ok((matcher, read, covered))
    })
    .await?;
    if covered == [false; 2] {
        return Err(input!("no advisory is about Maven or npm. Give OSV's zip for one of those."));
    }
    let ecosystems = [(Ecosystem::Maven, "Maven"), (Ecosystem::Npm, "npm")].into_iter().zip(covered);
    let unaudited = ecosystems.filter(|((it, _), is_covered)| !is_covered && fleet.has(*it)).map(|((_, name), _)| name);
    let read = AdvisoriesRead { advisories_read, damaged_advisories, unaudited: unaudited.collect() };
    if let Some(id) = matcher.first_unknown(&request.ids) {
        return Err(input!(
            "--id: no advisory is called {id}, or it is withdrawn or about no library. Check its spelling, or download the advisories again."
        ));
    }
    let findings = matcher.findings();
    for Acceptance { id, .. } in
        request.accepted.iter().filter(|it| !findings.iter().any(|found| found.is_called(&it.id)))
    {
        warning!("{id} is accepted, and no image has it. Take it out.");
    }
    Ok(AuditReport::new(request, findings, fleet, read, coverage))
}
