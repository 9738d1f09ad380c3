//! A layout's `index.json` in memory. It is parsed once, so that asking for a tag does not cost more as tags are added.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use oci_spec::image::ANNOTATION_REF_NAME;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// Where Docker, BuildKit and containerd keep an image's whole name.
pub const NAME_ANNOTATION: &str = "io.containerd.image.name";
const ENTRIES: &str = "manifests";

pub struct LayoutIndex {
    /// The file's content.
    pub bytes: Bytes,
    pub entries: Vec<Arc<IndexEntry>>,
    /// All else that the file holds, which is written back as it is.
    fields: BTreeMap<String, Box<RawValue>>,
    /// Of each tag's last entry.
    places: HashMap<Arc<str>, usize>,
}

pub struct IndexEntry {
    pub json: Box<RawValue>,
    pub digest: Option<String>,
    /// A tag, or a whole image name.
    pub reference: Option<Arc<str>>,
    /// A layout's own images have nothing but a tag, so an entry with a whole name belongs to another image.
    pub other_name: Option<String>,
}

impl IndexEntry {
    fn new(json: Box<RawValue>) -> serde_json::Result<Arc<Self>> {
        let entry: Value = serde_json::from_str(json.get())?;
        let [name, reference] = [NAME_ANNOTATION, ANNOTATION_REF_NAME].map(|key| entry["annotations"][key].as_str());
        let other_name = [name, reference].into_iter().flatten().find(|name| name.contains([':', '/', '@']));
        Ok(Arc::new(Self {
            json,
            digest: entry["digest"].as_str().map(str::to_owned),
            reference: reference.map(Arc::from),
            other_name: other_name.map(str::to_owned),
        }))
    }

    pub fn tag(&self) -> Option<&Arc<str>> {
        self.reference.as_ref().filter(|_| self.other_name.is_none())
    }
}

impl LayoutIndex {
    pub fn parse(bytes: Bytes) -> serde_json::Result<Self> {
        let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(&bytes)?;
        let listed: Option<Vec<Box<RawValue>>> =
            fields.remove(ENTRIES).map_or(Ok(None), |list| serde_json::from_str(list.get()))?;
        let entries = listed.into_iter().flatten().map(IndexEntry::new).collect::<Result<_, _>>()?;
        Ok(Self::new(bytes, entries, fields))
    }

    fn new(bytes: Bytes, entries: Vec<Arc<IndexEntry>>, fields: BTreeMap<String, Box<RawValue>>) -> Self {
        let tagged = entries.iter().enumerate().filter_map(|(place, entry)| Some((Arc::clone(entry.tag()?), place)));
        Self { places: tagged.collect(), bytes, entries, fields }
    }

    pub fn tagged(&self, tag: &str) -> Option<&IndexEntry> {
        self.entries.get(*self.places.get(tag)?).map(Arc::as_ref)
    }

    /// The first entry that has this tag and belongs to another image.
    pub fn rival(&self, tag: &str) -> Option<&IndexEntry> {
        self.entries
            .iter()
            .map(Arc::as_ref)
            .find(|entry| entry.other_name.is_some() && entry.reference.as_deref() == Some(tag))
    }

    /// The index in which `tag` names what `descriptor` describes.
    pub fn with_tag(&self, tag: &str, mut descriptor: Value) -> serde_json::Result<Self> {
        descriptor["annotations"][ANNOTATION_REF_NAME] = tag.into();
        let mut entries = self.entries.clone();
        entries.retain(|entry| entry.tag().is_none_or(|own| **own != *tag));
        // skopeo and podman take the first entry that has the tag.
        let place = entries.iter().position(|entry| entry.reference.as_deref() == Some(tag));
        entries.insert(place.unwrap_or(entries.len()), IndexEntry::new(to_raw_value(&descriptor)?)?);
        let mut all = self.fields.clone();
        all.insert(ENTRIES.to_owned(), to_raw_value(&Vec::from_iter(entries.iter().map(|entry| &entry.json)))?);
        Ok(Self::new(serde_json::to_vec(&all)?.into(), entries, self.fields.clone()))
    }
}
