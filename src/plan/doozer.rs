//! Doozer: a file, or a directory's content, on any base. The base may have no shell, so there is no wrapper.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Circumstances, Furnishing, Launch, Survey, words, wrapper};
use crate::bundle::{Bundle, BundlePath, Node};
use crate::error::{Result, input};
use crate::layer::LayerSpec;
use crate::metadata::{Doozer, Metadata, Text};
use crate::problems::Problems;

pub const DESTINATION_LABEL: &str = "www.skatteetaten.no-destinationPath";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// Set when the base's label chose the destination.
    base_destination: Option<String>,
}

impl Findings {
    pub fn fit(&self, base_destination: Option<&str>) -> bool {
        let directory = |text: Option<&str>| text.map(|text| destination(text).ok());
        self.base_destination.is_none() || directory(self.base_destination.as_deref()) == directory(base_destination)
    }
}

pub fn survey(
    metadata: &Metadata,
    bundle: &Bundle,
    circumstances: &Circumstances<'_>,
    problems: &mut Problems,
) -> Result<Option<Survey>> {
    let Some(doozer) = &metadata.doozer else {
        problems.error("doozer", "a Doozer build needs this section. Add it, or build as another type.");
        return Ok(None);
    };
    for (key, text) in [("doozer.entrypoint", &doozer.entrypoint), ("doozer.cmdScript", &doozer.cmd_script)] {
        if let Err(error) = command(text) {
            problems.error(key, error);
        }
    }
    let base_destination = circumstances.base_destination.filter(|_| doozer.dest_path.get().is_none());
    let directory = (doozer.dest_path.get().or(base_destination))
        .ok_or_else(|| input!("it is unset, and the base has no label {DESTINATION_LABEL}. Name a directory."))
        .and_then(destination)
        .map_err(|error| problems.error("doozer.destPath", error));
    let files = select(doozer, bundle, problems)?;
    let (Ok(directory), Some(files)) = (directory, files) else { return Ok(None) };

    let mut layer = LayerSpec::new("application");
    for (path, node) in files {
        layer.insert(&directory, &path, node);
    }
    let findings = Findings { base_destination: base_destination.map(str::to_owned) };
    Ok(Some(Survey { findings: super::Findings::Doozer(findings), layers: vec![layer] }))
}

fn destination(text: &str) -> Result<BundlePath> {
    BundlePath::parse(text.trim().trim_start_matches('/'))
}

/// The nodes to copy, by their path below the destination.
fn select(doozer: &Doozer, bundle: &Bundle, problems: &mut Problems) -> Result<Option<Vec<(BundlePath, Node)>>> {
    let key = if doozer.file_name.get().is_some() { "doozer.fileName" } else { "doozer.srcPath" };
    let wanted = [&doozer.src_path, &doozer.file_name].into_iter().filter_map(Text::get).collect::<Vec<_>>().join("/");
    let source = bundle.resolve(&wanted.replace('\\', "/"));
    match source.as_deref().map(|source| (source, bundle.nodes.get(source))) {
        Some((source, Some(file @ Node::File { content, .. }))) => {
            wrapper::check_shebang(source, content, problems)?;
            let name = doozer.dest_filename.get().or(wanted.rsplit(['/', '\\']).find(|name| !name.is_empty()));
            match BundlePath::parse(name.unwrap_or_default()) {
                Ok(name) if !name.is_empty() => return Ok(Some(vec![(name, file.clone().made_executable())])),
                Ok(_) => problems.error("doozer.destFilename", "this is no file name. Write one, or leave it unset."),
                Err(error) => problems.error("doozer.destFilename", error),
            }
        }
        Some((source, Some(Node::Directory)) | (source @ "", None)) => {
            let inside = bundle.nodes.iter().filter_map(|(path, node)| Some((path.below(source)?, node.clone())));
            let files: Vec<(BundlePath, Node)> = inside.collect();
            if !files.is_empty() {
                return Ok(Some(files));
            }
            problems.error(key, format_args!("the directory {source} is empty. Name what the image should hold."));
        }
        _ => problems.error(key, format_args!("the bundle has no {wanted}. Name a file or directory that it holds.")),
    }
    Ok(None)
}

fn command(text: &Text) -> Result<Option<Vec<String>>> {
    text.get().map(words::split).transpose()
}

pub fn furnish(metadata: &Metadata) -> Result<Furnishing> {
    let doozer = metadata.doozer.as_ref().ok_or_else(|| input!("the metadata has no doozer section"))?;
    let launch = Launch {
        entrypoint: command(&doozer.entrypoint)?,
        cmd: command(&doozer.cmd_script)?,
        default_env: BTreeMap::from([("TZ".to_owned(), "Europe/Oslo".to_owned())]),
        ..Launch::default()
    };
    Ok(Furnishing { common: None, generated: None, launch })
}
