//! The part of a base's facts that a build record keeps: enough for this image, and mostly for the next build too.

use std::collections::BTreeSet;

use super::needs::all_tools;
use crate::image::record::{BaseFacts, Needs, PlatformFacts};

const HOME: &str = "u01";
/// With more directories and links than this, a record keeps only the image's own.
const MOST_PATHS: usize = 300;

pub fn excerpt(base: &BaseFacts, needs: &Needs) -> BaseFacts {
    let platforms = base.platforms.iter().map(|(platform, facts)| (platform.clone(), cut(facts.clone(), needs)));
    BaseFacts { format: base.format, digest: base.digest.clone(), platforms: platforms.collect() }
}

/// Whether an excerpt says all that `needs` asks about.
pub fn covers(facts: &PlatformFacts, needs: &Needs) -> bool {
    let has_names = facts.only_programs.as_ref().is_none_or(|kept| names(needs).is_subset(kept));
    has_names && facts.only_paths.as_ref().is_none_or(|kept| !needs.tools.is_empty() && kept.contains(HOME))
}

fn names(needs: &Needs) -> BTreeSet<String> {
    let programs = needs.programs.iter().chain(&needs.tools).map(String::as_str);
    all_tools().map(|tool| name(tool).to_owned()).chain(programs.map(|program| name(program).to_owned())).collect()
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn cut(mut facts: PlatformFacts, needs: &Needs) -> PlatformFacts {
    let names = names(needs);
    facts.programs.retain(|path, _| names.contains(name(path)));
    facts.only_programs = Some(names);
    if !needs.tools.is_empty() {
        keep_paths(&mut facts, [HOME.to_owned()].into(), |path| path.split('/').next() == Some(HOME));
    }
    if facts.directories.len() + facts.links.len() > MOST_PATHS {
        keep_paths(&mut facts, BTreeSet::new(), |path| {
            needs.directories.contains(path) || needs.links.contains_key(path)
        });
    }
    facts
}

fn keep_paths(facts: &mut PlatformFacts, whole: BTreeSet<String>, is_kept: impl Fn(&str) -> bool) {
    facts.directories.retain(|path, _| is_kept(path));
    facts.links.retain(|path, _| is_kept(path));
    facts.only_paths = Some(whole);
}
