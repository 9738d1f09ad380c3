//! Bundles as real tools and real mistakes make them.

mod archivers;
mod bad_input;
mod limits;
mod metadata;
mod raw_zip;
mod sources;
mod tgz;
mod zip_format;
mod zip_names;

use crate::support::image::Entry;
use crate::support::*;
use std::collections::BTreeMap;

const METADATA: &str = r#"{"java": {"mainClass": "no.example.Main"}}"#;

/// The application's files in the image that this bundle gives.
#[track_caller]
fn files_of(bundle: &[u8]) -> BTreeMap<String, Entry> {
    let offline = Offline::new();
    let image = offline.image_of(bundle);
    image.assert_complete();
    application_files(&image)
}

/// Asserts that a build and `check` both refuse the bundle as bad input, in these words, and that no tag is written.
#[track_caller]
fn assert_refused(bundle: &[u8], words: &[&str]) {
    let offline = Offline::new();
    offline.build(bundle).fails(2, words);
    assert_eq!(offline.output.tags(), [""; 0]);

    let checked = architect(["check", &offline.dir.path("bundle")]).run().fails(2, &[]);
    let said = format!("{}{}", checked.stdout, checked.stderr).to_lowercase();
    assert!(words.iter().all(|word| said.contains(&word.to_lowercase())), "check lacks one of {words:?}: {checked}");
}

/// The class path that the generated start script uses.
fn class_path(image: &Image) -> Vec<String> {
    image
        .text("/u01/architect/classpath")
        .trim_end()
        .split(':')
        .map(|jar| jar.replace("/u01/application/", ""))
        .collect()
}
