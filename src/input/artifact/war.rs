//! A plain WAR, which is unpacked for the base's Tomcat.

use super::declared;
use crate::input::bundle::{Application, ArtifactKind, Bundle, EntryPoint, Jar, Listing, WEB_ROOT};
use crate::input::metadata;
use crate::support::error::Result;

pub const MARK: &str = "WEB-INF";

pub fn read(tree: &Bundle) -> Result<Bundle> {
    let mut war = Jar::Unpacked(tree, "");
    let manifest = war.manifest()?;
    let classes = format!("{WEB_ROOT}/WEB-INF/classes/");
    let libraries = tree.below("WEB-INF/lib/").map(|(name, _)| format!("{WEB_ROOT}/WEB-INF/lib/{name}"));
    let application = Application {
        loaded: libraries.filter(|path| path.ends_with(".jar")).chain([classes.clone()]).collect(),
        own: vec![classes],
        metadata: tree.file(&format!("WEB-INF/classes/{}", metadata::PATH)).cloned(),
        declared: declared::of(&mut war, &manifest, tree.file_name.as_deref(), false),
        ..Application::new(ArtifactKind::War, EntryPoint::Tomcat)
    };
    moved(tree, WEB_ROOT, application)
}

/// The whole tree inside `directory`.
pub fn moved(tree: &Bundle, directory: &str, application: Application) -> Result<Bundle> {
    let mut listing = Listing::default();
    tree.nodes.iter().try_for_each(|(path, node)| listing.put(&format!("{directory}/{path}"), node.clone()))?;
    tree.rearranged(listing, application)
}
