//! Writes zips field by field, since no library will write the odd and the broken ones.

use super::METADATA;
use crate::support::jar;
use flate2::{Compression, write::DeflateEncoder};
use std::io::{Cursor, Seek, SeekFrom, Write};

pub const ENCRYPTED: u16 = 1;
pub const STREAMED: u16 = 1 << 3;
pub const UTF8: u16 = 1 << 11;
pub const DOS: u8 = 0;
pub const UNIX: u8 = 3;

#[derive(Clone)]
pub struct Item {
    pub name: Vec<u8>,
    /// As they lie in the zip.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub crc: u32,
    pub method: u16,
    pub flags: u16,
    pub system: u8,
    pub attributes: u32,
    pub extra: Vec<u8>,
    /// Unused bytes before the local header.
    pub gap: u64,
    /// Has no local header or bytes of its own, but points at those of the entry before it.
    pub shares_previous: bool,
}

impl Item {
    pub fn stored(name: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Self {
        let content = content.as_ref();
        Self {
            name: name.as_ref().into(),
            bytes: content.into(),
            size: content.len() as u64,
            crc: crc32fast::hash(content),
            method: 0,
            flags: 0,
            system: UNIX,
            attributes: 0o100_644 << 16,
            extra: Vec::new(),
            gap: 0,
            shares_previous: false,
        }
    }

    pub fn deflated(name: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Self {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(content.as_ref()).unwrap();
        Self { bytes: encoder.finish().unwrap(), method: 8, ..Self::stored(name, content) }
    }

    pub fn directory(name: &str) -> Self {
        Self::stored(name, "").mode(0o040_755)
    }

    pub fn link(name: &str, target: &str) -> Self {
        Self::stored(name, target).mode(0o120_777)
    }

    pub fn mode(self, mode: u32) -> Self {
        Self { attributes: mode << 16, ..self }
    }

    /// From the flags to the length of the name, which both headers share.
    fn fields(&self, crc: u32, stored: u64, size: u64) -> Vec<u8> {
        let name_length = self.name.len() as u64;
        pack(&[(self.flags.into(), 2), (self.method.into(), 2), (0x5a21_0000, 4), (crc.into(), 4)])
            .into_iter()
            .chain(pack(&[(stored, 4), (size, 4), (name_length, 2)]))
            .collect()
    }

    fn local(&self, zip64: bool) -> Vec<u8> {
        let stored = self.bytes.len() as u64;
        let (fields, extra, descriptor) = if self.flags & STREAMED != 0 {
            let descriptor = pack(&[(0x0807_4b50, 4), (self.crc.into(), 4), (stored, 4), (self.size, 4)]);
            (self.fields(0, 0, 0), Vec::new(), descriptor)
        } else if zip64 {
            (self.fields(self.crc, !0, !0), pack(&[(1, 2), (16, 2), (self.size, 8), (stored, 8)]), Vec::new())
        } else {
            (self.fields(self.crc, stored, self.size), Vec::new(), Vec::new())
        };
        let (start, extra_length) = (pack(&[(0x0403_4b50, 4), (45, 2)]), pack(&[(extra.len() as u64, 2)]));
        [start, fields, extra_length, self.name.clone(), extra, self.bytes.clone(), descriptor].concat()
    }

    fn central(&self, offset: u64, zip64: bool) -> Vec<u8> {
        let (stored, mut extra) = (self.bytes.len() as u64, self.extra.clone());
        let (fields, short_offset) = if zip64 {
            extra.extend(pack(&[(1, 2), (24, 2), (self.size, 8), (stored, 8), (offset, 8)]));
            (self.fields(self.crc, !0, !0), !0)
        } else {
            (self.fields(self.crc, stored, self.size), offset)
        };
        let start = pack(&[(0x0201_4b50, 4), (45, 1), (self.system.into(), 1), (45, 2)]);
        let end = pack(&[(extra.len() as u64, 2), (0, 6), (self.attributes.into(), 4), (short_offset, 4)]);
        [start, fields, end, self.name.clone(), extra].concat()
    }
}

/// Each number in so many little-endian bytes.
pub fn pack(numbers: &[(u64, usize)]) -> Vec<u8> {
    numbers.iter().flat_map(|&(number, width)| number.to_le_bytes().into_iter().take(width)).collect()
}

/// The least that a bundle needs, with `top` before each name.
pub fn essentials(top: &str) -> Vec<Item> {
    vec![
        Item::deflated(format!("{top}metadata/openshift.json"), METADATA),
        Item::deflated(format!("{top}lib/app-1.2.3.jar"), jar(&[("no/example/Main.class", b"main")])),
    ]
}

/// A good bundle under `app/`, and then these entries.
pub fn bundle_with(items: impl IntoIterator<Item = Item>) -> Vec<u8> {
    zip(&[essentials("app/"), items.into_iter().collect()].concat())
}

pub fn zip(items: &[Item]) -> Vec<u8> {
    write(Cursor::new(Vec::new()), items, false).into_inner()
}

pub fn zip64(items: &[Item]) -> Vec<u8> {
    write(Cursor::new(Vec::new()), items, true).into_inner()
}

pub fn write<W: Write + Seek>(mut out: W, items: &[Item], zip64: bool) -> W {
    let (mut directory, mut offset) = (Vec::new(), 0);
    for item in items {
        if !item.shares_previous {
            offset = out.seek(SeekFrom::Current(item.gap as i64)).unwrap();
            out.write_all(&item.local(zip64)).unwrap();
        }
        directory.extend(item.central(offset, zip64));
    }
    let (count, size, start) = (items.len() as u64, directory.len() as u64, out.stream_position().unwrap());
    if zip64 {
        directory.extend(pack(&[(0x0606_4b50, 4), (44, 8), (45, 2), (45, 2), (0, 8)]));
        directory.extend(pack(&[(count, 8), (count, 8), (size, 8), (start, 8)]));
        directory.extend(pack(&[(0x0706_4b50, 4), (0, 4), (start + size, 8), (1, 4)]));
    }
    let [count, size, start] = if zip64 { [!0; 3] } else { [count, size, start] };
    directory.extend(pack(&[(0x0605_4b50, 4), (0, 4), (count, 2), (count, 2), (size, 4), (start, 4), (0, 2)]));
    out.write_all(&directory).unwrap();
    out
}
