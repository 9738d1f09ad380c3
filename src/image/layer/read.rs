//! Turns one of Architect's own layers back into the spec that gives the same files.

use tar::EntryType;

use super::spec::{FileTimes, LayerSpec};
use crate::image::contents::entries::{self, Sound, broken};
use crate::input::bundle::{Content, FIXED_TIME, Listing, Node};
use crate::support::error::{Result, input};
use crate::support::spool::{Span, Spool, for_each_chunk};

pub fn read(name: &str, layer: &Span) -> Result<LayerSpec> {
    let (mut spec, mut spool, mut listing) = (LayerSpec::new(name), Spool::new()?, Listing::default());
    entries::for_each(layer.reader(), &mut 0, |entry| {
        let (path, header) = (entries::name(entry).trim_end_matches('/').to_owned(), entry.header().clone());
        // A bundle's limits hold for its layers too.
        listing.admit(&path, entry.size())?;
        let (mode, owner) = (header.mode().map_err(broken)?, |id: std::io::Result<u64>| id.unwrap_or(0) as u32);
        let node = match header.entry_type() {
            EntryType::Directory => Node::BaseDirectory { mode, uid: owner(header.uid()), gid: owner(header.gid()) },
            EntryType::Symlink => {
                Node::Symlink(String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into())
            }
            EntryType::Regular => {
                let (start, size) = (spool.size(), entry.size());
                for_each_chunk(Sound(entry), size, |chunk| spool.append(chunk))?;
                Node::BaseFile { mode, content: Content::Plain { span: spool.since(start), crc: None } }
            }
            _ => return Err(input!("Architect did not write its file /{path}. Build the image again.")),
        };
        if header.mtime().map_err(broken)? != FIXED_TIME {
            spec.times = FileTimes::FromContent;
        }
        spec.nodes.insert(path, node);
        Ok(())
    })?;
    spool.finish().map(|_| spec)
}
