//! Lists the libraries of one image: by its SBOM where that is complete, else by its layers, and those of its base.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::Semaphore;

use crate::image::record::{BundleFacts, Upgrades};
use crate::image::{Descriptor, Published, Record};
use crate::plan::libraries::{Gap, ImageLibraries, Inventory, LayerOf, Library};
use crate::plan::sbom;
use crate::store::Store;
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, failed, input};
use crate::support::log::detail;
use crate::support::shared::Memo;
use crate::support::{limits, threads};

/// Each is a layer in a temporary file, or an SBOM in memory.
const READINGS_AT_ONCE: usize = 4;

/// Reads each layer and each SBOM once, however many images share it.
pub struct Finder {
    /// The simple name of a class to look out for.
    class: Option<String>,
    /// The run will want the layers again.
    keeps_layers: bool,
    turns: Semaphore,
    layers: Memo<(Digest, LayerOf), Rc<Inventory>>,
    /// `None` for one that is not complete.
    sboms: Memo<Digest, Option<Rc<Inventory>>>,
    held: RefCell<HashSet<Arc<Library>>>,
}

impl Finder {
    pub fn new(class: Option<&str>) -> Self {
        let (class, turns) = (class.map(str::to_owned), Semaphore::new(READINGS_AT_ONCE));
        let (layers, sboms, held) = Default::default();
        Self { class, keeps_layers: false, turns, layers, sboms, held }
    }

    pub fn keeping_layers() -> Self {
        Self { keeps_layers: true, ..Self::new(None) }
    }

    /// Every platform. A part that cannot be read becomes a gap, so that what the others hold is still told.
    pub async fn search(&self, store: &Store, image: &Published) -> Result<ImageLibraries> {
        let Some(entries) = image.platform_entries()? else { return self.search_platform(store, image).await };
        if entries.len() > limits::PLATFORMS {
            return Err(input!("it has more than the limit of {} platforms", limits::PLATFORMS));
        }
        let mut all = ImageLibraries::default();
        for entry in &entries {
            match async { self.search_platform(store, &*store.platform_image(entry).await?).await }.await {
                Ok(found) => all.join(&found),
                Err(error) => all
                    .application
                    .gaps
                    .push(Gap { path: format!("manifest {}", entry.digest()), reason: error.message }),
            }
        }
        Ok(all)
    }

    async fn search_platform(&self, store: &Store, image: &Published) -> Result<ImageLibraries> {
        let (application, base) =
            tokio::join!(self.in_application(store, image), self.in_base(store, image.base_layers()));
        Ok(ImageLibraries::new(application?, base))
    }

    /// All platforms share these.
    pub async fn in_application(&self, store: &Store, image: &Published) -> Result<Inventory> {
        let record = image.require_record()?;
        Ok(match self.in_sbom(store, record).await {
            Some(listed) => (*listed).clone(),
            None => self.in_layers(store, image.bundle_layers(), LayerOf::Application).await.settled(&record.upgrades),
        })
    }

    pub async fn in_base(&self, store: &Store, layers: &[Descriptor]) -> Inventory {
        self.in_layers(store, layers.iter(), LayerOf::Base).await.settled(&Upgrades::default())
    }

    /// Only the SBOM that the record notes counts: the image's digest vouches for it, while anyone may attach another.
    async fn in_sbom(&self, store: &Store, record: &Record) -> Option<Rc<Inventory>> {
        // An SBOM lists no classes. It describes a whole bundle, of which a Doozer image holds a part, under other names.
        if self.class.is_some() || matches!(record.facts()?, BundleFacts::Doozer(_)) {
            return None;
        }
        let document = record.sbom()?;
        let read = async || {
            let _turn = self.turns.acquire().await;
            let bytes = store.small_blob(&document, limits::SBOM_BYTES).await?.ok_or_else(|| failed!("it is lost"))?;
            let listed = threads::compute(move || Ok(sbom::complete_list(&bytes))).await?;
            Ok(listed.map(|libraries| self.hold(Inventory::new(libraries, Vec::new(), Default::default()))))
        };
        let listed = self.sboms.get(document.digest().clone(), read).await;
        listed.inspect_err(|error| detail!("Passing over the SBOM {}: {error}", document.digest().short())).ok()?
    }

    async fn in_layers(&self, store: &Store, layers: impl Iterator<Item = &Descriptor>, owner: LayerOf) -> Inventory {
        let mut all = Inventory::default();
        for (layer, found) in join_all(layers.map(async |it| (it, self.in_layer(store, it, owner).await))).await {
            match found {
                Ok(found) => all.add(&found),
                Err(error) => all.gaps.push(Gap { path: format!("layer {}", layer.digest()), reason: error.message }),
            }
        }
        all
    }

    async fn in_layer(&self, store: &Store, layer: &Descriptor, owner: LayerOf) -> Result<Rc<Inventory>> {
        let read = async || {
            let _turn = self.turns.acquire().await;
            let (name, class) = (format!("layer {}", layer.digest()), self.class.clone());
            detail!("Reading {name}");
            let file = store.layer(layer, self.keeps_layers).await?;
            let file = file.ok_or_else(|| failed!("it is no longer in the repository. Build the image again."))?;
            let found = threads::compute(move || Inventory::of_layer(&name, file.reader(), owner, class.as_deref()));
            Ok(self.hold(found.await?))
        };
        self.layers.get((layer.digest().clone(), owner), read).await
    }

    /// Images share most of their libraries, so each is in memory once.
    fn hold(&self, mut found: Inventory) -> Rc<Inventory> {
        let mut held = self.held.borrow_mut();
        for library in &mut found.libraries {
            match held.get(library) {
                Some(same) => *library = Arc::clone(same),
                None => drop(held.insert(Arc::clone(library))),
            }
        }
        found.libraries.shrink_to_fit();
        Rc::new(found)
    }
}
