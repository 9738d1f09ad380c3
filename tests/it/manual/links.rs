//! Links in Markdown files, and paths of pages in any file.

use crate::support::wingnut::source;
use crate::support::*;
use std::fs;
use std::path::{Path, PathBuf};

/// The name and the text of each tracked file that is text.
fn tracked_files() -> Vec<(String, String)> {
    let names = output_of(tool("git").args(["ls-files", "-z"]).current_dir(source("")));
    let read = |name: &str| Some((name.to_owned(), fs::read_to_string(source(name)).ok()?));
    names.split_terminator('\0').filter_map(read).collect()
}

/// The lines outside blocks of code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut in_code = false;
    page.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        in_code ^= is_fence;
        !in_code && !is_fence
    })
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = prose(page).filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    headings.map(|heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

/// The targets of a page's links, apart from those to other sites.
fn links(page: &str) -> Vec<&str> {
    let targets = prose(page).flat_map(|line| line.split("](").skip(1)).filter_map(|rest| rest.split_once(')'));
    targets.map(|(target, _)| target).filter(|target| !target.contains("://")).collect()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if path.is_empty() { page.to_owned() } else { page.parent().unwrap().join(path) };
    let has_anchor = |text: String| anchors(&text).iter().any(|it| it == anchor);
    if anchor.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_anchor) }
}

/// Each path of a page under `docs` that a text names.
fn named_pages(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"/-_.".contains(c));
    let paths = words.map(|word| word.trim_matches(['.', '/']));
    paths.filter(|path| path.starts_with("docs/") && path.ends_with(".md"))
}

#[test]
fn every_link_and_anchor_leads_somewhere() {
    let (mut checked, mut broken) = (0, Vec::new());
    for (name, text) in tracked_files().iter().filter(|(name, _)| name.ends_with(".md")) {
        let (page, links) = (PathBuf::from(source(name)), links(text));
        checked += links.len();
        broken.extend(links.iter().filter(|link| !leads_somewhere(&page, link)).map(|link| format!("{name}: {link}")));
    }
    assert!(checked > 100, "only {checked} links were found");
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_that_a_file_names_exists() {
    let mut missing = Vec::new();
    for (name, text) in tracked_files() {
        let absent = named_pages(&text).filter(|path| !Path::new(&source(path)).exists());
        missing.extend(absent.map(|path| format!("{name}: {path}")));
    }
    assert!(missing.is_empty(), "{missing:#?}");
}
