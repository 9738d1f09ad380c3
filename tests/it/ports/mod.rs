//! The binaries for other systems. `scripts/test-ports.sh` builds them, prepares Wine and runs these tests.

mod images;
mod macos;
mod windows;

use crate::support::*;
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq)]
enum System {
    Here,
    Arm,
    Windows,
}

impl System {
    fn architect(self, args: &[&str]) -> Architect {
        let command = match self {
            Self::Here => architect(args),
            Self::Arm => Architect::through(tool("qemu-aarch64")).arg(prepared("ARCHITECT_ARM")).args(args),
            Self::Windows => Architect::through(tool("wine"))
                .env("WINEPREFIX", prepared("WINEPREFIX"))
                // Debian's Wine keeps its server's socket there.
                .env("TMPDIR", std::env::temp_dir())
                .env("WINEDEBUG", "-all")
                .env("LC_ALL", "C.UTF-8")
                .arg(prepared("ARCHITECT_WINDOWS"))
                .args(args),
        };
        command.env("SOURCE_DATE_EPOCH", "1700000000")
    }

    /// A path of this machine as that system's user writes it.
    fn path(self, path: &str) -> String {
        if self == Self::Windows { format!("Z:{}", path.replace('/', "\\")) } else { path.to_owned() }
    }

    fn build(self, file: &str, base: &str, output: &str) -> Architect {
        self.architect(&["build", "--file", &self.path(file), "--from", base, "--output", output])
            .env("VERSION", "1.2.3")
    }
}

fn prepared(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: run `make test-ports`"))
}

fn wine(program: &str) -> Command {
    let mut command = tool("wine");
    command.env("WINEDEBUG", "-all").arg(program);
    command
}
