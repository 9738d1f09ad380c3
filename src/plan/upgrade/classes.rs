//! The classes of one jar, boiled down to what they offer and use, so that a fleet's check reads each layer once.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Read;
use std::sync::Arc;

use crate::image::layer::LayerSpec;
use crate::input::bundle::{Content, Jar, is_jar};
use crate::input::class_file::is_ordinary_class;
use crate::input::class_links::{ClassLinks, Member};
use crate::input::jar_manifest::JarManifest;
use crate::support::error::{Result, input};
use crate::support::{limits, text};

pub const PUBLIC: u16 = 0x1;
pub const PRIVATE: u16 = 0x2;
pub const PROTECTED: u16 = 0x4;
pub const STATIC: u16 = 0x8;
pub const FINAL: u16 = 0x10;
pub const INTERFACE: u16 = 0x200;
pub const ABSTRACT: u16 = 0x400;
/// Java has no use for this bit in a member.
const METHOD: u16 = 0x2000;

/// So much is inflated before any is parsed. A name that is kept between two inflaters pins the memory of the first in glibc.
const BATCH_BYTES: usize = 4 * 1024 * 1024;

pub type Name = Arc<str>;

#[derive(Default)]
pub struct Classes {
    /// In the image. It is `/` for the classes of a layer that are in no jar.
    pub path: String,
    pub defined: HashMap<Name, Class>,
    /// All that its classes use, each once.
    pub references: Vec<Reference>,
    /// The packages that its manifest says it can do without.
    pub optional: HashSet<String>,
    /// The first file that is no sound class.
    pub damaged: Option<String>,
}

pub struct Class {
    pub flags: u16,
    pub java: u32,
    /// Its superclass first.
    pub parents: Box<[Name]>,
    /// A hash of each member's name and descriptor, with its flags. Sorted.
    members: Box<[(u64, u16)]>,
    /// Places among the jar's references.
    pub uses: Box<[u32]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    pub class: Name,
    /// Its name and its descriptor.
    pub member: Option<(Name, Name)>,
}

/// What is left to read for one layer or one new jar.
struct Reader {
    bytes: u64,
    references: usize,
}

#[derive(Default)]
struct Builder {
    classes: Classes,
    names: HashSet<Name>,
    places: HashMap<Reference, u32>,
}

fn key(member: Member<'_>) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(member)
}

impl Class {
    /// The flags of a member that it declares itself.
    pub fn member(&self, member: Member<'_>) -> Option<u16> {
        self.flags_of(key(member))
    }

    fn flags_of(&self, key: u64) -> Option<u16> {
        self.members.binary_search_by_key(&key, |it| it.0).ok().map(|place| self.members[place].1)
    }

    /// Whether it has a method that `parent` allows no heir to override.
    pub fn overrides_final_of(&self, parent: &Self) -> bool {
        let is_inherited = |flags: u16| flags & (METHOD | STATIC) == METHOD && flags & (PUBLIC | PROTECTED) != 0;
        let closed = parent.members.iter().filter(|(_, flags)| is_inherited(*flags) && flags & FINAL != 0);
        closed.filter_map(|(key, _)| self.flags_of(*key)).any(is_inherited)
    }
}

impl Classes {
    pub fn of_jar(path: &str, jar: Jar<'_>) -> Result<Self> {
        Reader::new().jar(path, jar)
    }

    pub fn of_layer(layer: &LayerSpec) -> Result<Vec<Self>> {
        let (mut reader, mut loose, mut all) = (Reader::new(), Builder::default(), Vec::new());
        for (path, content) in layer.entries().filter_map(|(path, node)| Some((format!("/{path}"), node.content()?))) {
            if path.ends_with(".class") {
                reader.class(&path, &read(&path, content.reader()?)?, &mut loose)?;
            } else if let Some(jar) = open(&path, content)? {
                all.push(reader.jar(&path, jar)?);
            }
        }
        all.push(loose.finish("/"));
        Ok(all)
    }

    /// The Java that most of its classes need. A few may be for a later one, and be loaded only there.
    pub fn java(&self) -> Option<u32> {
        let mut all = Vec::from_iter(self.defined.values().map(|class| class.java));
        all.sort_unstable();
        all.get(all.len() / 2).copied()
    }

    /// About what it takes of memory.
    pub fn weight(&self) -> usize {
        400 * self.defined.len() + 100 * self.references.len()
    }
}

fn open<'a>(path: &str, content: &Content) -> Result<Option<Jar<'a>>> {
    if is_jar(path) || content.head(2)? == b"PK" { Jar::open(content) } else { Ok(None) }
}

fn read(name: &str, class: impl Read) -> Result<Vec<u8>> {
    text::read_bounded(class, limits::CLASS_BYTES).map_err(|error| error.context(name))
}

impl Reader {
    fn new() -> Self {
        Self { bytes: limits::LINKED_BYTES, references: limits::LINKED_REFERENCES }
    }

    fn jar(&mut self, path: &str, mut jar: Jar<'_>) -> Result<Classes> {
        let mut builder = Builder::default();
        builder.classes.optional = optional_packages(&jar.manifest().unwrap_or_default());
        let names = Vec::from_iter(jar.names().filter(|name| is_ordinary_class(name)).map(str::to_owned));
        let (mut batch, mut size) = (Vec::with_capacity(names.len()), 0);
        for (place, name) in names.iter().enumerate() {
            let bytes = jar.entry(name).map(|class| read(name, class)).transpose().map_err(|it| it.context(path))?;
            size += bytes.as_ref().map_or(0, Vec::len);
            batch.extend(bytes.map(|bytes| (name, bytes)));
            if size > BATCH_BYTES || place + 1 == names.len() {
                batch.drain(..).try_for_each(|(name, bytes)| self.class(name, &bytes, &mut builder))?;
                size = 0;
            }
        }
        Ok(builder.finish(path))
    }

    fn class(&mut self, name: &str, bytes: &[u8], builder: &mut Builder) -> Result<()> {
        let links = ClassLinks::read(bytes);
        let count = links.as_ref().map_or(0, |links| links.uses.len() + links.members.len());
        let left = self.bytes.checked_sub(bytes.len() as u64).zip(self.references.checked_sub(count));
        (self.bytes, self.references) = left.ok_or_else(|| {
            let (size, count) = (text::size(limits::LINKED_BYTES), limits::LINKED_REFERENCES);
            input!("a layer's classes pass the limit of {size}, or of {count} links. Upgrade it with a new build.")
        })?;
        match links {
            Some(links) => builder.add(&links),
            None => drop(builder.classes.damaged.get_or_insert_with(|| name.to_owned())),
        }
        Ok(())
    }
}

impl Builder {
    fn name(&mut self, text: &str) -> Name {
        self.names.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.names.insert(Arc::clone(&name));
            name
        })
    }

    fn add(&mut self, links: &ClassLinks<'_>) {
        let kind = |(_, descriptor): &Member<'_>| if descriptor.starts_with('(') { METHOD } else { 0 };
        let mut members =
            Box::from_iter(links.members.iter().map(|(member, flags)| (key(*member), flags | kind(member))));
        members.sort_unstable();
        let parents = links.parents.iter().map(|parent| self.name(parent)).collect();
        let mut class = Class { flags: links.flags, java: links.java, parents, members, uses: Box::default() };
        // No upgrade changes the members of Java's own classes, or those of the class itself.
        let is_fixed = |&(owner, member): &(&str, Option<Member<'_>>)| match member {
            Some(member) => owner.starts_with("java/") || owner == links.name && class.member(member).is_some(),
            None => owner == links.name,
        };
        let mut uses = Vec::from_iter(links.uses.iter().filter(|it| !is_fixed(it)).map(|(owner, member)| {
            let member = member.map(|(name, descriptor)| (self.name(name), self.name(descriptor)));
            let (reference, next) = (Reference { class: self.name(owner), member }, self.places.len() as u32);
            *self.places.entry(reference).or_insert(next)
        }));
        uses.sort_unstable();
        uses.dedup();
        class.uses = uses.into();
        let name = self.name(links.name);
        self.classes.defined.insert(name, class);
    }

    fn finish(self, path: &str) -> Classes {
        let mut references = Vec::from_iter(self.places);
        references.sort_unstable_by_key(|(_, place)| *place);
        Classes { path: path.to_owned(), references: references.into_iter().map(|it| it.0).collect(), ..self.classes }
    }
}

/// From OSGi's `Import-Package`, in which a version's range has a comma between quotes.
fn optional_packages(manifest: &JarManifest) -> HashSet<String> {
    let unquoted: String = manifest.get("Import-Package").unwrap_or_default().split('"').step_by(2).collect();
    let optional = unquoted.split(',').filter(|clause| clause.contains("resolution:="));
    optional.filter_map(|clause| Some(clause.split(';').next()?.trim().replace('.', "/"))).collect()
}
