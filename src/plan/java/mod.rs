//! Java: the bundle under `/u01/application`, started by a generated script or by its own.

mod class_path;
mod classes;
mod jar_name;
mod layering;
mod manifest;
mod own_script;
mod start;

use super::wrapper::{self, APPLICATION, HOME, template};
use super::{Analysis, PlanOptions, RuntimeFiles, pasted, words};
use crate::image::record::{BundleFacts, Compiled, JavaFacts, JavaNeed, Needs, Start};
use crate::input::bundle::{Bundle, Node};
use crate::input::metadata::Metadata;
use crate::input::program::{HEAD_BYTES, Program};
use crate::plan::trust::{KEY_STORE, TrustStore};
use crate::support::error::Result;
use crate::support::problems::Problems;
use classes::Jars;
pub use jar_name::JarName;

const START: &str = "bin/start";
const READINESS: &str = "bin/readiness.sh";
const PROBES: [(&str, &str); 2] = [
    (READINESS, include_str!("../../../templates/java/readiness.sh")),
    ("bin/liveness.sh", include_str!("../../../templates/java/liveness.sh")),
];
const LIBRARY: [(&str, &str); 6] = [
    ("command.awk", include_str!("../../../templates/java/command.awk")),
    ("resources.awk", include_str!("../../../templates/java/resources.awk")),
    ("tracing.awk", include_str!("../../../templates/java/tracing.awk")),
    ("words.awk", include_str!("../../../templates/java/words.awk")),
    ("logback.xml", include_str!("../../../templates/java/logback.xml")),
    ("logback-file.xml", include_str!("../../../templates/java/logback-file.xml")),
];

pub fn analyze_bundle(
    metadata: &Metadata,
    bundle: &Bundle,
    options: &PlanOptions<'_>,
    problems: &mut Problems,
) -> Result<Option<Analysis>> {
    let java = &metadata.java;
    check_metadata(metadata, bundle, options.thorough, problems);
    if !matches!(bundle.nodes.get("bin"), None | Some(Node::Directory)) {
        problems.refuse("bin is not a directory, and the generated scripts go there. Rename it.");
    }
    wrapper::warn_of_displaced_logs(bundle, problems);
    let class_path = class_path::of(bundle);
    let own_jars = layering::own_jars(&class_path, options);
    let start = start::choose(java, bundle, problems);
    let main_class = if let Some(Start::MainClass(class)) = &start { Some(class.as_str()) } else { None };
    if main_class.is_some() {
        class_path::check(&class_path, problems);
    }
    let (java_need, main_jar) =
        Jars { bundle, class_path: &class_path, own: &own_jars, main_class }.examine(options.thorough, problems)?;
    let ordered = class_path::in_order(class_path.clone(), &own_jars, main_jar.as_ref());
    if options.thorough {
        jar_name::warn_of_two_versions(&ordered, problems);
    }

    let own_probes: Vec<String> =
        PROBES.iter().filter(|(path, _)| bundle.file(path).is_some()).map(|(path, _)| (*path).to_owned()).collect();
    let own_start = if let Some(Start::Script(path)) = &start { Some(path) } else { None };
    let mut scripts = Vec::new();
    for path in own_probes.iter().chain(own_start) {
        if let Some(script) = bundle.file(path) {
            wrapper::check_shebang(path, script, problems)?;
        }
        scripts.extend(bundle.resolve(path));
    }
    let mut needs = Needs { java: Some(java_need), ..Needs::default() };
    if let Some((path, script)) = own_start.and_then(|path| Some((path, bundle.file(path)?))) {
        needs.programs.extend(Program::read(&script.head(HEAD_BYTES)?).interpreters);
        needs.programs.retain(|program| !program.starts_with(APPLICATION));
        // Its own script may start something else, or a Java that the bundle brings.
        let has = |ending: &str| bundle.nodes.keys().any(|path| path.ends_with(ending));
        let runs_java = has(".jar") || has(".war");
        needs.java = needs.java.filter(|_| runs_java && !has("bin/java"));
        own_script::warn_of_unread_settings(path, java, bundle, runs_java, problems)?;
    }
    let Some(start) = start else { return Ok(None) };

    let name = options.artifact.or(main_jar.as_ref().map(|main| JarName::parse(&main.path).library)).map(str::to_owned);
    let manifest = main_jar.map(|main| manifest::launch_attributes(&main.path, &main.manifest, problems));
    let facts = JavaFacts { start, class_path: ordered, own_probes, name, manifest: manifest.unwrap_or_default() };
    let generated: Vec<&str> = generated_scripts(&facts).map(|(path, _)| path).collect();
    let is_replaced = |path: &str| {
        wrapper::is_displaced_by_logs(path)
            || generated
                .iter()
                .any(|script| path.strip_prefix(script).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    };
    let nodes = bundle.nodes.iter().filter(|(path, _)| !is_replaced(path)).map(|(path, node)| {
        let is_script = scripts.iter().any(|script| **script == **path) || start::USUAL_SCRIPTS.contains(&&**path);
        (path, if is_script { node.clone().made_executable() } else { node.clone() })
    });
    let layers = layering::divide(nodes, &own_jars, options);
    Ok(Some(Analysis { facts: BundleFacts::Java(facts), needs, layers }))
}

pub fn derive_needs(facts: &JavaFacts) -> Needs {
    let runs_java = matches!(facts.start, Start::MainClass(_)) || !facts.class_path.is_empty();
    let tops =
        facts.class_path.iter().filter_map(|path| Some(format!("{}/{}", &APPLICATION[1..], path.split_once('/')?.0)));
    Needs { java: runs_java.then(JavaNeed::default), directories: tops.collect(), ..Needs::default() }
}

/// The newest class among the application's own jars. `layer` is its image's layer `application`, opened as a bundle.
pub fn newest_own_class(layer: &Bundle, facts: &JavaFacts) -> Result<Option<Compiled>> {
    let class_path: Vec<String> = facts.class_path.iter().map(|path| format!("application/{path}")).collect();
    let own = class_path.iter().map(String::as_str).filter(|path| layer.nodes.contains_key(*path)).collect();
    let main_class = if let Start::MainClass(class) = &facts.start { Some(class.as_str()) } else { None };
    let (need, _) = Jars { bundle: layer, class_path: &class_path, own: &own, main_class }
        .examine(false, &mut Problems::default())?;
    Ok(need.own.map(|own| Compiled { jar: own.jar.trim_start_matches("application/").to_owned(), ..own }))
}

/// Refuses what the scripts would refuse at start.
fn check_metadata(metadata: &Metadata, bundle: &Bundle, thorough: bool, problems: &mut Problems) {
    let java = &metadata.java;
    for (key, text) in [("java.jvmOpts", &java.jvm_opts), ("java.applicationArgs", &java.application_args)] {
        pasted::check(key, text, thorough, problems);
        if let Some(Err(error)) = text.get().map(words::check_expandable) {
            problems.error(key, error);
        }
    }
    let Some((key, url)) = readiness_url(metadata) else { return };
    let is_path = !url.starts_with("http://") && !url.starts_with("https://") && !url.contains(char::is_whitespace);
    // A probe of the bundle's own may read the URL as it likes.
    if url.contains(char::is_control) || !is_path && bundle.file(READINESS).is_none() {
        problems.error(key, format_args!("{url:?} is not a path. Write it like /health, with no host or spaces."));
    }
}

/// With the key that holds it.
fn readiness_url(Metadata { java, openshift, .. }: &Metadata) -> Option<(&'static str, &str)> {
    let places = [("openshift.readinessUrl", &openshift.readiness_url), ("java.readinessUrl", &java.readiness_url)];
    places.into_iter().find_map(|(key, url)| Some((key, url.get()?)))
}

/// The scripts that Architect adds to the application's directory, with their text.
fn generated_scripts(facts: &JavaFacts) -> impl Iterator<Item = (&'static str, &'static str)> + '_ {
    let start =
        matches!(facts.start, Start::MainClass(_)).then_some((START, include_str!("../../../templates/java/start")));
    PROBES.into_iter().filter(|(path, _)| !facts.own_probes.iter().any(|own| own == path)).chain(start)
}

pub fn generate_runtime_files(
    metadata: &Metadata,
    facts: &JavaFacts,
    trust: Option<&TrustStore>,
) -> Result<RuntimeFiles> {
    let mut common = wrapper::common_layer();
    wrapper::add_templates(&mut common, &LIBRARY);
    if let Some(trust) = trust {
        common.insert(HOME, KEY_STORE, Node::file(trust.java_key_store()?));
    }

    let mut generated = wrapper::generated_layer();
    for (path, text) in generated_scripts(facts) {
        wrapper::add_to_application(&mut generated, path, Node::script(template(text)));
    }
    let command = match &facts.start {
        Start::Script(path) => path,
        Start::MainClass(class) => {
            let lines = [("main-class", class), ("application-name", facts.name.as_ref().unwrap_or(class))];
            let lines = lines.map(|(name, text)| (name, format!("{text}\n").into_bytes()));
            let files = [lines.into(), class_path::files(&facts.class_path)?, manifest::files(facts, class)?];
            for (name, bytes) in files.into_iter().flatten() {
                generated.insert(HOME, &format!("architect/{name}"), Node::file(bytes));
            }
            START
        }
    };
    let command = format!("{APPLICATION}/{command}");
    generated.insert(HOME, "architect/command", Node::file(format!("{command}\n").into_bytes()));

    let Metadata { java, openshift, .. } = metadata;
    let variables = [
        ("TRUST_STORE", trust.map(|_| "/u01/architect/cacerts")),
        ("JVM_OPTS", java.jvm_opts.get()),
        ("APPLICATION_ARGS", java.application_args.get()),
        ("READINESS_CHECK_URL", readiness_url(metadata).map(|(_, url)| url)),
        (
            "READINESS_ON_MANAGEMENT_PORT",
            openshift.readiness_on_management_port.get().map(|on| if on { "true" } else { "false" }),
        ),
    ];
    let mut launch = wrapper::launch(&command);
    // A base may bring the format that its platform's log collector reads.
    launch.default_env.insert("LOGBACK_FILE".to_owned(), "/u01/architect/logback.xml".to_owned());
    // Spring Boot would date a static file by its jar, which has the same date in every release.
    launch.default_env.insert("SPRING_WEB_RESOURCES_CACHE_USELASTMODIFIED".to_owned(), "false".to_owned());
    launch.env.extend(variables.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))));
    Ok(RuntimeFiles { common: Some(common), generated: Some(generated), launch })
}
