//! Linux and macOS.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::select_all;
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tokio::process::{Child, Command};
use tokio::signal::unix::{SignalKind, signal};

/// The first of these that is set names the home directory.
pub const HOME_VARIABLES: [&str; 2] = ["HOME", "USERPROFILE"];
pub const TEMPORARY_VARIABLE: &str = "TMPDIR";
/// In a command that a user writes.
pub const BACKSLASH_ESCAPES: bool = true;
pub const PROGRAM_REMEDY: &str = "Check its path, or PATH.";
/// Errors that have no `ErrorKind`.
pub const LIMIT_REMEDIES: &[(i32, &str)] = &[
    (libc::EMFILE, "Raise the limit on open files (ulimit -n)."),
    (libc::ENFILE, "Close other programs, or raise the system's limit on open files."),
];

pub fn with_usual_stack(main: fn() -> u8) -> u8 {
    main()
}

/// The names under which a variable is found.
pub fn variable_names(name: String) -> Vec<String> {
    vec![name]
}

pub fn terminal_has_colour() -> bool {
    true
}

/// Where podman keeps logins for a user who has no session.
pub fn podman_login_file() -> Option<PathBuf> {
    Some(format!("/run/containers/{}/auth.json", geteuid().as_raw()).into())
}

pub fn is_executable(_: &Path, metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}

/// Which file it is, and when it was last touched. Unlike the time of modification, no program can set this back.
pub fn last_change(metadata: &Metadata) -> (u64, i64, i64) {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

pub fn set_mode(place: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(place, PermissionsExt::from_mode(mode))
}

pub fn symlink(target: &str, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Whether a rename failed only because another program has one of the files open.
pub fn is_in_use(_: &io::Error) -> bool {
    false
}

/// The files that a program's name can mean, in order.
pub fn program_files(name: &str) -> Vec<String> {
    vec![name.to_owned()]
}

/// Lets `end_with_descendants` find all that the command starts.
pub fn keep_together(command: &mut Command) {
    command.process_group(0);
}

/// The first signal is sent at once. The future sends the last one.
pub fn end_with_descendants(mut child: Child, grace: Duration) -> impl Future<Output = ()> {
    let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    let send = move |signal| group.map(|group| kill_process_group(group, signal));
    send(if grace.is_zero() { Signal::KILL } else { Signal::TERM });
    async move {
        let _ = tokio::time::timeout(grace, child.wait()).await;
        send(Signal::KILL);
    }
}

/// Ends when this process is asked to stop.
pub async fn cancellation() {
    // Once this is caught, a write past `ulimit -f` fails as one to a full disk does. Tokio never removes a handler.
    let _ = signal(SignalKind::from_raw(libc::SIGXFSZ));
    let kinds = [SignalKind::terminate(), SignalKind::interrupt()].into_iter();
    let kinds = kinds.chain(would_end_on_hangup().then(SignalKind::hangup));
    let mut signals: Vec<_> = kinds.filter_map(|kind| signal(kind).ok()).collect();
    if signals.is_empty() {
        return std::future::pending().await;
    }
    select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
}

/// Catching HUP would undo `nohup`, so it is left alone unless the system says that it is not ignored. Only Linux does.
fn would_end_on_hangup() -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (libc::SIGHUP - 1)) == 0)
}
