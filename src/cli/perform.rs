//! Hands a request to its command, within its time, and tells those who wait for the digest.

use std::io::Write;

use futures_util::FutureExt;

use super::output::{Report, build_status};
use super::request::{Job, Request};
use crate::commands;
use crate::execute::ImageReport;
use crate::fleet::events::Events;
use crate::fleet::within;
use crate::store::Stores;
use crate::support::error::{Result, failed};

pub async fn perform(request: Request, events: &Events) -> Result<Report> {
    let Request { job, stores, timeout, cluster, digest_file, sink } = request;
    if let Some(sink) = sink {
        events.send_to(sink, &stores.http)?;
    }
    let stores = Stores::new(stores)?;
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
    match job {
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
        Job::Rebase(fleet) => commands::rebase::rebase_all(&stores, events, &fleet, timeout).await.map(Report::Fleet),
        Job::Status(fleet) => commands::status::status(&stores, &fleet, timeout).await.map(Report::Status),
        Job::Find(fleet) => commands::find::find(&stores, &fleet, timeout).await.map(Report::Find),
        Job::Check(check) => within(timeout, commands::check::check_on_base(&stores, *check)).await.map(Report::Check),
        Job::CheckBase(base) => {
            within(timeout, commands::check_base::check_base(&stores, &base)).await.map(Report::Base)
        }
        Job::Inspect(image) => {
            within(timeout, commands::inspect::inspect(&stores, &image)).await.map(Box::new).map(Report::Inspection)
        }
    }
}
