//! Where the bundle comes from.

pub mod repositories;

use super::variables::{Setting, Variables};
use crate::cli::arguments::BuildFlags;
use crate::commands::build::{BundleSource, LocalInput, LocalSource, MavenSource};
use crate::input::class_path_list::ClassPathList;
use crate::input::maven::{Coordinates, Flavour, Name};
use crate::input::metadata::Technology;
use crate::support::problems::Problems;
use crate::tags::version::GivenVersion;

pub fn resolve(
    flags: &BuildFlags,
    technology: Option<Technology>,
    variables: &Variables,
    problems: &mut Problems,
) -> Option<BundleSource> {
    let version = || variables.or_flag("--app-version", &flags.app_version, &["VERSION"]);
    let settings = repositories::named_settings(&flags.maven_settings, variables, problems);
    if flags.file.is_some() || !flags.class_path.is_empty() {
        let input = match &flags.file {
            Some(path) => Some(LocalInput::File(path.clone())),
            None => problems.check("--class-path", ClassPathList::read(&flags.class_path)).map(LocalInput::ClassPath),
        };
        if !flags.class_path.is_empty() && technology.is_some_and(|it| it != Technology::Java) {
            problems.refuse("a class path is for Java. Leave out --type, and unset APPLICATION_TYPE.");
        }
        let artifact = variables.or_flag("--app-name", &flags.app_name, &["ARTIFACT_ID"]).map(|it| it.value.to_owned());
        let version = problems.parse(version(), GivenVersion::parse);
        // No repository can say which version is the newest, so the bundle's name has to.
        let version = version.filter(|version| !version.is_newest() && !version.is_unspecified());
        return Some(BundleSource::Local(LocalSource {
            input: input?,
            artifact,
            version,
            artifact_may_be_stray: !variables.is_of_build && flags.app_name.is_none(),
            version_may_be_stray: !variables.is_of_build && flags.app_version.is_none(),
            snapshots_only: false,
        }));
    }
    let coordinates = match &flags.gav {
        Some(gav) => problems.check("--gav", Coordinates::parse(gav)),
        None => coordinates(variables, version(), problems),
    };
    if coordinates.is_none() && flags.gav.is_none() && variables.get("GROUP_ID").is_none() && !variables.is_of_build {
        // Nothing points to Maven, so a lack of repositories is no news.
        return None;
    }
    let has_classifier = coordinates.as_ref().and_then(|it| it.file.as_ref()).is_some_and(|it| it.classifier.is_some());
    let names = if has_classifier { &[][..] } else { &["CLASSIFIER"] };
    let classifier = problems.parse(variables.or_flag("--classifier", &flags.classifier, names), Name::parse);
    let repositories = repositories::resolve(&flags.maven_repo, settings, variables, problems);
    let mut coordinates = coordinates?;
    let flavours = match &mut coordinates.file {
        Some(file) => {
            if file.classifier.as_ref().zip(classifier.as_ref()).is_some_and(|(a, b)| a != b) {
                problems.refuse("--gav and --classifier name different classifiers. Give only one of them.");
            }
            file.classifier = file.classifier.take().or(classifier);
            vec![file.clone()]
        }
        None => Flavour::candidates(technology, classifier.as_ref()),
    };
    Some(BundleSource::Maven(MavenSource { coordinates, flavours, repositories }))
}

fn coordinates(variables: &Variables, version: Option<Setting<'_>>, problems: &mut Problems) -> Option<Coordinates> {
    let (group, artifact) = (variables.first(&["GROUP_ID"]), variables.first(&["ARTIFACT_ID"]));
    let parts = [("GROUP_ID", group), ("ARTIFACT_ID", artifact), ("VERSION", version)];
    let missing: Vec<&str> = parts.iter().filter(|(_, setting)| setting.is_none()).map(|(name, _)| *name).collect();
    if missing.len() >= 2 && group.is_none() && !variables.is_of_build {
        problems.refuse(
            "there is nothing to build. Give --file, --class-path or --gav, or in a built project, write this as architect.toml:\n\n\
             [build]\nfrom = \"docker.io/library/eclipse-temurin:21-jre\"\noutput = \"registry.example/shop/orders\"\n",
        );
    } else if !missing.is_empty() {
        let missing = missing.join(", ");
        problems.refuse(format!(
            "the artifact is not named. Set {missing}; on the command line, give --gav GROUP:ARTIFACT:VERSION[:PACKAGING] or --file."
        ));
    }
    let (group, artifact) = (problems.parse(group, Name::parse), problems.parse(artifact, Name::parse));
    let version = problems.parse(version, GivenVersion::parse);
    let packaging = problems.parse(variables.first(&["PACKAGING"]), Name::parse);
    let file = packaging.map(|extension| Flavour { classifier: None, extension });
    Some(Coordinates { group: group?, artifact: artifact?, version: version?, file })
}
