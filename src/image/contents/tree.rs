//! A base's directories, links and programs, as a runtime sees them once the layers lie on each other.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use super::file::Detail;
use crate::image::record::Directory;
use crate::support::error::{Result, input};
use crate::support::{limits, text};

/// What a map spends on an entry, beside its path.
const ENTRY_BYTES: usize = 160;

#[derive(Clone, Debug)]
pub enum FileKind {
    Directory(Directory),
    Link(String),
    File { mode: u32, uid: u32, detail: Arc<Detail> },
}

struct TreeEntry {
    kind: FileKind,
    /// The last layer that wrote it or anything in it. A layer's whiteouts hide only what lower ones wrote.
    layer: usize,
}

/// Paths have no leading slash and run through no link. The root is the empty path.
#[derive(Default)]
pub struct Tree {
    entries: BTreeMap<String, TreeEntry>,
    layer: usize,
    bytes: u64,
    steps: u64,
}

/// Where a path leads.
pub struct Resolved<'a> {
    pub path: String,
    /// `None` for the root, for nothing, and for a file that is not remembered.
    pub kind: Option<&'a FileKind>,
    /// Whether the last name of the path was a link.
    pub is_linked: bool,
    /// Whether a directory on the way lets nobody but root in.
    pub is_root_only: bool,
}

pub fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { format!("{directory}/{name}") }
}

pub fn detail(kind: Option<&FileKind>) -> Option<&Detail> {
    if let Some(FileKind::File { detail, .. }) = kind { Some(detail) } else { None }
}

pub fn is_root_only(mode: u32, uid: u32) -> bool {
    uid == 0 && mode & 0o011 == 0
}

impl Tree {
    pub fn begin_layer(&mut self) {
        self.layer += 1;
    }

    /// Counts work against the limit, so that no base can keep a build busy for ever.
    pub fn step(&mut self, count: usize) -> Result<()> {
        self.steps += count as u64;
        if self.steps > limits::BASE_ENTRIES {
            return Err(input!("it has more than the limit of {} entries", limits::BASE_ENTRIES));
        }
        Ok(())
    }

    /// `None` when the links never end.
    pub fn find(&self, path: &str) -> Option<Resolved<'_>> {
        self.walk(path, 0)
    }

    /// Follows only the links of `first_layer` and those above it.
    fn walk(&self, path: &str, first_layer: usize) -> Option<Resolved<'_>> {
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let (mut walked, mut hops, mut is_linked, mut is_shut) = (String::new(), 0, false, false);
        while let Some(name) = ahead.pop() {
            match name {
                "" | "." => continue,
                ".." => walked.truncate(walked.rfind('/').unwrap_or(0)),
                _ => {
                    let next = join(&walked, name);
                    match self.entries.get(&next).filter(|entry| entry.layer >= first_layer).map(|entry| &entry.kind) {
                        Some(FileKind::Link(target)) => {
                            hops += 1;
                            if hops > limits::LINK_HOPS {
                                return None;
                            }
                            is_linked |= ahead.is_empty();
                            if target.starts_with('/') {
                                walked.clear();
                            }
                            ahead.extend(target.rsplit('/'));
                        }
                        kind => {
                            is_shut |= matches!(kind, Some(FileKind::Directory(it)) if is_root_only(it.mode, it.uid));
                            walked = next;
                        }
                    }
                    if walked.len() > limits::BASE_PATH_BYTES {
                        return None;
                    }
                }
            }
        }
        Some(Resolved { kind: self.get(&walked), path: walked, is_linked, is_root_only: is_shut })
    }

    pub fn get(&self, path: &str) -> Option<&FileKind> {
        self.entries.get(path).map(|entry| &entry.kind)
    }

    /// All that lies in `directory`, at any depth.
    pub fn below<'a>(&'a self, directory: &str) -> impl Iterator<Item = (&'a str, &'a FileKind)> + use<'a> {
        let prefix = join(directory, "");
        let from_prefix = self.entries.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        from_prefix
            .take_while(move |(path, _)| path.starts_with(&prefix))
            .map(|(path, entry)| (path.as_str(), &entry.kind))
    }

    /// Where the entries of a layer's `directory` go. What is missing of it is made.
    ///
    /// Overlay storage unpacks each layer apart, so a directory that a layer only implies hides a lower layer's link.
    pub fn enter(&mut self, directory: &str) -> Result<Option<String>> {
        let Some(real) = self.walk(directory, self.layer).map(|found| found.path) else { return Ok(None) };
        for end in real.match_indices('/').map(|(end, _)| end).chain([real.len()]).filter(|end| *end > 0) {
            self.step(1)?;
            match self.entries.get_mut(&real[..end]) {
                Some(TreeEntry { kind: FileKind::Directory(_), layer }) => *layer = self.layer,
                _ => self.put(real[..end].to_owned(), Some(FileKind::Directory(Directory::USUAL)))?,
            }
        }
        Ok(Some(real))
    }

    /// `None` stands for a file that is not remembered, which still replaces what was there.
    pub fn put(&mut self, path: String, kind: Option<FileKind>) -> Result<()> {
        if matches!(self.get(&path), Some(FileKind::Directory(_))) && !matches!(kind, Some(FileKind::Directory(_))) {
            self.remove_below(&path, usize::MAX)?;
        }
        self.remove(&path);
        let Some(kind) = kind else { return Ok(()) };
        self.bytes += size(&path, &kind);
        if self.bytes > limits::BASE_TREE_BYTES {
            let limit = text::size(limits::BASE_TREE_BYTES);
            return Err(input!("its directories, links and programs take more than the limit of {limit} to remember"));
        }
        self.entries.insert(path, TreeEntry { kind, layer: self.layer });
        Ok(())
    }

    /// A whiteout.
    pub fn hide(&mut self, path: &str) -> Result<()> {
        if self.entries.get(path).is_some_and(|entry| entry.layer < self.layer) {
            self.remove(path);
        }
        self.hide_content(path)
    }

    /// An opaque directory.
    pub fn hide_content(&mut self, directory: &str) -> Result<()> {
        self.remove_below(directory, self.layer)
    }

    fn remove_below(&mut self, directory: &str, before_layer: usize) -> Result<()> {
        let paths: Vec<String> = self.below(directory).map(|(path, _)| path.to_owned()).collect();
        self.step(paths.len())?;
        for path in paths {
            if self.entries[&path].layer < before_layer {
                self.remove(&path);
            }
        }
        Ok(())
    }

    fn remove(&mut self, path: &str) {
        self.bytes -= self.entries.remove(path).map_or(0, |entry| size(path, &entry.kind));
    }
}

fn size(path: &str, kind: &FileKind) -> u64 {
    let content = match kind {
        FileKind::Directory(_) => 0,
        FileKind::Link(target) => target.len(),
        FileKind::File { detail, .. } => detail.size(),
    };
    (ENTRY_BYTES + path.len() + content) as u64
}
