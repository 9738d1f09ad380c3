//! Which Java a class file needs, which classes it names, and a quick look at the first class of a jar.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};

use flate2::bufread::DeflateDecoder;

/// A jar whose first class lies further in than this, inflated, is not worth the time: a few such took a tenth of a build.
const SAMPLE_BYTES: u64 = 32 * 1024;
const TEXT_TAG: u8 = 1;
pub(super) const CLASS_TAG: u8 = 7;
const PUBLIC_STATIC: usize = 0x9;
const SPRING_APPLICATION: &str = "Lorg/springframework/boot/autoconfigure/SpringBootApplication;";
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

/// One entry of a class file's constant pool.
pub(super) struct Constant<'a> {
    pub index: usize,
    pub tag: u8,
    pub bytes: &'a [u8],
    /// Where it ends in the file.
    pub end: usize,
}

impl<'a> Constant<'a> {
    pub fn text(&self) -> Option<&'a str> {
        str::from_utf8(self.bytes.get(2..).filter(|_| self.tag == TEXT_TAG)?).ok()
    }
}

pub(super) fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(usize::from(u16::from_be_bytes(bytes.get(at..at.checked_add(2)?)?.try_into().ok()?)))
}

/// As far as they can be read.
pub(super) fn constants(class: &[u8]) -> impl Iterator<Item = Constant<'_>> {
    let (mut at, mut next, count) = (10, 1, number(class, 8).unwrap_or(0));
    std::iter::from_fn(move || {
        let (start, index, tag) = (at, next, *class.get(at).filter(|_| next < count)?);
        // A long and a double take two places.
        next += if matches!(tag, 5 | 6) { 2 } else { 1 };
        at += match tag {
            TEXT_TAG => 3 + number(class, at + 1)?,
            CLASS_TAG | 8 | 16 | 19 | 20 => 3,
            15 => 4,
            3 | 4 | 9..=12 | 17 | 18 => 5,
            5 | 6 => 9,
            _ => return None,
        };
        Some(Constant { index, tag, bytes: class.get(start + 1..at)?, end: at })
    })
}

/// Each text of a class file's constant pool, as far as that can be read. All names of other classes are among them.
pub fn constant_texts(class: &[u8]) -> impl Iterator<Item = &str> {
    constants(class).filter_map(|constant| constant.text())
}

/// What a class is built on. Names are as in `java/lang/Object`.
pub struct ClassOutline {
    /// Its superclass and its interfaces.
    pub parents: Vec<String>,
    /// The classes that its code uses, without arrays.
    pub used: Vec<String>,
    /// False only where it surely has no method of that name, since the word is nowhere in it.
    pub may_have_main: bool,
    /// Whether it has a method `main` that is not the `public static void main(String[])` that every Java starts.
    pub has_unusual_main: bool,
    pub has_usual_main: bool,
    /// Whether it names the annotation `@SpringBootApplication`.
    pub is_spring_application: bool,
}

impl ClassOutline {
    pub fn read(class: &[u8]) -> Option<Self> {
        ClassVersion::read(class)?;
        let pool: BTreeMap<usize, Constant<'_>> = constants(class).map(|it| (it.index, it)).collect();
        let name = |index: usize| {
            let class = pool.get(&index).filter(|it| it.tag == CLASS_TAG)?;
            pool.get(&number(class.bytes, 0)?)?.text().map(str::to_owned)
        };
        // After the pool come the flags, the class itself, its superclass, and the count of its interfaces.
        let end = pool.values().next_back()?.end;
        let places = [end + 4].into_iter().chain((0..number(class, end + 6)?).map(|place| end + 8 + 2 * place));
        let mut at = end + 8 + 2 * number(class, end + 6)?;
        let methods = members(class, &mut at).and_then(|_fields| members(class, &mut at)).unwrap_or_default();
        // A method starts with its flags, its name and its type.
        let text = |at: usize| pool.get(&number(class, at)?)?.text();
        let mains: Vec<usize> = methods.into_iter().filter(|at| text(at + 2) == Some("main")).collect();
        let is_usual = |at: &usize| {
            number(class, *at).is_some_and(|flags| flags & PUBLIC_STATIC == PUBLIC_STATIC)
                && text(at + 4) == Some("([Ljava/lang/String;)V")
        };
        Some(Self {
            parents: places.map(|at| name(number(class, at)?)).collect::<Option<_>>()?,
            used: pool.keys().filter_map(|index| name(*index)).filter(|name| !name.starts_with('[')).collect(),
            may_have_main: pool.values().any(|constant| constant.text() == Some("main")),
            has_unusual_main: !mains.is_empty() && !mains.iter().any(is_usual),
            has_usual_main: mains.iter().any(is_usual),
            is_spring_application: pool.values().any(|constant| constant.text() == Some(SPRING_APPLICATION)),
        })
    }
}

/// The places of the fields or the methods that are counted at `at`, which is moved past them.
pub(super) fn members(class: &[u8], at: &mut usize) -> Option<Vec<usize>> {
    let count = number(class, *at)?;
    *at += 2;
    let next = |_| {
        let start = *at;
        *at += 8;
        for _ in 0..number(class, start + 6)? {
            *at = at.checked_add(6 + (number(class, *at + 2)? << 16 | number(class, *at + 4)?))?;
        }
        Some(start)
    };
    (0..count).map(next).collect()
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
