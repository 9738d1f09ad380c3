//! Turns a `LayerSpec` into a gzipped tar, without compressing again what the zip has compressed.

mod gzip;
mod header;
mod read;
mod spec;
mod splice;
#[cfg(any(test, fuzzing))]
pub mod test_support;

pub use read::read;
pub use spec::{FileTimes, LayerSpec};

use crate::input::bundle::{self, Content, Gathering};
use crate::support::digest::{Digest, Hasher};
use crate::support::error::{Error, Result};
use crate::support::spool::{CHUNK, Span, Spool};
use gzip::Joiner;
use splice::Splicer;

/// Smaller files are compressed together, or their tar headers would outweigh them.
const SMALL_FILE: u64 = 4096;
const COMPRESSED_FORMATS: [&str; 10] =
    [".jar", ".war", ".zip", ".gz", ".br", ".png", ".jpg", ".jpeg", ".webp", ".woff2"];

pub struct Layer {
    pub bytes: Span,
    pub digest: Digest,
    /// The digest of the tar before compression.
    pub diff_id: Digest,
}

pub fn write(spec: &LayerSpec) -> Result<Layer> {
    let mut spool = Spool::new()?;
    let mut hasher = Hasher::default();
    let emit = |bytes: &[u8]| {
        hasher.update(bytes);
        spool.append(bytes)
    };
    let mut joiner = Joiner::new(emit, Splicer::new(CHUNK))?;
    for (path, node) in spec.entries() {
        let in_file = |error: Error| error.context(format_args!("cannot pack /{path}"));
        let time = header::time_of(&path, node, spec.times).map_err(in_file)?;
        joiner.compress(&header::for_node(&path, node, time))?;
        if let Some(content) = node.content() {
            write_content(&mut joiner, &path, content).map_err(in_file)?;
            joiner.compress(header::padding(content.size()))?;
        }
    }
    joiner.compress(&[0; 2 * header::BLOCK])?;
    let diff_id = joiner.finish()?;
    Ok(Layer { bytes: spool.finish()?, digest: hasher.finish(), diff_id })
}

fn write_content(joiner: &mut Joiner<impl FnMut(&[u8]) -> Result<()>>, path: &str, content: &Content) -> Result<()> {
    // Only here is a jar that a zip has deflated seen whole, and a second inflating would slow every build.
    let is_unseen = matches!(content, Content::Deflated { .. }) && bundle::is_jar(path);
    let mut jar = is_unseen.then(|| Gathering::new(content.size())).transpose()?;
    let mut gather = |chunk: &[u8]| jar.as_mut().map_or(Ok(()), |jar| jar.append(chunk));
    match content {
        _ if content.size() < SMALL_FILE => content.for_each_chunk(|chunk| gather(chunk).and(joiner.compress(chunk))),
        Content::Deflated { span, size, crc } => joiner.splice(span.reader(), *size, *crc, gather).map(drop),
        _ if COMPRESSED_FORMATS.iter().any(|ending| path.ends_with(ending)) => {
            content.for_each_chunk(|chunk| joiner.store(chunk))
        }
        _ => content.for_each_chunk(|chunk| joiner.compress(chunk)),
    }?;
    jar.map_or(Ok(()), |jar| bundle::check_jar(&jar.finish()?))
}
