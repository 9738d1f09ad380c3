//! How the application is run once, for `--cds=trained`.

use crate::image::Config;
use crate::image::record::JavaFacts;
use crate::plan::JarName;
use crate::plan::java::manifest;
use crate::support::error::{Result, input};
use crate::support::words;
use crate::tags::numbers_in;

/// Spring then ends once it has made its beans, before any server listens.
const SPRING_EXIT: &str = "-Dspring.context.exit=onRefresh";
/// The image's options that the application may need in order to start. An agent is none of them.
const NEEDED: [&str; 5] = ["-D", "--add-", "--enable-", "-Xss", "-Xmx"];

#[derive(Clone)]
pub struct Training {
    /// As the user wrote it.
    pub given: String,
    pub options: Vec<String>,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub class_path: Vec<String>,
}

impl Training {
    /// `options` and `arguments` are those that the image starts with.
    pub fn of(
        given: &str,
        facts: &JavaFacts,
        config: &Config,
        (options, arguments): (&[String], Vec<String>),
    ) -> Result<Self> {
        let has_spring = facts.class_path.iter().any(|path| {
            let JarName { library, version } = JarName::parse(path);
            library == "spring-context" && numbers_in(version) >= vec![6, 1]
        });
        if given.is_empty() && !has_spring {
            return Err(input!(
                "only Spring 6.1 and later can be told to start and exit. Give --training-args that make it do so"
            ));
        }
        let (properties, own): (Vec<_>, Vec<_>) = words::split(given)?.into_iter().partition(|it| it.starts_with("-D"));
        // What is left of a variable is known only when the image starts.
        let is_fixed = |word: &String| !word.contains('$');
        let is_needed = |option: &&String| {
            NEEDED.iter().any(|start| option.starts_with(start)) && !option.starts_with("-Dcom.sun.management")
        };
        let of_manifest = manifest::options(facts).into_iter().filter(|(java, _)| *java <= 25).map(|(_, it)| it);
        let needed = joined(options).into_iter().filter(|it| is_needed(&it) && is_fixed(it)).chain(of_manifest);
        let variables = config.variables().filter(|(name, _)| !name.ends_with("_OPTIONS") || !name.contains("JAVA"));
        Ok(Self {
            given: given.to_owned(),
            options: needed.chain(has_spring.then(|| SPRING_EXIT.to_owned())).chain(properties).collect(),
            arguments: if own.is_empty() { arguments.into_iter().filter(is_fixed).collect() } else { own },
            environment: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            class_path: facts.class_path.clone(),
        })
    }
}

/// `--add-opens X` as one word.
fn joined(options: &[String]) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for word in options {
        match all.last_mut().filter(|last| last.starts_with("--") && !last.contains('=') && !word.starts_with('-')) {
            Some(option) => *option = format!("{option}={word}"),
            None => all.push(word.clone()),
        }
    }
    all
}
