//! The files of `--add`, in a layer of their own.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::percent_decode_str;
use url::Url;

use super::wrapper::{APPLICATION, HOME};
use crate::image::layer::LayerSpec;
use crate::input::bundle::{self, BundlePath, Content, Listing, Node};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::spool::unreadable;

/// What a runtime mounts over.
const MOUNTED: [&str; 3] = ["dev", "proc", "sys"];
/// A file of such a name would hide the base's whole directory. The start check knows of more.
const USUAL_DIRECTORIES: &str = "bin etc etc/pki etc/ssl etc/ssl/certs home lib lib64 mnt opt root run sbin srv tmp u01 usr usr/bin \
    usr/lib usr/local usr/local/bin usr/local/lib usr/local/share usr/sbin usr/share usr/share/java var var/lib var/log var/tmp";

#[derive(Clone)]
pub struct Added {
    pub layer: LayerSpec,
    /// Those that were named one by one.
    pub files: BTreeSet<String>,
}

impl Added {
    /// Each is `SOURCE:DESTINATION`.
    pub fn read(all: &[String]) -> Result<Self> {
        let mut added = Self { layer: LayerSpec::new("added"), files: BTreeSet::new() };
        // It holds them against each other and the limits.
        let mut together = Listing::default();
        for text in all {
            added.add(text, &mut together).map_err(|error| error.context(text))?;
        }
        together.finish().map(|_| added)
    }

    fn add(&mut self, text: &str, together: &mut Listing) -> Result<()> {
        let (source, destination) =
            (text.rsplit_once(":/").filter(|(source, _)| !source.is_empty())).ok_or_else(|| {
                input!("write SOURCE:DESTINATION with an absolute destination, like agent.jar:/opt/agent.jar.")
            })?;
        let (source, mut place) = (Path::new(source), BundlePath::parse(destination)?.to_string());
        let metadata = source.metadata().map_err(|error| unreadable(source, &error))?;
        let nodes: Vec<(String, Node)> = if metadata.is_dir() {
            bundle::open_directory(source)?.nodes.iter().map(|(path, node)| (path.to_string(), node.clone())).collect()
        } else if !metadata.is_file() {
            return Err(input!("it is a special file. Give a file or a directory."));
        } else if destination.is_empty() || destination.ends_with('/') {
            let name = source.file_name().and_then(|name| name.to_str()).unwrap_or_default();
            vec![(BundlePath::parse(name)?.to_string(), bundle::file_node(source, &metadata))]
        } else {
            let (parent, name) = place.rsplit_once('/').unwrap_or(("", &place));
            let (parent, file) = (parent.to_owned(), (name.to_owned(), bundle::file_node(source, &metadata)));
            place = parent;
            vec![file]
        };
        if nodes.is_empty() {
            return Err(input!("the directory is empty, or has nothing that may go into an image. Check its path."));
        }
        for (name, node) in nodes {
            let path = if place.is_empty() { name.clone() } else { format!("{place}/{name}") };
            check_place(&path, &node)?;
            together.put(&path, node.clone())?;
            if let Some(content) = node.content().filter(|_| metadata.is_file()) {
                bundle::check_other_archive(&source.to_string_lossy(), content)?;
            }
            self.files.extend(metadata.is_file().then_some(path));
            self.layer.insert(&place, &name, node);
        }
        Ok(())
    }

    /// The file that an entry of an application's `Class-Path` leads to.
    pub fn on_class_path(&self, entry: &str) -> Option<&Content> {
        let url = Url::parse(&format!("file://{APPLICATION}/")).ok()?.join(entry).ok()?;
        let path = percent_decode_str(url.path()).decode_utf8().ok()?;
        self.layer.nodes.get(path.trim_start_matches('/'))?.content()
    }

    /// Nothing may replace a file of the application or of Architect's, since the record and the SBOM describe those.
    pub fn check_against<'a>(&self, layers: impl Iterator<Item = &'a LayerSpec>, problems: &mut Problems) {
        for layer in layers {
            let clash = self.layer.nodes.iter().find_map(|(path, node)| {
                let parents = path.match_indices('/').map(|(end, _)| (&path[..end], true));
                let mut all = parents.chain([(path.as_str(), node.is_directory())]);
                all.find(|(path, wants_directory)| {
                    layer.in_image(path).is_some_and(|it| !(*wants_directory && it.is_directory()))
                })
            });
            if let Some((path, _)) = clash {
                return problems
                    .refuse(format_args!("--add: the image has /{path} already. Choose another destination."));
            }
        }
    }
}

fn check_place(path: &str, node: &Node) -> Result<()> {
    let own = format!("{}/architect", &HOME[1..]);
    if MOUNTED.into_iter().chain([own.as_str()]).any(|top| format!("{path}/").starts_with(&format!("{top}/"))) {
        return Err(input!("/{path} belongs to the runtime or to Architect. Choose another destination."));
    }
    if !node.is_directory() && USUAL_DIRECTORIES.split_whitespace().any(|usual| usual == path) {
        return Err(input!(
            "the file would take the place of the directory /{path}. To put it inside, write /{path}/."
        ));
    }
    Ok(())
}
