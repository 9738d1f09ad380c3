//! A build from a file, between two OCI layouts, for tests that need no server.

use super::image::Entry;
use super::{Architect, Base, Image, Repo, Scratch, architect};
use std::collections::BTreeMap;

pub struct Offline {
    /// The layout `wingnut`, with the base at the tag `1`.
    pub base: Repo,
    pub output: Repo,
    pub dir: Scratch,
}

impl Offline {
    pub fn new() -> Self {
        Self::on(&Base::new("1.1.2"))
    }

    pub fn on(base: &Base) -> Self {
        let dir = Scratch::new();
        let offline = Self { base: Repo::layout(dir.path("wingnut")), output: Repo::layout(dir.path("out")), dir };
        base.publish(&offline.base, "1");
        offline
    }

    /// Builds what is at `path`, as builder 1.10.0, with no version given.
    pub fn build_path(&self, path: &str) -> Architect {
        architect(["build", "--file", path, "--from", &self.base.at("1"), "--output", &self.output.name])
            .env("BUILDER_VERSION", "1.10.0")
    }

    /// Builds these bytes as version 1.2.3, which the flag `--app-version` overrides.
    pub fn build(&self, bundle: &[u8]) -> Architect {
        self.build_path(&self.dir.write("bundle", bundle)).env("VERSION", "1.2.3")
    }

    #[track_caller]
    pub fn image_of(&self, bundle: &[u8]) -> Image {
        self.build(bundle).ok();
        self.output.image("1.2.3")
    }
}

/// What an image holds in `/u01/application`, by relative path.
pub fn application_files(image: &Image) -> BTreeMap<String, Entry> {
    let relative = |(path, entry): (String, _)| Some((path.strip_prefix("/u01/application/")?.to_owned(), entry));
    image.files().into_iter().filter_map(relative).collect()
}
