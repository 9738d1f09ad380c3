//! Packs a finished layout as one tar that both podman and Docker load.

use std::io;
use std::path::Path;

use oci_spec::image::ANNOTATION_REF_NAME;
use serde_json::json;
use walkdir::WalkDir;

use super::layout::{self, Layout, blob_path};
use super::layout_index::NAME_ANNOTATION;
use super::unfinished;
use crate::http::Payload;
use crate::image::{Contents, Family, Published};
use crate::support::error::{Error, Result, failed, input};
use crate::support::spool::{Span, remedy};
use crate::tags::Tag;

/// An archive has no repository, so the image is named after the file.
pub fn names(file: &Path, tags: &[Tag]) -> Vec<String> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words: Vec<&str> =
        stem.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let repository = if words.is_empty() { "image".to_owned() } else { words.join("-") };
    tags.iter().map(|tag| format!("localhost/{repository}:{tag}")).collect()
}

/// podman loads only an index with one entry, so that has the first name. Docker reads all from `manifest.json`.
pub async fn pack(staged: &Layout, file: &Path, image: &Published, names: &[String]) -> Result<()> {
    let mut entry = json!(image.top.descriptor());
    entry["annotations"] = json!({ ANNOTATION_REF_NAME: names.first(), NAME_ANNOTATION: names.first() });
    let mut members = vec![
        (layout::MARKER.0.to_owned(), Payload::Memory(layout::MARKER.1.into())),
        (layout::INDEX.to_owned(), Payload::Memory(Family::Oci.index(&[entry]).bytes)),
    ];
    if let Some(Contents::Image(manifest)) = image.image.as_ref().map(|image| image.manifest.contents()).transpose()? {
        let layers: Vec<String> = manifest.layers().iter().map(|layer| blob_path(layer.digest())).collect();
        let for_docker =
            json!([{ "Config": blob_path(manifest.config().digest()), "RepoTags": names, "Layers": layers }]);
        members.push(("manifest.json".to_owned(), Payload::Memory(for_docker.to_string().into())));
    }
    for blob in WalkDir::new(staged.root.join("blobs")).min_depth(2).sort_by_file_name() {
        let path = blob.map_err(|error| unwritable(file, error.into()))?.into_path();
        let name = path.strip_prefix(&staged.root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        let content = std::fs::File::open(&path).and_then(Span::whole).map_err(|error| unwritable(file, error))?;
        members.push((name, Payload::File(content)));
    }
    write(file, members).await.map_err(|error| unwritable(file, error))
}

pub fn check_writable(file: &Path) -> Result<()> {
    // The finished archive is renamed into place, which would replace a device or a pipe.
    if file.exists() && !file.is_file() {
        return Err(input!("{} is no ordinary file. Name a file for the archive.", file.display()));
    }
    if !file.parent().is_some_and(Path::is_dir) {
        return Err(input!("cannot write {}: its directory does not exist. Create it first.", file.display()));
    }
    tempfile::tempfile_in(file.parent().unwrap_or(file)).map(drop).map_err(|error| unwritable(file, error))
}

fn unwritable(file: &Path, error: io::Error) -> Error {
    let remedy = remedy(&error, "Check its directory, permissions and free space.");
    failed!("cannot write {}: {error}. {remedy}", file.display())
}

async fn write(file: &Path, members: Vec<(String, Payload)>) -> io::Result<()> {
    let finished = unfinished::write(file.parent().unwrap_or(file), move |out| {
        let mut archive = tar::Builder::new(out);
        for (name, payload) in members {
            let mut header = tar::Header::new_gnu();
            header.set_size(payload.size());
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            match payload {
                Payload::Memory(bytes) => archive.append_data(&mut header, name, &bytes[..])?,
                Payload::File(span) => archive.append_data(&mut header, name, span.reader())?,
            }
        }
        archive.finish()
    });
    unfinished::put_in_place(finished.await?, file).await
}
