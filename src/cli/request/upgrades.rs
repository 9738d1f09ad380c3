//! The jars that `--upgrade` names.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use crate::commands::rebase::WantedJars;
use crate::input::bundle::Content;
use crate::input::maven::{Coordinates, Flavour, Name};
use crate::plan::upgrade::{NewJar, Target, major};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::spool::{Span, unreadable};
use crate::support::{limits, text};

/// Without the repositories, which only a command that downloads needs.
pub fn resolve(given: &[String], problems: &mut Problems) -> WantedJars {
    let mut wanted = WantedJars::default();
    if given.len() > limits::SETTINGS {
        problems.error("--upgrade", format_args!("the limit is {} jars. Upgrade in several runs.", limits::SETTINGS));
        return wanted;
    }
    for text in given.iter().map(|text| text.trim()) {
        let key = format!("--upgrade {text}");
        if text.matches(':').count() < 2 && text.to_ascii_lowercase().ends_with(".jar") || Path::new(text).exists() {
            wanted.files.extend(problems.check(&key, file(Path::new(text))).map(Arc::new));
        } else {
            wanted.coordinates.extend(problems.check(&key, coordinates(text)));
        }
    }
    let targets = wanted.targets();
    for (place, target) in targets.iter().enumerate() {
        let is_same = |other: &Target| {
            (&other.group, &other.artifact, &other.classifier) == (&target.group, &target.artifact, &target.classifier)
                && major(&other.version) == major(&target.version)
        };
        if targets[..place].iter().any(is_same) {
            problems.error(
                "--upgrade",
                format_args!("{} is given twice. Keep one of each major version.", target.artifact),
            );
        }
    }
    wanted
}

fn file(path: &Path) -> Result<NewJar> {
    let metadata = path.metadata().map_err(|error| unreadable(path, &error))?;
    if !metadata.is_file() || metadata.len() > limits::ARCHIVE_BYTES {
        return Err(input!("it is no file of at most {}. Give one jar.", text::size(limits::ARCHIVE_BYTES)));
    }
    let span = File::open(path).and_then(Span::of_input).map_err(|error| unreadable(path, &error))?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    NewJar::read(&name, Content::Plain { span, crc: None }, None)?.checked()
}

fn coordinates(text: &str) -> Result<(Coordinates, Flavour, Target)> {
    if text.matches(':').count() < 2 {
        return Err(input!("give a jar, or GROUP:ARTIFACT:VERSION, like org.apache.logging.log4j:log4j-core:2.17.1."));
    }
    let mut coordinates = Coordinates::parse(text)?;
    let flavour = coordinates.file.get_or_insert(Flavour { classifier: None, extension: Name::parse("jar")? }).clone();
    if flavour.extension.as_str() != "jar" || !coordinates.version.as_str().starts_with(|it: char| it.is_ascii_digit())
    {
        return Err(input!("it is no jar with a numbered version. Write GROUP:ARTIFACT:VERSION[:jar:CLASSIFIER]."));
    }
    let target = Target {
        group: Some(coordinates.group.as_str().to_owned()),
        artifact: coordinates.artifact.as_str().to_owned(),
        version: coordinates.version.to_string(),
        classifier: flavour.classifier.as_ref().map(|name| name.as_str().to_owned()).unwrap_or_default(),
        sha256: String::new(),
    };
    Ok((coordinates, flavour, target))
}
