//! Opens stores by name, with the right logins and mirrors, over one shared pool of connections.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::base_facts::BaseReader;
use super::layer_cache::LayerCache;
use super::layout::Layout;
use super::registry::{Endpoint, Registry, Rule, Rules, Session, SessionPurpose, SessionSettings};
use super::resolved_base::ResolvedBase;
use super::shared_reads::LOOK_STANDS;
use super::signing::Signing;
use super::transfers::Transfers;
use super::{Backend, Store};
use crate::http::{self, Client, Route};
use crate::image::{Host, ImageName, Location, Platforms};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result, input};
use crate::support::log::step;
use crate::support::shared::Memo;
use crate::support::spool::unwritable;

pub struct StoreSettings {
    pub http: http::HttpSettings,
    /// Where to look for the login to a base, in order.
    pub pull_logins: Vec<PathBuf>,
    /// Where to look for the login to the output, in order.
    pub push_logins: Vec<PathBuf>,
    /// A fault counts only once a registry is asked.
    pub rules: Result<Rules>,
    /// What `certs.d` has for each registry. A fault counts only once that registry is asked.
    pub routes: Vec<(Host, Result<Arc<Route>>)>,
    pub signing: Signing,
    pub cache: Option<LayerCache>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// With the output's login, but nothing is written.
    DryRun,
    Write,
}

struct BasePlace {
    location: Location,
    insecure: bool,
    is_mirror: bool,
}

pub struct Stores {
    pub client: Rc<Client>,
    pub base_reader: BaseReader,
    settings: StoreSettings,
    transfers: Rc<Transfers>,
    endpoints: RefCell<HashMap<Host, Rc<Endpoint>>>,
    layouts: RefCell<HashMap<PathBuf, Rc<Layout>>>,
    base_stores: RefCell<HashMap<Location, Rc<Store>>>,
    /// Each base is resolved once, so a fleet moves to one digest.
    bases: Memo<(ImageName, Option<Digest>, Platforms), Rc<ResolvedBase>>,
    base_digests: RefCell<HashMap<ImageName, Digest>>,
    /// The bases that a promotion has asked for in vain.
    pub out_of_reach: RefCell<HashSet<Location>>,
    /// What a base tag stood for, and when. The key has the base digests that were known of before the question.
    base_tags: Memo<(ImageName, BTreeSet<String>), (Instant, Option<Digest>)>,
    base_tag_lists: Memo<Location, Rc<[String]>>,
}

impl Stores {
    pub fn new(mut settings: StoreSettings) -> Self {
        let client = Rc::new(Client::new(&settings.http));
        Self {
            client,
            base_reader: BaseReader::new(),
            transfers: Rc::new(Transfers::new(settings.cache.take())),
            settings,
            endpoints: RefCell::default(),
            layouts: RefCell::default(),
            base_stores: RefCell::default(),
            bases: Memo::default(),
            base_digests: RefCell::default(),
            out_of_reach: RefCell::default(),
            base_tags: Memo::default(),
            base_tag_lists: Memo::default(),
        }
    }

    pub fn signing(&self) -> &Signing {
        &self.settings.signing
    }

    /// The store that images are published to.
    pub fn open(&self, location: &Location, access: Access) -> Result<Store> {
        self.open_for(location, if access == Access::Write { SessionPurpose::Push } else { SessionPurpose::Pull })
    }

    /// The repositories whose names start with `path`, sorted.
    pub async fn repositories(&self, host: &Host, path: &str) -> Result<Vec<Location>> {
        let location = Location::Registry { host: host.clone(), name: path.trim_end_matches('/').to_owned() };
        let store = self.open_for(&location, SessionPurpose::Catalog)?;
        let Backend::Registry(registry) = &store.backend else { return Ok(Vec::new()) };
        let without = format!("Name each repository as {host}/{path}NAME:*, which needs no catalog");
        let mut names = match registry.catalog().await {
            Ok(names) => names.ok_or_else(|| input!("{host} has no catalog. {without}."))?,
            Err(error) if error.exit_status() == 2 => {
                return Err(input!(
                    "{host} refuses its catalog, as many do to all but administrators. {without}. The answer: {error}"
                ));
            }
            Err(error) => return Err(error.context(format_args!("cannot read the catalog of {host}"))),
        };
        names.retain(|name| name.starts_with(path));
        names.sort();
        names.dedup();
        let located = |name: String| {
            Location::in_registry(host, &name)
                .map_err(|error| input!("the catalog of {host} is faulty: {error} {without}."))
        };
        names.into_iter().map(located).collect()
    }

    fn open_for(&self, location: &Location, purpose: SessionPurpose) -> Result<Store> {
        let repository = location.to_string();
        let rule = self.rule(location, &repository)?.map(|(rule, _)| rule);
        if rule.is_some_and(|rule| rule.blocked) {
            return Err(blocked(location));
        }
        let insecure = rule.is_some_and(|rule| rule.insecure);
        self.store(location, SessionSettings { insecure, purpose, login_files: self.settings.push_logins.clone() })
    }

    fn store(&self, location: &Location, settings: SessionSettings) -> Result<Store> {
        let (dry, mut staging) = (settings.purpose != SessionPurpose::Push, None);
        let backend = match location {
            Location::Registry { host, name } => {
                let route = self.settings.routes.iter().find(|(known, _)| known.is_same(host));
                let route = route.map(|(_, route)| route.clone()).transpose()?;
                let mut endpoints = self.endpoints.borrow_mut();
                let endpoint = Rc::clone(endpoints.entry(host.clone()).or_insert_with(|| Endpoint::new(route).into()));
                Backend::Registry(Rc::new(Registry::new(Session::new(
                    Rc::clone(&self.client),
                    endpoint,
                    host.clone(),
                    name.clone(),
                    settings,
                ))))
            }
            Location::Layout(root) => {
                let mut layouts = self.layouts.borrow_mut();
                Backend::Layout(Rc::clone(layouts.entry(root.clone()).or_insert_with(|| Rc::new(Layout::new(root)))))
            }
            Location::Archive(_) | Location::Engine { .. } => {
                let directory = staging.insert(Rc::new(tempfile::tempdir().map_err(unwritable)?));
                Backend::Layout(Rc::new(Layout::new(directory.path())))
            }
        };
        Ok(Store { staging, ..Store::new(location.clone(), backend, dry, Rc::clone(&self.transfers)) })
    }

    /// The rule of `registries.conf` for a repository, and what follows its prefix.
    fn rule<'a>(&self, location: &Location, repository: &'a str) -> Result<Option<(&Rule, &'a str)>> {
        match (&self.settings.rules, location.host()) {
            (_, None) => Ok(None),
            (rules, Some(_)) => Ok(rules.as_ref().map_err(Clone::clone)?.find(repository)),
        }
    }

    /// Where a base can be pulled from, in order. Its own registry is the last, unless that is blocked.
    fn places(&self, name: &ImageName) -> Result<Vec<BasePlace>> {
        let repository = name.location.to_string();
        let own = |location, insecure| BasePlace { location, insecure, is_mirror: false };
        let Some((rule, rest)) = self.rule(&name.location, &repository)? else {
            return Ok(vec![own(name.location.clone(), false)]);
        };
        let at = |prefix: &str| {
            let moved = ImageName::parse(&format!("{prefix}{rest}"), || Err(input!("it has no host. Add one.")));
            moved
                .map(|it| it.location)
                .map_err(|it| it.context(format_args!("a location for {} in registries.conf", rule.prefix)))
        };
        let mut places = Vec::new();
        for mirror in rule.mirrors.iter().filter(|it| if name.digest.is_some() { it.for_digests } else { it.for_tags })
        {
            places.push(BasePlace { location: at(&mirror.location)?, insecure: mirror.insecure, is_mirror: true });
        }
        if !rule.blocked {
            let location = if rule.location.is_empty() { name.location.clone() } else { at(&rule.location)? };
            places.push(own(location, rule.insecure));
        }
        Ok(places)
    }

    fn base_store(&self, BasePlace { location, insecure, .. }: &BasePlace) -> Result<Rc<Store>> {
        if let Some(known) = self.base_stores.borrow().get(location) {
            return Ok(Rc::clone(known));
        }
        let login_files = self.settings.pull_logins.clone();
        let settings = SessionSettings { insecure: *insecure, purpose: SessionPurpose::Base, login_files };
        let store = Rc::new(self.store(location, settings)?);
        self.base_stores.borrow_mut().insert(location.clone(), Rc::clone(&store));
        Ok(store)
    }

    /// Asks each place that a base can be pulled from, until one has it.
    async fn look_up_base<T>(
        &self,
        name: &ImageName,
        ask: impl AsyncFn(&Store) -> Result<Option<T>>,
    ) -> Result<Option<(BasePlace, T)>> {
        for place in self.places(name)? {
            let found = async { ask(&*self.base_store(&place)?).await }.await;
            match found {
                Ok(None) if place.is_mirror => {}
                Err(error) if place.is_mirror => step!("Passing over the mirror {}: {error}", place.location),
                found => return Ok(found?.map(|found| (place, found))),
            }
        }
        Err(blocked(&name.location).context("no mirror has it"))
    }

    /// What a base's name stands for at this moment. Asking counts as no pull.
    pub async fn digest_of_base(&self, name: &ImageName) -> Result<Option<Digest>> {
        Ok(self.look_up_base(name, async |store| store.digest_of(name).await).await?.map(|(_, digest)| digest))
    }

    /// What a base tag stands for now. An image on a base outside `met` may show that it has moved, so that asks anew.
    pub async fn base_tag(&self, name: &ImageName, met: BTreeSet<String>) -> Result<Option<Digest>> {
        self.base_tags.forget(|(asked, _)| asked.elapsed() > LOOK_STANDS);
        let ask = async || Ok((Instant::now(), self.digest_of_base(name).await?));
        Ok(self.base_tags.get((name.clone(), met), ask).await?.1)
    }

    /// The tags of a base's repository, listed once in a run.
    pub async fn tags_beside(&self, ResolvedBase { store, .. }: &ResolvedBase) -> Result<Rc<[String]>> {
        self.base_tag_lists.get(store.location.clone(), async || store.tags().await).await
    }

    pub async fn base(&self, name: &ImageName, platforms: &Platforms) -> Result<Rc<ResolvedBase>> {
        let earlier = self.base_digests.borrow().get(name).cloned();
        let found = self.base_at(name, earlier, platforms).await?;
        self.base_digests.borrow_mut().insert(name.clone(), found.base.digest.clone());
        Ok(found)
    }

    /// With a `digest`, the base that the name once stood for. Images on it follow the name all the same.
    pub async fn base_at(
        &self,
        name: &ImageName,
        digest: Option<Digest>,
        platforms: &Platforms,
    ) -> Result<Rc<ResolvedBase>> {
        let exact = |digest: Option<Digest>| ImageName { digest: digest.or(name.digest.clone()), ..name.clone() };
        let resolve = async || {
            let wanted = exact(digest.clone());
            let found = self.look_up_base(&wanted, async |store| store.resolve(&wanted).await).await?;
            let (place, top) = found.ok_or_else(|| {
                input!("it was not found. Check its name and tag, or build or rebase --from another.")
            })?;
            let (store, digest) = (self.base_store(&place)?, top.digest.clone());
            let (base, ()) =
                tokio::try_join!(store.base(name, top, platforms), self.signing().check_base(&store, &digest))?;
            let mirror = if place.is_mirror { format!(" in the mirror {}", place.location) } else { String::new() };
            step!("Base {name} is version {} ({}){mirror}", base.recorded().version, base.digest);
            Ok(Rc::new(ResolvedBase { base, store, is_mirrored: place.is_mirror }))
        };
        let key = |digest| (name.clone(), digest, platforms.clone());
        let found = self.bases.get(key(digest.clone()), resolve).await;
        let found = found.map_err(|it| it.context(format_args!("cannot use the base {}", exact(digest.clone()))))?;
        self.bases.set(key(Some(found.base.digest.clone())), Rc::clone(&found));
        Ok(found)
    }

    /// Keeps each base tag at the digest that it had for `earlier`, so that a later group gets the base that a canary tried.
    pub fn take_bases_of(&self, earlier: &Self) {
        self.base_digests.borrow_mut().clone_from(&earlier.base_digests.borrow());
    }
}

fn blocked(location: &Location) -> Error {
    input!("{location} is blocked by registries.conf. Use another registry, or ask whoever keeps that file.")
}
