//! Reads `registries.conf`, in both of its formats.

use serde::Deserialize;

use crate::store::registry::{Mirror, Rule, Rules};
use crate::support::error::{Result, input};

#[derive(Default, Deserialize)]
#[serde(default)]
struct RegistriesConf {
    registry: Vec<RegistryEntry>,
    registries: OldLists,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct RegistryEntry {
    prefix: String,
    location: String,
    insecure: bool,
    blocked: bool,
    mirror_by_digest_only: bool,
    mirror: Vec<MirrorEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct MirrorEntry {
    location: String,
    insecure: bool,
    pull_from_mirror: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldLists {
    insecure: OldList,
    block: OldList,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldList {
    registries: Vec<String>,
}

pub fn parse(text: &str) -> Result<Rules> {
    let RegistriesConf { registry, registries: old } = toml::from_str(text).map_err(|error| {
        let line =
            text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count() + 1;
        input!("line {line}: {}. Ask the cluster's administrator to mend it.", error.message())
    })?;
    let tidy = |location: &str| location.trim_end_matches('/').to_owned();
    let new = registry.iter().map(|entry| Rule {
        prefix: tidy(if entry.prefix.is_empty() { &entry.location } else { &entry.prefix }),
        location: tidy(&entry.location),
        insecure: entry.insecure,
        blocked: entry.blocked,
        mirrors: (entry.mirror.iter())
            .map(|mirror| Mirror {
                location: tidy(&mirror.location),
                insecure: mirror.insecure,
                for_tags: !entry.mirror_by_digest_only && mirror.pull_from_mirror != "digest-only",
                for_digests: mirror.pull_from_mirror != "tag-only",
            })
            .collect(),
    });
    let old = old.insecure.registries.iter().chain(&old.block.registries).map(|host| Rule {
        prefix: tidy(host),
        insecure: old.insecure.registries.contains(host),
        blocked: old.block.registries.contains(host),
        ..Rule::default()
    });
    Ok(Rules(new.chain(old).collect()))
}
