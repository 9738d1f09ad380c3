//! Lists a zip from its central directory, noting where each entry's compressed bytes lie.

use rawzip::extra_fields::ExtraFieldId;
use rawzip::{CompressionMethod, CreatorSystem, ZipFileHeaderRecord};

use super::held::Held;
use super::listing::Listing;
use super::zip_records::{Zip, broken};
use super::{Content, Node, damaged};
use crate::support::error::{Result, input};
use crate::support::limits;
use crate::support::spool::Span;

const UNICODE_PATH: ExtraFieldId = ExtraFieldId::new(0x7075);
const FILE_TYPE: u32 = 0o170_000;
const DIRECTORY: u32 = 0o040_000;
const SYMLINK: u32 = 0o120_000;
const DOS_DIRECTORY: u32 = 0x10;

pub fn list(file: &Span) -> Result<Listing> {
    let held = Held::File(file.clone());
    let zip = Zip::locate(&held)?
        .ok_or_else(|| input!("it is not a zip, a jar or a tgz. Give the file that the application's build made."))?;
    Listing::check_count(zip.declared_count())?;

    let (mut listing, mut extents, mut header) = (Listing::default(), Vec::new(), Vec::new());
    zip.walk(|record| {
        let name = decode_name(record);
        listing.admit(&name, record.uncompressed_size_hint())?;
        let (entry, start, end) = zip.entry(record, &mut header)?;
        extents.push((record.local_header_offset(), entry.compressed_data_range().1, extents.len()));
        let span = file.part(start, end - start).ok_or_else(|| broken(format_args!("{name} reaches outside the file")));
        match node(record, &name, span?) {
            Ok(node) => listing.add(&name, node),
            Err(error) => listing.refuse(format!("{name}: {error}")),
        }
    })?;
    if let Some(pair) = overlap(extents) {
        let (mut position, mut names) = (0, Vec::new());
        zip.walk(|record| {
            names.extend(pair.contains(&position).then(|| decode_name(record)));
            position += 1;
            Ok(())
        })?;
        return Err(broken(format_args!("the entries {} overlap", names.join(" and "))));
    }
    Ok(listing)
}

/// Each extent has its start, its end and its place in the directory. Gives the places of two that overlap.
fn overlap(mut extents: Vec<(u64, u64, usize)>) -> Option<[usize; 2]> {
    extents.sort_unstable();
    extents.windows(2).find(|pair| pair[1].0 < pair[0].1).map(|pair| [pair[0].2, pair[1].2])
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
