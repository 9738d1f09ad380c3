//! What the name of a bundle's file or top directory says about the application in it.

use crate::tags::version::{Deployment, GivenVersion, SNAPSHOT_SUFFIX, starts_dotted};

/// The artifact and version in the name of a bundle's file, else in that of its top directory.
///
/// A snapshot's name can hold dashes, so it may take one of `likely_artifacts` to tell where the artifact's ends.
pub fn artifact_and_version(
    file: Option<&str>,
    top_directory: Option<&str>,
    likely_artifacts: &[&str],
) -> Option<(String, GivenVersion)> {
    let file = file.map(bundle_stem);
    let top_directory = top_directory.map(bundle_stem);
    // What follows the top directory's name in the file's name is a classifier, unless it pins or marks a snapshot.
    let file = file.filter(|file| {
        let extra = top_directory.and_then(|top| file.strip_prefix(top)?.strip_prefix('-'));
        extra.is_none_or(|extra| extra.contains(|letter: char| letter.is_ascii_digit()) || extra.contains("SNAPSHOT"))
    });
    file.into_iter().chain(top_directory).find_map(|stem| split_stem(stem, likely_artifacts))
}

fn bundle_stem(name: &str) -> &str {
    let ending =
        [".zip", ".tgz", ".tar.gz", ".tar"].into_iter().find(|ending| name.to_ascii_lowercase().ends_with(ending));
    let stem = &name[..name.len() - ending.map_or(0, str::len)];
    let classified =
        stem.rsplit_once('-').filter(|(_, classifier)| classifier.to_ascii_lowercase().ends_with("leveransepakke"));
    classified.map_or(stem, |(stem, _)| stem)
}

fn split_stem(stem: &str, likely_artifacts: &[&str]) -> Option<(String, GivenVersion)> {
    let unpinned = stem.strip_suffix(SNAPSHOT_SUFFIX).or(Deployment::split(stem).map(|(name, _)| name));
    let dashes: Vec<usize> = unpinned.unwrap_or(stem).match_indices('-').map(|(dash, _)| dash).collect();
    let dotted = dashes.iter().find(|&dash| starts_dotted(&stem[dash + 1..]));
    let dash = *match unpinned {
        None => dotted,
        Some(name) => {
            let after_artifact = dashes.iter().find(|&&dash| likely_artifacts.contains(&&stem[..dash]));
            // Aurora's pipelines write a branch's dashes as underscores.
            let is_branch = |dash: &&usize| dashes.len() == 1 || name[**dash..].contains('_');
            // In orders-api-1.0-SNAPSHOT, the artifact is orders-api even if the image is named orders.
            after_artifact.filter(|_| dotted.is_none()).or(dotted).or(dashes.last().filter(is_branch))
        }
    }?;
    Some((stem[..dash].to_owned(), GivenVersion::parse(&stem[dash + 1..]).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_comes_from_the_bundles_names() {
        for (file, top, expected) in [
            (Some("my-app-1.2.3-Leveransepakke.zip"), None, Some("my-app 1.2.3")),
            (Some("app-2.0.0-rc.1.tgz"), Some("package"), Some("app 2.0.0-rc.1")),
            (Some("app-1.2.3-dist.zip"), Some("app-1.2.3"), Some("app 1.2.3")),
            (Some("app-1.2.3 (1).zip"), Some("app-1.2.3"), Some("app 1.2.3")),
            (None, Some("my-app-feat_x-SNAPSHOT"), Some("my-app feat_x-SNAPSHOT")),
            (Some("app-feat_x-20240105.101500-7-Leveransepakke.zip"), None, Some("app feat_x-20240105.101500-7")),
            (Some("orders-feature-a-fix-SNAPSHOT.ZIP"), None, Some("orders feature-a-fix-SNAPSHOT")),
            (Some("orders-api-1.0-SNAPSHOT.zip"), None, Some("orders-api 1.0-SNAPSHOT")),
            (Some("app-feature-a-fix-SNAPSHOT.zip"), None, None),
            (Some("bundle-1.zip"), Some("app"), None),
        ] {
            let found =
                artifact_and_version(file, top, &["orders"]).map(|(artifact, version)| format!("{artifact} {version}"));
            assert_eq!(found.as_deref(), expected);
        }
    }
}
