//! The result of a build, a retag or the rebase of one image; in a dry run, the plan.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::image::layer::LayerSpec;
use crate::image::record::Upgrade;
use crate::image::{Descriptor, Published, RecordedBuild};
use crate::input::bundle::{Content, Node};
use crate::policy::publication::{HeldTag, TagWrite};
use crate::policy::start::StartCheck;
use crate::policy::successor::Succession;
use crate::store::{Action, Store, WithdrawalNote};
use crate::support::digest::Digest;
use crate::tags::Tag;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImageReport {
    /// The repository, without a tag.
    pub image: String,
    pub digest: Digest,
    pub aurora_version: Tag,
    pub app_version: String,
    pub platforms: Vec<String>,
    /// The jars that it has in place of those that it was released with.
    pub upgrades: Vec<Upgrade>,
    /// The names that are now on this image.
    pub tags: Vec<Tag>,
    /// Those of them that this run wrote.
    pub written_tags: Vec<Tag>,
    pub held_tags: Vec<HeldTag>,
    /// Every write of a tag, in order, also of one that went to another image.
    pub tag_writes: Vec<TagWrite>,
    /// Those that this run noted, for `--tag-overwrite` or from a promotion's source.
    pub withdrawals: Vec<WithdrawalNote>,
    /// The AuroraVersion existed, and its image was kept.
    pub kept: bool,
    pub layers: Vec<LayerReport>,
    pub uploaded_bytes: u64,
    /// The digest of the SBOM document.
    pub sbom: Option<Digest>,
    /// The fingerprint of the key that the image is signed with, for each of `tags`.
    pub signed_by: Option<Digest>,
    pub provenance: bool,
    pub start_check: StartCheck,
    pub dry_run: bool,
    /// The image went to an engine or an archive, so nothing was uploaded.
    #[serde(skip)]
    pub is_local: bool,
}

#[derive(Serialize)]
pub struct LayerReport {
    pub name: String,
    pub digest: Digest,
    pub size: u64,
    pub action: Action,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The text of generated files, by path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub generated: BTreeMap<String, String>,
}

impl LayerReport {
    pub fn new(name: &str, digest: Digest, size: u64, action: Action) -> Self {
        Self { name: name.to_owned(), digest, size, action, files: Vec::new(), generated: BTreeMap::new() }
    }

    /// The layers of an image that is in the store. Of an index, those of its first platform.
    pub fn all_of(image: &Published) -> Vec<Self> {
        let layers = image.image.as_ref().map_or(&[][..], |image| &image.layers);
        let report = |layer: &Descriptor| {
            let name = match &image.record {
                Some(record) => {
                    record.layers.iter().find(|own| own.digest == *layer.digest()).map_or("base", |own| &own.name)
                }
                None => "unknown",
            };
            Self::new(name, layer.digest().clone(), layer.size(), Action::Present)
        };
        layers.iter().map(report).collect()
    }

    pub fn list_files(&mut self, spec: &LayerSpec, with_text: bool) {
        for (path, node) in spec.entries().filter(|(_, node)| !matches!(node, Node::Directory)) {
            self.files.push(format!("/{path}"));
            if let Some(Content::Memory(bytes)) = node.content().filter(|_| with_text) {
                self.generated.extend(str::from_utf8(bytes).ok().map(|text| (format!("/{path}"), text.to_owned())));
            }
        }
    }
}

impl ImageReport {
    pub fn new(target: &Store, image: &Published, wanted: &RecordedBuild) -> Self {
        Self {
            image: target.location.to_string(),
            digest: image.top.digest.clone(),
            aurora_version: wanted.aurora_version.clone(),
            app_version: wanted.app_version.clone(),
            platforms: wanted.platforms.clone(),
            upgrades: image.record.iter().flat_map(|record| record.upgrades.jars.clone()).collect(),
            tags: Vec::new(),
            written_tags: Vec::new(),
            held_tags: Vec::new(),
            tag_writes: Vec::new(),
            withdrawals: Vec::new(),
            kept: false,
            layers: LayerReport::all_of(image),
            uploaded_bytes: 0,
            sbom: None,
            signed_by: None,
            provenance: false,
            start_check: StartCheck::default(),
            dry_run: target.is_dry(),
            is_local: target.location.is_written_whole(),
        }
    }

    /// Says what was done for these layers. Those of other platforms' bases are added.
    pub fn note_actions(&mut self, done: Vec<LayerReport>) {
        for layer in done {
            self.uploaded_bytes += if layer.action == Action::Uploaded { layer.size } else { 0 };
            match self.layers.iter().position(|listed| listed.digest == layer.digest) {
                Some(position) => self.layers[position] = layer,
                None if layer.name == "base" => {
                    self.layers.insert(self.layers.iter().take_while(|listed| listed.name == "base").count(), layer)
                }
                None => {}
            }
        }
    }

    /// Drops what a table of many images does not show, and what takes most of the memory.
    pub fn shorten(&mut self) {
        (self.layers, self.tag_writes, self.written_tags) = Default::default();
    }

    /// For a tag that goes to another image, whatever this run has done with it.
    pub fn pass_on(&mut self, write: &Succession) {
        self.tag_writes.push(write.into());
        self.hold(&write.tag, format!("it {} to {}", if self.dry_run { "goes" } else { "went" }, write.described));
    }

    pub fn hold(&mut self, tag: &Tag, reason: String) {
        self.tags.retain(|own| own != tag);
        self.written_tags.retain(|own| own != tag);
        self.held_tags.retain(|held| held.tag != *tag);
        self.held_tags.push(HeldTag { tag: tag.clone(), reason });
    }
}
