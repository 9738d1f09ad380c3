//! What an audit keeps of the images: where each version of each library is, and their bases.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::fleet::search::Place;
use crate::image::Published;
use crate::plan::libraries::{Ecosystem, ImageLibraries, Library};
use crate::plan::upgrade::{Obstacle, Obstacles};
use crate::support::digest::Digest;

const DAY_SECONDS: i64 = 86_400;

pub struct AuditedImage {
    libraries: Vec<(Arc<Library>, Remedy)>,
    base: Option<AuditedBase>,
}

/// What gets a fixed version into an image.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Remedy {
    Upgrade,
    Build,
    Base,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditedBase {
    pub name: String,
    pub version: String,
    pub digest: Digest,
    /// Of each platform. Empty where it has none, or the record does not say.
    pub java: BTreeSet<String>,
    pub created: Option<String>,
    pub age_days: Option<i64>,
    pub images: usize,
}

#[derive(Clone, Serialize)]
pub struct Occurrence {
    #[serde(flatten)]
    pub place: Arc<Place>,
    #[serde(rename = "path", serialize_with = "path")]
    pub library: Arc<Library>,
    #[serde(skip)]
    pub remedy: Remedy,
}

fn path<S: Serializer>(library: &Library, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&library.path)
}

pub struct Fleet {
    /// One list for each version of each library. None is empty.
    pub occurrences: Vec<Vec<Occurrence>>,
    pub bases: Vec<AuditedBase>,
}

impl AuditedImage {
    pub fn new(image: &Published, held: ImageLibraries) -> Self {
        let Some(record) = &image.record else { return Self { libraries: Vec::new(), base: None } };
        let obstacles = Obstacles::new(record, &held.application);
        let remedy = |library: &Library, is_in_base: bool| match obstacles.of(library, is_in_base) {
            None => Remedy::Upgrade,
            Some(Obstacle::Base) => Remedy::Base,
            Some(_) => Remedy::Build,
        };
        let libraries = held.libraries().map(|(it, is_in_base)| (Arc::clone(it), remedy(it, is_in_base))).collect();
        let platforms = record.base_facts().map(|facts| facts.platforms).unwrap_or_default();
        // Reproducible builds give a base the year 1970, which says nothing of its age.
        let created = image.summary().base_created.filter(|time| time.as_second() > DAY_SECONDS);
        let base = AuditedBase {
            name: record.base.name.clone(),
            version: record.base.version.clone(),
            digest: record.base.digest.clone(),
            java: platforms.into_values().filter_map(|facts| facts.java?.version).collect(),
            created: created.map(|time| time.to_string()),
            age_days: created.map(|time| Timestamp::now().duration_since(time).as_secs() / DAY_SECONDS),
            images: 0,
        };
        Self { libraries, base: Some(base) }
    }
}

impl Fleet {
    pub fn new(images: Vec<(Arc<Place>, AuditedImage)>) -> Self {
        let (mut occurrences, mut bases) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (place, AuditedImage { libraries, base }) in images {
            for (library, remedy) in libraries {
                let Library { ecosystem, group, name, version, is_inferred, other_names, .. } = &*library;
                let key = (*ecosystem, group.clone(), name.clone(), version.clone(), *is_inferred, other_names.clone());
                occurrences.entry(key).or_default().push(Occurrence { place: Arc::clone(&place), library, remedy });
            }
            let Some(base) = base else { continue };
            let java = base.java.clone();
            let known = bases.entry((base.name.clone(), base.version.clone(), base.digest.to_string())).or_insert(base);
            known.java.extend(java);
            known.images += 1;
        }
        Self { occurrences: occurrences.into_values().collect(), bases: bases.into_values().collect() }
    }

    /// One for each list of `occurrences`.
    pub fn libraries(&self) -> Vec<Arc<Library>> {
        self.occurrences.iter().map(|all| Arc::clone(&all[0].library)).collect()
    }

    pub fn has(&self, ecosystem: Ecosystem) -> bool {
        self.occurrences
            .iter()
            .any(|all| all[0].library.ecosystem == ecosystem && all.iter().any(|it| it.remedy != Remedy::Base))
    }
}
