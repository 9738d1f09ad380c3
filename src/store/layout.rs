//! An OCI image layout on disk. Every file appears whole or not at all, and `index.json` changes under a lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use oci_spec::image::{ANNOTATION_REF_NAME as TAG_ANNOTATION, MediaType};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::Selector;
use crate::http::Payload;
use crate::image::{Descriptor, Family, Manifest};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Result, failed, input};
use crate::support::json::items;
use crate::support::log::warning;
use crate::support::spool::{Span, remedy, unreadable};
use crate::support::{limits, system, text, threads};
use crate::tags::{Tag, is_of_attachments};

pub const MARKER: (&str, &[u8]) = ("oci-layout", br#"{"imageLayoutVersion":"1.0.0"}"#);
pub const INDEX: &str = "index.json";
/// Where Docker, BuildKit and containerd keep an image's whole name.
pub const NAME_ANNOTATION: &str = "io.containerd.image.name";
const UNFINISHED: &str = ".unfinished-";
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const IN_USE_PATIENCE: Duration = Duration::from_secs(5);

pub struct Layout {
    pub root: PathBuf,
    /// The file lock keeps other builds out. This keeps apart the tags that one build writes at once.
    index_turn: tokio::sync::Mutex<()>,
}

/// A new file in `directory` that is removed unless it is given its real name. It has the usual permissions.
pub fn unfinished_file(directory: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(UNFINISHED).make_in(directory, |path| File::create_new(path))
}

/// Gives an unfinished file its real name, in place of any other file. Not `persist`, which on Windows cannot replace an
/// open one.
pub async fn put_in_place(file: NamedTempFile, target: &Path) -> io::Result<()> {
    let (mut path, began) = (file.into_temp_path(), Instant::now());
    while let Err(error) = fs::rename(&path, target) {
        if !system::is_in_use(&error) || began.elapsed() > IN_USE_PATIENCE {
            return Err(error);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    path.disable_cleanup(true);
    Ok(())
}

pub fn blob_path(digest: &Digest) -> String {
    format!("blobs/{}/{}", digest.algorithm(), digest.hex())
}

impl Layout {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), index_turn: tokio::sync::Mutex::new(()) }
    }

    fn open(&self, path: &str) -> Result<Option<File>> {
        match File::open(self.root.join(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(|error| unreadable(&self.root.join(path), &error)),
        }
    }

    fn read(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let bytes = self.open(path)?.map(|file| text::read_bounded(file, limit)).transpose();
        bytes.map_err(|error| error.context(self.root.join(path).display()))
    }

    fn index(&self) -> Result<Value> {
        let Some(bytes) = self.read(INDEX, limits::LAYOUT_INDEX_BYTES)? else { return Ok(empty_index()) };
        let index = serde_json::from_slice::<Value>(&bytes).ok().filter(Value::is_object);
        index.ok_or_else(|| {
            input!(
                "{} is not a valid OCI index. Restore it, or use another directory.",
                self.root.join(INDEX).display()
            )
        })
    }

    pub fn tags(&self) -> Result<Vec<String>> {
        Ok(entries(&self.index()?).iter().filter_map(tag_of).map(str::to_owned).collect())
    }

    /// The digest of the layout's only image, whatever its tags.
    pub fn only_image(&self) -> Result<Option<Digest>> {
        let index = self.index()?;
        // The lists of what is attached to it are no images.
        let images = entries(&index).iter().filter(|entry| !reference_of(entry).is_some_and(is_of_attachments));
        let mut digests = images.map(|entry| &entry["digest"]);
        Ok(digests
            .next()
            .filter(|first| digests.all(|other| other == *first))
            .and_then(|only| only.as_str()?.parse().ok()))
    }

    /// The image that a user means by `tag`: the layout's own, or else the one whose whole name ends in that tag.
    pub fn find(&self, tag: &Tag) -> Result<Option<Manifest>> {
        if let Some(own) = self.manifest(Selector::Tag(tag))? {
            return Ok(Some(own));
        }
        let index = self.index()?;
        let ends_in_tag =
            |entry: &&Value| reference_of(entry).and_then(|name| name.rsplit(':').next()) == Some(tag.as_str());
        let found: Vec<&Value> = entries(&index).iter().filter(ends_in_tag).collect();
        let Some(first) = found.first() else { return Ok(None) };
        if found.iter().any(|entry| entry["digest"] != first["digest"]) {
            let names: Vec<&str> = found.iter().filter_map(|entry| other_name_of(entry)).take(10).collect();
            return Err(input!(
                "the tag {tag} is ambiguous in {root}, which holds {}. Name one by its digest, as oci:{root}@{}.",
                names.join(" and "),
                first["digest"].as_str().unwrap_or("DIGEST"),
                root = self.root.display()
            ));
        }
        self.listed(first, tag)
    }

    pub fn manifest(&self, selector: Selector<'_>) -> Result<Option<Manifest>> {
        match selector {
            Selector::Digest(digest) => self.described(&Descriptor::new(MediaType::ImageManifest, 0, digest.clone())),
            Selector::Tag(tag) => {
                let index = self.index()?;
                let entry = entries(&index).iter().rfind(|entry| tag_of(entry) == Some(tag.as_str()));
                entry.map_or(Ok(None), |entry| self.listed(entry, tag))
            }
        }
    }

    fn listed(&self, entry: &Value, tag: &Tag) -> Result<Option<Manifest>> {
        let descriptor = Descriptor::deserialize(entry)
            .map_err(|error| input!("{}: the entry of {tag} is damaged: {error}", self.root.display()))?;
        self.described(&descriptor)
    }

    fn described(&self, descriptor: &Descriptor) -> Result<Option<Manifest>> {
        let bytes = self.small_blob(descriptor.digest(), limits::MANIFEST_BYTES)?;
        Ok(bytes.map(|bytes| Manifest {
            digest: descriptor.digest().clone(),
            ..Manifest::new(bytes, descriptor.media_type().as_ref())
        }))
    }

    /// A file that is cut off or damaged counts as absent, and so is written again.
    pub async fn has_blob(&self, digest: &Digest) -> Result<bool> {
        match self.open(&blob_path(digest))? {
            Some(file) => is_intact(&Span::whole(file)?, digest).await,
            None => Ok(false),
        }
    }

    pub fn small_blob(&self, digest: &Digest, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.read(&blob_path(digest), limit)? {
            Some(bytes) if !digest.matches(&bytes) => Err(self.damaged(digest)),
            bytes => Ok(bytes),
        }
    }

    pub async fn large_blob(&self, digest: &Digest) -> Result<Option<Span>> {
        let Some(file) = self.open(&blob_path(digest))?.map(Span::whole).transpose()? else { return Ok(None) };
        if is_intact(&file, digest).await? { Ok(Some(file)) } else { Err(self.damaged(digest)) }
    }

    fn damaged(&self, digest: &Digest) -> Error {
        input!(
            "{} does not match its digest. Copy the image into the layout again.",
            self.root.join(blob_path(digest)).display()
        )
    }

    /// Creates nothing, so that a build that fails early leaves nothing.
    pub fn check_push(&self) -> Result<()> {
        let is_foreign = |entry: io::Result<fs::DirEntry>| {
            entry.is_ok_and(|entry| {
                entry.file_name() != "lost+found" && !entry.file_name().to_string_lossy().starts_with('.')
            })
        };
        if self.root.read_dir().is_ok_and(|mut entries| entries.any(is_foreign)) && !self.root.join(MARKER.0).exists() {
            return Err(input!(
                "{} holds other files and is no OCI layout. Name an empty or new directory.",
                self.root.display()
            ));
        }
        let nearest = self.root.ancestors().find(|directory| directory.exists()).unwrap_or(&self.root);
        tempfile::tempfile_in(nearest).map(drop).map_err(|error| self.unwritable(error))
    }

    fn unwritable(&self, error: io::Error) -> Error {
        Error::from_io(error, |error| {
            let remedy = remedy(&error, "Check its permissions and free space.");
            failed!("cannot write to {}: {error}. {remedy}", self.root.display())
        })
    }

    async fn write(&self, path: &str, payload: &Payload, replace: bool) -> Result<()> {
        let target = self.root.join(path);
        let written = async {
            fs::create_dir_all(target.parent().unwrap_or(&self.root))?;
            let mut file = unfinished_file(&self.root)?;
            for chunk in payload.chunks() {
                file.write_all(&chunk?)?;
                // Written here rather than on a thread, so that a cancelled build removes the file.
                tokio::task::yield_now().await;
            }
            let handle = file.as_file().try_clone()?;
            tokio::task::spawn_blocking(move || handle.sync_all()).await??;
            if replace {
                return put_in_place(file, &target).await;
            }
            match file.persist_noclobber(&target) {
                Err(refusal) if !target.exists() => Err(refusal.error),
                _ => Ok(()),
            }
        };
        written.await.map_err(|error| self.unwritable(error))
    }

    async fn create(&self) -> Result<()> {
        for (path, bytes) in [(MARKER.0, MARKER.1.to_vec()), (INDEX, empty_index().to_string().into_bytes())] {
            if !self.root.join(path).exists() {
                self.write(path, &Payload::Memory(bytes.into()), false).await?;
            }
        }
        Ok(())
    }

    pub async fn put_blob(&self, digest: &Digest, payload: &Payload) -> Result<()> {
        self.create().await?;
        self.write(&blob_path(digest), payload, true).await
    }

    /// Setting a tag needs the lock.
    pub async fn put_manifest(&self, manifest: &Manifest, tag: Option<&Tag>) -> Result<()> {
        if !self.has_blob(&manifest.digest).await? {
            self.put_blob(&manifest.digest, &Payload::Memory(manifest.bytes.clone())).await?;
        }
        let Some(tag) = tag else { return Ok(()) };
        let _turn = self.index_turn.lock().await;
        let mut index = self.index()?;
        let mut kept: Vec<Value> =
            entries(&index).iter().filter(|entry| tag_of(entry) != Some(tag.as_str())).cloned().collect();
        let mut entry = json!(manifest.descriptor());
        entry["annotations"][TAG_ANNOTATION] = tag.as_str().into();
        // skopeo and podman take the first entry that has the tag.
        let rival = kept.iter().position(|entry| reference_of(entry) == Some(tag.as_str()));
        if let Some(name) = rival.and_then(|place| other_name_of(&kept[place])) {
            warning!(
                "{} also lists {name} as {tag}. It is kept, but some tools cannot tell the two apart. Give each image its own layout.",
                self.root.display()
            );
        }
        kept.insert(rival.unwrap_or(kept.len()), entry);
        index["manifests"] = kept.into();
        self.write(INDEX, &Payload::Memory(index.to_string().into()), true).await
    }

    /// Locks the marker file, which unlike the index is never replaced. The lock ends with the file or the process.
    pub async fn lock(&self) -> Result<File> {
        self.create().await?;
        let marker =
            File::options().write(true).open(self.root.join(MARKER.0)).map_err(|error| self.unwritable(error))?;
        loop {
            match marker.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
                Err(TryLockError::Error(error)) => return Err(self.unwritable(error)),
            }
        }
        self.clear_abandoned();
        Ok(marker)
    }

    /// A build that was killed outright leaves the file that it was writing.
    fn clear_abandoned(&self) {
        for entry in self.root.read_dir().into_iter().flatten().flatten() {
            let idle = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if entry.file_name().to_string_lossy().starts_with(UNFINISHED) && idle > Some(ABANDONED_AFTER) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

async fn is_intact(file: &Span, digest: &Digest) -> Result<bool> {
    let (file, hasher) = (file.clone(), digest.hasher());
    Ok(threads::compute(move || file.digest(hasher)).await? == *digest)
}

fn empty_index() -> Value {
    serde_json::from_slice(&Family::Oci.index(&[] as &[Descriptor]).bytes).unwrap_or_default()
}

fn entries(index: &Value) -> &[Value] {
    items(&index["manifests"])
}

/// A tag, or a whole image name.
fn reference_of(entry: &Value) -> Option<&str> {
    entry["annotations"][TAG_ANNOTATION].as_str()
}

/// A layout's own images have nothing but a tag, so an entry with a whole name belongs to another image.
fn other_name_of(entry: &Value) -> Option<&str> {
    let names = [entry["annotations"][NAME_ANNOTATION].as_str(), reference_of(entry)];
    names.into_iter().flatten().find(|name| name.contains([':', '/', '@']))
}

fn tag_of(entry: &Value) -> Option<&str> {
    reference_of(entry).filter(|_| other_name_of(entry).is_none())
}
