//! Runs a program of an unpacked image, with no daemon and no privilege, and keeps it from all that is ours.
//!
//! Only a process with one thread can enter a user namespace, so Architect starts itself anew to do that.

#[cfg(target_os = "linux")]
mod enter;
mod job;
#[cfg(target_os = "linux")]
mod network;

use std::io::Read;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::process::Command;

use super::error::{Result, failed};
use super::process::Running;
use super::spool::{Span, unwritable};
pub use job::{Confinement, SandboxJob};

pub const EXISTS: bool = cfg!(target_os = "linux");
/// The only argument that no user can mean.
const MARK: &str = "--internal-sandbox";
/// How much of the end of a program's output is kept.
const OUTPUT_BYTES: u64 = 16 * 1024;

pub struct Ended {
    /// `None` if it was ended for taking too long.
    pub status: Option<ExitStatus>,
    pub output: String,
}

pub async fn run(job: &SandboxJob, limit: Duration) -> Result<Ended> {
    let log = tempfile::tempfile().map_err(unwritable)?;
    // Else a process of the same user could read our variables and memory in /proc.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    let mut command = Command::new("/proc/self/exe");
    command.args([MARK, &serde_json::to_string(job).map_err(|error| failed!("{error}. Set another TMPDIR."))?]);
    command.env_clear().stdout(log.try_clone()?).stderr(log.try_clone()?);
    // It has nothing to clean up, and must not write to a directory that is being removed.
    let running = Running::start(&mut command, Duration::ZERO);
    let running = running.map_err(|error| failed!("cannot start /proc/self/exe: {error}. Mount /proc."))?;
    let status = tokio::time::timeout(limit, running.wait()).await.ok().transpose()?;
    let (whole, mut output) = (Span::whole(log)?, Vec::new());
    let size = whole.size().min(OUTPUT_BYTES);
    whole.part(whole.size() - size, size).unwrap_or(whole).reader().read_to_end(&mut output)?;
    Ok(Ended { status, output: String::from_utf8_lossy(&output).into_owned() })
}

/// The exit status, if this process is one that `run` has started.
pub fn serve() -> Option<u8> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == MARK)?;
    let job: SandboxJob = serde_json::from_str(arguments.next()?.to_str()?).ok()?;
    #[cfg(target_os = "linux")]
    let outcome = enter::run(&job);
    #[cfg(not(target_os = "linux"))]
    let outcome: Result<u8> = Err(failed!("{:?} takes Linux", job.confinement));
    Some(outcome.unwrap_or_else(|error| {
        eprintln!("{error}");
        job::UNAVAILABLE
    }))
}
