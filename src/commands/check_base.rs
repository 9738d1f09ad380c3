//! Says what a base holds and what can start on it, and can store that beside the base.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use crate::http::Payload;
use crate::image::record::{BaseFacts, Needs, PlatformFacts, Runtime, User};
use crate::image::{ImageName, Platforms, attachment};
use crate::plan::start_check::{compare, has_writable_tmp, needs};
use crate::store::{Access, Layers, Selector, Stores};
use crate::support::digest::Digest;
use crate::support::error::{Result, failed, input};
use crate::support::{limits, text};

pub struct CheckBaseRequest {
    pub image: ImageName,
    pub platforms: Platforms,
    pub attach: bool,
}

#[derive(Serialize)]
pub struct BaseReport {
    pub image: String,
    pub digest: Digest,
    pub version: String,
    pub platforms: Vec<PlatformReport>,
    /// The digest of the document that was attached.
    pub attached: Option<Digest>,
}

#[derive(Serialize)]
pub struct PlatformReport {
    pub platform: String,
    pub unreadable: Option<String>,
    /// Where each tool that Architect's scripts know is, if anywhere.
    pub tools: BTreeMap<&'static str, Option<String>>,
    pub java: Option<RuntimeReport>,
    pub nginx: Option<RuntimeReport>,
    pub node: Option<RuntimeReport>,
    pub modules: Option<Vec<String>>,
    pub user: Option<UserReport>,
    /// By kind of application, what stops it. Empty where it can start.
    pub mismatches: BTreeMap<&'static str, Vec<String>>,
    pub starts: Vec<&'static str>,
    pub advice: Vec<String>,
}

#[derive(Serialize)]
pub struct RuntimeReport {
    pub path: String,
    pub version: Option<String>,
    pub architecture: Option<String>,
}

#[derive(Serialize)]
pub struct UserReport {
    pub name: String,
    pub uid: Option<u32>,
}

pub async fn check_base(stores: &Stores, request: &CheckBaseRequest) -> Result<BaseReport> {
    let source = stores.base(&request.image, &request.platforms).await?;
    let base = &source.base;
    let facts = stores.base_reader.read(&source.store, base, Layers::OfBase { keep: false }).await?;
    let causes: Option<Vec<&String>> = facts.platforms.values().map(|facts| facts.unreadable.as_ref()).collect();
    if let Some([why, ..]) = causes.as_deref() {
        return Err(input!(
            "cannot read {}: {why}. Builds on it are not checked; build it again with a current tool.",
            base.name
        ));
    }
    Ok(BaseReport {
        image: base.name.to_string(),
        digest: base.digest.clone(),
        version: base.recorded().version,
        platforms: facts.platforms.iter().map(|(platform, held)| PlatformReport::new(platform, held, &facts)).collect(),
        attached: if request.attach { Some(attach(stores, &request.image, &facts).await?) } else { None },
    })
}

async fn attach(stores: &Stores, name: &ImageName, facts: &BaseFacts) -> Result<Digest> {
    let bytes = json!(facts).to_string().into_bytes();
    if bytes.len() as u64 > limits::BASE_FACTS_BYTES {
        let limit = text::size(limits::BASE_FACTS_BYTES);
        return Err(input!(
            "what {name} holds takes more than the limit of {limit} to describe. Attach one --platform at a time."
        ));
    }
    let store = stores.open(&name.location, Access::Write)?;
    let subject = store.manifest(Selector::Digest(&facts.digest)).await?;
    let subject =
        subject.ok_or_else(|| failed!("{name} is only in a mirror. Attach to the image where it is published."))?;
    let document = attachment::embedding(attachment::BASE_FACTS, &bytes);
    store.put_blob(document.digest(), &Payload::Memory(bytes.into()), "facts").await?;
    store.attach(&store.lock_tags().await?, &subject, &document).await?;
    Ok(document.digest().clone())
}

impl PlatformReport {
    fn new(platform: &str, held: &PlatformFacts, all: &BaseFacts) -> Self {
        let alone = BaseFacts {
            platforms: [(platform.to_owned(), held.clone())].into(),
            format: all.format,
            digest: all.digest.clone(),
        };
        let kinds = [
            ("java", needs::of_java()),
            ("web", needs::of_web(false)),
            ("nodejs", needs::of_web(true)),
            ("doozer", Needs::default()),
        ];
        let (mut mismatches, mut starts, mut advice) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (kind, needs) in kinds.into_iter().filter(|_| held.unreadable.is_none()) {
            let found = compare(&needs, &alone);
            if found.mismatches.is_empty() {
                starts.push(kind);
                advice
                    .extend(found.warnings.into_iter().filter(|warning| !advice.contains(warning)).collect::<Vec<_>>());
            }
            mismatches.insert(kind, found.mismatches.into_iter().map(|mismatch| mismatch.message).collect());
        }
        if held.class_data_archive == Some(false) {
            advice.push("its Java has no default class-data archive, so every start is slower. Run `java -Xshare:dump` when the base is built.".to_owned());
        }
        if starts.contains(&"web") && !has_writable_tmp(held) {
            advice.push("its /tmp is missing or not writable for every UID, so nginx starts only with a volume there. Give it the mode 1777.".to_owned());
        }
        let place = |tool: &'static str| {
            let is_tool = |path: &&String| *path == tool || path.rsplit('/').next() == Some(tool);
            (tool, held.programs.keys().find(is_tool).cloned())
        };
        let runtime = |runtime: &Option<Runtime>| {
            runtime.clone().map(|Runtime { path, version, architecture, .. }| RuntimeReport {
                path,
                version,
                architecture,
            })
        };
        Self {
            platform: platform.to_owned(),
            unreadable: held.unreadable.clone(),
            tools: needs::all_tools().map(place).collect(),
            java: runtime(&held.java),
            nginx: runtime(&held.nginx),
            node: runtime(&held.node),
            modules: held.modules.as_ref().map(|all| all.split_whitespace().map(str::to_owned).collect()),
            user: held.user.clone().map(|User { name, uid, .. }| UserReport { name, uid }),
            mismatches,
            starts,
            advice,
        }
    }
}
