//! Copies an image to another repository with the same digest and all that is attached, and tags it by the rules there.

use futures_util::future::try_join_all;

use super::publish::{
    Carried, ImageReport, LayerReport, Publication, check_immutability, check_same_digest, check_source,
};
use super::retag::Tagging;
use super::start_check::examine_published;
use crate::image::{Descriptor, ImageName, Location};
use crate::plan::provenance::Origin;
use crate::store::{Access, Copier, Store, Stores, TagCache};
use crate::support::error::{Error, Result};
use crate::tags::Claim;

pub struct PromoteRequest {
    pub image: ImageName,
    pub repository: Location,
    pub tagging: Tagging,
}

pub async fn promote(stores: &Stores, request: &PromoteRequest) -> Result<ImageReport> {
    let target = stores.open(&request.repository, Access::write_unless(request.tagging.dry_run))?;
    let report = promote_to(stores, &target, request).await;
    target.close().await;
    report
}

async fn promote_to(stores: &Stores, target: &Store, request: &PromoteRequest) -> Result<ImageReport> {
    let PromoteRequest { image: name, tagging, .. } = request;
    let of_source = |error: Error| error.context(name);
    let source = stores.open(&name.location, Access::DryRun)?;
    let tag_cache = TagCache::new(target);
    let (image, (), _) = tokio::try_join!(source.named(name), target.check_push(), tag_cache.some_tags())?;
    let wanted = image.require_whole().map_err(of_source)?;

    // Whatever can refuse the image does so before anything is copied.
    check_source(stores, &source, &image).await.map_err(of_source)?;
    let (existing, carried, start_check) = tokio::try_join!(
        tag_cache.listed_image(&wanted.aurora_version),
        Carried::find(stores.signing(), &source, &image),
        examine_published(stores, &source, &image, tagging.start_check)
    )?;
    check_immutability(&tag_cache, wanted, existing.as_deref()).await?;
    check_same_digest(&wanted.aurora_version, existing.as_deref(), &image)?;
    carried.check().map_err(of_source)?;

    let copier = Copier::new(&source, target);
    let documents = try_join_all(carried.documents.iter().map(|document| copier.blob(document)));
    tokio::try_join!(copier.with_attachments(&image.top), documents)?;
    target.remember(&image);

    let (attachments, verify) = (carried.documents, tagging.verify.as_ref());
    let publication = Publication {
        stores,
        target,
        wanted,
        attachments,
        start_check,
        verify,
        is_copy: true,
        first_look: tag_cache,
        origin: Origin::Record,
    };
    let mut report = publication.tag(image.clone(), &Claim { overwrite: tagging.overwrite, ..wanted.claim() }).await?;
    let named = |(layer, action): (Descriptor, _)| {
        let own = wanted.layers.iter().find(|own| own.digest == *layer.digest());
        LayerReport::new(own.map_or("base", |own| &own.name), layer.digest().clone(), layer.size(), action)
    };
    report.note_actions(copier.into_layers().into_iter().map(named).collect());
    Ok(report)
}
