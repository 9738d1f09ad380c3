//! Gives an image its class-data archive: an earlier image's if the JVM and the jars are the same, else a new one.

mod base_jars;
mod dump;
mod jvm;
mod rootfs;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::layers::{LayerWriter, StoredLayer};
use super::options::Options;
use crate::image::record::{CDS_FORMAT, RecordedCds};
use crate::image::{Base, Descriptor, Family, Image, Platform, Record, RecordedBuild, RecordedLayer, layer};
use crate::plan::cds::{self, Recipe};
use crate::plan::{ImagePlan, PlannedLayer};
use crate::store::{ResolvedBase, Store, Stores};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Result, failed, input};
use crate::support::log::{step, warning};
use crate::support::spool::Span;
use crate::support::threads;
use jvm::Jvm;
use rootfs::{Rootfs, WithoutSandbox};

pub struct Archiver {
    without_sandbox: WithoutSandbox,
    /// How to do without an archive.
    last_resort: &'static str,
    /// One image is unpacked at a time, since each takes much disk and memory.
    turn: Mutex<()>,
    /// The fingerprint of the JVM, by the base and the places where it was looked for.
    jvms: RefCell<HashMap<(Digest, Vec<String>), Digest>>,
}

impl Archiver {
    pub fn new(stores: &Stores, options: &Options, last_resort: &'static str) -> Self {
        let without_sandbox = match (stores.signing().key.is_some(), options.allows_no_sandbox) {
            (true, _) => WithoutSandbox::ExposesKey,
            (false, true) => WithoutSandbox::Allowed,
            (false, false) => WithoutSandbox::Refused,
        };
        Self { without_sandbox, last_resort, turn: Mutex::default(), jvms: RefCell::default() }
    }

    /// Refuses what can be refused before any layer is made.
    pub fn check(&self, build: &RecordedBuild, base: &Base) -> Result<()> {
        if !build.settings.cds {
            return Ok(());
        }
        only_image(base).and_then(|image| Recipe::of(build, &image.config)).map(drop).map_err(|it| self.refusal(it))
    }

    /// The layer and its part of the record, if the settings ask for one. `own` are the plan's layers, and `earlier`
    /// is the record of the image whose layers the writer reuses.
    pub(super) async fn layer(
        &self,
        plan: &ImagePlan,
        own: &[RecordedLayer],
        base: &ResolvedBase,
        earlier: (&LayerWriter<'_>, Option<&Record>),
    ) -> Result<Option<(StoredLayer, RecordedCds)>> {
        if !plan.build.settings.cds {
            return Ok(None);
        }
        let (jvm, layer) = Box::pin(self.archive(plan, own, base, earlier)).await.map_err(|it| self.refusal(it))?;
        Ok(Some((layer, RecordedCds { format: CDS_FORMAT, base: base.base.digest.clone(), jvm })))
    }

    fn refusal(&self, error: Error) -> Error {
        let message = format!("no class-data archive can be made: {}", error.message.trim_end_matches('.'));
        Error { message: format!("{message}, or {}.", self.last_resort), ..error }
    }

    /// With the fingerprint of the JVM.
    async fn archive(
        &self,
        ImagePlan { build, layers, .. }: &ImagePlan,
        own: &[RecordedLayer],
        ResolvedBase { base, store, .. }: &ResolvedBase,
        (writer, earlier): (&LayerWriter<'_>, Option<&Record>),
    ) -> Result<(Digest, StoredLayer)> {
        let image = only_image(base)?;
        let recipe = Recipe::of(build, &image.config)?;
        if let Some(obstacle) = &recipe.obstacle {
            warning!("the jars after {obstacle} on the class path cannot be archived. Put it last.");
        }
        let reused = async |jvm: Option<Digest>| -> Result<_> {
            let Some(jvm) = jvm else { return Ok(None) };
            let same = writer.reuse(&recipe.fingerprint(&jvm, own)).await?;
            Ok(same
                .inspect(|_| step!("The JVM and the jars are the same, so the class-data archive is kept"))
                .map(|it| (jvm, it)))
        };

        let key = (image.manifest.digest.clone(), recipe.programs.clone());
        let recorded = earlier.filter(|it| it.platforms == build.platforms && it.launch == build.launch);
        let recorded = recorded.and_then(|it| it.cds.as_ref()).filter(|cds| cds.base == base.digest);
        let known = || recorded.map(|cds| cds.jvm.clone()).or_else(|| self.jvms.borrow().get(&key).cloned());
        if let Some(done) = reused(known()).await? {
            return Ok(done);
        }
        let _turn = self.turn.lock().await;
        // Another image may have looked at this base meanwhile.
        if let Some(done) = reused(known()).await? {
            return Ok(done);
        }
        check_runs_here(&base.images[0].0)?;
        let mut rootfs = Rootfs::new()?;
        step!("Unpacking {} for its JVM", base.name);
        for layer in &image.layers {
            let unpacked = rootfs.unpack(download(store, layer, true).await?).await;
            unpacked.map_err(|error| error.context(format_args!("the base's layer {}", layer.digest().short())))?;
        }
        let (root, programs) = (rootfs.root.clone(), recipe.programs.clone());
        let jvm = threads::compute(move || Jvm::find(&root, &programs)).await?;
        self.jvms.borrow_mut().insert(key, jvm.fingerprint.clone());
        if let Some(done) = reused(Some(jvm.fingerprint.clone())).await? {
            return Ok(done);
        }

        for (layer, planned) in own.iter().zip(layers).filter(|(layer, _)| cds::is_input(layer)) {
            rootfs.unpack(own_layer(writer.target, layer, planned).await?).await?;
        }
        let archive = dump::dump(&rootfs, &jvm, &recipe, self.without_sandbox).await?;
        // An archive's own bytes may differ from one dump to the next.
        let layer = writer.put_as(recipe.fingerprint(&jvm.fingerprint, own), cds::layer(archive)).await?;
        Ok((jvm.fingerprint, layer))
    }
}

async fn own_layer(target: &Store, recorded: &RecordedLayer, planned: &PlannedLayer) -> Result<Span> {
    match (planned, planned.spec().map(Arc::clone)) {
        (PlannedLayer::Made(_, bytes), _) => Ok(bytes.clone()),
        (_, Some(spec)) => threads::compute(move || Ok(layer::write(&spec)?.bytes)).await,
        _ => download(target, &Family::Oci.own_layer(recorded.digest.clone(), recorded.size), false).await,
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
