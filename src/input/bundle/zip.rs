//! Lists a zip from its central directory, noting where each entry's compressed bytes lie.
//!
//! This uses `rawzip` because it shows every record. The `zip` crate hides all but the last entry of a name, so two
//! different files of one name could not be told from two copies.

use rawzip::extra_fields::ExtraFieldId;
use rawzip::{CompressionMethod, CreatorSystem, ZipFileHeaderRecord, ZipLocator};

use super::listing::Listing;
use super::{Content, Node, damaged};
use crate::support::error::{Error, Result, input};
use crate::support::limits;
use crate::support::spool::{Span, fill};

/// A record's name, extra field and comment can each take 64 KiB.
const RECORD_BUFFER: usize = 256 * 1024;
const LONGEST_PREFIX: usize = 1024 * 1024;
const UNICODE_PATH: ExtraFieldId = ExtraFieldId::new(0x7075);
const FILE_TYPE: u32 = 0o170_000;
const DIRECTORY: u32 = 0o040_000;
const SYMLINK: u32 = 0o120_000;
const DOS_DIRECTORY: u32 = 0x10;

pub fn list(file: &Span, starts_with_entry: bool) -> Result<Listing> {
    let mut buffer = vec![0; RECORD_BUFFER];
    let archive = match ZipLocator::new().locate_in_reader(file, &mut buffer, file.size()) {
        Ok(archive) => archive,
        Err(_) if starts_with_entry => return Err(cut_off()),
        Err(_) => return list(&without_prefix(file)?, true),
    };
    Listing::check_count(archive.entries_hint())?;

    let mut listing = Listing::default();
    let mut extents = Vec::new();
    let mut records = archive.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(broken)? {
        let name = decode_name(&record);
        listing.admit(&name, record.uncompressed_size_hint())?;
        let (start, end) = archive.get_entry(record.wayfinder()).map_err(broken)?.compressed_data_range();
        let span = file.part(start, end.saturating_sub(start)).filter(|_| end <= archive.directory_offset());
        extents.push((record.local_header_offset(), end, extents.len()));
        match node(&record, &name, span.ok_or_else(|| broken(format_args!("{name} reaches outside the entries")))?) {
            Ok(node) => listing.add(&name, node)?,
            Err(error) => listing.refuse(format!("{name}: {error}"))?,
        }
    }
    // Old writers let the 16-bit count wrap instead of using zip64.
    if extents.len() as u16 != archive.entries_hint() as u16 {
        return Err(broken("its directory does not hold as many entries as it declares"));
    }
    if let Some(pair) = overlap(extents, starts_with_entry)? {
        let (mut records, mut names) = (archive.entries(&mut buffer), Vec::new());
        for position in 0..=pair[0].max(pair[1]) {
            let record = records.next_entry().map_err(broken)?;
            names.extend(record.filter(|_| pair.contains(&position)).map(|record| decode_name(&record)));
        }
        return Err(broken(format_args!("the entries {} overlap", names.join(" and "))));
    }
    Ok(listing)
}

/// `rawzip` finds a zip behind a launch script, unless it is a zip64 whose offsets leave the script out.
fn without_prefix(file: &Span) -> Result<Span> {
    let mut start = vec![0; LONGEST_PREFIX];
    let count = fill(&mut file.reader(), &mut start)?;
    let first_entry =
        start[..count].windows(4).position(|bytes| bytes == b"PK\x03\x04").filter(|_| start.starts_with(b"#!"));
    first_entry
        .and_then(|offset| file.part(offset as u64, file.size() - offset as u64))
        .ok_or_else(|| input!("it is not a zip, a jar or a tgz. Give the file that the application's build made."))
}

/// Each extent has its start, its end and its place in the directory. Gives the places of two that overlap.
fn overlap(mut extents: Vec<(u64, u64, usize)>, starts_with_entry: bool) -> Result<Option<[usize; 2]>> {
    extents.sort_unstable();
    // In a zip that is cut off, the last end record may be that of a jar inside it.
    if starts_with_entry && extents.first().is_none_or(|(start, ..)| *start > 0) {
        return Err(cut_off());
    }
    Ok(extents.windows(2).find(|pair| pair[1].0 < pair[0].1).map(|pair| [pair[0].2, pair[1].2]))
}

fn node(record: &ZipFileHeaderRecord<'_>, name: &str, span: Span) -> Result<Node> {
    let attributes = record.external_attributes();
    let from_unix = matches!(record.version_made_by().creator_system(), CreatorSystem::UNIX | CreatorSystem::MACOS);
    let mode = if from_unix { attributes >> 16 } else { 0 };
    let (size, crc) = (record.uncompressed_size_hint(), record.crc32());
    let marked_directory = mode & FILE_TYPE == DIRECTORY || (!from_unix && attributes & DOS_DIRECTORY != 0);
    if name.ends_with(['/', '\\']) || (marked_directory && size == 0) {
        return Ok(Node::Directory);
    }
    if record.flags().is_encrypted() {
        return Err(input!("the entry is encrypted. Make the zip without a password."));
    }
    let content = match record.compression_method() {
        CompressionMethod::STORE if span.size() != size => return Err(damaged("its two sizes differ")),
        CompressionMethod::STORE => Content::Plain { span, crc: Some(crc) },
        CompressionMethod::DEFLATE if size == 0 && span.size() == 0 => Content::Plain { span, crc: Some(crc) },
        CompressionMethod::DEFLATE => Content::Deflated { span, size, crc },
        other => return Err(input!("the compression method {other} is not supported. Make the zip with deflate.")),
    };
    if mode & FILE_TYPE == SYMLINK {
        return Ok(Node::Symlink(decode(&content.head(limits::PATH_BYTES as u64 + 1)?)));
    }
    Ok(Node::File { executable: mode & 0o111 != 0, content })
}

fn decode_name(record: &ZipFileHeaderRecord<'_>) -> String {
    let path = record.file_path();
    let raw: &[u8] = path.as_ref();
    let unicode = record.extra_fields().filter(|(id, _)| *id == UNICODE_PATH).find_map(|(_, field)| {
        // The field is stale when a tool has renamed the entry since, which its CRC of the name shows.
        let (crc, name) = field.strip_prefix(&[1])?.split_first_chunk::<4>()?;
        str::from_utf8(name).ok().filter(|name| !name.is_empty() && u32::from_le_bytes(*crc) == crc32fast::hash(raw))
    });
    unicode.filter(|_| !record.flags().is_utf8()).map_or_else(|| decode(raw), str::to_owned)
}

fn decode(raw: &[u8]) -> String {
    str::from_utf8(raw).map_or_else(|_| yore::code_pages::CP437.decode(raw).into_owned(), str::to_owned)
}

fn cut_off() -> Error {
    input!("the zip is cut off: its directory is missing. Send or build the bundle again.")
}

fn broken(why: impl std::fmt::Display) -> Error {
    input!("the zip is damaged: {why}. Build the bundle again.")
}
