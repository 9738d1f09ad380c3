//! Doozer: a file, or a directory's content, on any base. The base may have no shell, so there is no wrapper.

mod placement;

use std::collections::BTreeMap;

use super::{Analysis, PlanOptions, RuntimeFiles, pasted, wrapper};
use crate::image::DESTINATION_LABEL;
use crate::image::record::{BundleFacts, DoozerFacts, Launch, Needs};
use crate::input::bundle::{Bundle, BundlePath, Node};
use crate::input::metadata::{Doozer, Metadata, Text};
use crate::support::error::{Result, input};
use crate::support::problems::Problems;
use crate::support::words;
use placement::Placement;

pub fn fits_base(facts: &DoozerFacts, base_destination: Option<&str>) -> bool {
    let directory = |text: Option<&str>| text.map(|text| destination(text).ok());
    facts.base_destination.is_none() || directory(facts.base_destination.as_deref()) == directory(base_destination)
}

pub fn analyze_bundle(
    metadata: &Metadata,
    bundle: &Bundle,
    options: &PlanOptions<'_>,
    problems: &mut Problems,
) -> Result<Option<Analysis>> {
    let Some(doozer) = &metadata.doozer else {
        problems.error("doozer", "a Doozer build needs this section. Add it, or build as another type.");
        return Ok(None);
    };
    let start =
        [("doozer.entrypoint", &doozer.entrypoint), ("doozer.cmdScript", &doozer.cmd_script)].map(|(key, text)| {
            pasted::check(key, text, options.thorough, problems);
            problems.check(key, command(text)).flatten()
        });
    let programs: Vec<&str> = start.iter().flatten().filter_map(|words| words.first()?.strip_prefix('/')).collect();
    let base_destination = options.base_destination.filter(|_| doozer.dest_path.get().is_none());
    let directory = match doozer.dest_path.get().or(base_destination) {
        Some(text) => destination(text).map_err(|error| problems.error("doozer.destPath", error)).ok(),
        // A check may see no base.
        None if options.thorough && options.base.is_none() => Some(BundlePath::default()),
        None => {
            let message = format!("it is unset, and the base has no label {DESTINATION_LABEL}. Name a directory.");
            problems.error("doozer.destPath", message);
            None
        }
    };
    let (Some(files), Some(directory)) = (select(doozer, bundle, problems), directory) else { return Ok(None) };

    let mut placement = Placement::on(options.base);
    for Selected { source, name, node, is_alone } in files {
        let is_started = programs.contains(&format!("{directory}/{name}").trim_start_matches('/'));
        // The base may start a single file itself, unless that is no program but, say, a WAR.
        if let Some(content) = node.content()
            && (is_started || (is_alone && content.head(2)? == b"#!"))
        {
            wrapper::check_shebang(source, content, problems)?;
        }
        // Zips made on Windows, or by Maven's defaults, mark nothing as executable.
        let node = if is_started || is_alone { node.clone().made_executable() } else { node.clone() };
        problems.check("doozer.destPath", placement.add(&directory, &name, node));
    }
    let [entrypoint, command] = start.each_ref().map(|words| words.as_ref()?.first());
    // A check without a base does not know where the files go.
    if let Some(program) = entrypoint.or(command).filter(|_| doozer.dest_path.get().or(base_destination).is_some()) {
        if entrypoint.is_some() && placement.is_own_directory(program) {
            problems.error("doozer.entrypoint", format_args!("{program} is a directory. Name the program in it."));
        }
        // A base's entrypoint gets the command as its arguments, and may know how to run any file.
        let is_run = entrypoint.is_some() || options.base.is_some_and(|base| !base.has_entrypoint);
        if let Some(why) = placement.start_with(program)?.filter(|_| is_run) {
            let key = if entrypoint.is_some() { "doozer.entrypoint" } else { "doozer.cmdScript" };
            problems.error(key, format_args!("{program} cannot start: {why}."));
        }
        placement.needs.is_command = entrypoint.is_none();
    }
    let facts = BundleFacts::Doozer(DoozerFacts { base_destination: base_destination.map(str::to_owned) });
    Ok(Some(Analysis { facts, needs: placement.needs, layers: vec![placement.layer] }))
}

pub fn derive_needs(metadata: &Metadata, facts: &DoozerFacts) -> Needs {
    let chosen = metadata.doozer.as_ref().and_then(|doozer| doozer.dest_path.get());
    let directory =
        chosen.or(facts.base_destination.as_deref()).and_then(|text| destination(text).ok()).unwrap_or_default();
    let directories = directory.ancestors().chain([directory.clone()]).filter(|path| !path.is_empty());
    Needs { directories: directories.map(|path| path.to_string()).collect(), ..Needs::default() }
}

fn destination(text: &str) -> Result<BundlePath> {
    BundlePath::parse(text.trim().trim_start_matches('/'))
}

struct Selected<'a> {
    source: &'a str,
    /// Below the destination.
    name: BundlePath,
    node: &'a Node,
    is_alone: bool,
}

fn select<'a>(doozer: &Doozer, bundle: &'a Bundle, problems: &mut Problems) -> Option<Vec<Selected<'a>>> {
    let key = if doozer.file_name.get().is_some() { "doozer.fileName" } else { "doozer.srcPath" };
    let wanted = [&doozer.src_path, &doozer.file_name].into_iter().filter_map(Text::get).collect::<Vec<_>>().join("/");
    let source = bundle.resolve(&wanted.replace('\\', "/"));
    match source.as_deref().map(|source| (source, bundle.nodes.get_key_value(source))) {
        Some((_, Some((source, node @ Node::File { .. })))) => {
            let name = doozer.dest_filename.get().or(wanted.rsplit(['/', '\\']).find(|name| !name.is_empty()));
            match BundlePath::parse(name.unwrap_or_default()) {
                Ok(name) if !name.is_empty() => return Some(vec![Selected { source, name, node, is_alone: true }]),
                Ok(_) => problems.error("doozer.destFilename", "this is no file name. Write one, or leave it unset."),
                Err(error) => problems.error("doozer.destFilename", error),
            }
        }
        Some((directory, Some((_, Node::Directory))) | (directory @ "", None)) => {
            if doozer.dest_filename.get().is_some() {
                problems.warning("doozer.destFilename", "ignored, because a directory is copied. Remove it.");
            }
            let files = content_of(directory, bundle, problems);
            if !files.is_empty() {
                return Some(files);
            }
            problems.error(key, format_args!("the directory {directory} is empty. Name what the image should hold."));
        }
        _ => problems.error(key, format_args!("the bundle has no {wanted}. Name a file or directory that it holds.")),
    }
    None
}

fn content_of<'a>(directory: &str, bundle: &'a Bundle, problems: &mut Problems) -> Vec<Selected<'a>> {
    let mut files = Vec::new();
    for (source, node) in bundle.nodes.iter() {
        let Some(name) = source.below(directory) else { continue };
        if matches!(node, Node::Symlink(target) if climbs_out(&name, target)) {
            let remedy = "Put the file itself there.";
            problems
                .refuse(format_args!("the link {source} leaves {directory}, which is all that is copied. {remedy}"));
        }
        files.push(Selected { source, name, node, is_alone: false });
    }
    files
}

fn climbs_out(link: &BundlePath, target: &str) -> bool {
    let step = |depth: usize, name| match name {
        "" | "." => Some(depth),
        ".." => depth.checked_sub(1),
        _ => Some(depth + 1),
    };
    target.split('/').try_fold(link.ancestors().count(), step).is_none()
}

fn command(text: &Text) -> Result<Option<Vec<String>>> {
    text.get().map(words::split).transpose()
}

pub fn generate_runtime_files(metadata: &Metadata) -> Result<RuntimeFiles> {
    let doozer = metadata.doozer.as_ref().ok_or_else(|| input!("the metadata has no doozer section"))?;
    let launch = Launch {
        entrypoint: command(&doozer.entrypoint)?,
        cmd: command(&doozer.cmd_script)?,
        default_env: BTreeMap::from([("TZ".to_owned(), "Europe/Oslo".to_owned())]),
        ..Launch::default()
    };
    Ok(RuntimeFiles { common: None, generated: None, launch })
}
