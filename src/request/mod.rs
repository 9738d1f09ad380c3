//! What the user asks for, validated once. Nothing below this module reads the environment or knows of OpenShift.

mod base;
mod build;
mod connections;
mod images;
pub mod openshift;
mod source;
mod variables;

use std::time::Duration;

use crate::cli::arguments::{BuildFlags, CommonFlags, RebaseFlags, RetagFlags};
use crate::error::Result;
use crate::image::ImageName;
use crate::openshift::Cluster;
use crate::store;
pub use base::BaseChoice;
pub use build::BuildRequest;
pub use images::{Fleet, RetagRequest};
pub use source::{LocalSource, MavenSource, Source};
use variables::{Faults, parse_seconds};
pub use variables::{Variables, parse_switch};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(900);

pub struct Request {
    pub job: Job,
    pub stores: store::Settings,
    pub timeout: Duration,
    /// The Build to report the digest to.
    pub cluster: Option<Cluster>,
}

pub enum Job {
    Build(Box<BuildRequest>),
    Retag(RetagRequest),
    Rebase(Fleet),
    Inspect(ImageName),
}

pub fn build(flags: &BuildFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |faults| build::job(flags, variables, faults))
}

pub fn retag(flags: &RetagFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |faults| {
        let image = faults.check("IMAGE", images::stored_image(&flags.image))?;
        Some(Job::Retag(RetagRequest { image, overwrite: flags.tag_overwrite, dry_run: flags.dry_run }))
    })
}

pub fn rebase(flags: &RebaseFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |faults| Some(Job::Rebase(Fleet::resolve(flags, variables, faults))))
}

pub fn inspect(image: &str, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |faults| faults.check("IMAGE", images::stored_image(image)).map(Job::Inspect))
}

pub fn from_openshift(build: &openshift::Build, common: &CommonFlags, environment: &Variables) -> Result<Request> {
    let mut request = resolve(common, &build.variables, |faults| build.job(faults))?;
    build.add_mounts(&mut request, environment)?;
    Ok(request)
}

fn resolve(
    common: &CommonFlags,
    variables: &Variables,
    job: impl FnOnce(&mut Faults) -> Option<Job>,
) -> Result<Request> {
    let mut faults = Faults::default();
    let job = job(&mut faults);
    let stores = connections::resolve(common, variables, &mut faults);
    if let Some(Job::Build(build)) = &job
        && let Source::Maven(maven) = &build.source
    {
        for repository in maven.repositories.iter().filter(|repository| repository.url.scheme() != "file").take(1) {
            faults.check("the Maven repository", crate::http::check_scheme(&repository.url, !stores.http.verify));
        }
    }
    let timeout = faults.parse(variables.or_flag("--timeout", &common.timeout, &["BUILD_TIMEOUT_IN_S"]), parse_seconds);
    faults.finish(job.map(|job| Request { job, stores, timeout: timeout.unwrap_or(DEFAULT_TIMEOUT), cluster: None }))
}
