//! Finds what an application takes from its base, beyond a Java that is new enough.

mod classes;
mod modules;
mod options;
mod script;

pub use modules::{is_in_java_8, module_of};
pub use options::{dated_options, refusal_of_option};

use super::JarName;
use super::classes::Jars;
use crate::image::record::{Certainty, JavaFacts, Start, USES_FORMAT, Uses};
use crate::input::bundle::ArtifactKind;
use crate::input::metadata::Metadata;
use crate::plan::added::Added;
use crate::plan::wrapper::HOME;
use crate::support::error::Result;
use crate::support::{limits, text};

/// `top` is where the application's files are in the jars' bundle. It is empty, or ends with `/`.
pub fn find(
    jars: &Jars<'_>,
    top: &str,
    (metadata, facts): (&Metadata, &JavaFacts),
    added: Option<&Added>,
) -> Result<Uses> {
    let mut uses = Uses { format: USES_FORMAT, ..Uses::default() };
    if let Start::Script(path) = &facts.start {
        let script = jars.bundle.file(&format!("{top}{path}")).map(|content| content.reader()).transpose()?;
        let calls =
            script::read(&script.and_then(|it| text::read(it, limits::START_FILE_BYTES).ok()).unwrap_or_default());
        let added_names = || added.iter().flat_map(|it| it.layer.nodes.keys()).map(|path| path.rsplit('/').next());
        let is_own =
            |program: &str| program.starts_with(HOME) || added_names().any(|it| it == program.rsplit('/').next());
        // The base is searched only along its own PATH.
        let has_own_path = metadata.docker.env.contains_key("PATH");
        uses.programs = calls.programs.into_iter().filter(|(program, _)| !has_own_path && !is_own(program)).collect();
        uses.options = options::dated(&calls.options);
    }
    let is_spring = facts.kind.as_deref() == Some(ArtifactKind::SpringBoot.word());
    let used = classes::used(jars, is_spring);
    for (class, certainty) in &used {
        let Some(module) = modules::module_of(class) else { continue };
        if uses.modules.get(module) < Some(certainty)
            && !(modules::is_dropped(module) && (facts.tomcat.is_some() || classes::may_be_brought(jars, class)))
        {
            uses.modules.insert(module.to_owned(), *certainty);
        }
    }
    let of_libraries = jars.class_path.iter().flat_map(|path| modules::of_library(JarName::parse(path).library));
    for module in of_libraries.chain(modules::OF_TOMCAT.iter().filter(|_| facts.tomcat.is_some())) {
        let certainty = if is_spring || facts.tomcat.is_some() { Certainty::Needed } else { Certainty::Likely };
        uses.modules
            .entry((*module).to_owned())
            .and_modify(|known| *known = certainty.max(*known))
            .or_insert(certainty);
    }
    if facts.tomcat.is_some() {
        uses.servlet_api = classes::servlet_api(jars, top, &used)?.map(str::to_owned);
    }
    Ok(uses)
}
