//! Gives the base's directories their owners and modes back.
//!
//! Overlay storage shows a directory as the topmost layer has it, and takes one that a layer only implies for `root`'s, with
//! mode 0755. One small layer on top restates them, so that the large layers stay the same on every base.

use crate::image::layer::LayerSpec;
use crate::image::record::{BaseFacts, Directory, Needs, PlatformFacts};
use crate::input::bundle::Node;

pub const DIRECTORIES_LAYER: &str = "directories";
const LOGS: &str = "u01/logs";
const ENTER: u32 = 0o1;
const WRITE: u32 = 0o3;

/// `None` where the base's directories are as a runtime would make them anyway.
pub fn directories_layer(needs: &Needs, base: &BaseFacts, warnings: &mut Vec<String>) -> Option<LayerSpec> {
    let facts = base.platforms.values().next()?;
    let mut layer = LayerSpec::new(DIRECTORIES_LAYER);
    for path in &needs.directories {
        if base.platforms.values().any(|other| other.directories.get(path) != facts.directories.get(path)) {
            warnings.push(format!(
                "the base's platforms give /{path} different owners or modes, and all get the first one's."
            ));
        }
        let Some(mut directory) = facts.directories.get(path).copied() else { continue };
        if path == LOGS && needs.is_for_any_uid() && !allows_any_uid(directory, WRITE) {
            continue;
        }
        if !can_enter(needs, facts, directory) {
            directory.mode |= 0o055;
            warnings.push(format!(
                "the base's /{path} would shut the application out of its own files, so it gets the mode {:04o}.",
                directory.mode
            ));
        }
        layer.nodes.insert(path.clone(), node(directory));
    }
    let restated: Vec<String> = layer.nodes.keys().cloned().collect();
    for parent in restated.iter().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end])) {
        layer.nodes.entry(parent.to_owned()).or_insert(Node::Directory);
    }
    (!restated.is_empty()).then_some(layer)
}

pub fn has_writable_tmp(facts: &PlatformFacts) -> bool {
    facts.directories.get(&facts.follow("tmp").0).is_some_and(|directory| allows_any_uid(*directory, WRITE))
}

fn node(Directory { mode, uid, gid }: Directory) -> Node {
    Node::BaseDirectory { mode, uid, gid }
}

/// Every UID on OpenShift is in group 0.
fn allows_any_uid(directory: Directory, rights: u32) -> bool {
    (if directory.gid == 0 { directory.mode >> 3 } else { directory.mode }) & rights == rights
}

/// A Java or web image runs under any UID, and a Doozer image as the base's user.
fn can_enter(needs: &Needs, facts: &PlatformFacts, directory: Directory) -> bool {
    let uid = facts.user.as_ref().map_or(Some(0), |user| user.uid);
    let as_base_user = uid.is_none_or(|uid| uid == 0 || uid == directory.uid) || directory.mode & ENTER != 0;
    allows_any_uid(directory, ENTER) || (!needs.is_for_any_uid() && as_base_user)
}
