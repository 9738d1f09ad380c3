//! The result of a build, a retag or the rebase of one image; in a dry run, the plan.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{joined, row};
use crate::bundle::{Content, Node};
use crate::digest::Digest;
use crate::image::{Descriptor, Published, Record};
use crate::layer::LayerSpec;
use crate::store::{Action, Store};
use crate::tags::Tag;
use crate::text;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImageReport {
    /// The repository, without a tag.
    image: String,
    pub digest: Digest,
    pub aurora_version: Tag,
    app_version: String,
    platforms: Vec<String>,
    /// The names that are now on this image.
    pub tags: Vec<Tag>,
    /// Those of them that this run wrote.
    pub written_tags: Vec<Tag>,
    pub held_tags: Vec<HeldTag>,
    /// The AuroraVersion existed, and its image was kept.
    pub kept: bool,
    layers: Vec<LayerReport>,
    uploaded_bytes: u64,
    /// The digest of the SBOM document.
    sbom: Option<Digest>,
    dry_run: bool,
}

#[derive(Serialize)]
pub struct HeldTag {
    pub tag: Tag,
    pub reason: String,
}

#[derive(Serialize)]
pub struct LayerReport {
    pub name: String,
    pub digest: Digest,
    pub size: u64,
    action: Action,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    /// The text of generated files, by path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    generated: BTreeMap<String, String>,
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
                    record.layers.iter().find(|own| own.digest == layer.digest).map_or("base", |own| &own.name)
                }
                None => "unknown",
            };
            Self::new(name, layer.digest.clone(), layer.size, Action::Present)
        };
        layers.iter().map(report).collect()
    }

    pub fn list_files(&mut self, spec: &LayerSpec, with_text: bool) {
        for (path, node) in spec.nodes.iter().filter(|(_, node)| !matches!(node, Node::Directory)) {
            self.files.push(format!("/{path}"));
            if let Some(Content::Memory(bytes)) = node.content().filter(|_| with_text) {
                self.generated.extend(str::from_utf8(bytes).ok().map(|text| (format!("/{path}"), text.to_owned())));
            }
        }
    }
}

impl ImageReport {
    pub fn new(target: &Store, image: &Published, wanted: &Record, sbom: Option<&Descriptor>) -> Self {
        Self {
            image: target.location.to_string(),
            digest: image.top.digest.clone(),
            aurora_version: wanted.aurora_version.clone(),
            app_version: wanted.app_version.clone(),
            platforms: wanted.platforms.clone(),
            tags: Vec::new(),
            written_tags: Vec::new(),
            held_tags: Vec::new(),
            kept: false,
            layers: LayerReport::all_of(image),
            uploaded_bytes: 0,
            sbom: sbom.map(|sbom| sbom.digest.clone()),
            dry_run: target.is_dry(),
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

    /// Takes back a tag that has gone to another image after all.
    pub fn hold(&mut self, tag: &Tag, reason: String) {
        self.tags.retain(|own| own != tag);
        self.written_tags.retain(|own| own != tag);
        self.held_tags.retain(|held| held.tag != *tag);
        self.held_tags.push(HeldTag { tag: tag.clone(), reason });
    }

    fn write_plan(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (path, text) in self.layers.iter().flat_map(|layer| &layer.generated) {
            writeln!(formatter, "==> {path} <==\n{}\n", text.trim_end().replace('\t', "    "))?;
        }
        for layer in &self.layers {
            let action = match layer.action {
                Action::Uploaded => "to upload",
                Action::Mounted => "to mount",
                Action::Present => "present",
            };
            writeln!(
                formatter,
                "Layer {} ({}, {}, {action})",
                layer.name,
                layer.digest.short(),
                text::size(layer.size)
            )?;
            layer.files.iter().try_for_each(|file| writeln!(formatter, "  {file}"))?;
        }
        writeln!(formatter, "\nDry run: nothing was written.")
    }
}

impl fmt::Display for ImageReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dry_run {
            self.write_plan(formatter)?;
        }
        let (written, uploaded) =
            if self.dry_run { ("Tags to write", "To upload") } else { ("Tags written", "Uploaded") };
        row(formatter, "Image", &self.image)?;
        row(formatter, "Digest", &self.digest)?;
        row(
            formatter,
            written,
            if self.written_tags.is_empty() { "none".to_owned() } else { joined(&self.written_tags) },
        )?;
        let already: Vec<&Tag> = self.tags.iter().filter(|tag| !self.written_tags.contains(tag)).collect();
        if !already.is_empty() {
            row(formatter, "Already there", joined(already))?;
        }
        self.held_tags
            .iter()
            .try_for_each(|held| row(formatter, "Tag held", format_args!("{}: {}", held.tag, held.reason)))?;
        self.sbom.iter().try_for_each(|sbom| row(formatter, "SBOM", sbom))?;
        let count = self.layers.iter().filter(|layer| layer.action == Action::Uploaded).count();
        row(
            formatter,
            uploaded,
            format_args!("{} in {count} of {} layers", text::size(self.uploaded_bytes), self.layers.len()),
        )
    }
}
