//! What only `java -jar` takes from the main jar's manifest, and how the generated start does the same.

use super::class_path::manifest_jar;
use crate::image::record::{JarLaunch, JavaFacts};
use crate::input::jar_manifest::{JarManifest, url};
use crate::plan::wrapper::APPLICATION;
use crate::support::error::Result;
use crate::support::problems::Problems;

const EVERY_JAR: &str = "ALL-UNNAMED";
pub const AGENT: &str = "Launcher-Agent-Class";
const BOOT_CLASS_PATH: &str = "Boot-Class-Path";
const AGENT_ATTRIBUTES: [&str; 4] =
    [AGENT, "Can-Redefine-Classes", "Can-Retransform-Classes", "Can-Set-Native-Method-Prefix"];
/// An attribute, the first Java that reads it, and the option that does the same.
const PACKAGE_LISTS: [(&str, u32, &str); 2] = [("Add-Exports", 9, "--add-exports"), ("Add-Opens", 9, "--add-opens")];
const PERMISSIONS: [(&str, u32, &str); 2] = [
    ("Enable-Native-Access", 22, "--enable-native-access"),
    ("Enable-Final-Field-Mutation", 26, "--enable-final-field-mutation"),
];

/// The attributes that count. `java -jar` passes over a malformed package, which as an option would stop the JVM.
pub fn launch_attributes(jar: &str, manifest: &JarManifest, problems: &mut Problems) -> JarLaunch {
    let mut attributes = JarLaunch::new();
    let mut ignore = |name: &str, value: &str, example: &str| {
        problems.warning("", format_args!("{value:?} in {name} of {jar} is ignored. Write it like {example}."));
    };
    for (name, ..) in PACKAGE_LISTS {
        let (packages, malformed): (Vec<&str>, Vec<&str>) = manifest.words(name).partition(|word| is_package(word));
        if let Some(word) = malformed.first() {
            ignore(name, word, "java.base/java.lang, with spaces between several");
        }
        attributes.extend((!packages.is_empty()).then(|| (name.to_owned(), packages.join(" "))));
    }
    for (name, ..) in PERMISSIONS {
        match manifest.get(name) {
            Some(EVERY_JAR) => attributes.extend([(name.to_owned(), EVERY_JAR.to_owned())]),
            Some(other) => ignore(name, other, EVERY_JAR),
            None => {}
        }
    }
    if manifest.get(AGENT).is_some() {
        attributes.extend(AGENT_ATTRIBUTES.iter().filter_map(|&name| Some((name.into(), manifest.get(name)?.into()))));
        // These are relative to the jar, and the launcher's jar is elsewhere.
        let directory = url(&format!("{APPLICATION}/{}", jar.rsplit_once('/').map_or("", |(parent, _)| parent)));
        let absolute = |path: &str| if path.starts_with('/') { path.to_owned() } else { format!("{directory}/{path}") };
        let paths: Vec<String> = manifest.words(BOOT_CLASS_PATH).map(absolute).collect();
        attributes.extend((!paths.is_empty()).then(|| (BOOT_CLASS_PATH.to_owned(), paths.join(" "))));
    }
    attributes
}

fn is_package(word: &str) -> bool {
    word.split_once('/').is_some_and(|(module, package)| is_dotted_name(module) && is_dotted_name(package))
}

/// As a module, a package or a class has.
pub fn is_dotted_name(name: &str) -> bool {
    name.split('.')
        .all(|part| !part.is_empty() && part.chars().all(|letter| letter.is_alphanumeric() || "_$".contains(letter)))
}

/// Each with the first Java that has it.
pub fn options(facts: &JavaFacts) -> Vec<(u32, String)> {
    let words = |name: &str| facts.manifest.get(name).into_iter().flat_map(|value| value.split_ascii_whitespace());
    let mut options = Vec::new();
    for (name, java, option) in PACKAGE_LISTS {
        options.extend(words(name).map(|package| (java, format!("{option}={package}={EVERY_JAR}"))));
    }
    for (name, java, option) in PERMISSIONS {
        options.extend(words(name).map(|value| (java, format!("{option}={value}"))));
    }
    options
}

/// The files that the start script reads, by their name in `/u01/architect`.
///
/// Options are used where there are any, so that `java.class.path` still lists every jar. No option starts a launcher
/// agent, so that takes a jar to run.
pub fn files(facts: &JavaFacts, main_class: &str) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let options = Vec::from_iter(options(facts).into_iter().map(|(java, option)| format!("{java} {option}\n")));
    let mut files = Vec::from_iter((!options.is_empty()).then(|| ("manifest-options", options.concat().into_bytes())));
    if facts.manifest.contains_key(AGENT) {
        let names = AGENT_ATTRIBUTES.into_iter().chain([BOOT_CLASS_PATH]);
        let agent = names.filter_map(|name| Some((name, facts.manifest.get(name)?.as_str())));
        let attributes: Vec<(&str, &str)> = agent.chain([("Main-Class", main_class)]).collect();
        files.push(("launcher.jar", manifest_jar(&facts.class_path, &attributes)?));
    }
    Ok(files)
}
