//! From bytes, a path or stdin to a list of entries. The format is told from the bytes, never from the name.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use super::listing::{Listing, fingerprint};
use super::{Bundle, Content, directory, tar, zip};
use crate::support::digest::{Digest, Hasher};
use crate::support::error::{Result, input};
use crate::support::spool::{Span, Spool, fill, for_each_chunk, remedy};
use crate::support::{limits, text};

/// An archive or a directory that is listed, and whose names have not yet been held against each other.
pub struct Opened {
    pub listing: Listing,
    pub origin: Origin,
}

#[derive(Clone)]
pub struct Origin {
    pub name: Option<String>,
    /// With its digest, if that is known. `None` for a directory.
    pub file: Option<(Span, Option<Digest>)>,
    /// Where the file lies among others.
    pub path: Option<PathBuf>,
}

impl Opened {
    /// A file, a directory, or stdin for `-`.
    pub fn local(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            if io::stdin().is_terminal() {
                return Err(input!("stdin is a terminal. Pipe the bundle in, or give its path."));
            }
            return Self::file(spool(io::stdin().lock())?, None, None);
        }
        let path = std::path::absolute(path)?;
        let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        if path.is_dir() {
            return Ok(Self { listing: directory::list(&path)?, origin: Origin { name, file: None, path: None } });
        }
        let file = File::open(&path).map_err(|error| input!("{error}. {}", remedy(&error, "Check the path.")))?;
        // A pipe, such as a shell's <(...), can be read only once.
        if !file.metadata()?.is_file() {
            return Self::file(spool(file)?, None, name);
        }
        let Self { listing, origin } = Self::file(Span::whole(file)?, None, name)?;
        Ok(Self { listing, origin: Origin { path: Some(path), ..origin } })
    }

    pub fn file(file: Span, sha256: Option<Digest>, name: Option<String>) -> Result<Self> {
        Ok(Self { listing: list_file(&file)?, origin: Origin { name, file: Some((file, sha256)), path: None } })
    }

    /// An archive that another one, or a directory, holds.
    pub fn inner(name: &str, content: &Content) -> Result<Self> {
        let file = match content {
            Content::Disk { .. } | Content::Plain { crc: None, .. } => content.in_place()?,
            _ => None,
        };
        Self::file(file.map_or_else(|| spool(content.reader()?), Ok)?, None, Some(name.to_owned()))
    }

    /// The tree, whose links are still to be checked.
    pub fn into_tree(self) -> Result<Bundle> {
        let nodes = self.listing.finish()?;
        let sha256 = self.origin.sha256()?.map_or_else(|| fingerprint(&nodes), Ok)?;
        Ok(Bundle::unwrapped(nodes, sha256, self.origin.name))
    }
}

impl Origin {
    /// `None` for a directory.
    pub fn sha256(&self) -> Result<Option<Digest>> {
        let digest =
            |(file, known): &(Span, Option<Digest>)| known.clone().map_or_else(|| file.digest(Hasher::default()), Ok);
        self.file.as_ref().map(digest).transpose()
    }
}

/// An archive as it is, such as a layer.
pub fn open_file(file: &Span, sha256: Digest, name: &str) -> Result<Bundle> {
    let tree = Opened::file(file.clone(), Some(sha256), Some(name.to_owned())).and_then(Opened::into_tree);
    tree.and_then(Bundle::checked).map_err(|error| error.context(format_args!("cannot use the archive {name}")))
}

/// A directory as it is, with all that it holds.
pub fn open_directory(path: &Path) -> Result<Bundle> {
    let nodes = directory::list(path)?.finish()?;
    Bundle::new(fingerprint(&nodes)?, nodes, None).checked()
}

fn list_file(file: &Span) -> Result<Listing> {
    check_size(file.size())?;
    let mut start = [0; 1024];
    let count = fill(&mut file.reader(), &mut start)?;
    match &start[..count] {
        [] => Err(input!("it is empty. Give the file that the application's build made.")),
        [0x1f, 0x8b, ..] => tar::list(file, true),
        [b'P', b'K', 3, 4, ..] => zip::list(file, true),
        start if start.get(257..262) == Some(b"ustar") => tar::list(file, false),
        start if text::is_html(start) => {
            Err(input!("it is an HTML page, not a zip or a tgz. Check the credentials that it was downloaded with."))
        }
        _ => zip::list(file, false),
    }
}

pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > limits::BUNDLE_BYTES {
        let limit = text::size(limits::BUNDLE_BYTES);
        return Err(input!("the bundle is larger than the limit of {limit}. Leave out large files."));
    }
    Ok(())
}

fn spool(reader: impl Read) -> Result<Span> {
    let mut spool = Spool::new()?;
    for_each_chunk(reader, u64::MAX, |chunk| {
        spool.append(chunk)?;
        check_size(spool.size())
    })?;
    spool.finish()
}
