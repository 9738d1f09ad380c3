//! Looks inside one jar of the bundle, for its classes and its manifest.
//!
//! Unlike the bundle, a jar is read with `zip`. Here one entry is wanted by its name, inflated and checked, and of two
//! entries with one name the last counts, as it does for the JVM. `rawzip` only lists records.

use std::io::{BufReader, Seek, Write};

use tempfile::SpooledTempFile;
use zip::ZipArchive;

use super::Content;
use crate::input::class_file::ClassVersion;
use crate::input::jar_manifest::JarManifest;
use crate::support::error::Result;
use crate::support::spool::unwritable;

/// A jar's directory is at its end, so it must be inflated whole. Larger ones than this go to a temporary file.
const IN_MEMORY_BYTES: usize = 4 * 1024 * 1024;

pub struct Jar(ZipArchive<BufReader<SpooledTempFile>>);

impl Jar {
    /// `None` when the file is not a zip.
    pub fn open(content: &Content) -> Result<Option<Self>> {
        let mut copy = SpooledTempFile::new(IN_MEMORY_BYTES);
        content.for_each_chunk(|chunk| copy.write_all(chunk).map_err(unwritable))?;
        copy.rewind()?;
        Ok(ZipArchive::new(BufReader::new(copy)).ok().map(Self))
    }

    pub fn holds(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.file_names_raw().filter_map(|name| str::from_utf8(name).ok())
    }

    pub fn class_version(&mut self, name: &str) -> Option<ClassVersion> {
        ClassVersion::read(self.0.by_name(name).ok()?)
    }

    /// Empty when the jar has none. The JVM takes the name in any case.
    pub fn manifest(&mut self) -> Result<JarManifest> {
        let name = self.names().filter(|name| name.eq_ignore_ascii_case("META-INF/MANIFEST.MF")).last();
        let entry = name.map(str::to_owned).and_then(|name| self.0.by_name(&name).ok());
        entry.map_or_else(|| Ok(JarManifest::default()), JarManifest::read)
    }
}
