//! An image's files in a directory. No entry and no link can reach outside it: every path is resolved here, as if the
//! directory were the root. Devices, owners and special modes are left out.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tar::EntryType;

use super::entries::{self, LayerEntry, OPAQUE, WHITEOUT, broken, split};
use crate::input::bundle::Content;
use crate::support::error::{Result, input};
use crate::support::spool::{for_each_chunk, unwritable};
use crate::support::{limits, system};

#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    bytes: u64,
    entries: u64,
}

impl Root {
    pub fn create(path: PathBuf) -> Result<Self> {
        make_directory(&path, 0o755)?;
        Ok(Self { path, bytes: 0, entries: 0 })
    }

    /// Where a path of the image lies on this machine. The result runs through no link, and need not exist.
    pub fn find(&self, path: &str) -> Result<PathBuf> {
        let mut ahead: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
        let (mut walked, mut hops) = (PathBuf::new(), 0);
        while let Some(name) = ahead.pop() {
            match name.as_str() {
                "" | "." => {}
                ".." => drop(walked.pop()),
                _ => match fs::read_link(self.path.join(&walked).join(&name)) {
                    Ok(_) if hops == limits::LINK_HOPS => return Err(input!("the links in {path:.200} never end")),
                    Ok(target) => {
                        hops += 1;
                        if target.is_absolute() {
                            walked.clear();
                        }
                        ahead.extend(target.to_string_lossy().rsplit('/').map(str::to_owned));
                    }
                    Err(_) => walked.push(name),
                },
            }
        }
        Ok(self.path.join(walked))
    }

    /// The file that a path of the image leads to.
    pub fn content(&self, path: &str) -> Result<Content> {
        let path = self.find(path)?;
        Ok(Content::on_disk(path.clone(), &path.metadata()?))
    }

    /// What a result of `find` is called in the image.
    pub fn name_of(&self, found: &Path) -> String {
        format!("/{}", found.strip_prefix(&self.path).unwrap_or(found).display())
    }

    /// Makes what is missing of a directory, in place of any file that is in the way.
    pub fn directory(&self, path: &str) -> Result<PathBuf> {
        let found = self.find(path)?;
        let missing: Vec<&Path> = found.ancestors().take_while(|it| *it != self.path && !it.is_dir()).collect();
        for directory in missing.into_iter().rev() {
            remove(directory)?;
            make_directory(directory, 0o755)?;
        }
        Ok(found)
    }

    /// The place for a new entry, with nothing in it.
    pub fn clear(&self, path: &str) -> Result<PathBuf> {
        let (directory, name) = split(path);
        let place = self.directory(directory)?.join(name);
        remove(&place).map(|()| place)
    }

    pub fn apply(&mut self, layer: impl Read) -> Result<()> {
        let (mut bytes, mut written) = (self.bytes, HashSet::new());
        entries::for_each(layer, &mut bytes, |entry| self.add(entry, &mut written))?;
        self.bytes = bytes;
        Ok(())
    }

    /// A layer's whiteouts do not hide what it has `written` itself.
    fn add(&mut self, entry: &mut LayerEntry, written: &mut HashSet<PathBuf>) -> Result<()> {
        self.entries += 1;
        if self.entries > limits::UNPACKED_ENTRIES {
            return Err(input!("it has more than the limit of {} entries", limits::UNPACKED_ENTRIES));
        }
        // No file that a JVM needs has another kind of name.
        let path = String::from_utf8(entry.path_bytes().into_owned()).unwrap_or_default();
        let ((directory, name), kind) = (split(&path), entry.header().entry_type());
        let is_odd = matches!(name.strip_prefix(WHITEOUT).unwrap_or(name), "" | "." | "..");
        if is_odd || path.len() > limits::BASE_PATH_BYTES || kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        let directory = self.directory(directory)?;
        let place = directory.join(name.strip_prefix(WHITEOUT).unwrap_or(name));
        written.extend(directory.ancestors().map(Path::to_owned));
        if name.starts_with(WHITEOUT) {
            return hide(if name == OPAQUE { &directory } else { &place }, written);
        }
        written.insert(place.clone());
        let is_directory = kind.is_dir() || (kind.is_file() && path.ends_with('/'));
        if is_directory && place.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            return Ok(());
        }
        remove(&place)?;
        let target = entry.link_name_bytes().map(|it| String::from_utf8_lossy(&it).into_owned()).unwrap_or_default();
        match kind {
            _ if is_directory => make_directory(&place, 0o755),
            EntryType::Symlink if !target.is_empty() => self.link(&target, &place),
            EntryType::Link => match self.find(&target)? {
                original if original.is_file() => fs::hard_link(original, place).map_err(unwritable),
                _ => Ok(()),
            },
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => write_file(entry, &place),
            _ => Ok(()),
        }
    }

    /// An absolute target is made relative, so that the link also works for a program that sees this machine's root.
    fn link(&self, target: &str, place: &Path) -> Result<()> {
        let depth = place.components().count() - self.path.components().count() - 1;
        let up = if target.starts_with('/') { format!("{}.", "../".repeat(depth)) } else { String::new() };
        symlink(&format!("{up}{target}"), place)
    }
}

/// The JVM notes the time of each jar.
fn write_file(entry: &mut LayerEntry, place: &Path) -> Result<()> {
    let mut file = File::create_new(place).map_err(unwritable)?;
    let (size, seconds) = (entry.size(), entry.header().mtime().map_err(broken)?);
    for_each_chunk(entry, size, |chunk| file.write_all(chunk).map_err(unwritable))?;
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(u32::MAX.into())))?;
    set_mode(place, 0o755)
}

fn hide(place: &Path, written: &HashSet<PathBuf>) -> Result<()> {
    if !written.contains(place) {
        return remove(place);
    }
    if place.symlink_metadata()?.is_dir() {
        fs::read_dir(place)?.try_for_each(|child| hide(&child?.path(), written))?;
    }
    Ok(())
}

fn remove(place: &Path) -> Result<()> {
    match place.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(place).map_err(unwritable),
        Ok(_) => fs::remove_file(place).map_err(unwritable),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(input!("one of its paths cannot be used here: {error}")),
    }
}

pub fn make_directory(place: &Path, mode: u32) -> Result<()> {
    fs::create_dir(place).map_err(unwritable)?;
    set_mode(place, mode)
}

pub fn set_mode(place: &Path, mode: u32) -> Result<()> {
    system::set_mode(place, mode).map_err(unwritable)
}

pub fn symlink(target: &str, place: &Path) -> Result<()> {
    system::symlink(target, place).map_err(unwritable)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is a path, a type, and its content or its target.
    fn layer(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for &(path, kind, text) in entries {
            let mut header = tar::Header::new_gnu();
            let content = if kind.is_file() { text } else { "" };
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_link_name_literal(text).unwrap();
            header.set_entry_type(kind);
            header.set_size(content.len() as u64);
            header.set_mtime(7);
            header.set_cksum();
            builder.append(&header, content.as_bytes()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn layers_lie_on_each_other_and_nothing_reaches_outside() {
        use EntryType::{Link, Regular, Symlink};
        let outside = tempfile::tempdir().unwrap();
        let (there, secret) = (outside.path().to_str().unwrap(), outside.path().join("secret"));
        fs::write(&secret, "ours").unwrap();
        let mut root = Root::create(outside.path().join("root")).unwrap();
        let lower = [
            ("../secret", Regular, "climbed"),
            ("absolute", Symlink, there),
            ("absolute/secret", Regular, "linked"),
            ("up", Symlink, "../../.."),
            ("up/.wh...", Regular, ""),
            ("last", Symlink, "../secret"),
            ("last", Regular, "replaced"),
            ("hard", Link, "../secret"),
            ("opaque/old", Regular, ""),
            ("gone/old", Regular, ""),
        ];
        let upper = [("opaque/new", Regular, ""), ("opaque/.wh..wh..opq", Regular, ""), ("up/.wh.gone", Regular, "")];
        root.apply(&layer(&lower)[..]).and_then(|()| root.apply(&layer(&upper)[..])).unwrap();
        let read = |path: &str| fs::read_to_string(root.find(path).unwrap()).ok();
        assert_eq!(["hard", "absolute/secret", "last"].map(|it| read(it).unwrap()), ["climbed", "linked", "replaced"]);
        assert_eq!(["opaque/new", "opaque/old", "gone/old"].map(|it| read(it).is_some()), [true, false, false]);
        assert_eq!(fs::read_to_string(secret).unwrap(), "ours");
        assert_eq!(fs::read_dir(there).unwrap().count(), 2);
        let circle = root.apply(&layer(&[("a", Symlink, "a"), ("a/b", Regular, "")])[..]);
        assert!(circle.unwrap_err().message.contains("never end"));
    }
}
