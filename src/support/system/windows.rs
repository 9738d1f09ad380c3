//! Windows. What a name means is said in `unix`.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

/// Docker, podman and Java go by the profile, even where Git or a company has set `HOME`.
pub const HOME_VARIABLES: [&str; 2] = ["USERPROFILE", "HOME"];
pub const TEMPORARY_VARIABLE: &str = "TMP";
pub const BACKSLASH_ESCAPES: bool = false;
pub const PROGRAM_REMEDY: &str =
    "Check its path, or PATH. Before a script that is no .cmd or .bat file, name its interpreter.";
pub const LIMIT_REMEDIES: &[(i32, &str)] = &[];

/// The first thread may have as little as 1 MiB, where other systems give it 8.
pub fn with_usual_stack(main: fn() -> u8) -> u8 {
    match std::thread::Builder::new().stack_size(8 << 20).spawn(main) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => main(),
    }
}

/// Case means nothing in a variable's name here.
pub fn variable_names(name: String) -> Vec<String> {
    vec![name.to_ascii_uppercase(), name]
}

/// Asking also switches colours on, which a console starts without.
pub fn terminal_has_colour() -> bool {
    console::Term::stderr().features().colors_supported()
}

pub fn podman_login_file() -> Option<PathBuf> {
    None
}

/// Files have no modes, so those count that Linux could start. One that cannot be read fails later, with its cause.
pub fn is_executable(path: &Path, _: &Metadata) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
    start.starts_with(b"#!") || start == b"\x7fELF"
}

/// There is no such time, but a file that is written anew has another time of creation.
pub fn last_change(metadata: &Metadata) -> Option<std::time::SystemTime> {
    metadata.created().ok()
}

pub fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn symlink(_: &str, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A virus scanner opens every new file.
pub fn is_in_use(error: &io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
}

/// Not `PATHEXT`, whose other kinds only a shell can start. Nor the bare name: `docker` beside `docker.exe` is for WSL.
pub fn program_files(name: &str) -> Vec<String> {
    const ENDINGS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];
    if ENDINGS.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending)) {
        return vec![name.to_owned()];
    }
    ENDINGS.map(|ending| format!("{name}{ending}")).into()
}

pub fn keep_together(_: &mut Command) {}

/// No signal asks a program to end here, so there is no grace.
pub async fn end_with_descendants(child: Child, _: Duration) {
    let Some(id) = child.id() else { return };
    let mut command = Command::new("taskkill");
    command.args(["/F", "/T", "/PID", &id.to_string()]).stdout(Stdio::null()).stderr(Stdio::null());
    let _ = command.status().await;
}

pub async fn cancellation() {
    let (Ok(mut interrupt), Ok(mut pause), Ok(mut close)) = (ctrl_c(), ctrl_break(), ctrl_close()) else {
        return std::future::pending().await;
    };
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = pause.recv() => {}
        _ = close.recv() => {}
    }
}
