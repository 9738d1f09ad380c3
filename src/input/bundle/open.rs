//! From bytes, a path or stdin to a `Bundle`. The format is told from the bytes, never from the name.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use super::listing::Nodes;
use super::{Bundle, Content, directory, tar, top_directory, zip};
use crate::input::metadata;
use crate::support::digest::{Digest, Hasher};
use crate::support::error::{Error, Result, input};
use crate::support::spool::{Span, Spool, fill, for_each_chunk, remedy};
use crate::support::{limits, text};

/// Opens a bundle file, a directory, or stdin for `-`. A directory or archive around one bundle file stands for it.
pub fn open_local(path: &Path) -> Result<Bundle> {
    let (nodes, sha256, name) = list_local(path).map_err(|error| describe(error, path))?;
    match only_bundle_inside(&nodes) {
        Some((inner_name, content)) => {
            let file = spool(content.reader()?)?;
            open_file(&file, file.digest(Hasher::default())?, inner_name)
        }
        None => Bundle::new(nodes, sha256, name).map_err(|error| describe(error, path)),
    }
}

pub fn open_file(file: &Span, sha256: Digest, name: &str) -> Result<Bundle> {
    list_file(file)
        .and_then(|nodes| Bundle::new(nodes, sha256, Some(name.to_owned())))
        .map_err(|error| describe(error, Path::new(name)))
}

fn describe(error: Error, path: &Path) -> Error {
    if path == Path::new("-") {
        error.context("cannot use the bundle on stdin")
    } else {
        error.context(format_args!("cannot use the bundle {}", path.display()))
    }
}

fn list_local(path: &Path) -> Result<(Nodes, Digest, Option<String>)> {
    if path == Path::new("-") {
        if io::stdin().is_terminal() {
            return Err(input!("stdin is a terminal. Pipe the bundle in, or give its path."));
        }
        let file = spool(io::stdin().lock())?;
        return Ok((list_file(&file)?, file.digest(Hasher::default())?, None));
    }
    let name = std::path::absolute(path)?.file_name().map(|name| name.to_string_lossy().into_owned());
    if path.is_dir() {
        let nodes = directory::list(path)?.finish()?;
        let mut hasher = Hasher::default();
        nodes.iter().try_for_each(|(path, node)| node.fingerprint(path, &mut hasher))?;
        return Ok((nodes, hasher.finish(), name));
    }
    let file = File::open(path).map_err(|error| input!("{error}. {}", remedy(&error, "Check the path.")))?;
    // A pipe, such as a shell's <(...), can be read only once.
    let file = if file.metadata()?.is_file() { Span::whole(file)? } else { spool(file)? };
    Ok((list_file(&file)?, file.digest(Hasher::default())?, name))
}

fn list_file(file: &Span) -> Result<Nodes> {
    check_size(file.size())?;
    let mut start = [0; 1024];
    let count = fill(&mut file.reader(), &mut start)?;
    let listing = match &start[..count] {
        [] => return Err(input!("it is empty. Give the Delivery Bundle that the application's build made.")),
        [0x1f, 0x8b, ..] => tar::list(file, true),
        [b'P', b'K', 3, 4, ..] => zip::list(file, true),
        start if start.get(257..262) == Some(b"ustar") => tar::list(file, false),
        start if text::is_html(start) => {
            return Err(input!(
                "it is an HTML page, not a zip or a tgz. Check the credentials that it was downloaded with."
            ));
        }
        _ => zip::list(file, false),
    };
    listing?.finish()
}

pub fn check_size(bytes: u64) -> Result<()> {
    if bytes > limits::BUNDLE_BYTES {
        let limit = text::size(limits::BUNDLE_BYTES);
        return Err(input!("the bundle is larger than the limit of {limit}. Leave out large files."));
    }
    Ok(())
}

fn spool(reader: impl Read) -> Result<Span> {
    let mut spool = Spool::new()?;
    for_each_chunk(reader, u64::MAX, |chunk| {
        spool.append(chunk)?;
        check_size(spool.size())
    })?;
    spool.finish()
}

/// `oc start-build --from-dir` packs a directory that may hold the bundle as a file.
fn only_bundle_inside(nodes: &Nodes) -> Option<(&str, &Content)> {
    let top = top_directory(nodes).map(|top| top + "/").unwrap_or_default();
    if nodes.contains_key(format!("{top}{}", metadata::PATH).as_str()) {
        return None;
    }
    let mut archives: Vec<(&str, &Content)> = nodes
        .iter()
        .filter(|(path, _)| [".zip", ".tgz", ".tar.gz"].iter().any(|ending| path.ends_with(ending)))
        .filter_map(|(path, node)| Some((path.file_name(), node.content()?)))
        .collect();
    if archives.len() > 1 {
        archives.retain(|(name, _)| name.to_ascii_lowercase().contains("leveransepakke"));
    }
    archives.pop().filter(|_| archives.is_empty())
}
