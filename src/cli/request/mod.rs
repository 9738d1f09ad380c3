//! What the user asks for, validated once. Nothing below this module reads the environment or knows of OpenShift.

mod audit;
mod base;
mod build;
mod certs_d;
mod connections;
mod events;
mod find;
mod images;
mod job;
pub mod openshift;
mod options;
mod output;
mod registries_conf;
mod selection;
mod settings;
mod signing;
mod source;
mod technology;
mod upgrades;
mod variables;
mod verify;

use std::time::Duration;

use crate::cli::arguments::{
    AuditFlags, BuildFlags, CheckBaseFlags, CheckFlags, CommonFlags, FindFlags, InspectFlags, PromoteFlags,
    PublishingFlags, RebaseFlags, RetagFlags, StatusFlags, WithdrawFlags,
};
use crate::commands::build::BundleSource;
use crate::commands::check::{CheckRequest, CheckSubject};
use crate::commands::check_base::CheckBaseRequest;
use crate::commands::inspect::InspectRequest;
use crate::commands::rebase::RebaseRequest;
use crate::commands::retag::RetagRequest;
use crate::http::check_scheme;
use crate::image::Platforms;
use crate::store::Signing;
use crate::support::error::Result;
use crate::support::problems::Problems;
pub use job::{Job, Request};
use selection::stored_image;
use variables::parse_seconds;
pub use variables::{Variables, pasted_key};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(900);

pub fn build(flags: &BuildFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    let mut digest_file = None;
    let mut request = signed(&flags.publishing, common, variables, |problems| {
        let path = flags.digest_file.as_ref().filter(|_| !flags.dry_run);
        digest_file = path.and_then(|path| problems.check("--digest-file", output::digest_file(path, flags)));
        build::job(flags, variables, problems)
    })?;
    // A registry or a layout has the base's layers after its first build. These outputs need them every time.
    if matches!(&request.job, Job::Build(build) if build.output.is_written_whole()) {
        request.stores.cache = connections::layer_cache(variables);
    }
    Ok(Request { digest_file, ..request })
}

pub fn retag(flags: &RetagFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    signed(&flags.publishing, common, variables, |problems| {
        let options =
            options::resolve(&options::Flags::of(&flags.tagging.checks, None, &flags.publishing), variables, problems);
        let overwrite = flags.tagging.tag_overwrite;
        Some(Job::Retag(RetagRequest {
            image: problems.check("IMAGE", stored_image(&flags.image))?,
            overwrite,
            options,
        }))
    })
}

pub fn rebase(flags: &RebaseFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    signed(&flags.publishing, common, variables, |problems| {
        Some(Job::Rebase(Box::new(RebaseRequest {
            is_brief: !common.json,
            ..images::rebase(flags, variables, problems)
        })))
    })
}

pub fn status(flags: &StatusFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    let keys = |_: Option<&Job>, problems: &mut Problems| signing::of_sources(&flags.source_key, variables, problems);
    with_keys(keys, common, variables, |problems| Some(Job::Status(Box::new(images::status(flags, problems)))))
}

pub fn find(flags: &FindFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |problems| find::resolve(flags, problems).map(Box::new).map(Job::Find))
}

pub fn audit(flags: &AuditFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |problems| Some(Job::Audit(Box::new(audit::resolve(flags, problems)))))
}

pub fn promote(flags: &PromoteFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    signed(&flags.publishing, common, variables, |problems| images::promote(flags, variables, problems))
}

pub fn withdraw(flags: &WithdrawFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    signed(&flags.publishing, common, variables, |problems| {
        Some(Job::Withdraw(Box::new(images::withdraw(flags, variables, problems))))
    })
}

pub fn inspect(flags: &InspectFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    let keys = |_: Option<&Job>, problems: &mut Problems| signing::of_sources(&flags.source_key, variables, problems);
    with_keys(keys, common, variables, |problems| {
        let base_registry = selection::base_registry(&flags.base_registry, problems);
        Some(Job::Inspect(InspectRequest {
            image: problems.check("IMAGE", stored_image(&flags.image))?,
            base_registry,
        }))
    })
}

pub fn check(flags: &CheckFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |problems| {
        let base = problems.check("--from", stored_image(flags.from.as_deref()?));
        let platforms = problems.check("--platform", Platforms::parse(&flags.platform.join(",")))?;
        Some(Job::Check(Box::new(CheckRequest { subject: subject(flags, problems), base: base?, platforms })))
    })
}

pub fn check_offline(flags: &CheckFlags) -> Result<CheckSubject> {
    let mut problems = Problems::default();
    let subject = subject(flags, &mut problems);
    problems.finish(Some(subject))
}

fn subject(flags: &CheckFlags, problems: &mut Problems) -> CheckSubject {
    CheckSubject {
        bundle: flags.bundle.clone(),
        technology: flags.technology,
        given: settings::resolve(&flags.settings, problems),
    }
}

pub fn check_base(flags: &CheckBaseFlags, common: &CommonFlags, variables: &Variables) -> Result<Request> {
    resolve(common, variables, |problems| {
        let image = problems.check("IMAGE", stored_image(&flags.image));
        let platforms = match problems.check("--platform", Platforms::parse(&flags.platform.join(",")))? {
            Platforms::Usual => Platforms::All,
            chosen => chosen,
        };
        Some(Job::CheckBase(CheckBaseRequest { image: image?, platforms, attach: flags.attach }))
    })
}

pub fn from_openshift(
    build: &openshift::CustomBuild,
    common: &CommonFlags,
    environment: &Variables,
) -> Result<Request> {
    let mut request = signed(&build.publishing, common, &build.variables, |problems| build.job(problems))?;
    build.add_mounts(&mut request, environment)?;
    Ok(request)
}

/// For a command that writes tags.
fn signed(
    flags: &PublishingFlags,
    common: &CommonFlags,
    variables: &Variables,
    job: impl FnOnce(&mut Problems) -> Option<Job>,
) -> Result<Request> {
    let mut sink = None;
    let keys = |job: Option<&Job>, problems: &mut Problems| {
        let verify = connections::verifies(common, variables, &mut Problems::default());
        // A pipeline would start on an image that does not exist.
        sink = events::resolve(&flags.events, variables, verify, problems).filter(|_| job.is_some_and(Job::writes));
        signing::resolve(&flags.signing, job, variables, problems)
    };
    with_keys(keys, common, variables, job).map(|request| Request { sink, ..request })
}

fn resolve(
    common: &CommonFlags,
    variables: &Variables,
    job: impl FnOnce(&mut Problems) -> Option<Job>,
) -> Result<Request> {
    with_keys(|_, _| Signing::default(), common, variables, job)
}

fn with_keys(
    keys: impl FnOnce(Option<&Job>, &mut Problems) -> Signing,
    common: &CommonFlags,
    variables: &Variables,
    job: impl FnOnce(&mut Problems) -> Option<Job>,
) -> Result<Request> {
    let mut problems = Problems::default();
    let job = job(&mut problems);
    let stores = connections::resolve(common, variables, keys(job.as_ref(), &mut problems), &mut problems);
    if let Some(Job::Build(build)) = &job
        && let BundleSource::Maven(maven) = &build.source
    {
        for repository in maven.repositories.iter().filter(|repository| repository.url.scheme() != "file").take(1) {
            problems.check("the Maven repository", check_scheme(&repository.url, !stores.http.verify));
        }
    }
    let timeout =
        problems.parse(variables.or_flag("--timeout", &common.timeout, &["BUILD_TIMEOUT_IN_S"]), parse_seconds);
    variables.account_for_used()?;
    problems.finish(job.map(|job| Request {
        job,
        stores,
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
        cluster: None,
        digest_file: None,
        sink: None,
    }))
}
