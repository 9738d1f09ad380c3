//! Real applications answer in an image as they do under their own launcher on the same base.
//!
//! `testdata/applications/build.sh` makes the frameworks' samples. `make test-corpus` runs the ignored tests too.

mod agents;
pub mod bases;
mod finished;
mod frameworks;
mod options;
pub mod sboms;

use crate::support::http::Request;
use crate::support::podman::{Container, Pulled, Run};
use crate::support::tools::tools_dir;
use crate::support::*;
use bases::{JavaBase, TEMURIN};
use std::path::Path;

/// A file or a directory that the install step has put among the tools.
pub fn installed(path: &str) -> String {
    let path = tools_dir().join(path);
    assert!(path.exists(), "{} is missing: run `scripts/install-tools.sh test corpus`", path.display());
    path.to_str().unwrap().to_owned()
}

/// What Maven has made of a sample.
fn sample(name: &str, path: &str) -> String {
    installed(&format!("applications/{name}/target/{path}"))
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Platform {
    /// An arbitrary UID, and a read-only root.
    OpenShift,
    /// The image's own user, and a writable root.
    Docker,
}

impl Platform {
    fn run(self, image: &Pulled) -> Run {
        let run = image.run().flag("--memory=1g").env("shop.variable", "set");
        // The compiler would take more time than these short runs.
        let run = run.env("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dshop.option=given");
        if self == Self::Docker { run.flag("--user=").flag("--read-only=false") } else { run }
    }
}

/// One application, and the two ways to start it.
struct Trial<'a> {
    base: &'a JavaBase,
    artifact: String,
    flags: Vec<&'a str>,
    /// What is mounted for its own launcher, and where.
    mount: (String, &'a str),
    command: Vec<String>,
}

impl<'a> Trial<'a> {
    /// For an artifact whose own start is `command`, with `directory` at `/app`.
    fn new(artifact: &str, directory: &str, command: &str) -> Self {
        let command = command.split(' ').map(str::to_owned).collect();
        Self {
            base: &TEMURIN,
            artifact: artifact.into(),
            flags: Vec::new(),
            mount: (directory.into(), "/app"),
            command,
        }
    }

    fn of_jar(jar: &str) -> Self {
        let (directory, name) = jar.rsplit_once('/').unwrap();
        Self::new(jar, directory, &format!("java -jar /app/{name}"))
    }

    /// Under `catalina.sh`, as the application `name`.
    fn of_war(war: &str, name: &'a str) -> Self {
        Self {
            base: &bases::TOMCAT,
            mount: (war.into(), name),
            ..Self::new(war, "", "/usr/local/tomcat/bin/catalina.sh run")
        }
    }

    fn flags(mut self, flags: &[&'a str]) -> Self {
        self.flags.extend(flags);
        self
    }

    fn image(&self) -> Pulled {
        self.base.build(&self.artifact, &self.flags)
    }

    /// Gives what `ask` finds on each platform, which must be the same both ways.
    #[track_caller]
    fn compare(&self, ask: impl Fn(Run) -> String) -> [String; 2] {
        assert!(Path::new(&self.artifact).exists(), "{} is missing: run `make test-corpus`", self.artifact);
        let image = self.image();
        [Platform::OpenShift, Platform::Docker].map(|platform| {
            let own = platform.run(self.base.image()).mount(&self.mount.0, self.mount.1).args(&self.command);
            // What one would do by hand: give it a home, and where the root is writable, work in a writable directory.
            let own = match platform {
                Platform::OpenShift => own.env("HOME", "/tmp"),
                Platform::Docker => own.flag("--workdir=/root"),
            };
            let expected = ask(own);
            assert_eq!(ask(platform.run(&image)), expected, "in the image and under its own launcher, on {platform:?}");
            expected
        })
    }

    /// For a server, whose port `listen` sets.
    #[track_caller]
    fn compare_answers(&self, listen: impl Fn(Run, u16) -> Run, paths: &[&str]) -> [String; 2] {
        self.compare(|run| {
            let port = free_port();
            let mut container = listen(run.network("host"), port).start();
            paths.iter().map(|path| answer(&mut container, port, Request::new("GET", *path))).collect()
        })
    }

    /// For a command, with these arguments.
    #[track_caller]
    fn compare_output(&self, arguments: &[&str]) -> [String; 2] {
        self.compare(|run| run.args(arguments).output().ok().stdout)
    }
}

/// The status and the body, without Spring's time of an error.
pub fn answer(container: &mut Container, port: u16, request: Request) -> String {
    let reply = container.wait_until("an answer", |_| request.try_send(&format!("127.0.0.1:{port}")).ok());
    let text = reply.text();
    let timeless = text.strip_prefix(r#"{"timestamp":"#).and_then(|rest| rest.split_once(','));
    format!("{} {}\n", reply.status, timeless.map_or(&*text, |(_, rest)| rest))
}

/// Asserts that a sample saw what it should, since two starts that fail alike would agree too.
#[track_caller]
fn assert_facts([on_openshift, on_docker]: &[String; 2]) {
    for facts in [on_openshift, on_docker] {
        assert_has(facts, &["home is writable: true", "zone: 0", "option: given", "variable: set"]);
    }
    assert_has(on_docker, &["working directory is writable: true", "user has a name: true"]);
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}
