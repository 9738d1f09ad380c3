//! Gives an image its class-data archive: an earlier image's if the JVM and the jars are the same, else a new one.

mod borrowed;
mod dump;
mod jvm;
mod workshop;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use crate::commands::publish::LayerReport;
use crate::commands::publish::layers::{self, Wanted};
use crate::image::record::{CDS_FORMAT, CDS_LAYER, RecordedCds};
use crate::image::{Base, Descriptor, Family, Image, Platform, Record, RecordedLayer, layer};
use crate::plan::cds::{self, Recipe};
use crate::plan::start_check::DIRECTORIES_LAYER;
use crate::store::{ResolvedBase, Store, Stores};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Result, failed, input};
use crate::support::log::{step, warning};
use crate::support::spool::Span;
use crate::support::threads;
use jvm::Jvm;
use workshop::Workshop;

pub struct Archiver<'a> {
    stores: &'a Stores,
    /// How to do without an archive.
    last_resort: &'static str,
    /// One image is unpacked at a time, since each takes much disk and memory.
    turn: Mutex<()>,
    /// The fingerprint of the JVM, by the base and the places where it was looked for.
    jvms: RefCell<HashMap<(Digest, Vec<String>), Digest>>,
}

/// The image that gets an archive.
pub struct Subject<'a> {
    pub target: &'a Store,
    pub source: &'a ResolvedBase,
    /// How its layers were made. Those that were only recorded are in `target`.
    pub wanted: &'a [Wanted],
    /// The record of a trusted image in `target`.
    pub earlier: Option<&'a Record>,
}

impl<'a> Archiver<'a> {
    pub fn new(stores: &'a Stores, last_resort: &'static str) -> Self {
        Self { stores, last_resort, turn: Mutex::default(), jvms: RefCell::default() }
    }

    /// Refuses what can be refused before any layer is made.
    pub fn check(&self, record: &Record, base: &Base) -> Result<()> {
        if !record.settings.cds {
            return Ok(());
        }
        only_image(base).and_then(|image| Recipe::of(record, &image.config)).map(drop).map_err(|it| self.refusal(it))
    }

    /// Adds the layer to a record that has all its others, if its settings ask for one.
    pub async fn add_to(&self, record: &mut Record, subject: &Subject<'_>) -> Result<Option<LayerReport>> {
        record.cds = None;
        if !record.settings.cds {
            return Ok(None);
        }
        let (jvm, layer, report) = Box::pin(self.layer(record, subject)).await.map_err(|it| self.refusal(it))?;
        let place = record.layers.iter().take_while(|layer| layer.name != DIRECTORIES_LAYER).count();
        record.layers.insert(place, layer);
        record.cds = Some(RecordedCds { format: CDS_FORMAT, base: record.base.digest.clone(), jvm });
        Ok(Some(report))
    }

    fn refusal(&self, error: Error) -> Error {
        let message = format!("no class-data archive can be made: {}", error.message.trim_end_matches('.'));
        Error { message: format!("{message}, or {}.", self.last_resort), ..error }
    }

    async fn layer(&self, record: &Record, subject: &Subject<'_>) -> Result<(Digest, RecordedLayer, LayerReport)> {
        let Subject { target, source, earlier, .. } = subject;
        let image = only_image(&source.base)?;
        let recipe = Recipe::of(record, &image.config)?;
        if let Some(obstacle) = &recipe.obstacle {
            warning!("the jars after {obstacle} on the class path cannot be archived. Put it last.");
        }
        let reused = async |jvm: Option<Digest>| -> Result<_> {
            let Some(jvm) = jvm else { return Ok(None) };
            let fingerprint = recipe.fingerprint(&jvm, &record.layers);
            let mut layers = earlier.iter().flat_map(|record| &record.layers);
            match layers.find(|layer| layer.name == CDS_LAYER && layer.fingerprint == fingerprint) {
                Some(same) if target.has_blob(&same.digest).await? => {
                    step!("The JVM and the jars are the same, so the class-data archive is kept");
                    put(target, Wanted::Recorded(same.clone())).await.map(|(layer, report)| Some((jvm, layer, report)))
                }
                _ => Ok(None),
            }
        };
        let key = (image.manifest.digest.clone(), recipe.programs.clone());
        let recorded = earlier.filter(|it| it.platforms == record.platforms && it.launch == record.launch);
        let recorded = recorded.and_then(|it| it.cds.as_ref()).filter(|cds| cds.base == record.base.digest);
        let known = || recorded.map(|cds| cds.jvm.clone()).or_else(|| self.jvms.borrow().get(&key).cloned());
        if let Some(done) = reused(known()).await? {
            return Ok(done);
        }
        let _turn = self.turn.lock().await;
        // Another image may have looked at this base meanwhile.
        if let Some(done) = reused(known()).await? {
            return Ok(done);
        }

        check_runs_here(&source.base.images[0].0)?;
        let mut workshop = Workshop::new()?;
        step!("Unpacking {} for its JVM", source.base.name);
        for layer in &image.layers {
            let unpacked = workshop.unpack(download(&source.store, layer, true).await?).await;
            unpacked.map_err(|error| error.context(format_args!("the base's layer {}", layer.digest().short())))?;
        }
        let (root, programs) = (workshop.root.clone(), recipe.programs.clone());
        let jvm = threads::compute(move || Jvm::find(&root, &programs)).await?;
        self.jvms.borrow_mut().insert(key, jvm.fingerprint.clone());
        if let Some(done) = reused(Some(jvm.fingerprint.clone())).await? {
            return Ok(done);
        }

        for (layer, wanted) in record.layers.iter().zip(subject.wanted).filter(|(layer, _)| cds::is_input(layer)) {
            workshop.unpack(own_layer(target, layer, wanted).await?).await?;
        }
        let archive = dump::dump(&workshop, &jvm, &recipe, self.stores.signing().key.is_some()).await?;
        let (layer, report) = put(target, Wanted::spec(cds::layer(archive), false)).await?;
        // An archive's own bytes may differ from one dump to the next.
        let fingerprint = recipe.fingerprint(&jvm.fingerprint, &record.layers);
        Ok((jvm.fingerprint, RecordedLayer { fingerprint, ..layer }, report))
    }
}

async fn put(target: &Store, wanted: Wanted) -> Result<(RecordedLayer, LayerReport)> {
    let (mut layers, mut reports) = layers::put_all(target, &[wanted], &[]).await?;
    Ok((layers.remove(0), reports.remove(0)))
}

async fn own_layer(target: &Store, recorded: &RecordedLayer, wanted: &Wanted) -> Result<Span> {
    match wanted {
        Wanted::Spec { spec, .. } => {
            let spec = Arc::clone(spec);
            threads::compute(move || Ok(layer::write(&spec)?.bytes)).await
        }
        Wanted::Recorded(_) => {
            download(target, &Family::Oci.own_layer(recorded.digest.clone(), recorded.size), false).await
        }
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
