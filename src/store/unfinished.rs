//! Writes a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::support::{system, threads};

const PREFIX: &str = ".unfinished-";
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const IN_USE_PATIENCE: Duration = Duration::from_secs(5);

/// A new file in `directory`, with the usual permissions, that is removed unless it is given its real name.
///
/// Another thread fills it. The name stays with the caller, so that a cancelled build removes the file.
pub async fn write(
    directory: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()> + Send + 'static,
) -> io::Result<NamedTempFile> {
    let file = tempfile::Builder::new().prefix(PREFIX).make_in(directory, |path| File::create_new(path))?;
    let mut out = BufWriter::new(file.as_file().try_clone()?);
    threads::blocking(move || fill(&mut out).and_then(|()| out.into_inner()?.sync_all())).await?;
    Ok(file)
}

/// Gives the file its real name, in place of any other file. Not `persist`, which on Windows cannot replace an open one.
pub async fn put_in_place(file: NamedTempFile, target: &Path) -> io::Result<()> {
    let (mut path, began) = (file.into_temp_path(), Instant::now());
    while let Err(error) = fs::rename(&path, target) {
        if !system::is_in_use(&error) || began.elapsed() > IN_USE_PATIENCE {
            return Err(error);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    path.disable_cleanup(true);
    Ok(())
}

/// A build that was killed outright leaves the file that it was writing.
pub fn clear_abandoned(directory: &Path) {
    for entry in directory.read_dir().into_iter().flatten().flatten() {
        let idle = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && idle > Some(ABANDONED_AFTER) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
