//! Puts a Doozer image's files where the base's links lead, and finds what its program needs.

use crate::image::layer::LayerSpec;
use crate::image::record::{Needs, PlatformFacts};
use crate::input::bundle::Node;
use crate::input::program::{HEAD_BYTES, Program, why_not_runnable};
use crate::support::error::{Result, input};
use crate::support::limits;

pub struct Placement<'a> {
    base: Option<&'a PlatformFacts>,
    pub layer: LayerSpec,
    pub needs: Needs,
}

impl<'a> Placement<'a> {
    pub fn on(base: Option<&'a PlatformFacts>) -> Self {
        Self { base, layer: LayerSpec::new("application"), needs: Needs::default() }
    }

    /// Where `directory` really is. The links on the way become needs.
    fn follow(&mut self, directory: &str) -> String {
        let Some(base) = self.base else { return directory.trim_matches('/').to_owned() };
        let (real, links) = base.follow(directory);
        self.needs.links.extend(links.into_iter().map(|(link, target)| (link.clone(), target.clone())));
        real
    }

    pub fn add(&mut self, destination: &str, name: &str, node: Node) -> Result<()> {
        let path = format!("{destination}/{name}");
        let path = if matches!(node, Node::Directory) { self.follow(&path) } else { self.real_file(&path) };
        if self
            .layer
            .nodes
            .get(&path)
            .is_some_and(|other| !matches!((other, &node), (Node::Directory, Node::Directory)))
        {
            return Err(input!("through the base's links, {name} and another file both become /{path}. Keep one."));
        }
        // The destination gets no entry, and neither does what lies above a place that a link led to.
        let destination = self.follow(destination);
        let inside = path
            .strip_prefix(&destination)
            .and_then(|rest| rest.strip_prefix('/').or(destination.is_empty().then_some(rest)));
        let (directory, name) =
            inside.map_or_else(|| path.rsplit_once('/').unwrap_or(("", &path)), |rest| (&destination, rest));
        if !name.is_empty() {
            self.layer.insert(directory, name, node);
        }
        Ok(())
    }

    fn real_file(&mut self, path: &str) -> String {
        let (directory, name) = path.rsplit_once('/').unwrap_or(("", path));
        format!("{}/{name}", self.follow(directory)).trim_start_matches('/').to_owned()
    }

    /// Where in the image's own layer a path leads, through its links and the base's.
    fn own_path(&mut self, path: &str) -> Option<String> {
        let (links, mut path) = (self.needs.links.clone(), path.to_owned());
        for _ in 0..limits::LINK_HOPS {
            path = self.real_file(&without_dots(&path));
            let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
            let through_own_link = ends.find_map(|end| match self.layer.nodes.get(&path[..end])? {
                Node::Symlink(target) => Some(format!("{}/../{target}{}", &path[..end], &path[end..])),
                _ => None,
            });
            path = match through_own_link {
                Some(next) => next,
                None if self.layer.nodes.contains_key(&path) => return Some(path),
                None => match self.follow(&path) {
                    next if next == path => break,
                    next => next,
                },
            };
        }
        self.needs.links = links;
        None
    }

    /// The image's own file that a path, or a name on `PATH`, means. If there is none, the base must have the program.
    fn own(&mut self, program: &str) -> Option<String> {
        if program.contains('/') {
            // A relative path depends on the working directory.
            let own = program.starts_with('/').then(|| self.own_path(program))?;
            self.needs.programs.extend(own.is_none().then(|| program.to_owned()));
            return own;
        }
        if self.base.is_none() && self.layer.nodes.keys().any(|path| path.rsplit('/').next() == Some(program)) {
            return None;
        }
        for path in self.base.iter().flat_map(|base| &base.path).map(|it| format!("{it}/{program}")).collect::<Vec<_>>()
        {
            if let Some(own) = self.own_path(&path).filter(|own| self.layer.nodes[own].content().is_some()) {
                self.needs.on_path = path.rsplit_once('/').map(|(directory, _)| directory.to_owned());
                return Some(own);
            }
        }
        self.needs.programs.insert(program.to_owned());
        None
    }

    /// Whether a path names one of the image's own directories.
    pub fn is_own_directory(&mut self, path: &str) -> bool {
        path.starts_with('/') && self.own_path(path).is_some_and(|own| self.layer.nodes[&own].content().is_none())
    }

    /// Makes the first word of the entrypoint or command executable, and notes what it needs. Says why Linux cannot run
    /// it, if it is the image's own and that is so.
    pub fn start_with(&mut self, program: &str) -> Result<Option<&'static str>> {
        let Some(node) = self.own(program).and_then(|path| self.layer.nodes.get_mut(&path)) else { return Ok(None) };
        let Some(content) = node.content() else { return Ok(None) };
        let head = content.head(HEAD_BYTES)?;
        let Program { architecture, interpreters } = Program::read(&head);
        *node = node.clone().made_executable();
        self.needs.architecture = architecture.map(str::to_owned);
        for interpreter in interpreters {
            self.own(&interpreter);
        }
        Ok(why_not_runnable(&head))
    }
}

fn without_dots(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}
