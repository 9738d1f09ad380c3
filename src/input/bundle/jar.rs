//! Looks inside one jar, or a directory that stands for one, for its classes and its manifest.
//!
//! Unlike the bundle, a jar is read with `zip`. Here one entry is wanted by its name, inflated and checked, and of two
//! entries with one name the last counts, as it does for the JVM. `rawzip` only lists records.

use std::io::{BufReader, Cursor, Read, Seek};

use zip::ZipArchive;

use super::cut_class::is_cut_off;
use super::held::Held;
use super::soundness::{check_count, check_jar, is_jar};
use super::zip_records::{Zip, broken};
use super::{Bundle, Content, damaged};
use crate::input::class_file::{ClassOutline, ClassVersion};
use crate::input::jar_manifest::{self, JarManifest};
use crate::support::error::{Error, Result};
use crate::support::{limits, text};

/// Of a larger class, nothing is concluded.
const OUTLINE_BYTES: u64 = 1024 * 1024;

pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

pub enum Jar<'a> {
    Packed(ZipArchive<BufReader<Box<dyn Seekable>>>),
    /// The directory is empty or ends with `/`.
    Unpacked(&'a Bundle, &'a str),
}

impl<'a> Jar<'a> {
    /// `None` when the file is not a zip.
    pub fn open(content: &Content) -> Result<Option<Self>> {
        let file = Held::of(content)?;
        Zip::locate(&file).ok().flatten().as_ref().map_or(Ok(()), check_count)?;
        Ok(Self::packed(file).ok())
    }

    /// For a file that must be a jar. In one that is cut off, `zip` would find the directory of a jar inside it.
    pub fn open_whole(content: &Content) -> Result<Self> {
        let file = Held::of(content)?;
        check_jar(&file)?;
        Self::packed(file)
    }

    fn packed(file: Held) -> Result<Self> {
        let bytes: Box<dyn Seekable> = match file {
            Held::Memory(bytes) => Box::new(Cursor::new(bytes)),
            Held::File(span) => Box::new(span.cursor()),
        };
        ZipArchive::new(BufReader::new(bytes)).map(Self::Packed).map_err(broken)
    }

    /// An entry of a class path, in which a directory ends with `/`.
    pub fn at(bundle: &'a Bundle, path: &'a str) -> Result<Option<Self>> {
        let jar = match bundle.file(path) {
            Some(content) if is_jar(path) => Self::open_whole(content).map(Some),
            Some(content) => Self::open(content),
            None => Ok(path.ends_with('/').then(|| Self::Unpacked(bundle, path.trim_start_matches("./")))),
        };
        jar.map_err(|error| error.context(path))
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

    /// Reads a class to its end, which holds it against its CRC.
    pub fn check_class(&mut self, name: &str) -> Result<()> {
        let mut bytes = Vec::new();
        let read = |class: Box<dyn Read + '_>| class.take(limits::CLASS_BYTES).read_to_end(&mut bytes);
        let outcome = match self.entry(name).map(read) {
            None => Err(damaged("it cannot be opened")),
            Some(Ok(0)) => Err(damaged("it is empty")),
            Some(Ok(size)) if (size as u64) < limits::CLASS_BYTES && is_cut_off(&bytes) => {
                Err(damaged("the class is cut off"))
            }
            Some(Ok(_)) => Ok(()),
            Some(Err(error)) => Err(Error::from_io(error, damaged)),
        };
        outcome.map_err(|error| error.context(name))
    }

    pub fn class_version(&mut self, name: &str) -> Option<ClassVersion> {
        ClassVersion::read(self.entry(name)?)
    }

    /// `None` for a class that is absent, or cannot be understood.
    pub fn class_outline(&mut self, name: &str) -> Option<ClassOutline> {
        ClassOutline::read(&text::read_bounded(self.entry(name)?, OUTLINE_BYTES).ok()?)
    }

    /// Empty when the jar has none. The JVM takes the name in any case.
    pub fn manifest(&mut self) -> Result<JarManifest> {
        let name = self.names().filter(|name| name.eq_ignore_ascii_case(jar_manifest::PATH)).last();
        let entry = name.map(str::to_owned).and_then(|name| self.entry(&name));
        entry.map_or_else(|| Ok(JarManifest::default()), JarManifest::read)
    }
}
