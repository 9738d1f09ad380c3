//! A layer as plain data: which node stands at which path. No bytes are made until someone needs them.

use std::collections::BTreeMap;

use crate::input::bundle::Node;
use crate::support::digest::{Digest, Hasher};
use crate::support::error::Result;

/// Raise this when the same spec would be written to other bytes, so that layers of the old kind are not reused.
const WRITER_FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileTimes {
    Fixed,
    /// For files that are served: web servers make a file's ETag from its time and its size.
    FromContent,
}

#[derive(Clone, Debug)]
pub struct LayerSpec {
    pub name: String,
    pub times: FileTimes,
    /// By path from the image's root, without the leading `/`. Sorted, so parents come before their children.
    pub nodes: BTreeMap<String, Node>,
}

impl LayerSpec {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), times: FileTimes::Fixed, nodes: BTreeMap::new() }
    }

    /// Puts `node` at `path` inside `base_directory`, with the directories between them.
    ///
    /// `base_directory` and its ancestors get no entries: they belong to the base, whose owners and modes must stand.
    pub fn insert(&mut self, base_directory: &str, path: &str, node: Node) {
        let base_directory = base_directory.trim_matches('/');
        let full = if base_directory.is_empty() { path.to_owned() } else { format!("{base_directory}/{path}") };
        for (end, _) in full.rmatch_indices('/').take_while(|(end, _)| *end > base_directory.len()) {
            if self.nodes.contains_key(&full[..end]) {
                break;
            }
            self.nodes.insert(full[..end].to_owned(), Node::Directory);
        }
        self.nodes.insert(full, node);
    }

    /// Equal fingerprints mean equal layers. It costs one pass of SHA-256 over the compressed bytes.
    pub fn fingerprint(&self) -> Result<Digest> {
        let mut hasher = Hasher::default();
        hasher.update(&WRITER_FORMAT.to_le_bytes());
        if self.times == FileTimes::FromContent {
            hasher.field(b"/times from content");
        }
        self.nodes.iter().try_for_each(|(path, node)| node.fingerprint(path, &mut hasher))?;
        Ok(hasher.finish())
    }
}
