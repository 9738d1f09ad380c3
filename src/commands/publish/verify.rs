//! Runs the user's own test of an image that is in the store and has no tag yet.

use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::process::{Child, Command};

use crate::image::{ImageName, Published};
use crate::store::Store;
use crate::support::error::{Result, failed, input};
use crate::support::log::step;

/// How long a command that is given up gets to clean up.
const GRACE: Duration = Duration::from_secs(3);

pub struct Verifier {
    pub program: String,
    pub arguments: Vec<String>,
}

impl Verifier {
    pub async fn run(&self, target: &Store, image: &Published) -> Result<()> {
        let (program, digest) = (&self.program, Some(image.top.digest.clone()));
        let name = ImageName { location: target.location.clone(), tag: None, digest };
        if target.is_dry() {
            step!("A real run would now verify the image with {program}");
            return Ok(());
        }
        target.put_manifest(&image.top, None).await?;
        step!("Verifying {name}");
        let mut command = Command::new(program);
        command.args(&self.arguments).env("ARCHITECT_IMAGE", name.to_string());
        command.stdin(Stdio::null()).stdout(io::stderr()).kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        let child = command.spawn().map_err(|error| {
            input!("cannot run {program} for --verify: {error}. Check its path, its mode and its first line.")
        })?;
        let status = Running(child).0.wait().await?;
        if !status.success() {
            return Err(failed!("{program} rejected {name} ({status}), so it got no tag."));
        }
        Ok(())
    }
}

/// Dropped by a timeout or a signal, it ends the command and all that the command has started.
struct Running(Child);

#[cfg(unix)]
impl Drop for Running {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};

        let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) else { return };
        let _ = kill_process_group(group, Signal::TERM);
        let began = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) && began.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(10));
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
}
