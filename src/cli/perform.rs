//! Hands a request to its command, within its time, and tells those who wait for the digest.

use std::io::Write;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;

use super::output::{GroupReport, Report, build_status};
use super::request::{Job, Request};
use crate::commands;
use crate::commands::status::StatusRequest;
use crate::execute::ImageReport;
use crate::fleet::events::Events;
use crate::store::Stores;
use crate::support::deadline::within;
use crate::support::error::{Result, failed};
use crate::support::log::{self, Level, step};

pub async fn perform(request: Request, events: &Events) -> Result<Report> {
    let (report, check, _) = run(request, events, None).await?;
    with_check(report, check).await
}

/// The groups of a config file, each with its line. One that fails to write stops the rest. The checks come last, so
/// that an image which no rebase can mend keeps no other from its patch.
pub async fn perform_groups(requests: Vec<(usize, Request)>, events: &Events) -> Report {
    let (mut done, mut earlier, mut has_stopped) = (Vec::new(), None, false);
    for (line, request) in requests {
        if has_stopped {
            done.push((line, None));
            continue;
        }
        step!("The group at line {line}");
        let writes = request.job.options().is_some();
        let outcome = run(request, events, earlier.clone()).await.map(|(report, check, stores)| {
            earlier = Some(stores);
            (report, check)
        });
        has_stopped = writes && !outcome.as_ref().is_ok_and(|(report, _)| report.exit_status() == 0);
        done.push((line, Some(outcome)));
    }
    let mut groups = Vec::new();
    for (line, outcome) in done {
        let outcome = match outcome {
            Some(Ok((report, check))) => Some(with_check(report, check).await),
            other => other.and_then(Result::err).map(Err),
        };
        if let Some(Err(error)) = &outcome {
            log::write(Level::Error, format_args!("the group at line {line}: {error}"));
        }
        groups.push(GroupReport::new(line, outcome));
    }
    Report::Groups { groups }
}

/// The check that a rebase ends with.
struct PendingCheck {
    stores: Rc<Stores>,
    request: StatusRequest,
    timeout: Duration,
}

async fn with_check(mut report: Report, check: Option<PendingCheck>) -> Result<Report> {
    if let (Report::Fleet(fleet), Some(PendingCheck { stores, request, timeout })) = (&mut report, check) {
        fleet.check = Some(commands::status::status(&stores, &request, timeout).await?);
    }
    Ok(report)
}

async fn run(
    request: Request,
    events: &Events,
    earlier: Option<Rc<Stores>>,
) -> Result<(Report, Option<PendingCheck>, Rc<Stores>)> {
    let Request { mut job, stores, timeout, cluster, digest_file, sink } = request;
    if let Some(sink) = sink {
        events.send_to(sink, &stores.http);
    }
    let stores = Rc::new(Stores::new(stores));
    earlier.inspect(|earlier| stores.take_bases_of(earlier));
    let check = if let Job::Rebase(fleet) = &mut job { fleet.check.take() } else { None };
    let check = check.map(|request| PendingCheck { stores: Rc::clone(&stores), request, timeout });
    let told = async |report: Result<ImageReport>| {
        let report = report?;
        if let Some(mut file) = digest_file.as_ref() {
            // With no line end, as Tekton's results must be.
            write!(file, "{}", report.digest).map_err(|error| {
                failed!("{} is published, but --digest-file cannot be written: {error}", report.digest)
            })?;
        }
        if let Some(cluster) = &cluster {
            build_status::report_digest(&stores.client, cluster, &report.digest).await;
        }
        Ok(Box::new(report))
    };
    let report = match job {
        Job::Build(build) => {
            let work = within(timeout, commands::build::build(&stores, &build)).then(&told);
            events.around("build", &build.output, work).await.map(Report::Image)
        }
        Job::Retag(retag) => {
            let work = within(timeout, commands::retag::retag(&stores, &retag)).then(&told);
            events.around("retag", &retag.image, work).await.map(Report::Image)
        }
        Job::Promote(promote) => {
            let work = within(timeout, commands::promote::promote(&stores, &promote)).then(&told);
            events.around("promote", &promote.repository, work).await.map(Report::Image)
        }
        Job::Rebase(fleet) => {
            commands::rebase::rebase_all(&stores, events, &fleet, timeout).await.map(Box::new).map(Report::Fleet)
        }
        Job::PromoteFleet(fleet) => {
            commands::promote::promote_all(&stores, events, &fleet, timeout).await.map(Report::Promotion)
        }
        Job::Withdraw(request) => {
            commands::withdraw::withdraw(&stores, events, &request, timeout).await.map(Report::Withdrawal)
        }
        Job::Status(fleet) => commands::status::status(&stores, &fleet, timeout).await.map(Report::Status),
        Job::Find(fleet) => commands::find::find(&stores, &fleet, timeout).await.map(Report::Find),
        Job::Audit(fleet) => commands::audit::audit(&stores, &fleet, timeout).await.map(Box::new).map(Report::Audit),
        Job::Check(check) => within(timeout, commands::check::check_on_base(&stores, *check)).await.map(Report::Check),
        Job::CheckBase(base) => {
            within(timeout, commands::check_base::check_base(&stores, &base)).await.map(Report::Base)
        }
        Job::Inspect(image) => {
            within(timeout, commands::inspect::inspect(&stores, &image)).await.map(Box::new).map(Report::Inspection)
        }
    }?;
    Ok((report, check, stores))
}
