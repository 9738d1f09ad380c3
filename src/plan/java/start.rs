//! Chooses between the application's own start script and a generated one.

use std::collections::BTreeSet;

use crate::image::record::Start;
use crate::input::bundle::{Bundle, BundlePath, Jar};
use crate::input::metadata::Java;
use crate::plan::wrapper::{self, APPLICATION};
use crate::support::error::Result;
use crate::support::problems::{Problems, Severity};

pub const USUAL_SCRIPTS: [&str; 4] = ["bin/os-start.sh", "bin/os-start", "bin/start.sh", "bin/start"];

pub fn choose(java: &Java, bundle: &Bundle, problems: &mut Problems) -> Option<Start> {
    if let Some(named) = java.start_script.get() {
        let relative = named.strip_prefix(APPLICATION).and_then(|rest| rest.strip_prefix('/')).unwrap_or(named);
        let candidates = [relative.to_owned(), format!("bin/{relative}")];
        let mut paths = candidates.iter().filter_map(|candidate| BundlePath::parse(candidate).ok());
        let script = paths.find(|path| bundle.file(path).is_some() && !wrapper::is_displaced_by_logs(path));
        if script.is_none() {
            problems.error(
                "java.startScript",
                format_args!("the bundle has no {named}. Give the script's path in the bundle."),
            );
        }
        return script.map(|path| Start::Script(path.to_string()));
    }
    if let Some(class) = java.main_class.get() {
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter))
        };
        if !class.split('.').all(is_name) {
            problems.error(
                "java.mainClass",
                format_args!("{class:?} is not a class name. Write it like org.example.Main."),
            );
            return None;
        }
        return Some(Start::MainClass(class.to_owned()));
    }
    let script = USUAL_SCRIPTS.into_iter().find(|path| bundle.file(path).is_some());
    if script.is_none() {
        let usual = USUAL_SCRIPTS.join(", ");
        problems.error(
            "java.mainClass",
            format_args!("there is no main class and no start script. Set java.mainClass or java.startScript, or add one of {usual}."),
        );
    }
    script.map(|path| Start::Script(path.to_owned()))
}

/// The application's own jars are tried first, so that a build seldom has to open any other.
pub fn check_main_class(
    class: &str,
    bundle: &Bundle,
    class_path: &[String],
    own_jars: &BTreeSet<&str>,
    thorough: bool,
    problems: &mut Problems,
) -> Result<()> {
    let others = class_path.iter().map(String::as_str).filter(|path| !own_jars.contains(path));
    for path in own_jars.iter().copied().chain(others) {
        let jar = bundle.file(path).map(Jar::open).transpose().map_err(|error| error.context(path))?;
        if jar.flatten().is_some_and(|jar| jar.holds_class(class)) {
            return Ok(());
        }
    }
    problems.add(
        if thorough { Severity::Error } else { Severity::Warning },
        "java.mainClass",
        format_args!("no jar under lib/ or repo/ holds {class}. Correct the name, or add the jar."),
    );
    Ok(())
}
