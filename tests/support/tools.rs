//! Other programs, scratch directories, ports and waiting.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::net::{TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Far beyond what anything takes, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(300);

pub fn tools_dir() -> PathBuf {
    match env::var_os("ARCHITECT_TOOLS") {
        Some(dir) => dir.into(),
        None => Path::new(&env::var_os("HOME").expect("HOME is set")).join(".cache/architect-tools"),
    }
}

/// Where a program is. A missing one fails the test by name.
pub fn tool_path(name: &str) -> PathBuf {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain([tools_dir().join("bin"), "/usr/sbin".into(), "/sbin".into()])
        .map(|dir| dir.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("the program `{name}` is missing: run `scripts/install-tools.sh test`"))
}

pub fn tool(name: &str) -> Command {
    Command::new(tool_path(name))
}

/// The prefix that holds `bin/java` of JDK 8, 11, 17, 21 or 25.
pub fn jdk(version: u32) -> PathBuf {
    let prefix = tools_dir().join(format!("jdk-{version}"));
    assert!(prefix.join("bin/java").exists(), "JDK {version} is missing: run `scripts/install-tools.sh test`");
    prefix
}

/// Runs a command that must succeed, and gives its standard output.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{stdout}\n{stderr}", output.status);
    stdout
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
}

/// A loopback port for another program to listen on.
///
/// It lies below the range that the kernel hands to clients, and a UDP socket of the same number keeps other test
/// processes off it until long after the program has started.
pub fn free_port() -> u16 {
    static TURN: AtomicU32 = AtomicU32::new(0);
    static CLAIMS: Mutex<VecDeque<UdpSocket>> = Mutex::new(VecDeque::new());
    loop {
        let turn = std::process::id().wrapping_mul(997).wrapping_add(TURN.fetch_add(1, Ordering::Relaxed));
        let port = 12_000 + (turn % 20_000) as u16;
        let Ok(claim) = UdpSocket::bind(("127.0.0.1", port)) else { continue };
        // Binding to see would race with a fork elsewhere in this process, which holds the socket for a moment.
        if TcpStream::connect(("127.0.0.1", port)).is_err() {
            let mut claims = CLAIMS.lock().unwrap();
            claims.push_front(claim);
            claims.truncate(64);
            return port;
        }
    }
}

/// A temporary directory that any user may enter. Paths come as text, ready for a command line.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self::under(&env::temp_dir())
    }

    /// For what is synced to disk at every write. Containers often have a `/dev/shm` that is too small for it.
    pub fn in_memory() -> Self {
        static IS_ROOMY: LazyLock<bool> = LazyLock::new(|| {
            let report = tool("df").args(["--output=avail", "--block-size=1G", "/dev/shm"]).output().unwrap().stdout;
            String::from_utf8_lossy(&report).split_whitespace().any(|word| word.parse().is_ok_and(|free: u32| free > 4))
        });
        if *IS_ROOMY { Self::under(Path::new("/dev/shm")) } else { Self::new() }
    }

    fn under(parent: &Path) -> Self {
        let dir = tempfile::Builder::new().prefix("architect-test-").tempdir_in(parent).unwrap();
        fs::set_permissions(dir.path(), fs::Permissions::from_mode(0o755)).unwrap();
        Self(dir)
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> String {
        self.root().join(name).to_str().unwrap().to_owned()
    }

    pub fn dir(&self, name: &str) -> String {
        fs::create_dir_all(self.path(name)).unwrap();
        self.path(name)
    }

    /// Writes a file, with its parents, and gives its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))).into()
    }
}

/// A child process that is killed when dropped.
pub struct Daemon(pub Child);

impl Daemon {
    /// Starts a server and waits until it accepts connections.
    pub fn listening(command: &mut Command, port: u16, log: &str) -> Self {
        let file = File::create(log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        let mut daemon = Self(child);
        wait_for("a server to listen", || {
            if let Some(status) = daemon.0.try_wait().unwrap() {
                panic!("{command:?} ended with {status}:\n{}", fs::read_to_string(log).unwrap());
            }
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
