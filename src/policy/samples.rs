//! Images and a repository in memory, for the tests of decisions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use serde_json::{Value, json};

use super::publication::{Plan, TagWrite, plan};
use super::start::StartCheck;
use super::{Choices, Decision, Goal, Intent, Keys, Missing, Snapshot, Stop, Trusted};
use crate::image::attachment::Attachments;
use crate::image::record::{BaseFacts, Needs};
use crate::image::{Base, Composed, Config, Family, Image, ImageName, Manifest, Platform, Published, Record, compose};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Kind, Result, failed, input};
use crate::tags::version::GivenVersion;
use crate::tags::{Claim, Rebase, Tag, Withdrawal};

pub const REPOSITORY: &str = "registry.example/shop/orders";
const BASE: &str = "registry.example/aurora/wingnut:1";

pub fn digest(of: impl ToString) -> Digest {
    Digest::of(of.to_string().as_bytes())
}

pub fn tag(text: &str) -> Tag {
    Tag::parse(text).unwrap()
}

pub fn base(version: u8) -> Base {
    let config = json!({"config": {"Env": [format!("BASE_IMAGE_VERSION={version}")]}});
    let config = Config::parse(config.to_string().as_bytes()).unwrap();
    let manifest = Family::Oci.image(&config.to_bytes(), &Manifest::new(Vec::new(), ""), &[]);
    let images = vec![(Platform::parse("linux/amd64").unwrap(), Image { manifest, config, layers: Vec::new() })];
    Base { name: ImageName::parse_recorded(BASE).unwrap(), digest: digest(version), images }
}

/// This version of `orders`, by builder 1 on that version of the base.
pub fn image(version: &str, on: u8) -> Trusted {
    edited(version, on, |_| ())
}

/// With changes to the JSON of its record.
pub fn edited(version: &str, on: u8, edit: impl FnOnce(&mut Value)) -> Trusted {
    made(version, base(on), 0, edit)
}

/// On another base tag, at another time.
pub fn following(version: &str, (base_tag, on): (&str, u8), builder: &str, time: i64) -> Trusted {
    let base = Base { name: ImageName { tag: Some(tag(base_tag)), ..base(on).name }, ..base(on) };
    made(version, base, time, |record| record["builderVersion"] = json!(builder))
}

fn made(version: &str, base: Base, time: i64, edit: impl FnOnce(&mut Value)) -> Trusted {
    Trusted::made(&composed(version, base, time, edit))
}

/// One platform's manifest, without the index that its record tells of.
pub fn part_of_index(version: &str) -> Rc<Published> {
    let image = composed(version, base(1), 0, |record| record["index"] = json!(true)).images.remove(0);
    Rc::new(Published::new(image.manifest.clone(), Some(image)))
}

fn composed(version: &str, base: Base, time: i64, edit: impl FnOnce(&mut Value)) -> Composed {
    let bundle = digest(version);
    let app = GivenVersion::parse(version).unwrap().resolve_with_bundle(None, &bundle);
    let mut record = json!({
        "format": 1, "division": 3, "givenVersion": version, "appVersion": app.to_string(), "builderVersion": "1",
        "extraTags": ["latest", "major", "minor", "patch"], "latestForSnapshot": false, "temporary": false,
        "bundle": {"coordinates": null, "artifact": "orders", "checksums": {"sha256": bundle.hex()}},
        "base": base.recorded(), "platforms": ["linux/amd64"], "index": false, "trust": null, "labels": {}, "launch": {},
        "metadata": "{}", "findings": {"type": "java", "start": {"mainClass": "Main"}, "classPath": [], "ownProbes": []},
        "layers": [{"name": "application", "fromBundle": true, "fingerprint": bundle, "digest": bundle, "size": 1, "diffId": bundle}],
    });
    edit(&mut record);
    record["auroraVersion"] = json!(base.aurora_version(&app, record["builderVersion"].as_str().unwrap()).unwrap());
    let record: Record = serde_json::from_value(record).unwrap();
    compose(&base, &record, jiff::Timestamp::from_second(time).unwrap(), true)
}

/// An image that needs `awk`, on a base that has it or lacks it.
pub fn needing_awk(version: &str, on: u8, has_awk: bool) -> Trusted {
    let programs = if has_awk { json!({"/usr/bin/awk": true}) } else { json!({}) };
    edited(version, on, |record| {
        record["needs"] = json!(Needs { tools: ["awk".to_owned()].into(), ..Needs::default() });
        let platform = json!({"programs": programs, "searched": ["/usr/bin", "/bin"]});
        record["baseFacts"] = json!({"format": 1, "digest": digest(on), "platforms": {"linux/amd64": platform}});
    })
}

/// Another tool's image, with this `APP_VERSION`.
pub fn foreign(version: &str) -> Rc<Published> {
    let config = json!({"config": {"Env": [format!("APP_VERSION={version}")]}}).to_string().into_bytes();
    let manifest = Family::Oci.image(&config, &Manifest::new(Vec::new(), ""), &[]);
    let image = Image { manifest: manifest.clone(), config: Config::parse(&config).unwrap(), layers: Vec::new() };
    Rc::new(Published::new(manifest, Some(image)))
}

pub fn record(image: &Published) -> &Record {
    image.record.as_ref().unwrap()
}

pub fn release(image: &Published) -> Goal {
    Goal::Release(record(image).claim())
}

pub fn overwriting(image: &Published) -> Goal {
    Goal::Release(Claim { overwrite: true, ..record(image).claim() })
}

pub fn rebase_rule(source: &Published, new: &Published) -> Rebase {
    let base = &record(new).base;
    let (base_name, base_digest) = (base.name.clone(), base.digest.clone());
    Rebase { old: source.summary(), base_name, base_digest, exact: false, refreshed: None, custom_tags: Vec::new() }
}

pub fn rebase(source: &Trusted, new: &Published, named: &[&str]) -> Goal {
    let (rule, named) = (Box::new(rebase_rule(source, new)), named.iter().map(|name| tag(name)).collect());
    Goal::Rebase { rule, source: source.clone(), named }
}

pub fn intent<'a>(image: &'a Trusted, goal: Goal, choices: &'a Choices) -> Intent<'a> {
    let (start_check, brought, repository) = (StartCheck::default(), Attachments::default(), REPOSITORY.to_owned());
    Intent {
        image: image.clone(),
        wanted: record(image),
        goal,
        start_check,
        brought,
        has_trusted_sbom: false,
        certificates: None,
        repository,
        choices,
    }
}

/// The tags of each step, with `|` between the steps.
pub fn steps(plan: &Plan) -> String {
    let step = |step: &Vec<_>| Vec::from_iter(step.iter().map(|write: &TagWrite| write.tag.as_str())).join(" ");
    Vec::from_iter(plan.steps.iter().map(step)).join(" | ")
}

pub fn held(plan: &Plan) -> Vec<String> {
    plan.held.iter().map(|held| format!("{}: {}", held.tag, held.reason)).collect()
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, words: &[&str]) {
    let Err(error) = outcome else { panic!("it was not refused") };
    assert!(words.iter().all(|word| error.message.contains(word)), "{error}");
}

#[derive(Default)]
pub struct Memory {
    pub keys: Keys,
    pub choices: Choices,
    pub tags: BTreeMap<Tag, Rc<Published>>,
    pub withheld: HashSet<Tag>,
    /// The version of the base that its tag names.
    pub base: u8,
    /// What the keys have signed, in general or for one tag.
    pub verified: HashSet<(Digest, Option<Tag>)>,
    pub attachments: HashMap<Digest, Attachments>,
    pub incomplete: HashSet<Digest>,
}

impl Memory {
    /// These images, published in turn on base 1.
    pub fn with(images: &[&Trusted]) -> Self {
        let mut memory = Self { base: 1, ..Self::default() };
        images.iter().for_each(|image| memory.publish(image));
        memory
    }

    pub fn publish(&mut self, image: &Trusted) {
        for write in self.plan(image, release(image)).unwrap().steps.concat() {
            self.tags.insert(write.tag, Rc::clone(image));
        }
    }

    pub fn set(&mut self, name: &str, image: &Rc<Published>) {
        self.tags.insert(tag(name), Rc::clone(image));
    }

    /// Only notes it. No tag moves.
    pub fn withdraw(&mut self, kind: &str, subject: &str) {
        self.note(&Withdrawal::parse(&format!("_withdrawal-1-{kind}-{subject}-00000000")).unwrap());
    }

    pub fn note(&mut self, withdrawal: &Withdrawal) {
        self.tags.insert(withdrawal.tag.clone(), Rc::new(Published::new(Manifest::new(Vec::new(), ""), None)));
    }

    pub fn attach(&mut self, image: &Published, attachments: Attachments) {
        self.attachments.insert(image.top.digest.clone(), attachments);
    }

    /// Gives the run a signing key, which has signed these.
    pub fn sign(&mut self, images: &[&Trusted]) {
        self.keys = Keys { signs: true, verifies: true, adopts: false };
        self.verified.extend(images.iter().map(|image| (image.top.digest.clone(), None)));
    }

    pub fn plan(&self, image: &Trusted, goal: Goal) -> Result<Plan> {
        let intent = intent(image, goal, &self.choices);
        self.evaluate(|snapshot| plan(snapshot, &intent, false))
    }

    pub fn list(&self) -> Vec<String> {
        self.tags.keys().map(Tag::to_string).collect()
    }

    pub fn evaluate<T>(&self, decide: impl Fn(&Snapshot<'_>) -> Decision<T>) -> Result<T> {
        self.evaluate_with(&self.list(), &[], decide)
    }

    /// With a list that may be older than the tags, and with some tags read ahead.
    pub fn evaluate_with<T>(
        &self,
        list: &[String],
        ahead: &[Tag],
        decide: impl Fn(&Snapshot<'_>) -> Decision<T>,
    ) -> Result<T> {
        let mut snapshot = Snapshot::new(self.keys);
        snapshot.note_tags(list, true, &[]);
        for tag in ahead {
            self.read(Missing::Image(tag.clone()), &mut snapshot);
            self.tags
                .get(tag)
                .into_iter()
                .for_each(|image| self.read(Missing::Attachments(Rc::clone(image)), &mut snapshot));
        }
        loop {
            match decide(&snapshot) {
                Ok(decision) => return Ok(decision),
                Err(Stop::Refuse(error)) => return Err(error),
                Err(Stop::Read(missing)) => self.read(missing, &mut snapshot),
            }
        }
    }

    fn read(&self, missing: Missing, snapshot: &mut Snapshot<'_>) {
        let key = |image: &Published| image.top.digest.clone();
        match missing {
            Missing::Tags { .. } => unreachable!("the list is given"),
            Missing::Image(tag) | Missing::ListedImage(tag) if self.withheld.contains(&tag) => {
                snapshot.note_image(tag, Err(failed!("it is withheld").with_kind(Kind::Withheld)));
            }
            Missing::Image(tag) | Missing::ListedImage(tag) => {
                snapshot.note_image(tag.clone(), Ok(self.tags.get(&tag).cloned()))
            }
            Missing::BaseTag(name) => drop(snapshot.view.base_tags.insert(name, Some(digest(self.base)))),
            Missing::Verification(image, tag) => {
                let asked = (key(&image), tag);
                let failure = (!self.verified.contains(&asked)).then(|| input!("it has no signature"));
                snapshot.verifications.insert(asked, failure);
            }
            Missing::Attachments(image) => {
                snapshot
                    .attachments
                    .insert(key(&image), self.attachments.get(&key(&image)).cloned().unwrap_or_default());
            }
            Missing::Certificates(image) => drop(snapshot.certificates.insert(key(&image), Default::default())),
            Missing::Needs(image) => {
                drop(snapshot.needs.insert(key(&image), image.record.as_ref().and_then(Record::needs)))
            }
            Missing::BaseFacts(image) => {
                let facts: Option<BaseFacts> = image.record.as_ref().and_then(Record::base_facts);
                snapshot.base_facts.insert(key(&image), facts);
            }
            Missing::Blobs(image) => {
                snapshot.is_complete.insert(key(&image), !self.incomplete.contains(&key(&image)));
            }
        }
    }
}
