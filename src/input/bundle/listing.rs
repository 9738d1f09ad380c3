//! Gathers the entries of any kind of archive under one set of rules for names, duplicates and limits.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;

use super::private::is_private;
use super::{BundlePath, Content, Node};
use crate::support::digest::{Digest, Hasher};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::{limits, text};

pub type Nodes = BTreeMap<BundlePath, Node>;

/// More faults than these are not listed: the archive is plainly not meant as a bundle.
pub const FAULTS_SHOWN: usize = 20;

#[derive(Default)]
pub struct Listing {
    nodes: Nodes,
    /// Later copies of a name. They are compared at the end, when every kind of content can be read.
    repeats: Vec<(BundlePath, Node)>,
    problems: Problems,
    entries: u64,
    path_bytes: u64,
    unpacked_bytes: u64,
}

impl Listing {
    pub fn check_count(entries: u64) -> Result<()> {
        if entries > limits::BUNDLE_ENTRIES {
            let limit = limits::BUNDLE_ENTRIES;
            return Err(input!(
                "it has more than the limit of {limit} entries. Leave out what the application does not need."
            ));
        }
        Ok(())
    }

    /// Counts an entry against the limits, before any of its content is read.
    pub fn admit(&mut self, name: &str, size: u64) -> Result<()> {
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(size);
        if self.unpacked_bytes > limits::UNPACKED_BYTES {
            let limit = text::size(limits::UNPACKED_BYTES);
            return Err(input!("with {name} it unpacks to more than the limit of {limit}. Leave out large files."));
        }
        self.count_name(name)
    }

    fn count_name(&mut self, name: &str) -> Result<()> {
        self.entries += 1;
        Self::check_count(self.entries)?;
        self.count_path_bytes(name)
    }

    fn count_path_bytes(&mut self, path: &str) -> Result<()> {
        self.path_bytes += path.len() as u64;
        if self.path_bytes > limits::ALL_PATHS_BYTES {
            let limit = text::size(limits::ALL_PATHS_BYTES);
            return Err(input!(
                "its paths together pass the limit of {limit}. Leave out what the application does not need."
            ));
        }
        Ok(())
    }

    pub fn add(&mut self, name: &str, node: Node) -> Result<()> {
        let path = match BundlePath::parse(name) {
            Ok(path) if path.is_empty() || path.is_finder_litter() => return Ok(()),
            Ok(path) => path,
            Err(error) => return self.refuse(error.message),
        };
        if let Node::Symlink(target) = &node {
            if target.is_empty() || target.len() > limits::PATH_BYTES || target.contains('\0') {
                return self.refuse(format!("the link {path} has no usable target. Remove it."));
            }
            self.count_path_bytes(target)?;
        }
        match self.nodes.entry(path) {
            Entry::Vacant(place) => drop(place.insert(node)),
            Entry::Occupied(first) => self.repeats.push((first.key().clone(), node)),
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Node> {
        self.nodes.get(&BundlePath::parse(name).ok()?)
    }

    pub fn names(&self) -> impl Iterator<Item = &BundlePath> {
        self.nodes.keys()
    }

    /// Drops version control and credentials, and gives their paths.
    pub fn leave_out_private(&mut self) -> Vec<String> {
        let (mut left_out, mut dropped) = (BTreeSet::new(), Vec::new());
        for (path, node) in &self.nodes {
            let mut parts = path.ancestors().map(|parent| (parent, true)).chain([(path.clone(), node.is_directory())]);
            let private = parts.find(|(part, is_directory)| {
                let holds = |name: &str| self.nodes.contains_key(format!("{part}/{name}").as_str());
                is_private(Path::new(&**part), || *is_directory, holds)
            });
            if let Some((part, _)) = private {
                left_out.insert(part.to_string());
                dropped.push(path.clone());
            }
        }
        for path in &dropped {
            self.nodes.remove(path);
        }
        self.repeats.retain(|(path, _)| self.nodes.contains_key(path));
        left_out.into_iter().collect()
    }

    /// Counts and adds a node that is at hand.
    pub fn put(&mut self, name: &str, node: Node) -> Result<()> {
        self.admit(name, node.content().map_or(0, Content::size))?;
        self.add(name, node)
    }

    pub fn refuse(&mut self, fault: String) -> Result<()> {
        self.problems.refuse(fault);
        if self.problems.count() < FAULTS_SHOWN { Ok(()) } else { self.problems.settle() }
    }

    /// A tree in which every path stands once, below directories only.
    pub fn finish(mut self) -> Result<Nodes> {
        for (path, copy) in std::mem::take(&mut self.repeats) {
            if !identical(&self.nodes[&path], &copy).map_err(|error| error.context(&path))? {
                self.refuse(format!("{path} occurs twice, with different content. Keep one of them."))?;
            }
        }
        let mut next = self.nodes.keys().next().cloned();
        while let Some(path) = next {
            self.add_parents(&path)?;
            next = self
                .nodes
                .range::<str, _>((Bound::Excluded(&*path), Bound::Unbounded))
                .next()
                .map(|(path, _)| path.clone());
        }
        self.problems.settle()?;
        Ok(self.nodes)
    }

    fn add_parents(&mut self, path: &BundlePath) -> Result<()> {
        for parent in path.ancestors().rev() {
            return match self.nodes.get(&parent) {
                None => {
                    self.count_name(&parent)?;
                    self.nodes.insert(parent, Node::Directory);
                    continue;
                }
                Some(Node::Directory) => Ok(()),
                Some(Node::Symlink(_)) => {
                    self.refuse(format!("{path} runs through the link {parent}. Put the file where the link leads."))
                }
                Some(_) => self.refuse(format!("{parent} is both a file and the directory of {path}. Rename one.")),
            };
        }
        Ok(())
    }
}

fn identical(first: &Node, second: &Node) -> Result<bool> {
    Ok(match (first, second) {
        (Node::Directory, Node::Directory) => true,
        (Node::Symlink(first), Node::Symlink(second)) => first == second,
        (Node::File { content: first, .. }, Node::File { content: second, .. }) => {
            first.size() == second.size() && digest(first)? == digest(second)?
        }
        _ => false,
    })
}

fn digest(content: &Content) -> Result<Digest> {
    let mut hasher = Hasher::default();
    content.hash_into(&mut hasher)?;
    Ok(hasher.finish())
}

/// Of names, modes and bytes.
pub fn fingerprint(nodes: &Nodes) -> Result<Digest> {
    let mut hasher = Hasher::default();
    nodes.iter().try_for_each(|(path, node)| node.fingerprint(path, &mut hasher))?;
    Ok(hasher.finish())
}
