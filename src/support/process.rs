//! Finds another program as a shell would, and runs it so that it does not outlive the work that started it.

use std::path::{self, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::{env, io};

use tokio::process::{Child, Command};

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

/// Dropped by a timeout or a signal, it ends the command and all that the command has started.
pub struct Running(Child);

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        system::keep_together(command);
        command.stdin(Stdio::null()).kill_on_drop(true).spawn().map(Self)
    }

    pub async fn wait(mut self) -> io::Result<ExitStatus> {
        self.0.wait().await
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        system::end_with_descendants(&mut self.0);
    }
}
