//! Finds another program as a shell would, and runs it so that it does not outlive the work that started it.

use std::path::{self, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, io, mem};

use futures_util::future::join_all;
use tokio::process::{Child, Command};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::system;

/// `name` is a path, or is looked for on `PATH`.
pub fn find(name: &str) -> Option<PathBuf> {
    let files = system::program_files(name);
    let directories = match name.contains(path::is_separator) {
        true => vec![PathBuf::new()],
        false => env::split_paths(&env::var_os("PATH")?).collect(),
    };
    let mut places = directories.iter().flat_map(|directory| files.iter().map(|file| directory.join(file)));
    places.find(|place| place.is_file())
}

/// What to start for `name`. By itself, Windows would look only for an `.exe`.
pub fn complete(name: &str) -> String {
    let found = find(name).filter(|found| !found.ends_with(name)).and_then(|found| path::absolute(found).ok());
    found.and_then(|found| found.into_os_string().into_string().ok()).unwrap_or_else(|| name.to_owned())
}

/// Dropped by a timeout or a signal, it ends the command and all that the command has started. That takes place in the
/// background, so the graces of many commands run side by side, and no other work waits for them.
pub struct Running {
    /// Present until it is dropped.
    child: Option<Child>,
    grace: Duration,
}

/// The commands that were given up, and may still be cleaning up.
static ENDING: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

impl Running {
    /// `grace` is how long the command gets to clean up, if it is given up.
    pub fn start(command: &mut Command, grace: Duration) -> io::Result<Self> {
        system::keep_together(command);
        Ok(Self { child: Some(command.stdin(Stdio::null()).kill_on_drop(true).spawn()?), grace })
    }

    pub async fn wait(mut self) -> io::Result<ExitStatus> {
        self.child.as_mut().ok_or(io::ErrorKind::NotFound)?.wait().await
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let Some(child) = self.child.take().filter(|child| child.id().is_some()) else { return };
        let Ok(runtime) = Handle::try_current() else { return };
        let task = runtime.spawn(system::end_with_descendants(child, self.grace));
        let mut ending = ENDING.lock().unwrap_or_else(PoisonError::into_inner);
        ending.retain(|task| !task.is_finished());
        ending.push(task);
    }
}

/// Waits for the commands that were given up, which takes one grace at most.
pub async fn all_ended() {
    let ending = mem::take(&mut *ENDING.lock().unwrap_or_else(PoisonError::into_inner));
    join_all(ending).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn other_work_goes_on_during_a_commands_grace() {
        let directory = tempfile::tempdir().unwrap();
        let start = |script: &str| {
            let mut shell = Command::new("sh");
            Running::start(shell.args(["-c", script]).current_dir(&directory), Duration::from_secs(60)).unwrap()
        };
        let stubborn = start("trap '' TERM; : >ready; until [ -e other ]; do sleep 0.05; done; : >cleaned");
        start("until [ -e ready ]; do sleep 0.05; done").wait().await.unwrap();
        drop(stubborn);
        start(": >other").wait().await.unwrap();
        all_ended().await;
        assert!(directory.path().join("cleaned").exists());
    }
}
