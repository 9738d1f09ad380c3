//! Lists an unpacked bundle. Links are kept as links, never followed.

use std::fs;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::listing::Listing;
use super::private::{is_private_on_disk, tell_left_out};
use super::{Content, Node};
use crate::support::error::{Result, input};
use crate::support::system;

/// The file that `path` leads to.
pub fn file_node(path: &Path, metadata: &fs::Metadata) -> Node {
    Node::File {
        executable: system::is_executable(path, metadata),
        content: Content::on_disk(path.to_owned(), metadata),
    }
}

/// Also gives the paths that are left out, as version control or credentials.
pub fn list(root: &Path) -> Result<(Listing, Vec<String>)> {
    if is_private_on_disk(&root.canonicalize()?) {
        return Err(input!(
            "it is a directory of version control or credentials. If the application needs a file of it, name that with --add."
        ));
    }
    let (mut listing, mut left_out) = (Listing::default(), Vec::new());
    let is_taken = |entry: &DirEntry| {
        let name = entry.path().strip_prefix(root).ok().filter(|_| is_private_on_disk(entry.path()));
        left_out.extend(name.map(|name| name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")));
        name.is_none()
    };
    for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_taken) {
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
    left_out.sort();
    tell_left_out(root, &left_out);
    Ok((listing, left_out))
}

fn utf8(path: &Path) -> Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| input!("the name {path:?} is not UTF-8. Rename it."))
}
