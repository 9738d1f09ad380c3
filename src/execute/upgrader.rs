//! Puts new jars into the layers of an image that is in a store. What many images share is read and made once.

use std::sync::Arc;

use futures_util::future::try_join_all;
use tokio::sync::Semaphore;

use crate::image::layer::{self, Layer, LayerSpec};
use crate::image::record::{BundleFacts, PlatformFacts, Upgrade};
use crate::image::{Descriptor, Record, RecordedLayer};
use crate::plan::upgrade::{Classes, NewJar, Swap, Target, check_links, note_needs, swap_in};
use crate::plan::{APPLICATION, ImagePlan, PlannedLayer};
use crate::store::Store;
use crate::support::digest::Digest;
use crate::support::error::{Result, failed, input};
use crate::support::shared::Memo;
use crate::support::spool::Span;
use crate::support::threads;

/// Each holds the classes of one image in memory.
const IMAGES_AT_ONCE: usize = 4;
/// Beyond these, what has been read or made is forgotten. The second counts temporary files.
const KEPT_CLASSES_BYTES: usize = 128 * 1024 * 1024;
const KEPT_FILES: usize = 64;

/// Each new jar's, after its path.
type Checksums = Vec<(String, String)>;

pub struct Upgrader {
    turns: Semaphore,
    classes: Memo<Digest, Arc<Vec<Classes>>>,
    /// By the old layer, and the checksums of its new jars.
    made: Memo<(Digest, Checksums), (RecordedLayer, Span)>,
    /// By their checksums.
    stored_jars: Memo<String, Arc<NewJar>>,
}

impl Default for Upgrader {
    fn default() -> Self {
        let (classes, made, stored_jars) = Default::default();
        Self { turns: Semaphore::new(IMAGES_AT_ONCE), classes, made, stored_jars }
    }
}

impl Upgrader {
    /// Gives the plan's layers the jars that its record names, where those differ from the `old` image's. `given` are
    /// the user's jars, and `platforms` are the new base's.
    pub async fn apply(
        &self,
        store: &Store,
        (old, plan): (&Record, &mut ImagePlan),
        given: &[Arc<NewJar>],
        platforms: Vec<PlatformFacts>,
    ) -> Result<Vec<Swap>> {
        let swaps = self.swaps(store, old, plan, given).await?;
        let own = Vec::from_iter(old.layers.iter().filter(|layer| layer.from_bundle));
        let turn = self.turns.acquire().await;
        let classes = try_join_all(own.iter().map(|layer| self.classes_of(store, layer))).await?;
        let holder = |path: &str| classes.iter().rposition(|all| all.iter().any(|jar| jar.path == path));
        let holders = swaps.iter().map(|(path, _)| {
            holder(path)
                .map(|place| own[place])
                .ok_or_else(|| input!("its layers have no jar at {path}. Build it again."))
        });
        let holders = holders.collect::<Result<Vec<_>>>()?;
        // With every upgrade undone, the image is as it was released.
        if !plan.build.upgrades.is_empty() {
            let (swaps, order) = (swaps.clone(), class_path(old));
            threads::compute(move || {
                let mut jars = Vec::from_iter(classes.iter().flat_map(|all| all.iter()));
                jars.sort_by_cached_key(|jar| {
                    (jar.path != "/", order.iter().position(|it| *it == jar.path).unwrap_or(usize::MAX))
                });
                check_links(&jars, &Vec::from_iter(swaps.iter().map(|(path, jar)| (&**path, &jar.classes))), &platforms)
            })
            .await?;
        }
        drop(turn);

        for planned in &mut plan.layers {
            let PlannedLayer::Recorded(layer) = &*planned else { continue };
            let inside = swaps.iter().zip(&holders).filter(|(_, holder)| holder.digest == layer.digest);
            let inside = Vec::from_iter(inside.map(|(swap, _)| swap.clone()));
            for jar in plan.build.upgrades.jars.iter_mut().filter(|jar| inside.iter().any(|it| it.0 == jar.path)) {
                jar.replaced.layer.get_or_insert(layer.blob());
            }
            if !inside.is_empty() {
                let (made, bytes) = self.rewritten(store, layer, inside).await?;
                *planned = PlannedLayer::Made(RecordedLayer { name: layer.name.clone(), ..made }, bytes);
            }
        }
        note_needs(plan, &swaps);
        Ok(swaps)
    }

    async fn swaps(&self, store: &Store, old: &Record, plan: &ImagePlan, given: &[Arc<NewJar>]) -> Result<Vec<Swap>> {
        let (before, after, mut swaps) = (&old.upgrades, &plan.build.upgrades, Vec::new());
        for jar in after.jars.iter().filter(|jar| before.at(&jar.path).is_none_or(|it| it.sha256 != jar.sha256)) {
            let found = given.iter().find(|it| it.target.sha256 == jar.sha256);
            swaps.extend(found.map(|found| (jar.path.clone(), Arc::clone(found))));
        }
        for jar in before.jars.iter().filter(|jar| after.at(&jar.path).is_none()) {
            let replaced = (&jar.replaced.version, &jar.replaced.sha256);
            let found = self.stored_jar(store, jar, replaced, jar.replaced.layer.clone()).await?.ok_or_else(|| {
                let (artifact, version) = (&jar.artifact, &jar.replaced.version);
                input!(
                    "the repository no longer has its {artifact} {version}. Run its build again, with --drop upgrades."
                )
            })?;
            swaps.push((jar.path.clone(), found));
        }
        Ok(swaps)
    }

    /// The jar that an upgrade has put in an image. `likely` is the name of the layer to look in first.
    pub async fn jar_of(&self, store: &Store, image: &Record, jar: &Upgrade, likely: &str) -> Result<Arc<NewJar>> {
        let mut layers = Vec::from_iter(image.layers.iter().filter(|layer| layer.from_bundle));
        layers.sort_by_key(|layer| layer.name != likely);
        let layers = layers.into_iter().map(RecordedLayer::blob);
        self.stored_jar(store, jar, (&jar.version, &jar.sha256), layers).await?.ok_or_else(|| {
            let (name, artifact) = (&image.aurora_version, &jar.artifact);
            input!("{name} has lost its upgraded {artifact}. Build with --drop upgrades, and upgrade it again.")
        })
    }

    async fn stored_jar(
        &self,
        store: &Store,
        Upgrade { path, group, artifact, .. }: &Upgrade,
        (version, sha256): (&String, &String),
        layers: impl IntoIterator<Item = Descriptor>,
    ) -> Result<Option<Arc<NewJar>>> {
        if let Some(known) = self.stored_jars.known(sha256) {
            return Ok(Some(known));
        }
        for blob in layers {
            let Some(file) = store.layer(&blob, true).await? else { continue };
            let [artifact, version, classifier] = [artifact, version, ""].map(str::to_owned);
            let (path, target) =
                (path.clone(), Target { group: group.clone(), artifact, version, classifier, sha256: sha256.clone() });
            let found = threads::compute(move || {
                let (spec, name) = (layer::read("", &file)?, format!("{}-{}.jar", target.artifact, target.version));
                let content = spec.nodes.get(&path[1..]).and_then(|node| node.content());
                content.map(|content| NewJar::read(&name, content.clone(), Some(target))).transpose()
            });
            if let Some(found) = found.await?.filter(|found| found.target.sha256 == *sha256).map(Arc::new) {
                self.stored_jars.forget_beyond(KEPT_FILES, |_| 1);
                self.stored_jars.set(sha256.clone(), Arc::clone(&found));
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    async fn classes_of(&self, store: &Store, layer: &RecordedLayer) -> Result<Arc<Vec<Classes>>> {
        let read = async || {
            self.classes.forget_beyond(KEPT_CLASSES_BYTES, |all| all.iter().map(Classes::weight).sum());
            with_files(store, layer, |spec| Classes::of_layer(&spec).map(Arc::new)).await
        };
        self.classes.get(layer.digest.clone(), read).await
    }

    async fn rewritten(&self, store: &Store, old: &RecordedLayer, swaps: Vec<Swap>) -> Result<(RecordedLayer, Span)> {
        let jars = swaps.iter().map(|(path, jar)| (path.clone(), jar.target.sha256.clone())).collect();
        let make = async || {
            self.made.forget_beyond(KEPT_FILES, |_| 1);
            let (fingerprint, Layer { bytes, digest, diff_id }) = with_files(store, old, move |mut spec| {
                swap_in(&mut spec, &swaps);
                Ok((spec.fingerprint()?, layer::write(&spec)?))
            })
            .await?;
            Ok((RecordedLayer { fingerprint, digest, size: bytes.size(), diff_id, ..old.clone() }, bytes))
        };
        self.made.get((old.digest.clone(), jars), make).await
    }
}

async fn with_files<T: Send + 'static>(
    store: &Store,
    layer: &RecordedLayer,
    work: impl FnOnce(LayerSpec) -> Result<T> + Send + 'static,
) -> Result<T> {
    let file = store.layer(&layer.blob(), true).await?;
    let (file, name) =
        (file.ok_or_else(|| failed!("it has lost some of its layers. Build it again."))?, layer.name.clone());
    threads::compute(move || work(layer::read(&name, &file)?)).await
}

/// With the paths that it has in the image.
fn class_path(record: &Record) -> Vec<String> {
    let Some(BundleFacts::Java(facts)) = record.facts() else { return Vec::new() };
    facts
        .class_path
        .iter()
        .map(|path| if path.starts_with('/') { path.clone() } else { format!("{APPLICATION}/{path}") })
        .collect()
}
