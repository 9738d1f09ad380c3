//! Java: the bundle under `/u01/application`, started by a generated script or by its own.

mod agents;
pub mod cds;
mod class_path;
mod classes;
mod context_path;
mod direct;
mod jar_name;
mod layering;
mod lost_jars;
mod malformed_options;
mod manifest;
mod own_path;
mod own_script;
mod runtime_files;
mod spring;
mod start;
mod suggestion;
mod tomcat;
mod uses;

use super::wrapper::{self, APPLICATION};
use super::{Analysis, PlanOptions, pasted};
use crate::image::record::{BundleFacts, Compiled, JavaFacts, JavaNeed, Needs, Start, Uses};
use crate::input::bundle::{Bundle, EntryPoint, Node, WEB_ROOT};
use crate::input::metadata::{Java, Metadata};
use crate::input::program::{HEAD_BYTES, Program};
use crate::support::error::Result;
use crate::support::problems::Problems;
use crate::support::words;
use classes::Jars;
pub use direct::is_asked as is_direct;
pub use jar_name::JarName;
pub use layering::holds_released_libraries;
pub use own_path::{check_java_on_path, places_of_java};
pub use runtime_files::generate_runtime_files;
use runtime_files::{PROBES, READINESS, generated_scripts, readiness_url};
pub use suggestion::suggested_base;
pub use tomcat::{usual_tomcat, written_directories};
pub use uses::{dated_options, is_in_java_8, module_of, refusal_of_option};

/// Where the application's files are in a layer that is opened as a bundle.
const IN_LAYER: &str = "application/";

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
    let application = bundle.application.as_ref();
    let (class_path, loaded, known_own) = match application {
        Some(it) if it.entry == EntryPoint::Tomcat => (it.loaded.clone(), &[][..], &it.own[..]),
        Some(it) => (it.class_path.clone(), &it.loaded[..], &it.own[..]),
        None => (class_path::of(bundle), &[][..], &[][..]),
    };
    application.iter().flat_map(|it| &it.warnings).for_each(|warning| problems.warning("", warning));
    let all_jars = [&class_path[..], loaded].concat();
    let own_jars = layering::own_jars(&all_jars, known_own, options);
    let start = start::choose(java, bundle, problems);
    wrapper::check_displaced_logs(bundle, |path| all_jars.iter().any(|jar| jar == path), problems);
    agents::check(metadata, bundle, options.added, matches!(start, Some(Start::Script(_))), problems);
    let is_chosen = java.main_class.get().or(java.start_script.get()).is_some();
    let is_in_tomcat = !is_chosen && application.is_some_and(|it| it.entry == EntryPoint::Tomcat);
    let main_class = match &start {
        Some(Start::MainClass(class)) if !is_in_tomcat => Some(class.as_str()),
        _ => None,
    };
    if main_class.is_some() {
        class_path::check(&class_path, problems);
    }
    let absent = application.iter().flat_map(|it| &it.absent);
    let added: Vec<_> = absent.filter_map(|entry| options.added?.on_class_path(entry)).collect();
    let jars = Jars { bundle, class_path: &all_jars, own: &own_jars, added: &added, main_class };
    let (java_need, main_jar) = jars.examine(if is_chosen { "java.mainClass" } else { "" }, problems)?;
    if let Some(application) = application.filter(|_| main_class.is_some()) {
        problems.check("", lost_jars::check(application, &jars, options.added));
    }
    let ordered = match application {
        Some(_) => class_path,
        None => class_path::in_order(class_path, &own_jars, main_jar.as_ref()),
    };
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
    let mut passes_arguments = false;
    if let Some((path, script)) = own_start.and_then(|path| Some((path, bundle.file(path)?))) {
        needs.programs.extend(Program::read(&script.head(HEAD_BYTES)?).interpreters);
        needs.programs.retain(|program| !program.starts_with(APPLICATION));
        // Its own script may start something else, or a Java that the bundle brings.
        let has = |ending: &str| bundle.nodes.keys().any(|path| path.ends_with(ending));
        let runs_java = has(".jar") || has(".war");
        needs.java = needs.java.filter(|_| runs_java && !has("bin/java"));
        passes_arguments = own_script::check_settings(path, java, bundle, runs_java, options.flags, problems)?;
    }
    let Some(start) = start.clone() else { return Ok(None) };
    direct::check_start(java, &start, problems);
    if let (Start::MainClass(_), Some(text)) = (&start, java.jvm_opts.get()) {
        problems.check("java.jvmOpts", malformed_options::check(text));
    }

    let name = options.artifact.or(main_jar.as_ref().map(|main| JarName::parse(&main.path).library)).map(str::to_owned);
    let main_jar = main_jar.filter(|_| application.is_none_or(|it| it.is_run_as_jar));
    let manifest = main_jar.map(|main| manifest::launch_attributes(&main.path, &main.manifest, problems));
    let by_class = application.filter(|_| matches!(start, Start::MainClass(_)));
    let mut facts = JavaFacts {
        start,
        class_path: ordered,
        own_probes,
        name,
        manifest: manifest.unwrap_or_default(),
        kind: application.map(|it| it.kind.word().to_owned()),
        options: by_class.map(|it| it.options.clone()).unwrap_or_default(),
        options_variable: by_class.and_then(|it| it.options_variable.clone()),
        arguments: by_class.filter(|_| !is_chosen).map(|it| it.arguments.clone()).unwrap_or_default(),
        passes_arguments,
        tomcat: None,
    };
    match options.tomcat {
        Some(tomcat) if is_in_tomcat => facts = tomcat::start_in(tomcat, facts),
        None if is_in_tomcat => problems.refuse(format_args!(
            "a WAR needs Tomcat, and the base sets no CATALINA_HOME. Give one that does, such as {}",
            suggested_base(bundle, &needs)
        )),
        _ => {}
    }
    context_path::check_is_served(java, application, is_in_tomcat, problems);
    needs.uses = Some(uses::find(&jars, "", (metadata, &facts), options.added)?);
    let generated: Vec<&str> = generated_scripts(&facts).map(|(path, _)| path).collect();
    let is_replaced = |path: &str| {
        wrapper::is_displaced_by_logs(path)
            || generated
                .iter()
                .any(|script| path.strip_prefix(script).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
    };
    let scripts = scripts.into_iter().chain(start::USUAL_SCRIPTS.map(str::to_owned)).collect();
    let layers = layering::divide(bundle, is_replaced, &scripts, &own_jars, options);
    Ok(Some(Analysis { facts: BundleFacts::Java(Box::new(facts)), needs, layers }))
}

pub fn derive_needs(facts: &JavaFacts) -> Needs {
    let runs_java = matches!(facts.start, Start::MainClass(_)) || !facts.class_path.is_empty();
    let tops =
        facts.class_path.iter().filter_map(|path| Some(format!("{}/{}", &APPLICATION[1..], path.split_once('/')?.0)));
    Needs { java: runs_java.then(JavaNeed::default), directories: tops.collect(), ..Needs::default() }
}

/// The newest class among the application's own jars. `layer` is its image's layer `application`, opened as a bundle.
pub fn newest_own_class(layer: &Bundle, facts: &JavaFacts) -> Result<Option<Compiled>> {
    let (need, _) = in_layer(layer, facts, |jars| jars.examine("", &mut Problems::default()))?;
    Ok(need.own.map(|own| Compiled { jar: own.jar.trim_start_matches(IN_LAYER).to_owned(), ..own }))
}

/// What the application uses, as far as that same layer shows.
pub fn uses_in_layer(layer: &Bundle, metadata: &Metadata, facts: &JavaFacts) -> Result<Uses> {
    in_layer(layer, facts, |jars| uses::find(jars, IN_LAYER, (metadata, facts), None))
}

fn in_layer<T>(layer: &Bundle, facts: &JavaFacts, look: impl FnOnce(&Jars<'_>) -> T) -> T {
    let of_war = [format!("{WEB_ROOT}/WEB-INF/classes/")];
    let paths = if facts.tomcat.is_some() { &of_war[..] } else { &facts.class_path };
    let class_path: Vec<String> = paths.iter().map(|path| format!("{IN_LAYER}{path}")).collect();
    let own = class_path
        .iter()
        .map(String::as_str)
        .filter(|path| layer.nodes.contains_key(path.trim_end_matches('/')))
        .collect();
    let main_class = match &facts.start {
        Start::MainClass(class) if facts.tomcat.is_none() => Some(class.as_str()),
        _ => None,
    };
    look(&Jars { bundle: layer, class_path: &class_path, own: &own, added: &[], main_class })
}

pub fn check_settings(java: &Java, problems: &mut Problems) {
    check_texts(java, problems);
    if let Some(class) = java.main_class.get() {
        start::main_class(class, "java.mainClass", problems);
    }
}

fn check_texts(java: &Java, problems: &mut Problems) {
    for (key, text) in [("java.jvmOpts", &java.jvm_opts), ("java.applicationArgs", &java.application_args)] {
        problems.check(key, text.get().map_or(Ok(()), words::check_expandable));
    }
    problems.check("java.contextPath", context_path::of(java));
    direct::check(java, problems);
}

/// Refuses what the scripts would refuse at start.
fn check_metadata(metadata: &Metadata, bundle: &Bundle, thorough: bool, problems: &mut Problems) {
    let java = &metadata.java;
    for (key, text) in [("java.jvmOpts", &java.jvm_opts), ("java.applicationArgs", &java.application_args)] {
        pasted::check(key, text, thorough, problems);
    }
    check_texts(java, problems);
    let Some((key, url)) = readiness_url(metadata) else { return };
    let is_path = !url.starts_with("http://") && !url.starts_with("https://") && !url.contains(char::is_whitespace);
    // A probe of the bundle's own may read the URL as it likes.
    if url.contains(char::is_control) || !is_path && bundle.file(READINESS).is_none() {
        problems.error(key, format_args!("{url:?} is not a path. Write it like /health, with no host or spaces."));
    }
}
