//! Holds advisories against a fleet's libraries as they stream past, and keeps only those that match.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;

use super::aliases::Aliases;
use super::severity::Severity;
use super::versions::{fix_of, is_affected};
use crate::input::advisories::{Advisory, Affected};
use crate::plan::libraries::{Ecosystem, Library, Uncertainty, compare, may_be_in};

pub struct Matcher {
    /// One of each version of each library.
    libraries: Vec<Arc<Library>>,
    /// Their places, by each name that an advisory may have for them.
    named: HashMap<(Ecosystem, String), Vec<usize>>,
    entries: HashMap<Box<str>, Entry>,
    now: Timestamp,
}

/// What is kept of every advisory, since a later one may replace it or be its alias.
#[derive(Default)]
struct Entry {
    modified: Option<Timestamp>,
    aliases: Box<[String]>,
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
        let mut named = HashMap::<_, Vec<usize>>::new();
        for (place, library) in libraries.iter().enumerate() {
            let name = library.group.as_ref().map_or(library.name.clone(), |group| format!("{group}:{}", library.name));
            named.entry((library.ecosystem, name.to_lowercase())).or_default().push(place);
        }
        Self { libraries, named, entries: HashMap::new(), now }
    }

    /// Of two with one identifier, the one that was changed last counts.
    pub fn add(&mut self, advisory: Advisory) {
        let order = self.entries.get(&*advisory.id).map_or(Ordering::Greater, |it| advisory.modified.cmp(&it.modified));
        let is_withdrawn = advisory.withdrawn.is_some_and(|time| time <= self.now);
        let finding = (order.is_ge() && !is_withdrawn).then(|| self.finding(&advisory)).flatten();
        let aliases = if is_withdrawn { Box::default() } else { advisory.aliases.into() };
        let entry = self.entries.entry(advisory.id.into()).or_default();
        match (order, &mut entry.finding, finding) {
            (Ordering::Equal, Some(earlier), Some(finding)) => earlier.join(&finding, &self.libraries),
            (Ordering::Less, ..) | (Ordering::Equal, _, None) => {}
            (_, _, finding) => *entry = Entry { modified: advisory.modified, aliases, finding: finding.map(Box::new) },
        }
    }

    fn finding(&self, advisory: &Advisory) -> Option<Finding> {
        let mut finding = Finding::default();
        for affected in &advisory.affected {
            for (place, hit) in self.hits(affected) {
                finding.severity = finding.severity.max(Severity::of(advisory, affected));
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
        let (ecosystem, package) = match (affected.maven_name(), affected.npm_name()) {
            (Some(name), _) => (Ecosystem::Maven, name),
            (_, Some(name)) => (Ecosystem::Npm, name),
            _ => return Vec::new(),
        };
        let name = package.to_lowercase();
        // A jar that states no group is known by its file's name, which may have the group before the artifact.
        let ungrouped =
            name.split_once(':').map(|(group, artifact)| [artifact.to_owned(), format!("{group}.{artifact}")]);
        let names = ungrouped.into_iter().flatten().map(|name| (name, Some(Uncertainty::Group)));
        let places = [(name.clone(), None)].into_iter().chain(names).flat_map(|(name, doubt)| {
            self.named.get(&(ecosystem, name)).into_iter().flatten().map(move |&place| (place, doubt))
        });
        let hit = |(place, of_group): (usize, Option<Uncertainty>)| {
            let library = &self.libraries[place];
            let doubt = match may_be_in(library, |version| is_affected(affected, ecosystem, version)) {
                Some(false) => return None,
                Some(true) => of_group,
                None => Some(Uncertainty::Version),
            };
            let fixed = fix_of(affected, ecosystem, library.version.as_deref()).map(str::to_owned);
            Some((place, Hit { package: package.to_owned(), fixed, doubt }))
        };
        places.filter_map(hit).collect()
    }

    /// Whether an advisory has this identifier or alias.
    pub fn knows(&self, id: &str) -> bool {
        let is_same = |other: &str| other.eq_ignore_ascii_case(id);
        self.entries.iter().any(|(own, entry)| is_same(own) || entry.aliases.iter().any(|alias| is_same(alias)))
    }

    /// One for each vulnerability, however many databases tell of it.
    pub fn findings(&self) -> Vec<Finding> {
        let pairs = self.entries.iter().flat_map(|(id, it)| it.aliases.iter().map(move |alias| (&**id, &**alias)));
        let (mut aliases, mut all) = (Aliases::new(pairs), BTreeMap::<usize, Finding>::new());
        let mut found = Vec::from_iter(self.entries.values().filter_map(|entry| entry.finding.as_deref()));
        found.sort_by_key(|finding| &finding.id);
        for finding in found {
            let place = all.entry(aliases.vulnerability(&finding.id));
            place.and_modify(|first| first.join(finding, &self.libraries)).or_insert_with(|| finding.clone());
        }
        for id in aliases.ids() {
            if let Some(finding) = all.get_mut(&aliases.vulnerability(id)).filter(|finding| finding.id != id) {
                finding.aliases.insert(id.to_owned());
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
