//! The main section of a jar's `META-INF/MANIFEST.MF`, read as the JVM reads it.

use std::collections::BTreeMap;
use std::io::Read;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::support::error::{Result, input};
use crate::support::{limits, text};

pub const PATH: &str = "META-INF/MANIFEST.MF";
/// A line holds 72 bytes, one of them the space that continues it.
const LINE: usize = 70;

/// Each attribute as it is written, by its name in lower case.
#[derive(Debug, Default)]
pub struct JarManifest(BTreeMap<String, (String, String)>);

impl JarManifest {
    /// The sections that follow the main one may be of any size, as they are in a signed jar.
    pub fn read(manifest: impl Read) -> Result<Self> {
        let limit = limits::JAR_MANIFEST_BYTES;
        let mut bytes = Vec::new();
        manifest.take(limit + 1).read_to_end(&mut bytes).map_err(|error| input!("it is damaged: {error}"))?;
        // A line may break inside a character, so lines are joined as bytes.
        let mut attributes: Vec<Vec<u8>> = Vec::new();
        let mut rest = &bytes[..];
        // The JVM drops a last line that has no line end.
        while let Some(end) = rest.iter().position(|byte| b"\r\n".contains(byte)).filter(|&end| end > 0) {
            match (rest[..end].strip_prefix(b" "), attributes.last_mut()) {
                (Some(more), Some(attribute)) => attribute.extend(more),
                _ => attributes.push(rest[..end].to_vec()),
            }
            rest = rest[end..].strip_prefix(b"\r\n").unwrap_or(&rest[end + 1..]);
        }
        if bytes.len() as u64 > limit && !matches!(rest.first(), Some(b'\r' | b'\n')) {
            return Err(input!("its main section is larger than the limit of {}", text::size(limit)));
        }
        let split = |attribute: &Vec<u8>| {
            let attribute = String::from_utf8_lossy(attribute);
            attribute.split_once(": ").map(|(name, value)| (name.to_ascii_lowercase(), (name.into(), value.into())))
        };
        Ok(Self(attributes.iter().filter_map(split).collect()))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_ascii_lowercase()).map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    /// The items of an attribute that is a list.
    pub fn words(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split_ascii_whitespace()
    }

    /// `java -jar` takes slashes too.
    pub fn main_class(&self) -> Option<String> {
        self.get("Main-Class").map(|class| class.replace('/', "."))
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.values().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// A manifest with these attributes after its version.
pub fn write<'a>(attributes: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<u8> {
    let mut manifest = Vec::new();
    for (name, value) in [("Manifest-Version", "1.0")].into_iter().chain(attributes) {
        let attribute = format!("{name}: {value}");
        manifest.extend(attribute.as_bytes().chunks(LINE).collect::<Vec<_>>().join(&b"\r\n "[..]));
        manifest.extend(b"\r\n");
    }
    manifest.extend(b"\r\n");
    manifest
}

/// A path as `Class-Path` spells it.
pub fn url(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(path, ESCAPED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_joined_and_only_the_main_section_counts() {
        for end in ["\r\n", "\n", "\r"] {
            let lines: [&[u8]; 7] = [b"A: old", b"a: bl\xc3", b" \xa5 b", b"", b"Name: x", b"B: c", b""];
            let manifest = JarManifest::read(&lines.join(end.as_bytes())[..]).unwrap();
            assert_eq!((manifest.get("A"), manifest.get("B")), (Some("blå b"), None));
        }
        assert_eq!(JarManifest::read(&b"A: no line end"[..]).unwrap().get("A"), None);
    }

    #[test]
    fn only_the_main_section_has_a_limit() {
        let many = "Name: x\n".repeat(200_000);
        assert!(JarManifest::read(format!("A: b\n\n{many}").as_bytes()).is_ok());
        assert!(JarManifest::read(many.as_bytes()).unwrap_err().message.contains("limit of 1.00 MiB"));
    }
}
