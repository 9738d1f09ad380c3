//! One build: get the artifact, plan the image, push it, and publish it.

mod context;
mod earlier;
mod plan;
mod previous;
mod request;
mod source;
mod upgrades;

use std::sync::Arc;

use crate::execute::{BaseStep, Documents, ImageReport, Publication, Push, ReadyImage};
use crate::http::Payload;
use crate::image::{Location, Platforms, RecordedBuild, attachment, describe};
use crate::plan::provenance::Origin;
use crate::plan::upgrade::{Swap, with_swaps};
use crate::plan::{ImagePlan, check_own_jars, sbom};
use crate::policy::publication::{self, Existing};
use crate::policy::{Droppable, Goal, reuse};
use crate::store::{ResolvedBase, Stores};
use crate::support::error::{Error, Kind, Result};
use crate::support::log::{step, warning};
use crate::support::threads;
use crate::tags::version::AppVersion;
use crate::tags::{Claim, Tag};
use context::{Artifact, Build, Source};
pub use request::{BuildRequest, BundleSource, LocalInput, LocalSource, MavenSource};

pub async fn build(stores: &Stores, request: &BuildRequest) -> Result<ImageReport> {
    let store = stores.open(&request.output, request.options.access())?;
    if let Location::Layout(_) = request.output {
        // Before its index is read, which may be any file of that name.
        store.check_push().await?;
    }
    let native = store.engine_platform().await?.filter(|_| request.platforms == Platforms::Usual);
    let build =
        Build::new(stores, &store, request, native.map_or_else(|| request.platforms.clone(), Platforms::Preferably));
    let report = threads::with_background(Box::pin(build.run()), Box::pin(build.read_base_ahead())).await;
    store.close().await;
    report
}

impl Build<'_> {
    async fn run(&self) -> Result<ImageReport> {
        let (_, mut artifact) = tokio::try_join!(self.probe_early(), Box::pin(self.obtain()))?;
        match Box::pin(self.publish(&mut artifact)).await {
            // It was withdrawn during this run, or lies beyond the first page of the tags.
            Err(error) if error.kind == Kind::WithdrawnBase => {
                self.repository.store.assume(self.repository.again().withdrawals().await?.all());
                Box::pin(
                    Build::new(self.repository.stores, self.repository.store, self.request, self.platforms.clone())
                        .publish(&mut artifact),
                )
                .await
            }
            outcome => outcome,
        }
    }

    async fn publish(&self, artifact: &mut Artifact) -> Result<ImageReport> {
        let (mut plan, mut base) = Box::pin(self.plan(artifact)).await?;
        if let Some(version) = self.version_for_new_settings(&plan.build).await? {
            artifact.version = version;
            (plan, base) = Box::pin(self.plan(artifact)).await?;
        }
        let (artifact, changes) = (&*artifact, Box::pin(self.compare_with_release(&mut plan)).await?);
        let swaps = Box::pin(self.keep_upgrades(artifact, &mut plan, &base)).await?;
        let goal = self.goal(&plan.build);
        let existing = self.repository.evaluate(|snapshot| publication::admit(snapshot, &plan.build, &goal)).await;
        let existing = existing.map_err(|error| Error { message: error.message + &changes, ..error })?;

        let ((), ready) = tokio::try_join!(
            check_jars(artifact, &plan),
            Box::pin(self.push(artifact, (&plan, &swaps), &base, existing))
        )?;
        let publication =
            Publication::new(&self.repository, &self.request.options, ready, (&plan.build, goal, Origin::Build));
        let report = Box::pin(publication.publish()).await?;
        self.warn_of_stale_latest(&plan.build, &report).await?;
        Ok(report)
    }

    fn goal(&self, build: &RecordedBuild) -> Goal {
        let (overwrite, custom_tags) = (self.request.overwrite, self.request.custom_tags.clone());
        match build.temporary_tag.clone() {
            Some(tag) => Goal::Temporary([vec![tag], custom_tags].concat()),
            None => Goal::Release(Claim { overwrite, custom_tags, ..build.claim() }),
        }
    }

    async fn push(
        &self,
        artifact: &Artifact,
        (plan, swaps): (&ImagePlan, &[Swap]),
        base: &ResolvedBase,
        existing: Existing,
    ) -> Result<ReadyImage> {
        let Self { request, repository, archiver, .. } = self;
        let (earlier, kept) = (artifact.earlier.as_ref(), existing.image().filter(|_| request.reuse));
        let recent = kept.into_iter().chain(earlier.map(|image| &**image)).cloned().chain(self.recent_images().await?);
        let origin = earlier.filter(|_| matches!(artifact.source, Source::Recorded { .. }));
        let mode = request.options.choices.start_check;
        let on_base = BaseStep { repository, base, mode, origin, recent: recent.collect(), archiver };
        let push = Push { plan, on_base, earlier, created: request.created };

        // A dry run lists the files of each layer, so it makes them all the same.
        if let Existing::Trusted(image) = &existing
            && !request.options.dry_run
            && self.is_whole(image).await?
        {
            step!("{} exists, so that image is kept", plan.build.aurora_version);
            return push.keep(image.clone(), self.documents(artifact, (plan, swaps), false).await?).await;
        }
        self.probe(base).await?;
        let is_new = existing.image().is_none();
        push.make(existing, request.trust.as_ref(), self.documents(artifact, (plan, swaps), is_new)).await
    }

    /// With their blobs in the store. A new image gets an SBOM if it is asked to, or if it replaces one that has one.
    async fn documents(
        &self,
        artifact: &Artifact,
        (plan, swaps): (&ImagePlan, &[Swap]),
        is_new: bool,
    ) -> Result<Documents> {
        let bundle = match &artifact.source {
            Source::Bundle(bundle) => Arc::clone(bundle),
            Source::Recorded { attachments, .. } => return Ok(Documents::new(attachments.clone())),
        };
        let (request, given) = (self.request, &artifact.given_version);
        let may_inherit = is_new && !request.options.choices.drops(Droppable::Sbom);
        let inherits =
            self.repository.evaluate(|snapshot| reuse::inherits_sbom(snapshot, given, request.temporary.as_ref()));
        if !(request.sbom || (may_inherit && inherits.await?)) {
            return Ok(Documents::new(Vec::new()));
        }
        let added = request.given.added.clone();
        let inventory = threads::compute(move || sbom::inventory(&bundle, added.as_deref())).await?;
        let inventory = with_swaps(inventory, swaps, &plan.build.upgrades);
        let document = sbom::of_build(&inventory, &plan.build, &request.output.short_name())?;
        let descriptor = describe(attachment::SBOM, &document);
        self.repository.store.put_blob(descriptor.digest(), &Payload::Memory(document.into()), "sbom").await?;
        Ok(Documents::new(vec![descriptor]))
    }

    /// A trigger rebuilds only the version that the BuildConfig stores, which may not be the one in production.
    async fn warn_of_stale_latest(&self, built: &RecordedBuild, report: &ImageReport) -> Result<()> {
        let is_triggered = !self.request.base.triggers.is_empty() && matches!(built.version(), AppVersion::Release(_));
        if is_triggered
            && report.held_tags.iter().any(|held| held.tag == Tag::latest())
            && let Some(latest) = self.repository.tags.image_unless_withheld(&Tag::latest()).await?
            && latest.summary().base_digest.as_ref() != Some(&built.base.digest)
        {
            let output = &self.request.output;
            warning!("latest is held, and is still on the old base. Move it with: architect rebase {output}:latest");
        }
        Ok(())
    }
}

async fn check_jars(artifact: &Artifact, plan: &ImagePlan) -> Result<()> {
    let Source::Bundle(bundle) = &artifact.source else { return Ok(()) };
    let bundle = Arc::clone(bundle);
    let specs = Vec::from_iter(plan.bundle_specs().cloned());
    // It has threads of its own and mostly waits for them, so it takes no turn from the making of layers.
    let check = move || specs.iter().try_for_each(|spec| check_own_jars(spec, Some(&bundle)));
    tokio::task::spawn_blocking(check).await.map_err(std::io::Error::from)?
}
