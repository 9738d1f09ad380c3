//! Decides which jars of an image are replaced, and which lower copies stay.

use super::obstacles::Obstacles;
use crate::image::RecordedBuild;
use crate::image::record::{ReplacedJar, UPGRADES_FORMAT, Upgrade, Upgrades};
use crate::plan::JarName;
use crate::plan::libraries::{Ecosystem, ImageLibraries, Library, Query, Uncertainty, compare};
use crate::support::error::{Result, input};

/// The version of a library that images are to have at least.
#[derive(Clone, Debug)]
pub struct Target {
    pub group: Option<String>,
    pub artifact: String,
    pub version: String,
    /// Empty for the library's main jar.
    pub classifier: String,
    /// Empty until the jar is at hand.
    pub sha256: String,
}

pub struct Choice {
    /// All that the image will have.
    pub upgrades: Upgrades,
    /// A sentence for each lower copy that stays, and for each file that may hold one.
    pub left: Vec<String>,
}

impl Target {
    fn lower(&self) -> Query {
        Query::below(self.group.as_deref(), &self.artifact, &self.version)
    }

    /// Whether it may be this library, in any version.
    pub fn may_name(&self, library: &Library) -> bool {
        Query::any_version(self.group.as_deref(), &self.artifact).judge(library, false).is_some()
    }

    fn names(&self, library: &Library) -> bool {
        library.name == self.artifact && self.group.as_ref().zip(library.group.as_ref()).is_none_or(|(a, b)| a == b)
    }

    /// A jar with a classifier holds other files, such as one system's native code.
    fn replaces(&self, library: &Library) -> bool {
        let Some(version) = library.version.as_deref().filter(|_| self.names(library)) else { return false };
        let is_same_kind = match library.group {
            Some(_) => classifier(&library.path, version) == self.classifier,
            // Its version is its file's name, where a classifier cannot be told from it.
            None => ending(version) == ending(format!("{}-{}", self.version, self.classifier).trim_end_matches('-')),
        };
        is_same_kind && compare(Ecosystem::Maven, version, &self.version).is_some_and(|order| order.is_lt())
    }
}

pub fn major(version: &str) -> &str {
    version.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default()
}

/// A fleet may be on several major versions. A jar stays in its own if that is given, and else goes to the nearest.
fn targets_for<'a>(library: &Library, targets: &'a [Target]) -> Vec<&'a Target> {
    let mut all = Vec::from_iter(targets.iter().filter(|it| it.may_name(library)));
    let is_own_line = |it: &&Target| library.version.as_deref().map(major) == Some(major(&it.version));
    if all.iter().any(is_own_line) {
        all.retain(is_own_line);
    }
    all.sort_by_key(|it| major(&it.version).parse::<u64>().ok());
    all
}

/// What follows the version in a jar's name.
pub fn classifier<'a>(path: &'a str, version: &str) -> &'a str {
    let rest = JarName::parse(path).version.strip_prefix(version).and_then(|rest| rest.strip_prefix('-'));
    rest.unwrap_or_default()
}

/// The words after a version's numbers, unless they make it a prerelease.
fn ending(version: &str) -> &str {
    let is_ending = |end: &usize| {
        version[end + 1..].starts_with(char::is_alphabetic)
            && compare(Ecosystem::Maven, version, &version[..*end]).is_some_and(|order| order.is_gt())
    };
    version.match_indices('-').map(|(end, _)| end).find(is_ending).map_or("", |end| &version[end + 1..])
}

/// With `undoes`, the image's earlier upgrades count for nothing.
pub fn choose(build: &RecordedBuild, held: &ImageLibraries, targets: &[Target], undoes: bool) -> Result<Choice> {
    if build.upgrades.format > UPGRADES_FORMAT {
        return Err(input!("its upgrades are from a later Architect. Use that one."));
    }
    let obstacles = Obstacles::new(build, &held.application);
    let mut upgrades = if undoes { Upgrades::default() } else { build.upgrades.clone() };
    let mut left = Vec::new();
    for (library, is_in_base) in held.libraries() {
        let earlier = build.upgrades.at(&library.path).filter(|_| library.is_own_jar() && !is_in_base);
        // The jar's name, and so its classifier, goes by the version that it was released with.
        let released = earlier.map(|it| Library { version: Some(it.replaced.version.clone()), ..(**library).clone() });
        let released = released.as_ref().unwrap_or(library);
        let now = if undoes { released } else { library };
        let lower = Vec::from_iter(
            targets_for(now, targets).into_iter().filter_map(|it| Some((it, it.lower().judge(now, is_in_base)?))),
        );
        let Some((_, found)) = lower.first().filter(|_| library.ecosystem == Ecosystem::Maven) else { continue };
        let target = lower.iter().map(|(target, _)| *target).find(|target| target.replaces(released));
        let why = match (obstacles.of(library, is_in_base), target) {
            (None, Some(target)) if library.sha256.as_ref() == Some(&target.sha256) && !undoes => {
                return Err(input!(
                    "the jar for {} {} is the very file that it has at {}. Get the real one.",
                    target.artifact,
                    target.version,
                    library.path
                ));
            }
            (None, Some(target)) => {
                upgrades.jars.retain(|jar| jar.path != library.path);
                upgrades.jars.push(upgrade(library, target, earlier));
                continue;
            }
            (Some(obstacle), _) => obstacle.to_string(),
            _ if matches!(found.doubt, Some(Uncertainty::Name | Uncertainty::Version)) => {
                "may be a lower version of that library, and needs a new build".to_owned()
            }
            _ => "has another classifier, so give --upgrade for that jar too".to_owned(),
        };
        left.push(format!(
            "{} {} at {} {why}",
            now.name,
            now.version.as_deref().unwrap_or("of unknown version"),
            now.path
        ));
    }
    let gaps = held.gaps().filter(|_| !targets.is_empty());
    left.extend(gaps.map(|gap| format!("{} may hold a copy, but cannot be read: {}", gap.path, gap.reason)));
    upgrades.jars.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(Choice { upgrades, left })
}

fn upgrade(library: &Library, target: &Target, earlier: Option<&Upgrade>) -> Upgrade {
    let replaced = earlier.map(|it| it.replaced.clone()).unwrap_or_else(|| ReplacedJar {
        version: library.version.clone().unwrap_or_default(),
        sha256: library.sha256.clone().unwrap_or_default(),
        layer: None,
        unknown: Default::default(),
    });
    let Target { group, artifact, version, sha256, .. } = target.clone();
    let (path, group) = (library.path.clone(), group.or_else(|| library.group.clone()));
    Upgrade { path, group, artifact, version, sha256, replaced, unknown: Default::default() }
}

/// What keeps an image from having these versions as it is.
pub fn remaining(build: &RecordedBuild, held: &ImageLibraries, targets: &[Target]) -> Result<Vec<String>> {
    let Choice { upgrades, left } = choose(build, held, targets, false)?;
    let due =
        upgrades.jars.iter().filter(|jar| build.upgrades.at(&jar.path).is_none_or(|it| it.version != jar.version));
    Ok(due.map(|jar| format!("its {} is below {}", jar.artifact, jar.version)).chain(left).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lower_jar_of_the_same_kind_is_replaced() {
        for (file, stated, wanted, expected) in [
            ("core-1.0.jar", Some("1.0"), "1.1", true),
            ("core.jar", Some("1.0"), "1.1", true),
            ("core-1.1.jar", Some("1.1"), "1.1", false),
            ("core-20.0.jar", Some("20.0"), "32.0-jre", true),
            ("core-1.0-linux-x86_64.jar", Some("1.0"), "1.1", false),
            ("core-1.0-linux-x86_64.jar", Some("1.0"), "1.1:linux-x86_64", true),
            ("core-1.0.jar", Some("1.0"), "1.1:linux-x86_64", false),
            ("core-1.0-linux.jar", None, "1.1", false),
            ("core-1.0-linux.jar", None, "1.1:linux", true),
            ("core-1.0-rc1.jar", None, "1.1", true),
        ] {
            let library = Library {
                group: stated.map(|_| "g".to_owned()),
                ..Library::new(file, Ecosystem::Maven, "core", stated.or(Some(JarName::parse(file).version)))
            };
            let (version, classifier) = wanted.split_once(':').unwrap_or((wanted, ""));
            let [artifact, version, classifier, sha256] = ["core", version, classifier, ""].map(str::to_owned);
            let target = Target { group: Some("g".to_owned()), artifact, version, classifier, sha256 };
            assert_eq!(target.replaces(&library), expected, "{file} by {wanted}");
        }
    }
}
