//! Delivery Bundles made in memory. The same content always gives the same bytes.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub const MAIN_CLASS: &str = "no.example.Main";

#[derive(Clone)]
#[must_use]
pub struct Bundle {
    top: String,
    files: BTreeMap<String, (u32, Vec<u8>)>,
}

impl Bundle {
    /// No files yet, under the directory `top`; `""` for none.
    pub fn empty(top: &str) -> Self {
        Self { top: top.into(), files: BTreeMap::new() }
    }

    /// `<artifact>-<version>/` with the metadata, `lib/<artifact>-<version>.jar` holding [`MAIN_CLASS`], and
    /// `lib/commons-1.0.jar`.
    pub fn java(artifact: &str, version: &str) -> Self {
        Self::empty(&format!("{artifact}-{version}"))
            .metadata(&json!({"docker": {"maintainer": "Team <team@example.org>"}, "java": {"mainClass": MAIN_CLASS}}))
            .file(&format!("lib/{artifact}-{version}.jar"), jar(&[("no/example/Main.class", version.as_bytes())]))
            .library("commons-1.0", 2000)
    }

    /// Sets `metadata/openshift.json`.
    pub fn metadata(self, metadata: &Value) -> Self {
        self.file("metadata/openshift.json", format!("{metadata:#}"))
    }

    /// Adds `lib/<name>.jar` of about `size` bytes that do not compress.
    pub fn library(self, name: &str, size: usize) -> Self {
        self.file(&format!("lib/{name}.jar"), jar(&[("org/example/Library.class", &noise(name, size))]))
    }

    pub fn file(self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.file_with_mode(path, 0o644, content)
    }

    pub fn file_with_mode(mut self, path: &str, mode: u32, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), (mode, content.into()));
        self
    }

    pub fn without(mut self, path: &str) -> Self {
        self.files.remove(path).unwrap_or_else(|| panic!("the bundle has no {path}"));
        self
    }

    fn entries(&self) -> impl Iterator<Item = (String, u32, &[u8])> {
        let top = if self.top.is_empty() { String::new() } else { format!("{}/", self.top) };
        self.files.iter().map(move |(path, (mode, content))| (format!("{top}{path}"), *mode, &content[..]))
    }

    pub fn zip(&self) -> Vec<u8> {
        zip(self.entries())
    }

    pub fn tgz(&self) -> Vec<u8> {
        gzip(&tar(self.entries()))
    }

    /// Unpacks it into `dir`, without the top directory.
    pub fn write_to(&self, dir: impl AsRef<Path>) {
        for (name, (mode, content)) in &self.files {
            let path = dir.as_ref().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(*mode)).unwrap();
        }
    }
}

/// A jar with a manifest and these entries.
pub fn jar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let manifest: (&str, &[u8]) = ("META-INF/MANIFEST.MF", b"Manifest-Version: 1.0\r\n\r\n");
    zip([manifest].iter().chain(entries).map(|&(name, content)| (name, 0o644, content)))
}

/// Bytes that do not compress, the same for the same seed.
pub fn noise(seed: &str, length: usize) -> Vec<u8> {
    use sha2::Digest;
    let blocks = std::iter::successors(Some(sha2::Sha512::digest(seed)), |block| Some(sha2::Sha512::digest(block)));
    let mut bytes = Vec::with_capacity(length + 64);
    blocks.take(length.div_ceil(64)).for_each(|block| bytes.extend_from_slice(&block));
    bytes.truncate(length);
    bytes
}

pub fn zip<'a>(entries: impl IntoIterator<Item = (impl ToString, u32, &'a [u8])>) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Deflated);
    for (name, mode, content) in entries {
        writer.start_file(name, options.unix_permissions(mode)).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A tar of files, each with its path, mode and content.
pub fn tar<'a>(entries: impl IntoIterator<Item = (impl AsRef<Path>, u32, &'a [u8])>) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, mode, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(1);
        builder.append_data(&mut header, path, content).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
