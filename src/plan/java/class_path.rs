//! The class path, fixed at build time, in the forms that each Java version can take at any length.

use std::io::{Cursor, Write};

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
        files.push((
            "classpath.jar",
            manifest_jar(&jars).map_err(|error| failed!("cannot write the class path jar: {error}"))?,
        ));
    }
    Ok(files)
}

fn manifest_jar(jars: &[String]) -> zip::result::ZipResult<Vec<u8>> {
    let encode = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let urls: Vec<String> = jars.iter().map(|jar| jar.bytes().map(encode).collect()).collect();
    let attribute = format!("Class-Path: {}", urls.join(" "));
    let lines: Vec<&[u8]> = attribute.as_bytes().chunks(MANIFEST_LINE).collect();

    let mut jar = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::DEFAULT
        .compression_method(zip::CompressionMethod::Stored)
        .system(zip::System::Unix);
    jar.start_file("META-INF/MANIFEST.MF", options)?;
    jar.write_all(&[b"Manifest-Version: 1.0\r\n", &*lines.join(&b"\r\n "[..]), b"\r\n\r\n"].concat())?;
    Ok(jar.finish()?.into_inner())
}
