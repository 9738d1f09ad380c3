//! Takes steps with the real binary, and reads back what each tag names.

use super::model::{Built, From, Name, Step, Tags};
use super::steps::{BASE_TAGS, bases_of};
use crate::support::server::Reply;
use crate::support::*;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub struct Driver {
    base: Repo,
    pub output: Repo,
    /// Without it, the repositories are layouts.
    world: Option<World>,
    images: BTreeMap<String, Built>,
    _dir: Scratch,
}

impl Driver {
    pub fn new(has_registry: bool) -> Self {
        let (dir, world) = (Scratch::in_memory(), has_registry.then(World::new));
        let (base, output) = match &world {
            Some(world) => (world.base.clone(), world.output.clone()),
            None => (Repo::layout(dir.path("wingnut")), Repo::layout(dir.path("out"))),
        };
        for version in BASE_TAGS.into_iter().flat_map(bases_of) {
            Base::new(&version.to_string()).publish(&base, &format!("v{version}"));
        }
        Self { base, output, world, images: BTreeMap::new(), _dir: dir }
    }

    /// Takes a step that is done by hand, or gives the command for any other.
    pub fn start(&self, step: &Step, time: usize) -> Option<Architect> {
        let command = match step {
            Step::MoveBase { base_tag, base } => {
                self.base.tag(&format!("v{base}"), &base_tag.to_string());
                return None;
            }
            Step::SetByHand { tag, aurora } => {
                self.output.tag(aurora, tag);
                return None;
            }
            Step::Build { version: [major, minor, patch], builder, from, extra_tags, tag_with } => {
                architect(["build", "--file", "-", "--from", &self.base_name(*from), "--output", &self.output.name])
                    .args(["--builder-version", &builder.to_string(), "--extra-tags", extra_tags])
                    .args(tag_with.iter().flat_map(|tag| ["--tag-with", tag]))
                    .stdin(Bundle::java("orders", &format!("{major}.{minor}.{patch}")).zip())
            }
            Step::Promote(tag) => architect(["retag", &self.output.at(tag)]),
            Step::Rebase { names, from, jobs } => architect(["rebase", "--jobs", &jobs.to_string()])
                .args(from.iter().flat_map(|from| ["--from".into(), self.base_name(*from)]))
                .args(names.iter().map(|name| self.name(name))),
        };
        Some(command.arg("--json").env("SOURCE_DATE_EPOCH", time.to_string()))
    }

    pub fn name(&self, name: &Name) -> String {
        match name {
            Name::Tag(tag) => self.output.at(tag),
            Name::DigestOf(tag) => format!("{}@{}", self.output.name, self.output.digest(tag)),
        }
    }

    fn base_name(&self, from: From) -> String {
        let digest = from.pin.map(|base| format!("@{}", self.base.digest(&format!("v{base}"))));
        self.base.at(&from.base_tag.to_string()) + &digest.unwrap_or_default()
    }

    /// Lets the command write so many tags and kills it at the next. False if it ended before that.
    pub fn kill_after(&self, tags: usize, command: Architect) -> bool {
        let proxy = &self.world.as_ref().unwrap().registry_proxy;
        let writes = Arc::new(Mutex::new(0));
        let counted = writes.clone();
        proxy.if_asked("PUT", "/manifests/", move |request, upstream| {
            // Held while the registry writes, so that no write lands after the kill.
            let mut writes = counted.lock().unwrap();
            *writes += 1;
            if *writes > tags { Reply::stall() } else { upstream.pass(&request) }
        });
        let mut running = command.spawn();
        let is_stalled = || *writes.lock().unwrap() > tags;
        wait_for("the write or the end", || (is_stalled() || running.has_ended()).then_some(()));
        running.kill();
        let is_killed = running.wait().status.is_none();
        proxy.reset();
        is_killed
    }

    /// What the images at these digests are, by their own account.
    pub fn describe(&mut self, digests: &BTreeMap<String, String>) -> Tags {
        let mut built =
            |digest: &String| *self.images.entry(digest.clone()).or_insert_with(|| read(&self.output.image(digest)));
        digests.iter().map(|(tag, digest)| (tag.clone(), built(digest))).collect()
    }
}

fn read(image: &Image) -> Built {
    let record = image.record();
    let number = |text: &str| text.parse::<u8>().unwrap();
    let base_name = record["base"]["name"].as_str().unwrap().split('@').next().unwrap();
    // From the layer, since a rebase could get the variables right and the files wrong.
    let release = String::from_utf8(image.entries(&image.layers()[0]).remove(0).content).unwrap();
    Built {
        version: Vec::from_iter(image.env("APP_VERSION").unwrap().split('.').map(number)).try_into().unwrap(),
        builder: number(record["builderVersion"].as_str().unwrap()),
        base_tag: number(base_name.rsplit(':').next().unwrap()),
        base: number(release.split(' ').next().unwrap()),
    }
}
