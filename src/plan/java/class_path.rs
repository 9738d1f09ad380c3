//! The class path, fixed at build time, in the forms that each Java version can take at any length.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Write};

use super::classes::MainJar;
use super::jar_name::JarName;
use crate::input::bundle::Bundle;
use crate::input::jar_manifest::{self, url};
use crate::plan::wrapper::APPLICATION;
use crate::support::error::{Result, failed};
use crate::support::problems::Problems;
use crate::support::words::LONGEST_ARGUMENT;

pub fn is_library(path: &str) -> bool {
    (path.starts_with("lib/") || path.starts_with("repo/")) && path.to_ascii_lowercase().ends_with(".jar")
}

pub fn of(bundle: &Bundle) -> Vec<String> {
    bundle
        .nodes
        .keys()
        .filter(|path| is_library(path) && bundle.file(path).is_some())
        .map(ToString::to_string)
        .collect()
}

/// As under `java -jar`: the main jar, and then what its `Class-Path` names. The application's other jars follow, and
/// then the libraries. A library that holds the main class is no reason to hide the application's own resources.
pub fn in_order(mut jars: Vec<String>, own: &BTreeSet<&str>, main: Option<&MainJar>) -> Vec<String> {
    // By library, since a bundle seldom keeps the directories or the snapshot names that the manifest was written for.
    let mut listed = BTreeMap::new();
    for (place, entry) in main.iter().flat_map(|main| main.manifest.words("Class-Path")).enumerate() {
        listed.entry(entry.rsplit('/').next().unwrap_or(entry)).or_insert(place);
        listed.entry(JarName::parse(entry).library).or_insert(place);
    }
    let is_main_own = main.is_some_and(|main| own.contains(main.path.as_str()));
    jars.sort_by_cached_key(|path| {
        let by_file = listed.get(path.rsplit('/').next().unwrap_or(path));
        let place = by_file.or_else(|| listed.get(JarName::parse(path).library));
        let is_own = own.contains(path.as_str());
        let group = match place {
            _ if is_own && !is_main_own => 0,
            _ if main.is_some_and(|main| main.path == *path) => 1,
            Some(_) => 2,
            None if is_own => 3,
            None => 4,
        };
        (group, place.copied(), by_file.is_none())
    });
    jars
}

pub fn check(class_path: &[String], problems: &mut Problems) {
    for path in class_path.iter().filter(|path| path.contains(|letter: char| letter == ':' || letter.is_control())) {
        problems
            .refuse(format_args!("{path:?} cannot be on a class path with a colon or control character. Rename it."));
    }
}

fn absolute(path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("{APPLICATION}/{path}") }
}

/// As `-cp` takes it.
pub fn joined(class_path: &[String]) -> String {
    class_path.iter().map(|path| absolute(path)).collect::<Vec<_>>().join(":")
}

/// As an argument file holds it.
pub fn argument(joined: &str) -> String {
    format!("-cp \"{}\"\n", joined.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The files that the start script reads, by their name in `/u01/architect`.
pub fn files(class_path: &[String]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let joined = joined(class_path);
    let mut files = vec![("classpath.args", argument(&joined).into_bytes())];
    if joined.len() <= LONGEST_ARGUMENT {
        files.push(("classpath", format!("{joined}\n").into_bytes()));
    } else {
        files.push(("classpath", b"/u01/architect/classpath.jar\n".to_vec()));
        files.push(("classpath.jar", manifest_jar(class_path, &[])?));
    }
    Ok(files)
}

/// A jar of nothing but a manifest, with this class path and these further attributes.
pub fn manifest_jar(class_path: &[String], attributes: &[(&str, &str)]) -> Result<Vec<u8>> {
    // Relative to `/u01/architect`, since the JVM archives no class from an absolute URL.
    let relative = |path: &String| if path.starts_with('/') { path.clone() } else { format!("../application/{path}") };
    let urls = class_path.iter().map(|path| url(&relative(path))).collect::<Vec<_>>().join(" ");
    let manifest = jar_manifest::write([("Class-Path", urls.as_str())].iter().chain(attributes).copied());
    let write = || -> zip::result::ZipResult<Vec<u8>> {
        let mut jar = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::DEFAULT
            .compression_method(zip::CompressionMethod::Stored)
            .system(zip::System::Unix);
        jar.start_file(jar_manifest::PATH, options)?;
        jar.write_all(&manifest)?;
        Ok(jar.finish()?.into_inner())
    };
    write().map_err(|error| failed!("cannot write the class path jar: {error}"))
}
