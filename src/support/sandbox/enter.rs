//! Confines this process, and then starts the job's program.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    path_beneath_rules,
};
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::unistd::{self, Gid, Uid};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::job::{Confinement, SandboxJob};
use super::network;
use crate::support::error::{Result, failed};

const NOBODY: u32 = 65534;

pub fn run(job: &SandboxJob) -> Result<u8> {
    confine(job)?;
    let Some((program, arguments)) = job.command.split_first() else { return Ok(0) };
    // Not `exec`, since only a child enters the new namespace of processes. All in there end with that child.
    let status = Command::new(program).args(arguments).envs(job.environment.iter().cloned()).status();
    let status = status.map_err(|error| match error.kind() {
        io::ErrorKind::PermissionDenied => failed!("cannot start it: {error}. Set a TMPDIR that is not noexec"),
        _ => failed!("cannot start it: {error}"),
    })?;
    if let Some(signal) = status.signal() {
        eprintln!("it was ended by signal {signal}, perhaps for lack of memory");
    } else if let Some(code) = status.code().filter(|code| *code != 0 && job.is_offline) {
        eprintln!("it ended with status {code}");
    }
    Ok(u8::from(!status.success()))
}

fn confine(job: &SandboxJob) -> io::Result<()> {
    close_inherited_files()?;
    prctl::set_no_new_privs()?;
    for (resource, most) in [(Resource::Core, 0), (Resource::Fsize, job.file_bytes)] {
        let most = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    std::env::set_current_dir(&job.directory)?;
    let apart =
        CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWIPC | CloneFlags::CLONE_NEWUTS;
    match job.confinement {
        // No user is mapped, so the program starts without the capabilities that could undo this.
        Confinement::Namespaces => {
            unshare(CloneFlags::CLONE_NEWUSER | apart)?;
            go_offline(job, true)?;
            std::os::unix::fs::chroot(&job.root)
        }
        Confinement::Chroot => {
            // Root in a container may seldom do this.
            go_offline(job, unshare(apart).is_ok())?;
            std::os::unix::fs::chroot(&job.root)?;
            unistd::setgroups(&[])?;
            unistd::setgid(Gid::from_raw(NOBODY))?;
            Ok(unistd::setuid(Uid::from_raw(NOBODY))?)
        }
        Confinement::Landlock => match landlock(job).map_err(io::Error::other)? {
            RulesetStatus::NotEnforced => Err(io::Error::other("this kernel has no Landlock")),
            RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced => Ok(()),
        },
        Confinement::None => Ok(()),
    }
}

fn go_offline(job: &SandboxJob, has_namespaces: bool) -> io::Result<()> {
    match (job.is_offline, has_namespaces) {
        (false, _) => Ok(()),
        (true, true) => network::raise_loopback().and_then(|()| Ok(unistd::sethostname("localhost")?)),
        (true, false) => network::forbid_sockets().map_err(io::Error::other),
    }
}

/// Whoever started Architect may have handed it a key as an open file.
fn close_inherited_files() -> io::Result<()> {
    let names: Vec<_> = std::fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name()).collect();
    for file in names.iter().filter_map(|name| name.to_str()?.parse::<i32>().ok()).filter(|file| *file > 2) {
        // One of them was the listing's own.
        let _ = unistd::close(file);
    }
    Ok(())
}

/// An older kernel enforces as much of this as it knows.
fn landlock(job: &SandboxJob) -> Result<RulesetStatus, RulesetError> {
    let abi = ABI::V10;
    let rules = Ruleset::default().handle_access(AccessFs::from_all(abi))?.handle_access(AccessNet::from_all(abi))?;
    let rules = rules.scope(Scope::from_all(abi))?.create()?;
    let rules = rules.add_rules(path_beneath_rules([&job.root], AccessFs::from_read(abi)))?;
    let writing = AccessFs::from_file(abi) | AccessFs::MakeReg | AccessFs::RemoveFile;
    Ok(rules.add_rules(path_beneath_rules([&job.writable], writing))?.restrict_self()?.ruleset)
}
