//! What a class-data archive is made from, and whether an image can have one at all.

mod class_list;
mod front_jar;
mod options;
mod training;

use serde_json::json;

pub use super::class_path::argument as class_path_argument;
use super::manifest::AGENT;
use crate::image::layer::LayerSpec;
use crate::image::record::{BundleFacts, CDS_ARCHIVE, CDS_LAYER, Start};
use crate::image::{Config, RecordedBuild, RecordedLayer};
use crate::input::bundle::{Content, Node};
use crate::input::jar_manifest::url;
use crate::plan::wrapper::{HOME, open_home};
use crate::support::digest::{Digest, Hashed, Hasher};
use crate::support::error::{Result, input};
use crate::support::text::parse_switch;
use crate::support::words;
pub use class_list::reachable;
pub use front_jar::{FrontJar, PATH as FRONT_JAR, claim_of};
pub use training::Training;

/// The first Java that can link archived classes and learn from a run, and that is kept up for long.
pub const FIRST_WITH_AOT: u32 = 25;
/// Raise this when the same JVM and jars would give another archive.
const REVISION: u32 = 1;
/// The start script of an earlier one does not know when to leave a linked archive out.
const FIRST_LAYERING_TO_LINK: u32 = 3;
const LAUNCHER: &str = "/u01/architect/launcher.jar";
/// In the order in which they reach the JVM. Only the start script reads those after the second.
const OPTION_VARIABLES: [&str; 6] =
    ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "ARCHITECT_JVM_OPTS", "JVM_OPTS", "JAVA_OPTS", "JAVA_OPTIONS"];

/// The fingerprint of its files, and its major version.
pub type JvmIdentity = (Digest, u32);

#[derive(Clone)]
pub struct Recipe {
    pub main_class: String,
    /// The start of the class path, as paths in the application's directory. The JVM allows more after it.
    pub jars: Vec<String>,
    /// What follows them, from the first directory or file of the base.
    pub rest: Vec<String>,
    /// Whether a front jar can stand for the order of `jars`.
    pub may_reorder: bool,
    may_link: bool,
    pub training: Option<Training>,
    /// The jar that is run, if that lists the others.
    pub launcher: Option<&'static str>,
    pub options: Vec<String>,
    /// Where `java` is looked for, in order.
    pub programs: Vec<String>,
    /// Those of the image's variables that its JVM may need to start, and to read the names of files.
    pub environment: Vec<(String, String)>,
}

impl Recipe {
    /// An error ends with a remedy, to which the caller adds the last resort.
    pub fn of(record: &RecordedBuild, base: &Config, is_reproducible: bool) -> Result<Self> {
        let Some(BundleFacts::Java(facts)) = record.facts() else {
            return Err(input!("this is no Java application. Check its type"));
        };
        let main_class = match &facts.start {
            _ if facts.tomcat.is_some() => {
                return Err(input!("Tomcat loads a WAR's classes itself. Build a jar with an embedded server"));
            }
            Start::Script(path) => return Err(input!("{path} chooses the class path itself. Give --main-class")),
            Start::MainClass(class) => class.clone(),
        };
        let mut config = base.clone();
        config.set_launch(&record.launch);
        let direct = record.launch.direct_options();
        let is_launched = match direct {
            Some(_) => record.launch.entrypoint.iter().flatten().any(|word| word == LAUNCHER),
            None => facts.manifest.contains_key(AGENT),
        };

        let jars: Vec<String> = facts.class_path.iter().take_while(is_own_jar).cloned().collect();
        let rest = &facts.class_path[jars.len()..];
        if jars.is_empty() && main_class.starts_with("org.springframework.boot.loader.") {
            return Err(input!("{main_class} loads the classes itself. Package it with Spring's JarLauncher"));
        }
        if jars.is_empty() {
            let first = rest.first().map_or("nothing", String::as_str);
            return Err(input!("only jars can be archived, and the class path starts with {first}. Put them first"));
        }
        // The JVM reads a manifest's URLs as plain paths when it makes an archive.
        if let Some(odd) = rest.iter().chain(jars.iter().filter(|path| url(path) != **path)).find(|_| is_launched) {
            return Err(input!(
                "it starts through {LAUNCHER}, where the JVM archives only jars with plain names, unlike {odd}. Rename or remove that"
            ));
        }

        let variables = &OPTION_VARIABLES[..if direct.is_some() { 2 } else { OPTION_VARIABLES.len() }];
        let given = variables.iter().filter_map(|name| words::split(config.env(name)?).ok()).flatten();
        let given: Vec<String> = given.chain(direct.unwrap_or_default().iter().cloned()).collect();
        let home = config.env("JAVA_HOME").filter(|_| direct.is_none()).map(|home| format!("{home}/bin"));
        let variable = |name: &str| Some((name.to_owned(), config.env(name)?.to_owned()));
        let training = record.settings.training.as_ref().map(|text| {
            if let Some(jar) = rest.iter().find(|path| !path.ends_with('/')) {
                return Err(input!("{jar} follows a directory on the class path, or is the base's. Change that"));
            }
            Training::of(text, &facts, &config, (&given, arguments(record, &config)))
        });
        // Linked classes come with the time of the dump, and a direct launch has no script to leave them out for an agent.
        let is_worth_linking = training.is_some() || !(is_reproducible || direct.is_some());
        Ok(Self {
            rest: rest.to_vec(),
            may_reorder: !is_launched && jars.iter().all(|path| url(path) == *path),
            may_link: is_worth_linking
                && (direct.is_some() || !adds_agent(&config))
                && record.layering >= FIRST_LAYERING_TO_LINK
                && facts.manifest.is_empty()
                && options::allow_linking(&given),
            training: training.transpose()?,
            launcher: is_launched.then_some(LAUNCHER),
            options: options::for_archive(&given)?,
            programs: home.into_iter().chain(config.path().map(str::to_owned)).map(|it| it + "/java").collect(),
            environment: ["LANG", "LC_ALL", "LD_LIBRARY_PATH"].into_iter().filter_map(variable).collect(),
            main_class,
            jars,
        })
    }

    pub fn links_with(&self, java: u32) -> bool {
        self.may_link && java >= FIRST_WITH_AOT
    }

    /// What keeps later jars out of the archive.
    pub fn obstacle(&self) -> Option<&String> {
        self.rest.first().filter(|_| self.rest.iter().any(|path| is_own_jar(&path)))
    }

    /// For an archive of these `libraries` alone.
    pub fn fingerprint_of_libraries(&self, (jvm, java): &JvmIdentity, libraries: &Digest) -> Digest {
        Digest::of(json!([REVISION, jvm, libraries, self.options, self.links_with(*java)]).to_string().as_bytes())
    }

    /// Equal for two images that can share an archive. It covers the jars' content, which the JVM itself never checks.
    pub fn fingerprint(&self, (jvm, java): &JvmIdentity, layers: &[RecordedLayer]) -> Digest {
        let mut hasher = Hasher::default();
        let Self { main_class, jars, launcher, options, .. } = self;
        hasher.field(json!([REVISION, jvm, main_class, jars, launcher, options]).to_string().as_bytes());
        let linking = self.links_with(*java).then(|| "linked".to_owned());
        let training = self.training.as_ref().map(|training| format!("trained {}", training.given));
        linking.into_iter().chain(training).for_each(|kind| hasher.field(kind.as_bytes()));
        layers.iter().filter(|layer| is_input(layer)).for_each(|layer| hasher.field(layer.diff_id.as_ref().as_bytes()));
        hasher.finish()
    }
}

fn is_own_jar(path: &&String) -> bool {
    !path.ends_with('/') && !path.starts_with('/')
}

/// Whether the start script does, unless the deployment says otherwise.
fn adds_agent(config: &Config) -> bool {
    let is_on = |name: &str| parse_switch(config.env(name)?.trim()).ok();
    let is_jolokia_off = is_on("DISABLE_JOLOKIA") == Some(true) || is_on("ENABLE_JOLOKIA") == Some(false);
    config.env("JOLOKIA_PATH").is_some() && !is_jolokia_off
        || ["ENABLE_OTEL_TRACE", "ENABLE_REMOTE_DEBUG", "REMOTE_DEBUG"]
            .into_iter()
            .any(|name| is_on(name) == Some(true))
}

/// Those that the image gives its main class.
fn arguments(record: &RecordedBuild, config: &Config) -> Vec<String> {
    let Some(options) = record.launch.direct_options() else {
        let given =
            ["ARCHITECT_ARGS", "APPLICATION_ARGS"].into_iter().filter_map(|name| words::split(config.env(name)?).ok());
        return given.flatten().collect();
    };
    let start = record.launch.entrypoint.as_deref().unwrap_or_default().iter().skip(1 + options.len());
    let words = if start.clone().next().is_some_and(|word| word == "-jar") { 2 } else { 3 };
    start.skip(words).cloned().collect()
}

/// The layers with the class path, and with the jars that it may lead to.
pub fn is_input(layer: &RecordedLayer) -> bool {
    layer.from_bundle || ["added", "generated"].contains(&layer.name.as_str())
}

pub fn layer(archive: Content) -> LayerSpec {
    layer_with(CDS_LAYER, [(CDS_ARCHIVE, Node::File { executable: false, content: archive })])
}

fn layer_with<'a>(name: &str, files: impl IntoIterator<Item = (&'a str, Node)>) -> LayerSpec {
    let mut layer = LayerSpec::new(name);
    open_home(&mut layer);
    files.into_iter().for_each(|(path, node)| layer.insert(HOME, &path[HOME.len() + 1..], node));
    layer
}
