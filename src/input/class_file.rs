//! Which Java a class file needs, which classes it names, and a quick look at the first class of a jar.

use std::io::{self, BufReader, Read};

use flate2::bufread::DeflateDecoder;

/// A jar whose first class lies further in than this, inflated, is not worth the time: a few such took a tenth of a build.
const SAMPLE_BYTES: u64 = 32 * 1024;
const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
const DESCRIPTOR: &[u8] = b"PK\x07\x08";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClassVersion {
    /// Such as 21, for the class file version 65.
    pub java: u32,
    /// It uses preview features, so no other Java loads it.
    pub preview: bool,
}

impl ClassVersion {
    pub fn read(mut class: impl Read) -> Option<Self> {
        let mut head = [0; 8];
        class.read_exact(&mut head).ok()?;
        let [0xca, 0xfe, 0xba, 0xbe, minor @ .., high, low] = head else { return None };
        Some(Self { java: u32::from(u16::from_be_bytes([high, low])).checked_sub(44)?, preview: minor == [0xff; 2] })
    }
}

pub fn file_of(class: &str) -> String {
    format!("{}.class", class.replace('.', "/"))
}

/// Each text of a class file's constant pool, as far as that can be read. All names of other classes are among them.
pub fn constant_texts(class: &[u8]) -> impl Iterator<Item = &str> {
    let number = |at: usize| Some(usize::from(u16::from_be_bytes(class.get(at..at + 2)?.try_into().ok()?)));
    let (mut at, mut left) = (10, number(8).unwrap_or(0).saturating_sub(1));
    std::iter::from_fn(move || {
        while left > 0 {
            let (start, tag) = (at, *class.get(at)?);
            // A long and a double take two places.
            left = left.saturating_sub(if matches!(tag, 5 | 6) { 2 } else { 1 });
            at += match tag {
                1 => 3 + number(at + 1)?,
                7 | 8 | 16 | 19 | 20 => 3,
                15 => 4,
                3 | 4 | 9..=12 | 17 | 18 => 5,
                5 | 6 => 9,
                _ => return None,
            };
            if let (1, Ok(text)) = (tag, str::from_utf8(class.get(start + 3..at)?)) {
                return Some(text);
            }
        }
        None
    })
}

/// An older Java passes over `module-info.class` and `META-INF/versions/`, so those prove nothing.
pub fn is_ordinary_class(name: &str) -> bool {
    name.ends_with(".class") && !name.starts_with("META-INF/") && !name.ends_with("module-info.class")
}

/// Reads a jar from its front, and only as far as its first class. A library's classes are nearly always compiled alike,
/// and its directory lies at the end, so opening it properly would inflate every library of a bundle a second time.
pub fn first_class_version(jar: impl Read) -> Option<ClassVersion> {
    let (mut jar, mut budget) = (BufReader::with_capacity(4096, jar.take(SAMPLE_BYTES)), SAMPLE_BYTES);
    loop {
        let mut header = [0; 30];
        jar.read_exact(&mut header).ok().filter(|()| header.starts_with(LOCAL_HEADER))?;
        let field =
            |at: usize, length: usize| header[at..at + length].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let (has_descriptor, is_deflated) = (field(6, 2) & 8 != 0, field(8, 2) == 8);
        let mut name = vec![0; field(26, 2) as usize];
        jar.read_exact(&mut name).ok()?;
        skip(&mut jar, field(28, 2))?;
        if str::from_utf8(&name).is_ok_and(is_ordinary_class) {
            return if is_deflated { ClassVersion::read(DeflateDecoder::new(jar)) } else { ClassVersion::read(jar) };
        }
        if has_descriptor && is_deflated {
            budget -= skip(DeflateDecoder::new(&mut jar), budget)?;
        } else {
            skip(&mut jar, field(18, 4))?;
        }
        if has_descriptor {
            let mut first = [0; 4];
            jar.read_exact(&mut first).ok()?;
            skip(&mut jar, if first == DESCRIPTOR { 12 } else { 8 })?;
        }
    }
}

fn skip(bytes: impl Read, count: u64) -> Option<u64> {
    io::copy(&mut bytes.take(count), &mut io::sink()).ok()
}
