//! Looks classes and their members up as the JVM does, among all jars of an image.

use std::collections::{HashMap, HashSet};

use super::classes::{Class, Classes, Reference};
use crate::image::record::PlatformFacts;
use crate::input::class_links::classes_in;
use crate::plan::java::{is_in_java_8, module_of};

/// How the names of the JDK's classes start, apart from those that `module_of` knows.
const OF_JAVA: &str = "java/ jdk/ sun/ javax/crypto/ javax/net/ javax/security/auth/ javax/security/cert/ \
    javax/xml/XMLConstants javax/xml/catalog/ com/sun/nio/ com/sun/security/";
/// These types of the JDK bring no members beyond `OBJECT_METHODS`.
const BARE_TYPES: [&str; 3] = ["java/lang/Object", "java/io/Serializable", "java/lang/Cloneable"];
const OBJECT_METHODS: [(&str, &str); 11] = [
    ("clone", "()Ljava/lang/Object;"),
    ("equals", "(Ljava/lang/Object;)Z"),
    ("finalize", "()V"),
    ("getClass", "()Ljava/lang/Class;"),
    ("hashCode", "()I"),
    ("notify", "()V"),
    ("notifyAll", "()V"),
    ("toString", "()Ljava/lang/String;"),
    ("wait", "()V"),
    ("wait", "(J)V"),
    ("wait", "(JI)V"),
];

pub struct ClassPath<'a> {
    classes: HashMap<&'a str, &'a Class>,
    /// The base's platforms. A class of the JDK must be on all.
    platforms: &'a [PlatformFacts],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    /// With the flags of the class, and of the member if one was named.
    Found(u16, Option<u16>),
    /// The JDK has the class, or every object has the method.
    InJava,
    /// It may be inherited from a class whose members are not known.
    Unknown,
    NoClass,
    NoMember,
}

impl<'a> ClassPath<'a> {
    /// The first jar that has a class wins.
    pub fn new(jars: &[&'a Classes], platforms: &'a [PlatformFacts]) -> Self {
        let classes = jars.iter().rev().flat_map(|jar| &jar.defined).map(|(name, class)| (&**name, class));
        Self { classes: classes.collect(), platforms }
    }

    pub fn class(&self, name: &str) -> Option<&'a Class> {
        self.classes.get(name).copied()
    }

    pub fn packages(&self) -> HashSet<&'a str> {
        self.classes.keys().map(|name| package_of(name)).collect()
    }

    /// These classes, and all that inherit from one of them.
    pub fn with_heirs(&self, classes: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
        let mut heirs = HashMap::<&str, Vec<&str>>::new();
        for (name, class) in &self.classes {
            class.parents.iter().for_each(|parent| heirs.entry(parent).or_default().push(name));
        }
        reach(classes, |class| heirs.get(class).cloned().unwrap_or_default())
    }

    /// The nearest first.
    pub fn superclasses(&self, class: &'a Class) -> impl Iterator<Item = (&'a str, &'a Class)> {
        let above = |class: &'a Class| class.parents.first().and_then(|name| Some((&**name, self.class(name)?)));
        std::iter::successors(above(class), move |(_, class)| above(class)).take(MOST_PARENTS)
    }

    pub fn link(&self, Reference { class: name, member }: &Reference) -> Link {
        let Some(class) = self.class(name) else {
            return if self.is_in_java(name) { Link::InJava } else { Link::NoClass };
        };
        let Some(member) = member.as_ref().map(|(name, descriptor)| (&**name, &**descriptor)) else {
            return Link::Found(class.flags, None);
        };
        // A constructor is not inherited.
        let (mut line, mut next, mut may_inherit) = (vec![&**name], 0, false);
        while let Some(&name) = line.get(next).filter(|_| next == 0 || member.0 != "<init>") {
            match self.class(name) {
                Some(holder) if holder.member(member).is_some() => {
                    return Link::Found(class.flags, holder.member(member));
                }
                Some(holder) => {
                    let parents = Vec::from_iter(holder.parents.iter().map(|it| &**it).filter(|it| !line.contains(it)));
                    line.extend(parents.into_iter().take(MOST_PARENTS.saturating_sub(line.len())));
                }
                None if BARE_TYPES.contains(&name) => {}
                // The JDK's methods take and give only its own types.
                None => may_inherit |= !self.is_in_java(name) || classes_in(member.1).all(|it| self.is_in_java(it)),
            }
            next += 1;
        }
        match may_inherit {
            _ if OBJECT_METHODS.contains(&member) => Link::InJava,
            true => Link::Unknown,
            false => Link::NoMember,
        }
    }

    fn is_in_java(&self, class: &str) -> bool {
        let Some(module) = module_of(class) else {
            return OF_JAVA.split_whitespace().any(|start| class.starts_with(start));
        };
        self.platforms.iter().all(|facts| match &facts.modules {
            Some(modules) => modules.split(' ').any(|it| it == module),
            None => facts.java_major() != Some(8) || is_in_java_8(module),
        })
    }
}

/// Far more than any real class has above it.
const MOST_PARENTS: usize = 256;

pub fn package_of(class: &str) -> &str {
    class.rsplit_once('/').map_or("", |(package, _)| package)
}

/// The names in `start`, and all that `next` leads to from them.
pub fn reach<'a>(start: impl Iterator<Item = &'a str>, next: impl Fn(&'a str) -> Vec<&'a str>) -> HashSet<&'a str> {
    let (mut ahead, mut reached) = (Vec::from_iter(start), HashSet::new());
    while let Some(name) = ahead.pop() {
        if reached.insert(name) {
            ahead.extend(next(name));
        }
    }
    reached
}
