//! Gives an image its class-data archive: an earlier image's if the JVM and the jars are the same, else a new one.

mod dump;
mod jvm;
mod linked_jars;
mod rootfs;
mod selection;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use tokio::sync::{Mutex, OnceCell};

use super::layers::{LayerWriter, StoredLayer};
use super::options::Options;
use crate::image::record::{CDS_FORMAT, CDS_LAYER, CDS_START_LAYER, RecordedCds};
use crate::image::{Base, Descriptor, Image, Platform, Record, RecordedBuild, RecordedLayer, layer};
use crate::plan::cds::{self, JvmIdentity, Recipe};
use crate::plan::{ImagePlan, PlannedLayer, holds_released_libraries};
use crate::store::{ResolvedBase, Store, Stores};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Result, failed, input};
use crate::support::log::{step, warning};
use crate::support::spool::Span;
use crate::support::threads;
use dump::Source;
use jvm::Jvm;
use rootfs::{Rootfs, WithoutSandbox};
use selection::Selection;

/// The layers, and their part of the record.
type Archived = (Vec<StoredLayer>, RecordedCds);

pub struct Archiver {
    without_sandbox: WithoutSandbox,
    is_reproducible: bool,
    /// How to do without an archive.
    last_resort: &'static str,
    /// One image is unpacked at a time, since each takes much disk and memory.
    turn: Mutex<()>,
    /// By the base and the places where it was looked for.
    jvms: RefCell<HashMap<(Digest, Vec<String>), JvmIdentity>>,
}

impl Archiver {
    pub fn new(stores: &Stores, options: &Options, last_resort: &'static str) -> Self {
        let without_sandbox = match (stores.signing().key.is_some(), options.allows_no_sandbox) {
            (true, _) => WithoutSandbox::ExposesKey,
            (false, true) => WithoutSandbox::Allowed,
            (false, false) => WithoutSandbox::Refused,
        };
        Self {
            without_sandbox,
            is_reproducible: options.is_reproducible,
            last_resort,
            turn: Mutex::default(),
            jvms: RefCell::default(),
        }
    }

    /// Refuses what can be refused before any layer is made.
    pub fn check(&self, build: &RecordedBuild, base: &Base) -> Result<()> {
        if !build.settings.cds {
            return Ok(());
        }
        only_image(base)
            .and_then(|image| Recipe::of(build, &image.config, self.is_reproducible))
            .map(drop)
            .map_err(|it| self.refusal(it))
    }

    /// `None` unless the settings ask for an archive. `own` are the plan's layers, and `earlier`
    /// is the record of the image whose layers the writer reuses.
    pub(super) async fn layer(
        &self,
        plan: &ImagePlan,
        own: &[RecordedLayer],
        base: &ResolvedBase,
        earlier: (&LayerWriter<'_>, Option<&Record>),
    ) -> Result<Option<Archived>> {
        if !plan.build.settings.cds {
            return Ok(None);
        }
        Box::pin(self.archive(plan, own, base, earlier)).await.map(Some).map_err(|it| self.refusal(it))
    }

    fn refusal(&self, error: Error) -> Error {
        let message = format!("no class-data archive can be made: {}", error.message.trim_end_matches('.'));
        Error { message: format!("{message}, or {}.", self.last_resort), ..error }
    }

    async fn archive(
        &self,
        plan @ ImagePlan { build, .. }: &ImagePlan,
        own: &[RecordedLayer],
        base: &ResolvedBase,
        (writer, earlier): (&LayerWriter<'_>, Option<&Record>),
    ) -> Result<Archived> {
        let image = only_image(&base.base)?;
        let recipe = Recipe::of(build, &image.config, self.is_reproducible)?;
        if let Some(obstacle) = recipe.obstacle() {
            warning!("the jars after {obstacle} on the class path cannot be archived. Put it last.");
        }
        let noted = |(jvm, java): JvmIdentity| {
            let (base, linked) = (base.base.digest.clone(), recipe.links_with(java));
            RecordedCds { format: CDS_FORMAT, base, jvm, java, linked }
        };
        let reused = async |jvm: Option<JvmIdentity>| -> Result<_> {
            let Some(jvm) = jvm else { return Ok(None) };
            Ok(same_layers(writer, &recipe.fingerprint(&jvm, own)).await?.map(|layers| (layers, noted(jvm))))
        };

        let key = (image.manifest.digest.clone(), recipe.programs.clone());
        let is_alike = earlier.is_some_and(|it| it.platforms == build.platforms && it.launch == build.launch);
        let recorded = earlier.and_then(|it| it.cds.as_ref()).filter(|cds| is_alike && cds.base == base.base.digest);
        // Format 1 does not say which Java it is.
        let recorded = recorded.filter(|cds| cds.java > 0 || !recipe.links_with(cds::FIRST_WITH_AOT));
        let known =
            || recorded.map(|cds| (cds.jvm.clone(), cds.java)).or_else(|| self.jvms.borrow().get(&key).cloned());
        if let Some(done) = reused(known()).await? {
            return Ok(done);
        }
        let (_turn, unpacked) = (self.turn.lock().await, OnceCell::new());
        let unpack = || unpack_base(base, image, &recipe);
        // Another image may have looked at this base meanwhile.
        let jvm = match known() {
            Some(jvm) => jvm,
            None => unpacked.get_or_try_init(unpack).await?.1.identity(),
        };
        self.jvms.borrow_mut().insert(key.clone(), jvm.clone());
        if let Some(done) = reused(Some(jvm.clone())).await? {
            return Ok(done);
        }

        let inputs = inputs(writer.target, plan, own, &recipe).await?;
        let source = match &recipe.training {
            Some(training) => Source::Run(training),
            None => Source::Classes(Selection::of(&recipe, &inputs).await?),
        };
        // An archive's own bytes may differ from one dump to the next.
        let (mut fingerprint, mut start) = (recipe.fingerprint(&jvm, own), None);
        let front = if let Source::Classes(selection) = &source { selection.front.as_ref() } else { None };
        if let Some((front, libraries)) = front {
            let whole = std::mem::replace(&mut fingerprint, recipe.fingerprint_of_libraries(&jvm, libraries));
            start = Some(writer.put_as(whole, front.layer()).await?);
            if let Some(archive) = writer.reuse(&fingerprint).await? {
                step!("The JVM and the libraries are the same, so the class-data archive is kept");
                return Ok(([archive].into_iter().chain(start).collect(), noted(jvm)));
            }
        }

        let (mut rootfs, java) = match unpacked.into_inner() {
            Some(done) => done,
            None => unpack().await?,
        };
        let front = front.map(|(front, _)| layer::write(&front.layer())).transpose()?;
        for layer in inputs.into_iter().map(|(_, layer)| layer).chain(front.map(|it| it.bytes)) {
            rootfs.unpack(layer).await?;
        }
        let archive = dump::dump((&rootfs, &java), &recipe, &source, self.without_sandbox).await?;
        let archive = writer.put_as(fingerprint, cds::layer(archive)).await?;
        Ok(([archive].into_iter().chain(start).collect(), noted(jvm)))
    }
}

/// The earlier image's archive, and the layer that starts from it if it has one. The last of them has the `fingerprint`.
async fn same_layers(writer: &LayerWriter<'_>, fingerprint: &Digest) -> Result<Option<Vec<StoredLayer>>> {
    if writer.earlier.iter().all(|layer| layer.fingerprint != *fingerprint) {
        return Ok(None);
    }
    let layers = writer.earlier.iter().filter(|layer| [CDS_LAYER, CDS_START_LAYER].contains(&&*layer.name));
    let layers = try_join_all(layers.map(|layer| writer.reuse(&layer.fingerprint))).await?;
    Ok(Option::from_iter(layers)
        .inspect(|_| step!("The JVM and the jars are the same, so the class-data archive is kept")))
}

async fn unpack_base(
    ResolvedBase { base, store, .. }: &ResolvedBase,
    image: &Image,
    recipe: &Recipe,
) -> Result<(Rootfs, Jvm)> {
    check_runs_here(&base.images[0].0)?;
    let mut rootfs = Rootfs::new()?;
    step!("Unpacking {} for its JVM", base.name);
    for layer in &image.layers {
        let unpacked = rootfs.unpack(download(store, layer, true).await?).await;
        unpacked.map_err(|error| error.context(format_args!("the base's layer {}", layer.digest().short())))?;
    }
    let (root, programs) = (rootfs.root.clone(), recipe.programs.clone());
    Ok((rootfs, threads::compute(move || Jvm::find(&root, &programs)).await?))
}

/// The layers that the JVM must see, each with whether it holds released libraries. A run may read any of the image's files.
async fn inputs(target: &Store, plan: &ImagePlan, own: &[RecordedLayer], recipe: &Recipe) -> Result<Vec<(bool, Span)>> {
    let mut all = Vec::new();
    for (layer, planned) in
        own.iter().zip(&plan.layers).filter(|(it, _)| cds::is_input(it) || recipe.training.is_some())
    {
        all.push((holds_released_libraries(&layer.name), own_layer(target, layer, planned).await?));
    }
    Ok(all)
}

async fn own_layer(target: &Store, recorded: &RecordedLayer, planned: &PlannedLayer) -> Result<Span> {
    match (planned, planned.spec().map(Arc::clone)) {
        (PlannedLayer::Made(_, bytes), _) => Ok(bytes.clone()),
        (_, Some(spec)) => threads::compute(move || Ok(layer::write(&spec)?.bytes)).await,
        _ => download(target, &recorded.blob(), false).await,
    }
}

async fn download(store: &Store, layer: &Descriptor, keep: bool) -> Result<Span> {
    let file = store.layer(layer, keep).await?;
    file.ok_or_else(|| failed!("{} lacks the layer {}. Push its image again", store.location, layer.digest()))
}

/// An image's own layers are shared by its platforms, and an archive fits one.
fn only_image(base: &Base) -> Result<&Image> {
    match &base.images[..] {
        [(_, image)] => Ok(image),
        _ => Err(input!("it fits one platform, and the image has {}. Build for one", base.platforms().join(" and "))),
    }
}

fn check_runs_here(platform: &Platform) -> Result<()> {
    use std::env::consts::{ARCH, OS};
    let architecture = if ARCH == "powerpc64" { "ppc64le" } else { ARCH };
    let here = Platform { os: OS.to_owned(), architecture: architecture.to_owned(), variant: None }.normalized();
    let wanted = platform.normalized();
    if OS != "linux" || (&wanted.os, &wanted.architecture) != (&here.os, &here.architecture) {
        return Err(input!(
            "the base's JVM must run here, but it is for {wanted} and this is {here}. Use such a machine"
        ));
    }
    Ok(())
}
