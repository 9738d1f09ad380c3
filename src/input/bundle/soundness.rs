//! What a file must pass to go into an image: it is no secret of this run, and if it is a jar, it is whole.

use std::io::{self, BufReader, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use flate2::bufread::DeflateDecoder;
use rawzip::CompressionMethod;

use super::held::Held;
use super::zip_records::{Zip, broken};
use super::{Content, archived_secrets, damaged};
use crate::input::tar_stream::GzipMembers;
use crate::support::error::{Error, Result, failed, input};
use crate::support::spool::{CHUNK, fill};
use crate::support::{limits, secrets, text};

/// A zip gets one thread for each such part of its size, as far as there are cores.
const BYTES_FOR_A_THREAD: u64 = 1024 * 1024;
const MOST_THREADS: usize = 8;

pub fn is_jar(path: &str) -> bool {
    has_ending(path, &["jar", "war", "ear"])
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// No jar is inflated here. One that a zip has deflated gets `check_jar` as it is packed.
pub fn check_file(path: &str, content: &Content) -> Result<()> {
    secrets::check(content.size(), || content.checksum())?;
    archived_secrets::check(path, content)?;
    if is_jar(path) && !matches!(content, Content::Deflated { .. }) { check_jar(&Held::of(content)?) } else { Ok(()) }
}

/// Reads its directory, and none of its entries.
pub fn check_jar(jar: &Held) -> Result<()> {
    locate(jar)?.walk(|record| {
        secrets::check(record.uncompressed_size_hint(), || Ok(record.crc32()))
            .map_err(|error| error.context(String::from_utf8_lossy(record.file_path().as_ref())))
    })
}

fn locate(file: &Held) -> Result<Zip<'_>> {
    let zip = Zip::locate(file)?.ok_or_else(|| {
        input!("it is not a zip, so it is cut off or damaged. Build or fetch it again, or remove it.")
    })?;
    check_count(&zip).map(|()| zip)
}

pub fn check_count(zip: &Zip<'_>) -> Result<()> {
    if zip.declared_count() > limits::JAR_ENTRIES {
        return Err(input!(
            "it has more than the limit of {} entries. Split it, or leave it out.",
            limits::JAR_ENTRIES
        ));
    }
    Ok(())
}

/// Holds every entry of a jar against its CRC.
pub fn check_entries(jar: &Content) -> Result<()> {
    inflate_all(&Held::of(jar)?, jar.size(), true)
}

/// For an archive of another kind that the user has named. Any other file passes.
pub fn check_other_archive(path: &str, content: &Content) -> Result<()> {
    if has_ending(path, &["zip"]) {
        let file = Held::of(content)?;
        check_jar(&file)?;
        inflate_all(&file, content.size(), false)?;
    } else if has_ending(path, &["gz", "tgz"]) {
        let members = GzipMembers::new(BufReader::with_capacity(CHUNK, content.reader()?));
        let size = io::copy(&mut members.take(limits::UNPACKED_BYTES + 1), &mut io::sink()).map_err(|error| {
            Error::from_io(error, |why| input!("the gzip file is cut off or damaged ({why}). Make or fetch it again."))
        })?;
        check_unpacked(size)?;
    }
    Ok(())
}

/// A JVM reads only stored and deflated entries. Another zip may have entries that cannot be checked here.
fn inflate_all(file: &Held, size: u64, is_for_java: bool) -> Result<()> {
    let cores = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let taken = AtomicU64::new(0);
    let work = || inflate_share(file, size, is_for_java, &taken);
    thread::scope(|scope| {
        // Where no thread can be had, the others take its share.
        let more = (1..(size / BYTES_FOR_A_THREAD).min(cores as u64))
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok());
        let helpers: Vec<_> = more.collect();
        let join =
            |helper: thread::ScopedJoinHandle<'_, _>| helper.join().unwrap_or(Err(failed!("a thread broke off")));
        let own = work();
        helpers.into_iter().map(join).fold(own, Result::and)
    })
}

/// Every thread walks the whole directory, and inflates the entries that it is the first to reach.
fn inflate_share(file: &Held, size: u64, is_for_java: bool, taken: &AtomicU64) -> Result<()> {
    let zip = locate(file)?;
    let (mut stored, mut unpacked, mut reached) = (0_u64, 0_u64, 0);
    let (mut header, mut buffer) = (Vec::new(), vec![0; CHUNK]);
    // One for all entries: making it takes longer than inflating a class.
    let mut inflater = DeflateDecoder::new(BufReader::with_capacity(CHUNK / 4, Box::new(io::empty()) as Box<dyn Read>));
    zip.walk(|record| {
        // A zip bomb names the same bytes many times.
        stored = stored.saturating_add(record.compressed_size_hint());
        unpacked = unpacked.saturating_add(record.uncompressed_size_hint());
        if stored > size {
            return Err(broken("its entries overlap"));
        }
        check_unpacked(unpacked)?;
        reached += 1;
        if taken.fetch_max(reached, Ordering::Relaxed) >= reached {
            return Ok(());
        }
        let (entry, start, end) = zip.entry(record, &mut header)?;
        let declared = (record.uncompressed_size_hint(), record.crc32());
        let outcome = match record.compression_method() {
            _ if record.flags().is_encrypted() => None,
            _ if start == end => Some(compare(io::empty(), declared, &mut buffer)),
            CompressionMethod::STORE => Some(compare(entry.reader(), declared, &mut buffer)),
            CompressionMethod::DEFLATE => {
                inflater.reset_data();
                let waiting = inflater.get_ref().buffer().len();
                io::BufRead::consume(inflater.get_mut(), waiting);
                *inflater.get_mut().get_mut() = Box::new(entry.reader());
                Some(compare(&mut inflater, declared, &mut buffer))
            }
            _ => None,
        };
        let unreadable = || is_for_java.then(|| Err(damaged("it is encrypted, or neither stored nor deflated")));
        let outcome = outcome.or_else(unreadable).unwrap_or(Ok(()));
        outcome.map_err(|error| error.context(String::from_utf8_lossy(record.file_path().as_ref())))
    })
}

fn compare(bytes: impl Read, (size, crc): (u64, u32), buffer: &mut [u8]) -> Result<()> {
    let (mut bytes, mut hasher, mut seen) = (bytes.take(size.saturating_add(1)), crc32fast::Hasher::new(), 0);
    let mut count = buffer.len();
    while count == buffer.len() {
        count = fill(&mut bytes, buffer).map_err(damaged)?;
        hasher.update(&buffer[..count]);
        seen += count as u64;
    }
    if (seen, hasher.finalize()) == (size, crc) { Ok(()) } else { Err(damaged("its CRC or its size is wrong")) }
}

fn check_unpacked(size: u64) -> Result<()> {
    if size > limits::UNPACKED_BYTES {
        let limit = text::size(limits::UNPACKED_BYTES);
        return Err(input!("it unpacks to more than the limit of {limit}. Leave out large files."));
    }
    Ok(())
}
