//! Checks that an image's classes link as well with its new jars as they did with the old.
//!
//! Real jars are full of links that lead nowhere, to libraries that they use only if those are there. So only a link
//! that the upgrade breaks or brings counts.

use std::collections::{BTreeSet, HashSet};

use super::class_path::{ClassPath, Link, package_of, reach};
use super::classes::{ABSTRACT, Classes, FINAL, INTERFACE, PRIVATE, PROTECTED, PUBLIC, Reference, STATIC};
use crate::image::record::PlatformFacts;
use crate::support::error::{Result, input};

const NAMES_SHOWN: usize = 8;

/// `jars` are all of the image's, in the order of its class path. Each of `swaps` is a path and the jar to put there.
pub fn check_links(jars: &[&Classes], swaps: &[(&str, &Classes)], platforms: &[PlatformFacts]) -> Result<()> {
    let new_for = |old: &Classes| swaps.iter().find(|(path, _)| *path == old.path).map(|(_, new)| *new);
    let pairs = Vec::from_iter(jars.iter().filter_map(|old| Some((*old, new_for(old)?))));
    pairs.iter().try_for_each(|(old, new)| check_fit(old, new, platforms))?;
    let upgraded = Vec::from_iter(jars.iter().map(|old| new_for(old).unwrap_or(old)));
    let (before, after) = (ClassPath::new(jars, platforms), ClassPath::new(&upgraded, platforms));

    let changed = before.with_heirs(pairs.iter().flat_map(|(old, _)| old.defined.keys().map(|name| &**name)));
    let others = jars.iter().filter(|jar| new_for(jar).is_none());
    let broken = others.map(|jar| (format!("{} uses", name_of(jar)), broken_for(jar, &changed, (&before, &after))));
    let packages = after.packages();
    let lacking = pairs
        .iter()
        .map(|&(old, new)| (format!("{} needs", name_of(new)), lacking_for((old, new), &packages, (&before, &after))));
    let faults = Vec::from_iter(lacking.chain(broken).filter(|(_, names)| !names.is_empty()).map(|(start, names)| {
        let more = names.len().checked_sub(NAMES_SHOWN + 1).map(|more| format!(" and {} more", more + 1));
        format!(
            "{start} {}{}",
            Vec::from_iter(names.into_iter().take(NAMES_SHOWN)).join(", "),
            more.unwrap_or_default()
        )
    }));
    if faults.is_empty() {
        return Ok(());
    }
    Err(input!(
        "the upgrade would break it, since the image would lack these: {}. Upgrade the libraries that belong together in \
         one run, choose a nearer version, or make a new build.",
        faults[..faults.len().min(NAMES_SHOWN)].join("; ")
    ))
}

fn name_of(jar: &Classes) -> &str {
    jar.path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("the application")
}

fn check_fit(old: &Classes, new: &Classes, platforms: &[PlatformFacts]) -> Result<()> {
    let java = platforms.iter().filter_map(PlatformFacts::java_major).min();
    if let Some((needed, java)) = new.java().zip(java).filter(|(needed, java)| needed > java) {
        let name = name_of(new);
        return Err(input!(
            "{name} needs Java {needed}, and the base has Java {java}. Choose a lower version, or a later base."
        ));
    }
    // No link shows this where the library is found by reflection, as a driver is.
    if !old.defined.is_empty() && !old.defined.keys().any(|name| new.defined.contains_key(name)) {
        let (old, new) = (name_of(old), name_of(new));
        return Err(input!("{new} has none of the classes of {old}, so it cannot stand in for it. Make a new build."));
    }
    Ok(())
}

/// What `jar` has had from the `changed` classes, and would no longer get.
fn broken_for<'a>(
    jar: &'a Classes,
    changed: &HashSet<&str>,
    (before, after): (&ClassPath<'a>, &ClassPath<'a>),
) -> BTreeSet<String> {
    let fault = |reference: &Reference| {
        let Link::Found(class, member) = before.link(reference) else { return None };
        match after.link(reference) {
            Link::InJava => None,
            Link::Found(new_class, new_member) => {
                let is_other_kind = member.zip(new_member).is_some_and(|(old, new)| {
                    (class ^ new_class) & INTERFACE != 0 || (old ^ new) & STATIC != 0 || reach_of(new) < reach_of(old)
                });
                (is_other_kind || reach_of(new_class) < reach_of(class))
                    .then(|| format!("{} as it was", shown(reference)))
            }
            Link::NoClass => Some(reference.class.replace('/', ".")),
            Link::NoMember | Link::Unknown => Some(shown(reference)),
        }
    };
    let mut used = jar.references.iter().filter(|it| changed.contains(&*it.class)).peekable();
    // A class refers to its parents too.
    if used.peek().is_none() {
        return BTreeSet::new();
    }
    used.filter_map(fault).chain(closed_to(jar, (before, after))).collect()
}

/// The classes that `jar` could extend or make objects of, and no longer can.
fn closed_to<'a>(jar: &'a Classes, (before, after): (&ClassPath<'a>, &ClassPath<'a>)) -> Vec<String> {
    let flags = |name: &str| before.class(name).zip(after.class(name)).map(|(old, new)| (old.flags, new.flags));
    let is_closed =
        |name: &&str| flags(name).is_some_and(|(old, new)| new & !old & FINAL != 0 || (old ^ new) & INTERFACE != 0);
    let is_abstract = |name: &&str| flags(name).is_some_and(|(old, new)| new & !old & ABSTRACT != 0);
    let mut all = Vec::new();
    for class in jar.defined.values() {
        let parents = || class.parents.iter().map(|it| &**it);
        all.extend(parents().filter(is_closed).map(|name| format!("{name} as a parent")));
        let overridden = |path: &ClassPath<'a>| path.superclasses(class).find(|(_, it)| class.overrides_final_of(it));
        let newly = overridden(after).filter(|_| overridden(before).is_none());
        all.extend(newly.map(|(name, _)| format!("{name} with a method to override")));
        // A subclass calls its parent's constructor too.
        let used = class.uses.iter().map(|&place| &jar.references[place as usize]);
        let made =
            used.filter(|it| it.member.as_ref().is_some_and(|(name, _)| &**name == "<init>")).map(|it| &*it.class);
        let made = made.filter(is_abstract).filter(|name| parents().next() != Some(name));
        all.extend(made.map(|name| format!("{name} as a class that is not abstract")));
    }
    all.iter().map(|name| name.replace('/', ".")).collect()
}

fn reach_of(flags: u16) -> u8 {
    match flags & (PUBLIC | PROTECTED | PRIVATE) {
        PUBLIC => 3,
        PROTECTED => 2,
        PRIVATE => 0,
        _ => 1,
    }
}

/// What the new jar uses and the image lacks. `packages` are those that the image has.
fn lacking_for(
    (old, new): (&Classes, &Classes),
    packages: &HashSet<&str>,
    (before, after): (&ClassPath<'_>, &ClassPath<'_>),
) -> BTreeSet<String> {
    let is_dead = |link: Link| matches!(link, Link::NoClass | Link::NoMember);
    let lacked: HashSet<&Reference> = old.references.iter().filter(|it| is_dead(before.link(it))).collect();
    let links = Vec::from_iter(new.references.iter().map(|reference| after.link(reference)));
    let of_absent_library = |reference: &Reference| !packages.contains(package_of(&reference.class));
    let done_without: HashSet<&str> =
        lacked.iter().filter(|it| of_absent_library(it)).map(|it| root(&it.class)).collect();
    let is_optional = |reference: &Reference| {
        of_absent_library(reference)
            && (done_without.contains(root(&reference.class)) || new.optional.contains(package_of(&reference.class)))
    };
    let used_by = |name: &str| new.defined.get(name).into_iter().flat_map(|class| &class.uses).map(|&it| it as usize);
    let kept = new.defined.keys().map(|name| &**name).filter(|name| old.defined.contains_key(*name));
    let in_use = reach(kept, |name| used_by(name).map(|place| &*new.references[place].class).collect());

    let mut lacking = BTreeSet::new();
    for name in new.defined.keys() {
        let dead =
            Vec::from_iter(used_by(name).filter(|it| is_dead(links[*it])).map(|it| (&new.references[it], links[it])));
        // Such a class is for a library that the application does without, or is new and lies idle.
        if dead.iter().any(|(it, _)| is_optional(it))
            || !in_use.contains(&**name) && dead.iter().any(|(it, _)| of_absent_library(it))
        {
            continue;
        }
        lacking.extend(dead.into_iter().filter(|(it, _)| !lacked.contains(it)).filter_map(
            |(reference, link)| match link {
                Link::NoMember => Some(shown(reference)),
                // Its members are missing with it.
                _ => reference.member.is_none().then(|| shown(reference)),
            },
        ));
    }
    lacking
}

/// The first names of a class's package, which mostly tell its library.
fn root(class: &str) -> &str {
    let package = package_of(class);
    package.match_indices('/').nth(2).map_or(package, |(end, _)| &package[..end])
}

/// Much as Java's source has it, with the simple names of a method's parameters.
fn shown(Reference { class, member }: &Reference) -> String {
    let class = class.replace('/', ".");
    let Some((name, descriptor)) = member else { return class };
    let Some((mut rest, _)) = descriptor.strip_prefix('(').and_then(|it| it.split_once(')')) else {
        return format!("{class}.{name}");
    };
    let mut parameters = Vec::new();
    while !rest.is_empty() {
        let kind = rest.trim_start_matches('[');
        let arrays = "[]".repeat(rest.len() - kind.len());
        let primitives = ["Bbyte", "Cchar", "Ddouble", "Ffloat", "Iint", "Jlong", "Sshort", "Zboolean"];
        let (word, after) = match primitives.iter().find(|it| kind.starts_with(&it[..1])) {
            Some(primitive) => (&primitive[1..], &kind[1..]),
            None => kind.strip_prefix('L').and_then(|it| it.split_once(';')).unwrap_or((kind, "")),
        };
        parameters.push(format!("{}{arrays}", word.rsplit('/').next().unwrap_or(word)));
        rest = after;
    }
    format!("{class}.{name}({})", parameters.join(", "))
}
