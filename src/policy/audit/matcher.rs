//! Holds advisories against a fleet's libraries as they stream past, and keeps only those that match.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;

use super::aliases::Aliases;
use super::severity::Severity;
use super::versions::{fix_of, is_affected};
use crate::input::advisories::{Advisory, Affected};
use crate::plan::libraries::{Ecosystem, Library, Query, Uncertainty, compare, may_be_in, words};

pub struct Matcher {
    /// One of each version of each library.
    libraries: Vec<Arc<Library>>,
    /// Their places, by each end of each of their names.
    named: HashMap<(Ecosystem, Vec<String>), BTreeSet<usize>>,
    entries: HashMap<Box<str>, Entry>,
    now: Timestamp,
}

/// What is kept of every advisory, since a later one may replace it or be its alias.
#[derive(Default)]
struct Entry {
    modified: Option<Timestamp>,
    aliases: Box<[String]>,
    severity: Option<Severity>,
    is_of_libraries: bool,
    finding: Option<Box<Finding>>,
}

/// One vulnerability, with the libraries that have it.
#[derive(Clone, Default)]
pub struct Finding {
    pub id: String,
    pub aliases: BTreeSet<String>,
    pub summary: Option<String>,
    pub severity: Option<Severity>,
    /// By the library's place among those given.
    pub hits: BTreeMap<usize, Hit>,
}

#[derive(Clone)]
pub struct Hit {
    /// As the advisory names it.
    pub package: String,
    pub fixed: Option<String>,
    pub doubt: Option<Uncertainty>,
}

impl Matcher {
    pub fn new(libraries: Vec<Arc<Library>>, now: Timestamp) -> Self {
        let mut named = HashMap::<_, BTreeSet<usize>>::new();
        for (place, library) in libraries.iter().enumerate() {
            for all in library.other_names.iter().chain([&library.name]).map(|name| words(name)) {
                for start in 0..all.len() {
                    named.entry((library.ecosystem, all[start..].to_vec())).or_default().insert(place);
                }
            }
        }
        Self { libraries, named, entries: HashMap::new(), now }
    }

    /// Of two with one identifier, the one that was changed last counts.
    pub fn add(&mut self, advisory: Advisory) {
        let order = self.entries.get(&*advisory.id).map_or(Ordering::Greater, |it| advisory.modified.cmp(&it.modified));
        let is_withdrawn = advisory.withdrawn.is_some_and(|time| time <= self.now);
        let finding = (order.is_ge() && !is_withdrawn).then(|| self.finding(&advisory)).flatten();
        let entry = self.entries.entry(advisory.id.as_str().into()).or_default();
        if order.is_gt() {
            *entry = Entry { modified: advisory.modified, ..Entry::default() };
        }
        if order.is_lt() || is_withdrawn {
            return;
        }
        entry.severity = entry.severity.max(Severity::of(&advisory, &[]));
        entry.is_of_libraries |= advisory.affected.iter().any(Affected::is_library);
        entry.aliases = std::mem::take(&mut entry.aliases).into_iter().chain(advisory.aliases).collect();
        match (&mut entry.finding, finding) {
            (Some(earlier), Some(finding)) => earlier.join(&finding, &self.libraries),
            (earlier @ None, finding) => *earlier = finding.map(Box::new),
            _ => {}
        }
    }

    fn finding(&self, advisory: &Advisory) -> Option<Finding> {
        let mut finding = Finding::default();
        for affected in &advisory.affected {
            for (place, hit) in self.hits(affected) {
                finding.severity = finding.severity.max(Severity::of(advisory, &affected.severity));
                finding.add(place, hit, &self.libraries);
            }
        }
        (!finding.hits.is_empty()).then(|| Finding {
            id: advisory.id.clone(),
            summary: advisory.summary.clone(),
            ..finding
        })
    }

    fn hits(&self, affected: &Affected) -> Vec<(usize, Hit)> {
        let (ecosystem, group, name) = match (affected.maven_name(), affected.npm_name()) {
            (Some((group, artifact)), _) => (Ecosystem::Maven, Some(group), artifact),
            (_, Some(name)) => (Ecosystem::Npm, None, name),
            _ => return Vec::new(),
        };
        let package = || group.map_or(name.to_owned(), |group| format!("{group}:{name}"));
        let hit = |&place: &usize| {
            let library = &self.libraries[place];
            let of_name = Query::any_version(group, name).judge(library, false)?.doubt;
            let doubt = match may_be_in(library, |version| is_affected(affected, ecosystem, version)) {
                Some(false) => return None,
                Some(true) => of_name,
                None => Some(Uncertainty::Version),
            };
            let fixed = fix_of(affected, ecosystem, library.version.as_deref()).map(str::to_owned);
            Some((place, Hit { package: package(), fixed, doubt }))
        };
        self.named.get(&(ecosystem, words(name))).into_iter().flatten().filter_map(hit).collect()
    }

    fn aliases(&self) -> Aliases<'_> {
        Aliases::new(self.entries.iter().flat_map(|(id, it)| it.aliases.iter().map(move |alias| (&**id, &**alias))))
    }

    /// The first of `ids` that names no vulnerability that a library could have.
    pub fn first_unknown<'a>(&self, ids: &'a [String]) -> Option<&'a String> {
        if ids.is_empty() {
            return None;
        }
        let mut aliases = self.aliases();
        let of_libraries = self.entries.iter().filter(|(_, entry)| entry.is_of_libraries);
        let known = BTreeSet::from_iter(of_libraries.map(|(own, _)| aliases.vulnerability(own)));
        let all = aliases.ids();
        ids.iter()
            .find(|id| !all.iter().any(|it| it.eq_ignore_ascii_case(id) && known.contains(&aliases.vulnerability(it))))
    }

    /// One for each vulnerability, however many databases tell of it.
    pub fn findings(&self) -> Vec<Finding> {
        let (mut aliases, mut all) = (self.aliases(), BTreeMap::<usize, Finding>::new());
        let mut found = Vec::from_iter(self.entries.values().filter_map(|entry| entry.finding.as_deref()));
        found.sort_by_key(|finding| &finding.id);
        for finding in found {
            let place = all.entry(aliases.vulnerability(&finding.id));
            place.and_modify(|first| first.join(finding, &self.libraries)).or_insert_with(|| finding.clone());
        }
        for id in aliases.ids() {
            if let Some(finding) = all.get_mut(&aliases.vulnerability(id)).filter(|finding| finding.id != id) {
                finding.aliases.insert(id.to_owned());
                finding.severity = finding.severity.max(self.entries.get(id).and_then(|entry| entry.severity));
            }
        }
        all.into_values().collect()
    }
}

impl Finding {
    pub fn is_called(&self, id: &str) -> bool {
        self.aliases.iter().chain([&self.id]).any(|own| own.eq_ignore_ascii_case(id))
    }

    fn join(&mut self, other: &Self, libraries: &[Arc<Library>]) {
        self.severity = self.severity.max(other.severity);
        self.summary = self.summary.take().or_else(|| other.summary.clone());
        other.hits.iter().for_each(|(place, hit)| self.add(*place, hit.clone(), libraries));
    }

    /// Of two hits on one library, the certain one counts, and then the one with the later fix.
    fn add(&mut self, place: usize, hit: Hit, libraries: &[Arc<Library>]) {
        let is_better = self.hits.get(&place).is_none_or(|old| {
            let fixes = hit.fixed.as_deref().zip(old.fixed.as_deref());
            let by_fix = fixes.and_then(|(new, old)| compare(libraries[place].ecosystem, new, old));
            old.doubt.cmp(&hit.doubt).then(by_fix.unwrap_or(hit.fixed.is_some().cmp(&old.fixed.is_some()))).is_gt()
        });
        if is_better {
            self.hits.insert(place, hit);
        }
    }
}
