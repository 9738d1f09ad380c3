//! Lets an archive hold the libraries alone, so that it outlasts a change to the application's own jars.
//!
//! The JVM takes an archive only if the class path starts with the jars that it was made from, and the application's own
//! usually come first. So the class path starts with a jar of a fixed size, and then the libraries. The JVM checks only
//! that jar's size and time, while the class loader follows its `Class-Path`, which has the true order.

use super::{Recipe, layer_with};
use crate::image::layer::LayerSpec;
use crate::image::record::{CDS_START_LAYER, CLASS_PATH_FILE};
use crate::input::bundle::Node;
use crate::input::jar_manifest::JarManifest;
use crate::plan::java::class_path::{argument, joined, manifest_jar};
use crate::support::error::Result;

pub const PATH: &str = "/u01/architect/front.jar";
/// Its size is the first of these that is enough. A zip can be padded no further.
const SIZES: [usize; 2] = [16 * 1024, 64 * 1024];

pub struct FrontJar {
    bytes: Vec<u8>,
    class_path: Vec<String>,
}

impl FrontJar {
    /// It takes on the `first` manifest of the class path, which applications read for their version. `None` if
    /// that and the class path are too long.
    pub fn new(recipe: &Recipe, libraries: &[String], first: &JarManifest) -> Result<Option<Self>> {
        let is_own = |name: &str| ["Class-Path", "Manifest-Version"].iter().any(|own| own.eq_ignore_ascii_case(name));
        let bytes = manifest_jar(&recipe.jars, &Vec::from_iter(first.attributes().filter(|(name, _)| !is_own(name))))?;
        let others = recipe.jars.iter().filter(|jar| !libraries.contains(jar)).chain(&recipe.rest);
        let class_path = [PATH.to_owned()].into_iter().chain(libraries.iter().chain(others).cloned()).collect();
        let size = SIZES.into_iter().find(|size| bytes.len() <= *size);
        Ok(size.map(|size| Self { bytes: padded(size, bytes), class_path }))
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// What the archive is made with: a jar of the same size that leads nowhere.
    pub fn stand_in(&self) -> Result<Vec<u8>> {
        Ok(padded(self.size(), manifest_jar(&[], &[])?))
    }

    pub fn layer(&self) -> LayerSpec {
        let files = [(PATH, self.bytes.clone()), (CLASS_PATH_FILE, argument(&joined(&self.class_path)).into_bytes())];
        layer_with(CDS_START_LAYER, files.map(|(path, bytes)| (path, Node::file(bytes))))
    }
}

/// The package or the resource that a jar's entry stands for. An own jar must share none with a library: an archived class
/// wins over any other and may give its package its jar's version, and some code looks for resources along `java.class.path`.
pub fn claim_of(entry: &str) -> Option<String> {
    let versioned = entry.strip_prefix("META-INF/versions/").and_then(|rest| Some(rest.split_once('/')?.1));
    match versioned.unwrap_or(entry) {
        name if name.starts_with("META-INF/") || name.ends_with('/') => None,
        "" | "module-info.class" => None,
        name if name.ends_with(".class") => Some(format!("{}/", name.rsplit_once('/').unwrap_or_default().0)),
        name => Some(name.to_owned()),
    }
}

/// A zip ends with the length of its comment, and then that comment.
fn padded(size: usize, mut zip: Vec<u8>) -> Vec<u8> {
    let (end, comment) = (zip.len(), (size - zip.len()) as u16);
    zip[end - 2..].copy_from_slice(&comment.to_le_bytes());
    zip.resize(size, b' ');
    zip
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_stands_for_its_package_and_what_every_jar_has_for_nothing() {
        for (entry, claim) in [
            ("a/b/C.class", Some("a/b/")),
            ("META-INF/versions/21/a/b/D.class", Some("a/b/")),
            ("Main.class", Some("/")),
            ("logback.xml", Some("logback.xml")),
            ("META-INF/MANIFEST.MF", None),
            ("module-info.class", None),
            ("a/", None),
            ("META-INF/versions/9/", None),
            ("", None),
        ] {
            assert_eq!(claim_of(entry).as_deref(), claim, "{entry}");
        }
    }
}
