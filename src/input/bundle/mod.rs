//! A Delivery Bundle as a checked tree of names. Zips, tgz files and directories all end as the same tree.

mod directory;
mod jar;
mod listing;
mod name;
mod node;
mod open;
mod path;
mod tar;
mod zip;

pub use jar::Jar;
pub use name::{Named, artifact_and_version};
pub use node::{Content, Node, damaged};
pub use open::{check_size, open_file, open_local};
pub use path::BundlePath;

use crate::input::metadata;
use crate::support::digest::Digest;
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::{limits, text};
use listing::{FAULTS_SHOWN, Nodes};

#[derive(Debug)]
pub struct Bundle {
    /// Without the top directory, sorted by path as bytes. Every parent is listed, and every link stays inside.
    pub nodes: Nodes,
    /// Of the file; for a directory, of its names, modes and bytes.
    pub sha256: Digest,
    pub file_name: Option<String>,
    pub top_directory: Option<String>,
}

impl Bundle {
    fn new(mut nodes: Nodes, sha256: Digest, file_name: Option<String>) -> Result<Self> {
        let top_directory = top_directory(&nodes);
        if let Some(top) = &top_directory {
            nodes = nodes.into_iter().filter_map(|(path, node)| Some((path.below(top)?, node))).collect();
        }
        let bundle = Self { nodes, sha256, file_name, top_directory };
        let stray_links = bundle.nodes.iter().filter_map(|(path, node)| match node {
            Node::Symlink(target) if bundle.resolve(path).is_none() => {
                Some(format!("the link {path} to {target} leaves the bundle or never ends. Put the file itself there."))
            }
            _ => None,
        });
        let mut problems = Problems::default();
        stray_links.take(FAULTS_SHOWN).for_each(|fault| problems.refuse(fault));
        problems.settle()?;
        Ok(bundle)
    }

    /// Where `path` leads once every link is followed, whether or not anything is there; `None` if it leads outside.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let mut walked: Vec<&str> = Vec::new();
        let mut hops = 0;
        while let Some(name) = ahead.pop() {
            match name {
                "" | "." => continue,
                ".." => drop(walked.pop()?),
                _ => walked.push(name),
            }
            if let Some(Node::Symlink(target)) = self.nodes.get(walked.join("/").as_str()) {
                hops += 1;
                if target.starts_with('/') || hops > limits::LINK_HOPS {
                    return None;
                }
                walked.pop();
                ahead.extend(target.rsplit('/'));
            }
        }
        Some(walked.join("/"))
    }

    /// The content of the file that `path` leads to.
    pub fn file(&self, path: &str) -> Option<&Content> {
        self.nodes.get(self.resolve(path)?.as_str())?.content()
    }

    pub fn metadata_text(&self) -> Result<String> {
        let content = self.file(metadata::PATH).ok_or_else(|| {
            let hint = match self.nodes.keys().find(|path| path.file_name().eq_ignore_ascii_case("openshift.json")) {
                Some(misplaced) => format!("Move {misplaced} there"),
                None => "Add that file".to_owned(),
            };
            input!("the bundle has no {}. {hint}, at the top or in the bundle's one top directory.", metadata::PATH)
        })?;
        text::read_bounded(content.reader()?, limits::METADATA_BYTES)
            .and_then(|bytes| text::decode(&bytes))
            .map_err(|error| error.context(metadata::PATH))
    }
}

/// The one directory that holds everything else, unless it is itself part of the layout.
fn top_directory(nodes: &Nodes) -> Option<String> {
    let (top, Node::Directory) = nodes.first_key_value()? else { return None };
    let holds_all = nodes.keys().skip(1).all(|path| path.below(top).is_some());
    (holds_all && !nodes.contains_key(metadata::PATH)).then(|| top.to_string())
}
