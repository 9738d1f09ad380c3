//! Lists an unpacked bundle. Links are kept as links, never followed.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::listing::Listing;
use super::{Content, Node};
use crate::support::error::{Result, input};
use crate::support::system;

/// The file that `path` leads to.
pub fn file_node(path: &Path, metadata: &fs::Metadata) -> Node {
    Node::File {
        executable: system::is_executable(path, metadata),
        content: Content::Disk { path: path.to_owned(), size: metadata.len() },
    }
}

pub fn list(root: &Path) -> Result<Listing> {
    let mut listing = Listing::default();
    for entry in WalkDir::new(root).min_depth(1) {
        let entry = entry.map_err(|error| input!("{error}"))?;
        let name = utf8(entry.path().strip_prefix(root).unwrap_or(entry.path()))?;
        let unreadable = |error: &dyn std::fmt::Display| input!("cannot read {name}: {error}");
        let metadata = entry.metadata().map_err(|error| unreadable(&error))?;
        listing.admit(&name, if metadata.is_file() { metadata.len() } else { 0 })?;
        let node = if metadata.is_dir() {
            Node::Directory
        } else if metadata.is_symlink() {
            let target = utf8(&fs::read_link(entry.path()).map_err(|error| unreadable(&error))?)?;
            Node::Symlink(target.replace(std::path::MAIN_SEPARATOR, "/"))
        } else if metadata.is_file() {
            file_node(entry.path(), &metadata)
        } else {
            listing.refuse(format!("{name} is a special file. Remove it."))?;
            continue;
        };
        listing.add(&name, node)?;
    }
    Ok(listing)
}

fn utf8(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| input!("the name {path:?} is not UTF-8. Rename it."))
}
