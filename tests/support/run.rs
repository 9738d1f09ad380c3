//! Runs the real binary with a cleared environment, an empty home and a temporary directory of its own.

use super::tools::{Daemon, Scratch, output_of, tool_path, wait_for};
use serde_json::Value;
use std::ffi::OsStr;
use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

pub const BINARY: &str = env!("CARGO_BIN_EXE_architect");

pub fn architect<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Architect {
    Architect::through(Command::new(BINARY)).args(args)
}

#[must_use]
pub struct Architect {
    command: Command,
    stdin: Option<Vec<u8>>,
    scratch: Scratch,
}

impl Architect {
    /// For a command that ends by running [`BINARY`] with the arguments that follow.
    pub fn through(mut command: Command) -> Self {
        let scratch = Scratch::new();
        command.env_clear().env("HOME", scratch.dir("home")).env("TMPDIR", scratch.dir("tmp"));
        command.current_dir(scratch.dir("work"));
        Self { command, stdin: None, scratch }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn current_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(dir);
        self
    }

    /// Sent through a pipe.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(bytes.into());
        self
    }

    pub fn home_file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.scratch.write(&format!("home/{name}"), content);
        self
    }

    /// Writes `~/.docker/config.json`.
    pub fn docker_config(self, config: &Value) -> Self {
        self.home_file(".docker/config.json", config.to_string())
    }

    pub fn spawn(mut self) -> Running {
        let file = |name| File::create(self.scratch.path(name)).unwrap();
        self.command.stdout(file("stdout")).stderr(file("stderr"));
        self.command.stdin(if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() });
        let mut child = self.command.spawn().unwrap();
        if let (Some(mut pipe), Some(bytes)) = (child.stdin.take(), self.stdin) {
            std::thread::spawn(move || pipe.write_all(&bytes));
        }
        Running { child: Daemon(child), scratch: self.scratch }
    }

    #[track_caller]
    pub fn run(self) -> Outcome {
        self.spawn().wait()
    }

    /// Runs, and asserts status 0.
    #[track_caller]
    pub fn ok(self) -> Outcome {
        self.run().ok()
    }

    /// Runs with `--json`, asserts status 0, and gives the report.
    #[track_caller]
    pub fn json(self) -> Value {
        self.arg("--json").ok().json()
    }

    /// Runs, and asserts the status and that stderr holds each of `words`.
    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) -> Outcome {
        self.run().fails(status, words)
    }
}

pub struct Running {
    child: Daemon,
    scratch: Scratch,
}

impl Running {
    pub fn stderr(&self) -> String {
        self.scratch.read("stderr")
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.0.try_wait().unwrap().is_some()
    }

    /// Sends a signal such as `TERM`.
    pub fn signal(&self, name: &str) {
        output_of(Command::new(tool_path("sh")).args(["-c", &format!("kill -{name} {}", self.child.0.id())]));
    }

    pub fn kill(&mut self) {
        self.child.0.kill().unwrap();
    }

    /// Waits for the end. No run may panic or leave a temporary file.
    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        let status = wait_for("architect to end", || self.child.0.try_wait().unwrap()).code();
        let outcome = Outcome { status, stdout: self.scratch.read("stdout"), stderr: self.stderr() };
        assert!(!outcome.stderr.contains("panicked at"), "{outcome}");
        let left: Vec<_> = fs::read_dir(self.scratch.path("tmp")).unwrap().collect();
        assert!(left.is_empty() || status.is_none(), "temporary files were left: {left:?}\n{outcome}");
        outcome
    }
}

pub struct Outcome {
    /// `None` when a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.fails(0, &[])
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self.says(words)
    }

    /// Asserts that stderr holds each of `words`, in any letter case.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.to_lowercase().contains(&word.to_lowercase()), "stderr lacks {word:?}: {self}");
        }
        self
    }

    /// Asserts that neither stream holds any of `words`.
    #[track_caller]
    pub fn hides(self, words: &[&str]) -> Self {
        for word in words {
            assert!(!self.stdout.contains(word) && !self.stderr.contains(word), "the output shows {word:?}: {self}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("stdout is not JSON ({error}): {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "status {:?}\n--- stdout\n{}--- stderr\n{}", self.status, self.stdout, self.stderr)
    }
}
