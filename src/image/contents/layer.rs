//! Applies gzip, zstd and plain layers to a tree, as they stream past.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use tar::EntryType;

use super::file::Detail;
use super::tree::{Kind, Tree, join};
use crate::image::Config;
use crate::image::record::Directory;
use crate::input::tar_stream::{GzipMembers, Metered};
use crate::support::error::{Error, Result, input};
use crate::support::spool::CHUNK;
use crate::support::{limits, text};

const WHITEOUT: &str = ".wh.";
const OPAQUE: &str = ".wh..wh..opq";

pub struct Reader {
    pub(super) tree: Tree,
    agent: Option<String>,
    bytes: u64,
    /// The last entry's directory, as the layer names it and as it really is. Most entries share it with the next.
    directory: Option<(String, String)>,
}

impl Reader {
    pub fn new(config: &Config) -> Self {
        let agent = config.env("JOLOKIA_PATH").and_then(|path| path.rsplit('/').next()).map(str::to_owned);
        Self { tree: Tree::default(), agent, bytes: 0, directory: None }
    }

    /// An error of the kind `Input` says what is wrong with the layer. Any other is this machine's.
    pub fn apply(&mut self, layer: impl Read) -> Result<()> {
        let mut layer = BufReader::with_capacity(CHUNK, layer);
        // Runtimes too go by the bytes, since media types are often wrong.
        let bytes: Box<dyn Read> = match layer.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(BufReader::with_capacity(CHUNK, GzipMembers::new(layer))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(BufReader::with_capacity(CHUNK, zstd::Decoder::with_buffer(layer)?))
            }
            _ => Box::new(layer),
        };
        let (budget, ended) = (Cell::new(limits::TAR_HEADER_BYTES), Cell::new(false));
        let mut archive = tar::Archive::new(Metered { bytes, budget: &budget, ended: &ended });
        self.tree.begin_layer();
        self.directory = None;
        for entry in archive.entries().map_err(broken)? {
            let mut entry = entry.map_err(broken)?;
            self.tree.step(1)?;
            self.bytes =
                self.bytes.saturating_add(entry.size()).saturating_add(limits::TAR_HEADER_BYTES - budget.get());
            if self.bytes > limits::BASE_BYTES {
                return Err(input!("it unpacks to more than the limit of {}", text::size(limits::BASE_BYTES)));
            }
            budget.set(entry.size() + limits::TAR_HEADER_BYTES);
            self.add(&mut entry)?;
            io::copy(&mut entry, &mut io::sink()).map_err(broken)?;
            budget.set(limits::TAR_HEADER_BYTES);
        }
        Ok(())
    }

    fn add(&mut self, entry: &mut tar::Entry<'_, impl Read>) -> Result<()> {
        // No name that Architect looks for is anything but UTF-8.
        let Ok(name) = String::from_utf8(entry.path_bytes().into_owned()) else { return Ok(()) };
        let ends_in_slash = name.ends_with('/');
        let (directory, name) = name.trim_end_matches('/').rsplit_once('/').unwrap_or(("", name.trim_end_matches('/')));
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
            EntryType::Directory => Some(Kind::Directory(Directory { mode, uid, gid })),
            // The oldest tar format marks a directory only by its name.
            EntryType::Regular if ends_in_slash => Some(Kind::Directory(Directory { mode, uid, gid })),
            EntryType::Symlink => target.map(Kind::Link),
            EntryType::Link => target
                .and_then(|original| self.hard_linked(&original))
                .or_else(|| Detail::unread(name).map(|detail| Kind::File { mode, uid, detail: Arc::new(detail) })),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let detail = Detail::read(name, mode & 0o111 != 0, self.agent.as_deref(), entry).map_err(broken)?;
                detail.map(|detail| Kind::File { mode, uid, detail: Arc::new(detail) })
            }
            _ => None,
        };
        self.tree.put(join(directory, name), kind)
    }

    /// A hard link shares its original's content and mode, even where that is a symbolic link.
    fn hard_linked(&self, original: &str) -> Option<Kind> {
        let (directory, name) = original.rsplit_once('/').unwrap_or(("", original));
        self.tree.get(&join(&self.tree.find(directory)?.path, name)).cloned()
    }
}

fn broken(error: io::Error) -> Error {
    if error.raw_os_error().is_some() {
        return error.into();
    }
    Error::from_io(error, |error| input!("it is no sound tar archive ({:.120})", error.to_string()))
}
