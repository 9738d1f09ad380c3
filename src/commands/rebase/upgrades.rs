//! The part of a rebase that `--upgrade` and `--drop upgrades` add.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use crate::execute::{Repository, Upgrader, base_facts};
use crate::fleet::Finder;
use crate::http::Client;
use crate::image::{Published, Record};
use crate::input::bundle::Content;
use crate::input::maven::{self, Coordinates, Flavour, MavenRepository};
use crate::plan::ImagePlan;
use crate::plan::libraries::{ImageLibraries, Inventory};
use crate::plan::upgrade::{Choice, NewJar, Target, choose, with_swaps};
use crate::policy::Trusted;
use crate::store::ResolvedBase;
use crate::support::error::Result;
use crate::support::log::warning;
use crate::support::threads;

/// What `--upgrade` names.
#[derive(Default)]
pub struct WantedJars {
    pub files: Vec<Arc<NewJar>>,
    pub coordinates: Vec<(Coordinates, Flavour, Target)>,
    pub repositories: Vec<MavenRepository>,
}

pub struct FleetUpgrade {
    jars: Vec<Arc<NewJar>>,
    targets: Vec<Target>,
    undoes: bool,
    finder: Finder,
    upgrader: Upgrader,
    /// The places among `targets` of those that some image holds, in any version. `None` until one is read.
    seen: RefCell<Option<HashSet<usize>>>,
}

impl WantedJars {
    pub fn targets(&self) -> Vec<Target> {
        self.files.iter().map(|jar| &jar.target).chain(self.coordinates.iter().map(|it| &it.2)).cloned().collect()
    }

    pub async fn fetch(&self, client: &Client) -> Result<Vec<Arc<NewJar>>> {
        let mut all = self.files.clone();
        for wanted in &self.coordinates {
            let jar =
                self.download(client, wanted).await.map_err(|it| it.context(format_args!("--upgrade {}", wanted.0)))?;
            all.push(Arc::new(jar));
        }
        Ok(all)
    }

    async fn download(
        &self,
        client: &Client,
        (coordinates, flavour, target): &(Coordinates, Flavour, Target),
    ) -> Result<NewJar> {
        let mut tried = Vec::new();
        for repository in &self.repositories {
            for candidate in maven::locate(client, repository, coordinates, flavour).await? {
                let Ok((span, _)) = candidate.download(client).await?.map_err(|place| tried.push(place)) else {
                    continue;
                };
                let (name, target) = (candidate.file_name, Some(target.clone()));
                return threads::compute(move || {
                    NewJar::read(&name, Content::Plain { span, crc: None }, target)?.checked()
                })
                .await;
            }
        }
        Err(maven::not_found(coordinates, &self.repositories, &tried))
    }
}

impl FleetUpgrade {
    pub fn new(jars: Vec<Arc<NewJar>>, undoes: bool) -> Self {
        let targets = jars.iter().map(|jar| jar.target.clone()).collect();
        Self {
            jars,
            targets,
            undoes,
            finder: Finder::keeping_layers(),
            upgrader: Upgrader::default(),
            seen: RefCell::default(),
        }
    }

    /// Whether the run may change this image's jars.
    pub fn concerns(&self, record: &Record) -> bool {
        !self.targets.is_empty() || self.undoes && !record.upgrades.is_empty()
    }

    /// Notes in the plan which upgrades the image is to have, and gives the reasons why it is not mended even then.
    pub async fn plan(
        &self,
        repository: &Repository<'_>,
        image: &Published,
        base: &ResolvedBase,
        plan: &mut ImagePlan,
    ) -> Result<Vec<String>> {
        let record = image.require_record()?;
        if !self.concerns(record) {
            return Ok(Vec::new());
        }
        let mut held = ImageLibraries::default();
        if !self.targets.is_empty() {
            let application = self.finder.in_application(repository.store, image).await?;
            for (_, platform) in &base.base.images {
                held.join(&ImageLibraries::new(
                    application.clone(),
                    self.finder.in_base(&base.store, &platform.layers).await,
                ));
            }
        }
        let is_held = |place: &usize| held.libraries().any(|(library, _)| self.targets[*place].may_name(library));
        self.seen.borrow_mut().get_or_insert_default().extend((0..self.targets.len()).filter(is_held));
        let Choice { upgrades, left } = choose(record, &held, &self.targets, self.undoes)?;
        plan.set_upgrades(upgrades, &base.base).map(|()| left)
    }

    /// Checks the links and makes the layers. Gives the new image's libraries.
    pub async fn make(
        &self,
        repository: &Repository<'_>,
        source: &Trusted,
        base: &ResolvedBase,
        plan: &mut ImagePlan,
    ) -> Result<Inventory> {
        let (store, recent) = (repository.store, [(**source).clone()]);
        let needs = plan.needs.clone().unwrap_or_default();
        let facts = base_facts(repository.stores, base, Some((repository, &recent)), &needs).await?;
        let platforms = facts.platforms.into_values().collect();
        let swaps = self.upgrader.apply(store, (source.require_record()?, plan), &self.jars, platforms).await?;
        Ok(with_swaps(self.finder.in_application(store, source).await?, &swaps, &plan.build.upgrades))
    }

    /// A misspelt name would otherwise read as good news.
    pub fn warn_of_unseen(&self) {
        let Some(seen) = &*self.seen.borrow() else { return };
        for (_, target) in self.targets.iter().enumerate().filter(|(place, _)| !seen.contains(place)) {
            warning!("no image that was read holds {}, in any version. Check its name.", target.artifact);
        }
    }
}
