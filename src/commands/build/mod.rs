//! One build: fetch (bundle, base, tags and push check at once), plan, layers, publish.

mod context;
mod draft;
mod obtain;
mod request;

use std::rc::Rc;
use std::sync::Arc;

use crate::commands::publish::layers::{self, Wanted};
use crate::commands::publish::{Assembly, ImageReport, LayerReport, Publication, adopt_base, check_immutability};
use crate::commands::start_check::{Examined, StartCheck, examine};
use crate::http::Payload;
use crate::image::record::RecordedAttachment;
use crate::image::{Descriptor, Published, Record, attachment, describe, immutability};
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
    let build = Context { stores, request, target: &target, tag_cache: TagCache::new(&target) };
    let known_base = async || match request.base.known() {
        Some(name) => stores.base(&name, &request.platforms).await.map(Some),
        None => Ok(None),
    };
    // The base is read while the bundle downloads. Whoever needs its facts waits for that, and meets any fault again.
    let read_ahead = async {
        if let Ok((Some(source), _)) = tokio::try_join!(known_base(), build.recent_images()) {
            let _ = build.base_facts(&source, &needs::of_java()).await;
        }
        std::future::pending().await
    };
    let work = async {
        let (_, _, _, obtained) =
            tokio::try_join!(target.check_push(), known_base(), build.tag_cache.tags(), Box::pin(build.obtain()))?;
        let draft = Box::pin(build.draft(&obtained)).await?;
        Box::pin(build.complete(&obtained, draft)).await
    };
    tokio::select! {
        biased;
        report = work => report,
        never = Box::pin(read_ahead) => never,
    }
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
        let Self { stores, request, target, tag_cache } = self;
        let wanted = &draft.record;
        let claim = Claim { overwrite: request.overwrite, ..wanted.claim() };
        // Every tag must be valid before anything is uploaded.
        claim.tags()?;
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

        let Made { image, layers, attachments, start_check } = self.image(obtained, &draft, existing).await?;
        let publication = Publication {
            stores,
            target,
            wanted,
            attachments,
            start_check,
            verify: request.verify.as_ref(),
            is_copy: false,
        };
        let mut report = match &request.temporary {
            Some(tag) => publication.tag_temporarily(&image, tag).await?,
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
        if let Some(image) = existing.clone().filter(|_| !self.request.dry_run)
            && target.is_complete(&image).await?
        {
            step!("{aurora} exists, so that image is kept");
            let (attachments, examined) = tokio::try_join!(
                self.attachments_of_kept(obtained, &image),
                self.examine(obtained, draft, Some(&image))
            )?;
            return Ok(Made { image, layers: Vec::new(), attachments, start_check: examined.check });
        }
        let earlier =
            obtained.earlier.as_ref().and_then(|image| image.record.as_ref()).map_or(&[][..], |record| &record.layers);
        let last_layer = async {
            let mut examined = self.examine(obtained, draft, existing.as_deref()).await?;
            examined.check.refuse_hidden_links()?;
            let wanted = Vec::from_iter(examined.directories.take().map(|spec| Wanted::spec(spec, false)));
            layers::put_all(target, &wanted, earlier).await.map(|put| (examined, put))
        };
        let own_layers = async {
            let ((layers, reports), attachments, (examined, (last, last_report))) = tokio::try_join!(
                layers::put_all(target, &draft.layers, earlier),
                self.attachments(obtained),
                last_layer
            )?;
            let noted = attachments.iter().map(RecordedAttachment::of).collect();
            let mut record =
                Record { layers: [layers, last].concat(), attachments: Some(noted), ..draft.record.clone() };
            examined.note_in(&mut record);
            let assembly = Assembly::new(target, &draft.source, &record, self.request.created)?;
            if existing.is_none() {
                assembly.put_configs(target).await?;
            }
            let layers = reports.into_iter().chain(last_report).collect();
            Ok((Made { image: Rc::clone(&assembly.image), layers, attachments, start_check: examined.check }, assembly))
        };
        let (base_reports, (mut made, assembly)) = tokio::try_join!(adopt_base(target, &draft.source), own_layers)?;
        made.layers.splice(..0, base_reports);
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
            self.request.start_check,
            Some(draft.needs.clone()),
            origin,
            &earlier,
        )
        .await
    }

    /// An SBOM that another release wrote has other bytes, and the image must not get a second one.
    async fn attachments_of_kept(&self, obtained: &Obtained, image: &Published) -> Result<Vec<Descriptor>> {
        let kinds = Vec::from_iter(self.request.sbom.then_some(attachment::SBOM));
        let present = self.target.attachments(&image.top.digest, &kinds).await?.documents;
        if present.is_empty() { self.attachments(obtained).await } else { Ok(present) }
    }

    /// The documents to attach, with their blobs in the store.
    async fn attachments(&self, obtained: &Obtained) -> Result<Vec<Descriptor>> {
        let bundle = match &obtained.material {
            Material::Bundle(bundle) if self.request.sbom => Arc::clone(bundle),
            Material::Bundle(_) => return Ok(Vec::new()),
            Material::Recorded { attachments, .. } => return Ok(attachments.clone()),
        };
        let name = obtained.origin.artifact.clone().unwrap_or_else(|| self.request.output.short_name());
        let version = obtained.version.to_string();
        let document = threads::compute(move || sbom::make(&bundle, &name, &version)).await?;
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
