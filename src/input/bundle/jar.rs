//! Looks inside one jar, or a directory that stands for one, for its classes and its manifest.
//!
//! Unlike the bundle, a jar is read with `zip`. Here one entry is wanted by its name, inflated and checked, and of two
//! entries with one name the last counts, as it does for the JVM. `rawzip` only lists records.

use std::io::{BufReader, Read, Seek, Write};

use tempfile::SpooledTempFile;
use zip::ZipArchive;

use super::{Bundle, Content};
use crate::input::class_file::ClassVersion;
use crate::input::jar_manifest::{self, JarManifest};
use crate::support::error::Result;
use crate::support::spool::unwritable;

/// A jar's directory is at its end, so it must be inflated whole. Larger ones than this go to a temporary file.
const IN_MEMORY_BYTES: usize = 4 * 1024 * 1024;

pub trait Bytes: Read + Seek {}
impl<T: Read + Seek> Bytes for T {}

pub enum Jar<'a> {
    Packed(ZipArchive<BufReader<Box<dyn Bytes>>>),
    /// The directory is empty or ends with `/`.
    Unpacked(&'a Bundle, &'a str),
}

impl<'a> Jar<'a> {
    /// `None` when the file is not a zip.
    pub fn open(content: &Content) -> Result<Option<Self>> {
        let bytes: Box<dyn Bytes> = match content.in_place()? {
            Some(span) => Box::new(span.cursor()),
            None => {
                let mut copy = SpooledTempFile::new(IN_MEMORY_BYTES);
                content.for_each_chunk(|chunk| copy.write_all(chunk).map_err(unwritable))?;
                copy.rewind()?;
                Box::new(copy)
            }
        };
        Ok(ZipArchive::new(BufReader::new(bytes)).ok().map(Self::Packed))
    }

    /// An entry of a class path, in which a directory ends with `/`.
    pub fn at(bundle: &'a Bundle, path: &'a str) -> Result<Option<Self>> {
        match bundle.file(path) {
            Some(content) => Self::open(content).map_err(|error| error.context(path)),
            None => Ok(path.ends_with('/').then(|| Self::Unpacked(bundle, path.trim_start_matches("./")))),
        }
    }

    pub fn holds(&self, name: &str) -> bool {
        match self {
            Self::Packed(zip) => zip.index_for_name(name).is_some(),
            Self::Unpacked(bundle, directory) => bundle.file(&format!("{directory}{name}")).is_some(),
        }
    }

    pub fn names(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self {
            Self::Packed(zip) => Box::new(zip.file_names_raw().filter_map(|name| str::from_utf8(name).ok())),
            Self::Unpacked(bundle, directory) => Box::new(bundle.below(directory).map(|(name, _)| name)),
        }
    }

    pub fn entry(&mut self, name: &str) -> Option<Box<dyn Read + '_>> {
        Some(match self {
            Self::Packed(zip) => Box::new(zip.by_name(name).ok()?),
            Self::Unpacked(bundle, directory) => Box::new(bundle.file(&format!("{directory}{name}"))?.reader().ok()?),
        })
    }

    pub fn class_version(&mut self, name: &str) -> Option<ClassVersion> {
        ClassVersion::read(self.entry(name)?)
    }

    /// Empty when the jar has none. The JVM takes the name in any case.
    pub fn manifest(&mut self) -> Result<JarManifest> {
        let name = self.names().filter(|name| name.eq_ignore_ascii_case(jar_manifest::PATH)).last();
        let entry = name.map(str::to_owned).and_then(|name| self.entry(&name));
        entry.map_or_else(|| Ok(JarManifest::default()), JarManifest::read)
    }
}
