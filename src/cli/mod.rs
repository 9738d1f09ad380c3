//! The edge of the program: reads the arguments and the environment, runs one job, and prints its result or error.

mod arguments;
mod output;
#[cfg(test)]
mod reference;
mod request;
mod signals;

use std::io::{self, Write};

use clap::{CommandFactory, Parser};

use crate::commands;
use crate::commands::timeout::within;
use crate::input::metadata;
use crate::store::Stores;
use crate::support::error::{Error, Result, failed};
use crate::support::log::{self, Level};
use arguments::{Arguments, Command, CommonFlags};
use output::{Report, build_status};
use request::{Job, Request, Variables};

/// Returns the exit status.
pub fn run() -> u8 {
    let Arguments { command, common } = Arguments::parse();
    let environment = Variables::from_process();
    let in_pod = command.is_none() && environment.get("BUILD").is_some();
    execute(command, &common, &environment).unwrap_or_else(|error| {
        start_log(&common, &environment);
        log::write(Level::Error, format_args!("{error}"));
        if in_pod {
            build_status::write_termination_log(&error);
        }
        error.exit_status()
    })
}

fn execute(command: Option<Command>, common: &CommonFlags, environment: &Variables) -> Result<u8> {
    let build = match &command {
        Some(Command::Bc(flags)) => Some(request::openshift::CustomBuild::from_file(flags, environment)?),
        None => environment
            .get("BUILD")
            .map(|json| request::openshift::CustomBuild::in_pod(json, environment))
            .transpose()?,
        Some(_) => None,
    };
    start_log(common, build.as_ref().map_or(environment, |build| &build.variables));
    let request = match (command, build) {
        (_, Some(build)) => request::from_openshift(&build, common, environment),
        (Some(Command::Build(flags)), _) => request::build(&flags, common, environment),
        (Some(Command::Retag(flags)), _) => request::retag(&flags, common, environment),
        (Some(Command::Rebase(flags)), _) => request::rebase(&flags, common, environment),
        (Some(Command::Inspect { image }), _) => request::inspect(&image, common, environment),
        (Some(Command::Check(flags)), _) => {
            return show(&Report::Check(commands::check::check(&flags.bundle, flags.technology)?), common);
        }
        (Some(Command::Schema), _) => return print(&format!("{:#}\n", metadata::schema())).map(|()| 0),
        (Some(Command::Completions { shell }), _) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "architect", &mut script);
            return print(&String::from_utf8_lossy(&script)).map(|()| 0);
        }
        (None | Some(Command::Bc(_)), None) => {
            return print(&Arguments::command().render_long_help().to_string()).map(|()| 0);
        }
    }?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(signals::unless_cancelled(perform(request)));
    // Threads that still hash or wait for stdin hold nothing that needs cleaning up.
    runtime.shutdown_background();
    show(&outcome?, common)
}

async fn perform(request: Request) -> Result<Report> {
    let Request { job, stores, timeout, cluster } = request;
    let stores = Stores::new(stores)?;
    let report = match job {
        Job::Build(build) => within(timeout, commands::build::build(&stores, &build)).await?,
        Job::Retag(retag) => within(timeout, commands::retag::retag(&stores, &retag)).await?,
        Job::Rebase(fleet) => return Ok(Report::Fleet(commands::rebase::rebase_all(&stores, &fleet, timeout).await)),
        Job::Inspect(image) => {
            return within(timeout, commands::inspect::inspect(&stores, &image))
                .await
                .map(Box::new)
                .map(Report::Inspection);
        }
    };
    if let Some(cluster) = cluster {
        build_status::report_digest(&stores.client, &cluster, &report.digest).await;
    }
    Ok(Report::Image(Box::new(report)))
}

fn start_log(common: &CommonFlags, variables: &Variables) {
    let debug = variables.get("DEBUG").is_some_and(|value| request::parse_switch(value).unwrap_or(true));
    let level = if common.quiet {
        Level::Warning
    } else if common.verbose || debug {
        Level::Detail
    } else {
        Level::Step
    };
    log::start(level, variables.get("NO_COLOR").is_none());
}

fn show(report: &Report, common: &CommonFlags) -> Result<u8> {
    print(&if common.json {
        format!("{:#}\n", serde_json::json!(report))
    } else {
        log::printable("", &report.to_string())
    })?;
    Ok(report.exit_status())
}

fn print(text: &str) -> Result<(), Error> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(failed!("cannot write the result: {error}")),
        _ => Ok(()),
    }
}
