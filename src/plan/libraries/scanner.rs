//! Looks at files one by one, and into those that are archives, within limits that no zip bomb gets past.

use std::io::Read;

use super::allowance::Allowance;
use super::families::Packages;
use super::library::{Gap, Library, NESTED};
use super::{identity, tar_file};
use crate::image::contents::entries;
use crate::input::jar_manifest::JarManifest;
use crate::input::pom::Pom;
use crate::input::zip_walk::{Archive, ArchiveFile, ArchiveReading};
use crate::plan::wrapper::APPLICATION;
use crate::support::error::{Kind, Result, input};
use crate::support::{limits, text};

/// Opening a file of an archive takes about as long as unpacking this many bytes.
const ENTRY_COST: u64 = 1024;
/// So much slower is it to parse properties than to unpack them.
const PROPERTIES_COST: u64 = 32;

/// One scan of a layer or a bundle.
pub struct Scanner<'a> {
    /// The simple name of a class to look out for.
    class: Option<&'a str>,
    /// The paths of the classes that have that name.
    pub classes: Vec<String>,
    pub gaps: Vec<Gap>,
    unpacked: u64,
    entries: u64,
    remembered: u64,
    /// Set once a limit is passed. The last gap says which.
    has_stopped: bool,
    allowance: Allowance,
    /// Set once the present file has used up its allowance. The files after it are still searched.
    is_given_up: bool,
}

/// What the files of one archive, or a file that is in none, have shown.
#[derive(Default)]
struct Seen {
    libraries: Vec<Library>,
    poms: Vec<Library>,
    manifest: Option<JarManifest>,
    packages: Packages,
}

impl<'a> Scanner<'a> {
    pub fn new(class: Option<&'a str>) -> Self {
        let (classes, gaps) = (Vec::new(), Vec::new());
        Self {
            class,
            classes,
            gaps,
            unpacked: 0,
            entries: 0,
            remembered: 0,
            has_stopped: false,
            allowance: Allowance::new(),
            is_given_up: false,
        }
    }

    /// The libraries that one file is or holds. What is wrong with the file becomes a gap, so an error is this machine's.
    pub fn scan(&mut self, path: &str, size: u64, mut bytes: impl Read) -> Result<Vec<Library>> {
        let mut seen = Seen::default();
        self.allowance.begin_file(size);
        self.is_given_up = false;
        self.visit("", ArchiveFile { name: path, size, open: &mut |read| read(&mut bytes) }, 0, &mut seen)?;
        seen.libraries.append(&mut seen.poms);
        seen.packages.copies(path).for_each(|copy| self.keep(Some(copy), &mut seen.libraries));
        Ok(seen.libraries)
    }

    fn visit(&mut self, inside: &str, file: ArchiveFile<'_>, depth: usize, seen: &mut Seen) -> Result<()> {
        let path = format!("{inside}{}", file.name);
        self.entries += 1;
        if self.is_within_limits(&path)
            && let Err(error) = self.examine(&path, file, depth, seen)
        {
            if error.kind != Kind::Input {
                return Err(error);
            }
            self.remembered += (size_of::<Gap>() + path.len() + error.message.len()) as u64;
            self.gaps.push(Gap { path, reason: error.message });
        }
        Ok(())
    }

    fn is_within_limits(&mut self, path: &str) -> bool {
        let excess = if self.has_stopped {
            return false;
        } else if self.unpacked > limits::SCAN_BYTES {
            format!("{} unpacked", text::size(limits::SCAN_BYTES))
        } else if self.entries > limits::SCAN_ENTRIES {
            format!("{} files", limits::SCAN_ENTRIES)
        } else if self.remembered > limits::SCAN_FINDINGS_BYTES {
            format!("{} of findings", text::size(limits::SCAN_FINDINGS_BYTES))
        } else {
            return true;
        };
        self.has_stopped = true;
        self.gaps
            .push(Gap { path: path.to_owned(), reason: format!("the search ended here, at the limit of {excess}") });
        false
    }

    fn examine(&mut self, path: &str, file: ArchiveFile<'_>, depth: usize, seen: &mut Seen) -> Result<()> {
        let ArchiveFile { name, size, open } = file;
        if depth > 0 {
            self.spend(ENTRY_COST + path.len() as u64)?;
        }
        if let Some(stem) = name.strip_suffix(".class") {
            seen.packages.note(name);
            if self.class.is_some_and(|class| has_simple_name(stem, class)) {
                self.remembered += (size_of::<String>() + path.len()) as u64;
                self.classes.push(path.to_owned());
            }
            Ok(())
        } else if Pom::is_at(name) {
            open(&mut |bytes| {
                let text = self.text(bytes, limits::POM_PROPERTIES_BYTES)?;
                self.spend(PROPERTIES_COST * text.len() as u64)?;
                self.keep(identity::maven_artifact(path, &text), &mut seen.poms);
                Ok(())
            })
        } else if identity::installed_as(name).is_some() || path.strip_prefix(APPLICATION) == Some("/package.json") {
            open(&mut |bytes| {
                let package = identity::npm_package(path, &self.text(bytes, limits::TEXT_FILE_BYTES)?);
                self.keep(package, &mut seen.libraries);
                Ok(())
            })
        } else if depth > 0 && name.eq_ignore_ascii_case("META-INF/MANIFEST.MF") {
            self.unpack(size.min(limits::JAR_MANIFEST_BYTES))?;
            open(&mut |bytes| JarManifest::read(bytes.take(size)).map(|manifest| seen.manifest = Some(manifest)))
        } else {
            self.maybe_archive(path, ArchiveFile { name, size, open }, depth, seen)
        }
    }

    /// A file is an archive by its name or by its first bytes, since a Doozer build may give a jar any name.
    fn maybe_archive(&mut self, path: &str, file: ArchiveFile<'_>, depth: usize, seen: &mut Seen) -> Result<()> {
        let is_named = identity::is_java_archive(file.name);
        let (mut inner, mut sha256, mut may_hide) = (Seen::default(), None, true);
        let outcome = (file.open)(&mut |bytes| {
            if tar_file::is_unreadable(file.name) {
                return Err(input!("it is a tar archive in xz or bzip2, and those are not searched"));
            }
            // Inside an archive a tar is known only by its name, since a look at each resource would take too long.
            let mut start = Vec::new();
            bytes.take(if depth == 0 { tar_file::PEEK_BYTES } else { 4 }).read_to_end(&mut start)?;
            let is_zip = is_named || start.starts_with(b"PK\x03\x04");
            let is_tar = !is_zip && (tar_file::is_named_so(file.name) || tar_file::starts_so(&start));
            may_hide = is_zip || is_tar;
            // An executable jar starts with a script.
            if !(may_hide || (depth == 0 && start.starts_with(b"#!"))) {
                return Ok(());
            }
            if depth >= limits::ARCHIVE_DEPTH {
                return Err(input!("it lies deeper than the limit of {} archives", limits::ARCHIVE_DEPTH));
            }
            if file.size > limits::ARCHIVE_BYTES {
                return Err(input!("it is larger than the limit of {}", text::size(limits::ARCHIVE_BYTES)));
            }
            self.unpack(file.size)?;
            let (inside, mut whole) = (format!("{path}{NESTED}"), start.chain(bytes));
            if is_tar {
                return self.walk_tar(&inside, &mut whole, depth, &mut inner);
            }
            let (archive, checksum) = Archive::copy(whole, file.size)?;
            sha256 = Some(checksum);
            archive.walk(|file| {
                self.visit(&inside, file, depth + 1, &mut inner).map(|()| !self.has_stopped && !self.is_given_up)
            })
        });
        if is_named || inner.manifest.is_some() || !inner.poms.is_empty() {
            let manifest = inner.manifest.unwrap_or_default();
            let library = identity::java_archive(path, &manifest, &inner.packages, &mut inner.poms);
            self.keep(Some(Library { sha256, ..library }), &mut seen.libraries);
        }
        inner.packages.copies(path).for_each(|copy| self.keep(Some(copy), &mut seen.libraries));
        seen.libraries.append(&mut inner.poms);
        seen.libraries.append(&mut inner.libraries);
        // A script that is only a script hides nothing, and neither does an empty file.
        may_hide &= file.size > 0;
        outcome.or_else(|error| if may_hide || error.kind != Kind::Input { Err(error) } else { Ok(()) })
    }

    fn walk_tar(&mut self, inside: &str, bytes: &mut dyn Read, depth: usize, seen: &mut Seen) -> Result<()> {
        entries::for_each(bytes, &mut 0, |entry| {
            let (name, size) = (entries::name(entry), entry.size());
            // Unlike a zip's, the entries that are passed over must be unpacked too.
            self.unpack(size.saturating_add(ENTRY_COST + name.len() as u64))?;
            if entry.header().entry_type().is_file() {
                let open = &mut |read: &mut ArchiveReading<'_>| read(&mut entries::Sound(&mut *entry));
                self.visit(inside, ArchiveFile { name: &name, size, open }, depth + 1, seen)?;
            }
            if self.has_stopped || self.is_given_up { Err(input!("the search ended inside it")) } else { Ok(()) }
        })
    }

    fn text(&mut self, bytes: &mut dyn Read, limit: u64) -> Result<Vec<u8>> {
        let read = text::read_bounded(bytes, limit);
        self.unpack(read.as_ref().map_or(limit, |bytes| bytes.len() as u64))?;
        read
    }

    fn unpack(&mut self, bytes: u64) -> Result<()> {
        self.spend(bytes).map(|()| self.unpacked += bytes)
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        if self.allowance.take(bytes) {
            return Ok(());
        }
        self.is_given_up = true;
        Err(input!(
            "the search ended here, at the limit of {} times the outermost file's size, as for a zip bomb",
            limits::SCAN_EXPANSION
        ))
    }

    fn keep(&mut self, library: Option<Library>, among: &mut Vec<Library>) {
        self.remembered += library.as_ref().map_or(0, Library::weight) as u64;
        among.extend(library);
    }
}

/// Relocation changes a class's package and keeps this name.
fn has_simple_name(stem: &str, name: &str) -> bool {
    stem.strip_suffix(name).is_some_and(|before| before.is_empty() || before.ends_with(['/', '$']))
}
