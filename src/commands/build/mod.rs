//! One build: fetch (bundle, base, tags and push check at once), plan, layers, publish.

mod context;
mod draft;
mod layers;
mod obtain;
mod request;

use std::rc::Rc;
use std::sync::Arc;

use crate::commands::publish::{Assembly, ImageReport, LayerReport, Publication, adopt_base, check_immutability};
use crate::http::Payload;
use crate::image::record::RecordedAttachment;
use crate::image::{Descriptor, Published, Record, attachment, describe, immutability};
use crate::plan::sbom;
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
    let known_base = async {
        match request.base.known() {
            Some(name) => stores.base(&name, &request.platforms).await.map(drop),
            None => Ok(()),
        }
    };
    let (_, _, _, obtained) =
        tokio::try_join!(target.check_push(), known_base, build.tag_cache.tags(), Box::pin(build.obtain()))?;
    let draft = Box::pin(build.draft(&obtained)).await?;
    Box::pin(build.complete(&obtained, draft)).await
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

        let (image, layers, attachments) = self.image(obtained, &draft, existing).await?;
        let publication = Publication { stores, target, wanted, attachments };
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

    /// The whole image, in the store, with what was done for each layer, and the documents to attach.
    async fn image(
        &self,
        obtained: &Obtained,
        draft: &Draft,
        existing: Option<Rc<Published>>,
    ) -> Result<(Rc<Published>, Vec<LayerReport>, Vec<Descriptor>)> {
        let (target, aurora) = (self.target, &draft.record.aurora_version);
        if let Some(existing) = existing.as_ref().filter(|_| !self.request.dry_run)
            && target.is_complete(existing).await?
        {
            step!("{aurora} exists, so that image is kept");
            return Ok((Rc::clone(existing), Vec::new(), self.attachments(obtained).await?));
        }
        let earlier =
            obtained.earlier.as_ref().and_then(|image| image.record.as_ref()).map_or(&[][..], |record| &record.layers);
        let own_layers = async {
            let ((layers, reports), attachments) =
                tokio::try_join!(layers::put_all(target, &draft.layers, earlier), self.attachments(obtained))?;
            let noted = attachments.iter().map(RecordedAttachment::of).collect();
            let record = Record { layers, attachments: Some(noted), ..draft.record.clone() };
            let assembly = Assembly::new(target, &draft.source, &record, self.request.created)?;
            if existing.is_none() {
                assembly.put_configs(target).await?;
            }
            Ok((assembly, reports, attachments))
        };
        let (base_reports, (assembly, own_reports, attachments)) =
            tokio::try_join!(adopt_base(target, &draft.source), own_layers)?;
        let reports = base_reports.into_iter().chain(own_reports).collect();
        match existing {
            None => assembly.put_children(target).await.map(|()| (assembly.image, reports, attachments)),
            // Layers are reproducible, so those just uploaded are the ones that it had lost.
            Some(existing) if target.is_complete(&existing).await? => Ok((existing, reports, attachments)),
            Some(_) => Err(failed!(
                "{aurora} has lost layers that cannot be made again. Delete that tag, or use a new builder version."
            )),
        }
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
