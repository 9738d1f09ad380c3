//! Puts a Doozer image's files where the base's links lead, and finds what its program needs.

use crate::image::layer::LayerSpec;
use crate::image::record::{Needs, PlatformFacts};
use crate::input::bundle::Node;
use crate::input::program::{HEAD_BYTES, Program};
use crate::support::error::{Result, input};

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

    /// The image's own file that a path, or a name on `PATH`, may mean.
    fn own(&mut self, program: &str) -> Option<Node> {
        if !program.starts_with('/') {
            return self
                .layer
                .nodes
                .iter()
                .find(|(path, _)| path.rsplit('/').next() == Some(program))
                .map(|(_, node)| node.clone());
        }
        let links = self.needs.links.clone();
        let path = self.real_file(program);
        let node = self.layer.nodes.get(&path).cloned();
        // A path through one of the image's own links cannot be followed here.
        let through_link = || {
            path.match_indices('/')
                .find_map(|(end, _)| self.layer.nodes.get(&path[..end]).filter(|node| matches!(node, Node::Symlink(_))))
        };
        let node = node.or_else(|| through_link().cloned());
        if node.is_none() {
            self.needs.links = links;
        }
        node
    }

    /// Notes what the first word of the entrypoint or command needs.
    pub fn start_with(&mut self, program: &str) -> Result<()> {
        let wanted = match self.own(program).as_ref().map(Node::content) {
            Some(Some(content)) => {
                let Program { architecture, interpreters } = Program::read(&content.head(HEAD_BYTES)?);
                self.needs.architecture = architecture.map(str::to_owned);
                interpreters
            }
            // A relative path depends on the working directory.
            None if program.starts_with('/') || !program.contains('/') => vec![program.to_owned()],
            _ => Vec::new(),
        };
        for program in wanted {
            if self.own(&program).is_none() {
                self.needs.programs.insert(program);
            }
        }
        Ok(())
    }
}
