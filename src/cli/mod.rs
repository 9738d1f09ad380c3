//! The edge of the program: reads the arguments and the environment, runs one job, and prints its result or error.

mod arguments;
mod config;
mod output;
mod perform;
#[cfg(test)]
mod reference;
mod request;
mod signals;

use std::cell::Cell;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use clap::{CommandFactory, Parser};

use crate::commands;
use crate::commands::check::CheckSubject;
use crate::fleet::events::Events;
use crate::input::metadata;
use crate::support::error::{Error, Result, failed};
use crate::support::log::{self, Level};
use crate::support::{key_text, limits, process, spool, stderr, text, threads};
use arguments::{Arguments, Command, CommonFlags};
use output::{Report, build_status};
use perform::{perform, perform_groups};
use request::{Request, Variables};
use signals::Cancellation;

/// What is left to do once the arguments, and the files that they name, are read.
enum Task {
    Perform(Box<Request>),
    /// One for each group of a config file, with its line.
    PerformGroups(Vec<(usize, Request)>),
    Check(Box<CheckSubject>),
    Print(String),
}

/// Returns the exit status.
pub fn run() -> u8 {
    // Before the parser, which quotes what it refuses.
    if let Some(place) = std::env::args_os().position(|word| holds_key(&word.to_string_lossy())) {
        let error = request::pasted_key(&format!("argument {place}"));
        log::start(Level::Error, false);
        log::write(Level::Error, format_args!("{error}"));
        return error.exit_status();
    }
    let Arguments { command, common } = Arguments::parse();
    let (common, environment) = (Arc::new(common), Variables::from_process());
    let in_pod = command.is_none() && environment.get("BUILD").is_some();
    let fail = |error: Error| {
        start_log(&common, &environment);
        log::write(Level::Error, format_args!("{error}"));
        if in_pod {
            build_status::write_termination_log(&error);
        }
        error.exit_status()
    };
    until_done(async |events, timeout| execute(command, &common, &environment, events, timeout).await, fail)
}

fn holds_key(argument: &str) -> bool {
    let value = argument.strip_prefix("--").and_then(|flag| flag.split_once('='));
    key_text::is_pasted(value.map_or(argument, |(_, value)| value))
}

/// `work` notes the run's timeout once it knows it. `fail` reports an error, and gives the exit status.
fn until_done(work: impl AsyncFnOnce(&Events, &Cell<Duration>) -> Result<u8>, fail: impl FnOnce(Error) -> u8) -> u8 {
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return fail(failed!("cannot start: {error}. {}", spool::remedy(&error, "Try again."))),
    };
    stderr::detach();
    let status = runtime.block_on(async {
        let (cancellation, timeout) = (Cancellation::new(), Cell::default());
        let outcome = Events::beside(async |events| cancellation.stops(work(events, &timeout)).await).await;
        let status = outcome.unwrap_or_else(fail);
        let last_lines = stderr::caught_up(limits::LOG_PATIENCE.max(timeout.get()));
        tokio::join!(process::all_ended(), cancellation.hurries(last_lines));
        status
    });
    // Threads that still hash or wait for a pipe hold nothing that needs cleaning up.
    runtime.shutdown_background();
    status
}

/// Whatever may wait for a pipe runs on another thread, so that this one sees a signal.
async fn execute(
    command: Option<Command>,
    common: &Arc<CommonFlags>,
    environment: &Variables,
    events: &Events,
    timeout: &Cell<Duration>,
) -> Result<u8> {
    let (flags, variables) = (Arc::clone(common), environment.clone());
    let report = match threads::compute(move || prepare(command, &flags, &variables)).await? {
        Task::Perform(request) => {
            timeout.set(request.timeout);
            perform(*request, events).await?
        }
        Task::PerformGroups(requests) => perform_groups(requests, events).await,
        Task::Check(subject) => Report::Check(threads::compute(move || commands::check::check(&subject)).await?),
        Task::Print(text) => return print(text).await.map(|()| 0),
    };
    let status = report.exit_status();
    if common.json {
        // As one text, the report of a large fleet would take more memory than all else.
        print_with(move |out| {
            serde_json::to_writer_pretty(&mut *out, &report).map_err(io::Error::from).and_then(|()| writeln!(out))
        })
        .await?;
    } else {
        print(log::printable("", &report.to_string())).await?;
    }
    Ok(status)
}

fn prepare(command: Option<Command>, common: &CommonFlags, environment: &Variables) -> Result<Task> {
    let build = match &command {
        Some(Command::Bc(flags)) => Some(request::openshift::CustomBuild::from_file(flags, environment)?),
        None => environment
            .get("BUILD")
            .map(|json| request::openshift::CustomBuild::in_pod(json, environment))
            .transpose()?,
        Some(_) => None,
    };
    start_log(common, build.as_ref().map_or(environment, |build| &build.variables));
    if let Some(Command::Build(flags)) = &command {
        let names_artifact = ["GROUP_ID", "RETAG_WITH"]
            .iter()
            .any(|name| environment.values.get(*name).is_some_and(|it| !it.trim().is_empty()));
        let Arguments { command, common } = config::build(flags, &Vec::from_iter(std::env::args_os()), names_artifact)?;
        return task(command, None, &common, environment);
    }
    if let Some(path) = command.as_ref().and_then(config::path) {
        return prepare_groups(path, environment);
    }
    task(command, build, common, environment)
}

/// Every group is checked before the first one runs.
fn prepare_groups(path: &Path, environment: &Variables) -> Result<Task> {
    let mut requests = Vec::new();
    for (line, Arguments { command, common }) in config::groups(path, &Vec::from_iter(std::env::args_os()))? {
        let task = task(command, None, &common, environment);
        if let Task::Perform(request) =
            task.map_err(|it| it.context(format_args!("{}, the group at line {line}", path.display())))?
        {
            requests.push((line, *request));
        }
    }
    Ok(Task::PerformGroups(requests))
}

fn task(
    command: Option<Command>,
    build: Option<request::openshift::CustomBuild>,
    common: &CommonFlags,
    environment: &Variables,
) -> Result<Task> {
    let request = match (command, build) {
        (_, Some(build)) => request::from_openshift(&build, common, environment),
        (Some(Command::Build(flags)), _) => request::build(&flags, common, environment),
        (Some(Command::Retag(flags)), _) => request::retag(&flags, common, environment),
        (Some(Command::Rebase(flags)), _) => request::rebase(&flags, common, environment),
        (Some(Command::Promote(flags)), _) => request::promote(&flags, common, environment),
        (Some(Command::Withdraw(flags)), _) => request::withdraw(&flags, common, environment),
        (Some(Command::Status(flags)), _) => request::status(&flags, common, environment),
        (Some(Command::Find(flags)), _) => request::find(&flags, common, environment),
        (Some(Command::Audit(flags)), _) => request::audit(&flags, common, environment),
        (Some(Command::Inspect(flags)), _) => request::inspect(&flags, common, environment),
        (Some(Command::Check(flags)), _) if flags.from.is_none() => {
            return request::check_offline(&flags).map(Box::new).map(Task::Check);
        }
        (Some(Command::Check(flags)), _) => request::check(&flags, common, environment),
        (Some(Command::CheckBase(flags)), _) => request::check_base(&flags, common, environment),
        (Some(Command::Schema { file }), _) => {
            let schema = if file == "config" { config::schema() } else { metadata::schema() };
            return Ok(Task::Print(format!("{schema:#}\n")));
        }
        (Some(Command::Completions { shell }), _) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "architect", &mut script);
            return Ok(Task::Print(String::from_utf8_lossy(&script).into_owned()));
        }
        (None | Some(Command::Bc(_)), None) => {
            return Ok(Task::Print(Arguments::command().render_long_help().to_string()));
        }
    };
    request.map(Box::new).map(Task::Perform)
}

fn start_log(common: &CommonFlags, variables: &Variables) {
    let debug = variables.get("DEBUG").is_some_and(|value| text::parse_switch(value).unwrap_or(true));
    let level = if common.quiet {
        Level::Warning
    } else if common.verbose || debug {
        Level::Detail
    } else {
        Level::Step
    };
    log::start(level, variables.get("NO_COLOR").is_none());
}

async fn print(text: String) -> Result<()> {
    print_with(move |out| out.write_all(text.as_bytes())).await
}

async fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static) -> Result<()> {
    let mut out = BufWriter::new(io::stdout());
    let write = move || match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(failed!("cannot write the result: {error}. {}", spool::remedy(&error, "Check where stdout goes.")))
        }
        _ => Ok(()),
    };
    stderr::keep_order().await;
    // Not `threads::compute`, where a job that was given up may still hold the only turn.
    threads::blocking(write).await
}
