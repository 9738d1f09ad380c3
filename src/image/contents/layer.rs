//! Applies layers to a tree, as they stream past.

use std::io::{self, Read};
use std::sync::Arc;

use tar::EntryType;

use super::entries::{self, LayerEntry, OPAQUE, WHITEOUT, broken, split};
use super::file::{Detail, NamedFiles};
use super::tree::{FileKind, Tree, join};
use crate::image::Config;
use crate::image::record::Directory;
use crate::support::error::Result;
use crate::support::limits;

pub struct Reader {
    pub(super) tree: Tree,
    named: NamedFiles,
    bytes: u64,
    /// The last entry's directory, as the layer names it and as it really is. Most entries share it with the next.
    directory: Option<(String, String)>,
}

impl Reader {
    pub fn new(config: &Config) -> Self {
        Self { tree: Tree::default(), named: NamedFiles::of(config), bytes: 0, directory: None }
    }

    /// An error of the kind `Input` says what is wrong with the layer. Any other is this machine's.
    pub fn apply(&mut self, layer: impl Read) -> Result<()> {
        self.tree.begin_layer();
        self.directory = None;
        let mut bytes = self.bytes;
        entries::for_each(layer, &mut bytes, |entry| self.tree.step(1).and_then(|()| self.add(entry)))?;
        self.bytes = bytes;
        Ok(())
    }

    fn add(&mut self, entry: &mut LayerEntry) -> Result<()> {
        // No name that Architect looks for is anything but UTF-8.
        let Ok(name) = String::from_utf8(entry.path_bytes().into_owned()) else { return Ok(()) };
        let ends_in_slash = name.ends_with('/');
        let (directory, name) = split(&name);
        let header = entry.header().clone();
        if matches!(name, "" | "." | "..") || header.entry_type() == EntryType::XGlobalHeader {
            return Ok(());
        }
        if self.directory.as_ref().is_none_or(|(last, _)| last != directory) {
            self.directory = self.tree.enter(directory)?.map(|real| (directory.to_owned(), real));
        }
        let Some((_, directory)) = &self.directory else { return Ok(()) };
        if name == OPAQUE {
            return self.tree.hide_content(directory);
        }
        if let Some(hidden) = name.strip_prefix(WHITEOUT) {
            return if hidden.is_empty() { Ok(()) } else { self.tree.hide(&join(directory, hidden)) };
        }

        let number = |field: io::Result<u64>| field.ok().and_then(|number| number.try_into().ok()).unwrap_or(0);
        let (mode, uid, gid) = (header.mode().unwrap_or(0) & 0o7777, number(header.uid()), number(header.gid()));
        let target = entry.link_name_bytes().and_then(|target| String::from_utf8(target.into_owned()).ok());
        let target = target.filter(|target| target.len() <= limits::BASE_PATH_BYTES);
        let kind = match header.entry_type() {
            EntryType::Directory => Some(FileKind::Directory(Directory { mode, uid, gid })),
            // The oldest tar format marks a directory only by its name.
            EntryType::Regular if ends_in_slash => Some(FileKind::Directory(Directory { mode, uid, gid })),
            EntryType::Symlink => target.map(FileKind::Link),
            EntryType::Link => target.and_then(|original| self.hard_linked(&original)).or_else(|| {
                Detail::unread(name, &self.named).map(|detail| FileKind::File { mode, uid, detail: Arc::new(detail) })
            }),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let detail = Detail::read(name, mode & 0o111 != 0, &self.named, entry).map_err(broken)?;
                detail.map(|detail| FileKind::File { mode, uid, detail: Arc::new(detail) })
            }
            _ => None,
        };
        self.tree.put(join(directory, name), kind)
    }

    /// A hard link shares its original's content and mode, even where that is a symbolic link.
    fn hard_linked(&self, original: &str) -> Option<FileKind> {
        let (directory, name) = original.rsplit_once('/').unwrap_or(("", original));
        self.tree.get(&join(&self.tree.find(directory)?.path, name)).cloned()
    }
}
