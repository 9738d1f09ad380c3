//! The class path, fixed at build time, in the forms that each Java version can take at any length.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Write};

use super::classes::MainJar;
use super::jar_name::JarName;
use crate::input::bundle::Bundle;
use crate::plan::words::LONGEST_ARGUMENT;
use crate::plan::wrapper::APPLICATION;
use crate::support::error::{Result, failed};
use crate::support::problems::Problems;

/// A line of a jar manifest holds 72 bytes, one of them the space that continues it.
const MANIFEST_LINE: usize = 70;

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

/// The files that the start script reads, by their name in `/u01/architect`.
pub fn files(class_path: &[String]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let jars: Vec<String> = class_path.iter().map(|path| format!("{APPLICATION}/{path}")).collect();
    let joined = jars.join(":");
    let arguments = format!("-cp \"{}\"\n", joined.replace('\\', "\\\\").replace('"', "\\\""));
    let mut files = vec![("classpath.args", arguments.into_bytes())];
    if joined.len() <= LONGEST_ARGUMENT {
        files.push(("classpath", format!("{joined}\n").into_bytes()));
    } else {
        files.push(("classpath", b"/u01/architect/classpath.jar\n".to_vec()));
        files.push(("classpath.jar", manifest_jar(class_path, &[])?));
    }
    Ok(files)
}

/// A path as a manifest spells it.
pub fn url(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}

/// A jar of nothing but a manifest, with this class path and these further attributes.
pub fn manifest_jar(class_path: &[String], attributes: &[(&str, &str)]) -> Result<Vec<u8>> {
    let urls = class_path.iter().map(|path| url(&format!("{APPLICATION}/{path}"))).collect::<Vec<_>>().join(" ");
    let mut manifest = Vec::new();
    for (name, value) in [("Manifest-Version", "1.0"), ("Class-Path", &urls)].iter().chain(attributes) {
        let attribute = format!("{name}: {value}");
        manifest.extend(attribute.as_bytes().chunks(MANIFEST_LINE).collect::<Vec<_>>().join(&b"\r\n "[..]));
        manifest.extend(b"\r\n");
    }
    manifest.extend(b"\r\n");

    let write = || -> zip::result::ZipResult<Vec<u8>> {
        let mut jar = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::DEFAULT
            .compression_method(zip::CompressionMethod::Stored)
            .system(zip::System::Unix);
        jar.start_file("META-INF/MANIFEST.MF", options)?;
        jar.write_all(&manifest)?;
        Ok(jar.finish()?.into_inner())
    };
    write().map_err(|error| failed!("cannot write the class path jar: {error}"))
}
