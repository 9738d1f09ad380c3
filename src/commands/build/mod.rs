//! One build: fetch (bundle, base, tags and push check at once), plan, layers, publish.

mod compare;
mod context;
mod draft;
mod obtain;
mod request;

use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::OptionFuture;
use tokio::sync::oneshot;

use crate::commands::cds::{Archiver, Subject};
use crate::commands::certificates::trust_layer;
use crate::commands::publish::layers::{self, Wanted};
use crate::commands::publish::{Assembly, ImageReport, LayerReport, Publication, adopt_base, check_immutability};
use crate::commands::start_check::{Examined, Mode, StartCheck, examine};
use crate::http::Payload;
use crate::image::record::RecordedAttachment;
use crate::image::{Descriptor, Location, Published, Record, RecordedLayer, attachment, describe, immutability};
use crate::plan::provenance::Origin;
use crate::plan::sbom;
use crate::plan::start_check::needs;
use crate::store::{Access, Stores, TagCache};
use crate::support::error::{Kind, Result, failed};
use crate::support::log::{step, warning};
use crate::support::threads;
use crate::tags::version::AppVersion;
use crate::tags::{Claim, Tag};
use context::Context;
use draft::Draft;
use obtain::{Material, Obtained};
pub use request::{BuildRequest, BundleSource, LocalSource, MavenSource};

pub async fn build(stores: &Stores, request: &BuildRequest) -> Result<ImageReport> {
    let target = stores.open(&request.output, Access::write_unless(request.dry_run))?;
    if let Location::Layout(_) = request.output {
        // Before its index is read, which may be any file of that name.
        target.check_push().await?;
    }
    let archiver = Archiver::new(stores, "leave out --cds");
    let build = Context { stores, request, target: &target, tag_cache: TagCache::new(&target), archiver };
    // The base is read while the bundle downloads. Whoever needs its facts waits for that, and meets any fault again.
    let read_ahead = async {
        if let Ok((Some(source), _)) = tokio::try_join!(build.known_base(), build.recent_images()) {
            let _ = build.base_facts(&source, &needs::of_java()).await;
        }
        std::future::pending().await
    };
    let work = async {
        let probe = async {
            let (source, _) = tokio::try_join!(build.known_base(), build.tag_cache.some_tags())?;
            OptionFuture::from(source.as_deref().map(|source| build.probe(source))).await.transpose()
        };
        let (_, obtained) = tokio::try_join!(probe, Box::pin(build.obtain()))?;
        let draft = Box::pin(build.draft(&obtained)).await?;
        Box::pin(build.complete(&obtained, draft)).await
    };
    let report = tokio::select! {
        biased;
        report = work => report,
        never = Box::pin(read_ahead) => never,
    };
    target.close().await;
    report
}

/// A whole image in the store, before it is tagged.
struct Made {
    image: Rc<Published>,
    /// What was done for each layer.
    layers: Vec<LayerReport>,
    attachments: Vec<Descriptor>,
    start_check: StartCheck,
}

impl Context<'_> {
    async fn complete(&self, obtained: &Obtained, draft: Draft) -> Result<ImageReport> {
        let Self { stores, request, target, tag_cache, .. } = self;
        let wanted = &draft.record;
        let claim = Claim { overwrite: request.overwrite, free_tags: request.free_tags.clone(), ..wanted.claim() };
        // Every tag must be valid before anything is uploaded.
        claim.tags()?;
        for tag in &request.free_tags {
            immutability::check_free(tag, wanted, tag_cache.image_unless_withheld(tag).await?.as_deref())?;
        }
        let existing = match &request.temporary {
            Some(tag) => self.check_temporary(tag, wanted).await.map(|()| None)?,
            None => {
                let aurora = &wanted.aurora_version;
                let existing = tag_cache
                    .listed_image(aurora)
                    .await
                    .map_err(|error| error.context(format_args!("cannot check {aurora}")))?;
                check_immutability(tag_cache, wanted, existing.as_deref()).await.map(|()| existing)?
            }
        };

        let ((), Made { image, layers, attachments, start_check }) =
            tokio::try_join!(draft.check_own_jars(), self.image(obtained, &draft, existing))?;
        let publication = Publication {
            stores,
            target,
            wanted,
            attachments,
            start_check,
            verify: request.verify.as_ref(),
            is_copy: false,
            origin: Origin::Build,
            first_look: tag_cache.clone(),
        };
        let mut report = match &request.temporary {
            Some(tag) => {
                publication
                    .tag_temporarily(&image, &[std::slice::from_ref(tag), &request.free_tags].concat(), tag_cache)
                    .await?
            }
            None => publication.tag(image, &claim).await?,
        };
        report.note_actions(layers);
        let is_triggered_release =
            !request.base.triggers.is_empty() && matches!(obtained.version, AppVersion::Release(_));
        if is_triggered_release && report.held_tags.iter().any(|held| held.tag == Tag::latest()) {
            self.warn_of_stale_latest(wanted).await?;
        }
        Ok(report)
    }

    async fn check_temporary(&self, tag: &Tag, wanted: &Record) -> Result<()> {
        match self.tag_cache.image(tag).await {
            Err(error) if error.kind == Kind::Withheld && !tag.looks_like_aurora_version() => {
                warning!("the registry withholds {tag}, so it is replaced without a look at what it names");
                immutability::check_temporary(tag, wanted, None)
            }
            current => immutability::check_temporary(tag, wanted, current?.as_deref()),
        }
    }

    async fn image(&self, obtained: &Obtained, draft: &Draft, existing: Option<Rc<Published>>) -> Result<Made> {
        let (target, aurora) = (self.target, &draft.record.aurora_version);
        let doubt = match &existing {
            Some(image) => self.stores.signing().doubt_of_kept(target, aurora, image).await?,
            None => None,
        };
        if let Some(image) = existing.clone().filter(|_| !self.request.dry_run && doubt.is_none())
            && self.is_whole(&image).await?
        {
            step!("{aurora} exists, so that image is kept");
            let (attachments, examined) =
                tokio::try_join!(self.attachments(obtained), self.examine(obtained, draft, Some(&image)))?;
            return Ok(Made { image, layers: Vec::new(), attachments, start_check: examined.check });
        }
        self.probe(&draft.source).await?;
        let earlier_record = obtained.earlier.as_ref().and_then(|image| image.record.as_ref());
        let earlier = earlier_record.map_or(&[][..], |record| &record.layers);
        let last_layer = async {
            let mut examined = self.examine(obtained, draft, existing.as_deref()).await?;
            examined.check.refuse_hidden_links()?;
            let wanted = Vec::from_iter(examined.directories.take().map(|spec| Wanted::spec(spec, false)));
            let (added, source) = (self.request.trust.as_ref(), &draft.source);
            let (mut last, mut reports) =
                trust_layer(self.stores, target, source, &draft.record, added, earlier).await?;
            let put = layers::put_all(target, &wanted, earlier).await?;
            last.extend(put.0);
            reports.extend(put.1);
            Ok((examined, (last, reports)))
        };
        // The config needs these too, and they are made while the layers are.
        let (sender, receiver) = oneshot::channel();
        let rest = async {
            let _ = sender.send(tokio::try_join!(self.attachments(obtained), last_layer)?);
            Ok(())
        };
        let configure = async |layers: Vec<RecordedLayer>| {
            // Where the rest has failed, its own error ends the wait.
            let Ok((attachments, (examined, (last, reports)))) = receiver.await else {
                return std::future::pending().await;
            };
            let noted = attachments.iter().map(RecordedAttachment::of).collect();
            let mut record =
                Record { layers: [layers, last].concat(), attachments: Some(noted), ..draft.record.clone() };
            examined.note_in(&mut record);
            let subject = Subject { target, source: &draft.source, wanted: &draft.layers, earlier: earlier_record };
            let archive_report = self.archiver.add_to(&mut record, &subject).await?;
            if let Some((existing, doubt)) = existing.as_ref().zip(doubt.as_ref()) {
                compare::check_is_same(target, &draft.source.base, &record, existing, doubt)?;
            }
            let assembly = Assembly::new(target, &draft.source, &record, self.request.created)?;
            if existing.is_none() {
                assembly.put_configs(target).await?;
            }
            let layers = archive_report.into_iter().chain(reports).collect();
            Ok((Made { image: Rc::clone(&assembly.image), layers, attachments, start_check: examined.check }, assembly))
        };
        let own_layers = layers::put_all_beside(target, &draft.layers, earlier, configure);
        let (base_reports, ((mut made, assembly), own_reports), ()) =
            tokio::try_join!(adopt_base(target, &draft.source), own_layers, rest)?;
        made.layers.splice(..0, base_reports.into_iter().chain(own_reports));
        match existing {
            None => assembly.put_children(target).await.map(|()| made),
            // Layers are reproducible, so those just uploaded are the ones that it had lost.
            Some(image) if target.is_complete(&image).await? => Ok(Made { image, ..made }),
            Some(_) => Err(failed!(
                "{aurora} has lost layers that cannot be made again. Delete that tag, or use a new builder version."
            )),
        }
    }

    async fn examine(&self, obtained: &Obtained, draft: &Draft, existing: Option<&Published>) -> Result<Examined> {
        let recent = self.recent_images().await?;
        let others = obtained.earlier.iter().chain(&recent).map(|image| &**image);
        let earlier: Vec<&Published> = existing.filter(|_| self.request.reuse).into_iter().chain(others).collect();
        let origin = obtained.earlier.as_deref().filter(|_| matches!(obtained.material, Material::Recorded { .. }));
        examine(
            self.stores,
            self.target,
            &draft.source,
            Mode::for_image(self.request.start_check, &draft.record),
            Some(draft.needs.clone()),
            origin,
            &earlier,
        )
        .await
    }

    /// The documents to attach, with their blobs in the store.
    async fn attachments(&self, obtained: &Obtained) -> Result<Vec<Descriptor>> {
        let bundle = match &obtained.material {
            Material::Bundle(bundle) if self.request.sbom => Arc::clone(bundle),
            Material::Bundle(_) => return Ok(Vec::new()),
            Material::Recorded { attachments, .. } => return Ok(attachments.clone()),
        };
        let name = obtained.origin.artifact.clone().unwrap_or_else(|| self.request.output.short_name());
        let (version, added) = (obtained.version.to_string(), self.request.given.added.clone());
        let document = threads::compute(move || sbom::make(&bundle, added.as_deref(), &name, &version)).await?;
        let descriptor = describe(attachment::SBOM, &document);
        self.target.put_blob(descriptor.digest(), &Payload::Memory(document.into()), "sbom").await?;
        Ok(vec![descriptor])
    }

    /// A trigger rebuilds only the version that the BuildConfig stores, which may not be the one in production.
    async fn warn_of_stale_latest(&self, built: &Record) -> Result<()> {
        let latest = self.tag_cache.image_unless_withheld(&Tag::latest()).await?;
        if latest.is_some_and(|latest| latest.summary().base_digest.as_ref() != Some(&built.base.digest)) {
            warning!(
                "latest is held, and is still on the old base. Move it with: architect rebase {}:latest",
                self.request.output
            );
        }
        Ok(())
    }
}
