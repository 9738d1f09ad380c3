//! The fuzzer's targets for what `audit` and `rebase --upgrade` read.

use std::io::{Cursor, Write};
use std::sync::Arc;

use super::reached::Reached;
use crate::input::advisories;
use crate::input::bundle::{Content, Jar};
use crate::input::class_links::ClassLinks;
use crate::plan::libraries::{Ecosystem, Library};
use crate::plan::upgrade::{Classes, check_links};
use crate::policy::audit::Matcher;

/// A class file is refused, or links. A jar in its own place breaks nothing.
pub fn classes(data: &[u8], reached: &mut Reached) {
    reached.note("members", ClassLinks::read(data).is_some_and(|links| !links.members.is_empty()));
    let jar_at = |path: &str, classes: &[&[u8]]| {
        let mut jar = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (number, class) in classes.iter().enumerate() {
            let stored = zip::write::SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
            jar.start_file(format!("{number}.class"), stored).unwrap();
            jar.write_all(class).unwrap();
        }
        let content = Content::Memory(jar.finish().unwrap().into_inner().into());
        Classes::of_jar(path, Jar::open(&content).unwrap().unwrap()).unwrap()
    };
    let sample = sample_class();
    let [given, both, sound] = [jar_at("/a", &[data]), jar_at("/b", &[&sample, data]), jar_at("/c", &[&sample])];
    check_links(&[&given, &sound], &[("/a", &given)], &[]).unwrap();
    reached.note("broken", check_links(&[&sound, &given], &[("/c", &both)], &[]).is_err());
}

/// `public class A extends B`, whose method `run(int, A[])` uses itself.
pub fn sample_class() -> Vec<u8> {
    let text = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
    let pool = [
        text("A"),
        vec![7, 0, 1],
        text("B"),
        vec![7, 0, 3],
        text("run"),
        text("(I[LA;)V"),
        vec![12, 0, 5, 0, 6],
        vec![10, 0, 2, 0, 7],
    ];
    let rest = [0, 1, 0, 2, 0, 4, 0, 0, 0, 0, 0, 1, 0, 1, 0, 5, 0, 6, 0, 0, 0, 0];
    [&b"\xca\xfe\xba\xbe\0\0\0\x34\0\x09"[..], &pool.concat(), &rest].concat()
}

/// Advisories are refused, or are held against libraries of both kinds.
pub fn advisories(data: &[u8], reached: &mut Reached) {
    let Ok(all) = advisories::parse(data) else { return };
    let versions = [Some("1.5.0"), Some("1.0-x-20260105.101500-7"), Some("0"), None];
    let libraries =
        [Ecosystem::Maven, Ecosystem::Npm].map(|kind| versions.map(|it| Arc::new(Library::new("", kind, "a", it))));
    let mut matcher = Matcher::new(libraries.concat(), jiff::Timestamp::MAX);
    all.into_iter().for_each(|advisory| matcher.add(advisory));
    reached.note("finding", matcher.findings().iter().any(|finding| finding.severity.is_some()));
}
