//! Lists the libraries of a bundle, with the paths that they have in a Java or web image.

use crate::image::record::Upgrades;
use crate::input::bundle::Bundle;
use crate::input::known_libraries;
use crate::plan::added::Added;
use crate::plan::libraries::{Ecosystem, Inventory, Scanner};
use crate::plan::wrapper::APPLICATION;
use crate::support::digest::{Hashed, Hasher};
use crate::support::error::Result;

pub fn inventory(bundle: &Bundle, added: Option<&Added>) -> Result<Inventory> {
    let (mut scanner, mut libraries) = (Scanner::new(None), Vec::new());
    let known = bundle.file(known_libraries::PATH).map(|file| file.reader().map(known_libraries::read));
    let added = added.iter().flat_map(|added| &added.layer.nodes).map(|(path, node)| (format!("/{path}"), node));
    for (name, node) in bundle.nodes.iter().map(|(path, node)| (path.to_string(), node)).chain(added) {
        let Some(content) = node.content() else { continue };
        let path = if name.starts_with('/') { name.clone() } else { format!("{APPLICATION}/{name}") };
        let found = content.reader().and_then(|bytes| scanner.scan(&path, content.size(), bytes));
        for mut library in found.map_err(|error| error.context(&name))? {
            if library.ecosystem == Ecosystem::Npm && library.path == path && path != name {
                library.sha256 = Some(package_hash(bundle, &name).map_err(|error| error.context(&name))?);
            }
            libraries.push(library);
        }
    }
    Ok(Inventory::new(libraries, scanner.gaps, known.transpose()?.unwrap_or_default()).settled(&Upgrades::default()))
}

/// The package's own tarball is not in the bundle, so its hash is that of its files' names and bytes, in order.
fn package_hash(bundle: &Bundle, manifest: &str) -> Result<String> {
    let directory = manifest.strip_suffix("package.json").unwrap_or_default();
    let inside = bundle.below(directory);
    let mut hasher = Hasher::default();
    for (file, content) in inside
        .filter(|(file, _)| !file.starts_with("node_modules/"))
        .filter_map(|(file, node)| Some((file, node.content()?)))
    {
        hasher.field(file.as_bytes());
        hasher.update(&content.size().to_le_bytes());
        content.hash_into(&mut hasher)?;
    }
    Ok(hasher.finish().hex().to_owned())
}
