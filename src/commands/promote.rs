//! Copies an image to another repository with the same digest and all that is attached, and tags it by the rules there.

use futures_util::future::try_join_all;

use crate::execute::{ImageReport, LayerReport, Options, Publication, ReadyImage, Repository, TrustReader};
use crate::image::{Descriptor, ImageName, Location};
use crate::plan::provenance::Origin;
use crate::policy::Goal;
use crate::store::{Access, Copier, Store, Stores};
use crate::support::error::Result;
use crate::tags::Claim;

pub struct PromoteRequest {
    pub image: ImageName,
    pub repository: Location,
    pub overwrite: bool,
    pub options: Options,
}

pub async fn promote(stores: &Stores, request: &PromoteRequest) -> Result<ImageReport> {
    let target = stores.open(&request.repository, request.options.access())?;
    let report = promote_to(stores, &target, request).await;
    target.close().await;
    report
}

async fn promote_to(stores: &Stores, target: &Store, request: &PromoteRequest) -> Result<ImageReport> {
    let PromoteRequest { image: name, overwrite, options, .. } = request;
    let source = stores.open(&name.location, Access::DryRun)?;
    let (from, to) = (Repository::new(stores, &source), Repository::new(stores, target));
    let (image, (), _) = tokio::try_join!(source.named(name), target.check_push(), to.tags.some_tags())?;
    let ready = ReadyImage::as_it_is(&from, &image, &options.choices).await.map_err(|error| error.context(name))?;
    let attached = source.attachments_of(&image, (&[], false), (stores.signing().sources(), target)).await?;

    let record = image.require_record()?;
    let ready = ReadyImage { certificates: TrustReader::default().added(&source, record).await?, ..ready };
    let goal = Goal::Promotion(Claim { overwrite: *overwrite, ..record.claim() });
    let publication = Publication::new(&to, options, ready, (record, goal, Origin::Record)).bringing(attached);
    // Whatever can refuse the image does so before anything is copied.
    publication.preview().await?;

    let copier = Copier::new(&source, target);
    let documents = try_join_all(publication.documents().all().map(|document| copier.blob(document)));
    tokio::try_join!(copier.with_attachments(&image.top), documents)?;
    target.remember(&image);
    let mut report = publication.publish().await?;
    let named = |(layer, action): (Descriptor, _)| {
        let own = record.layers.iter().find(|own| own.digest == *layer.digest());
        LayerReport::new(own.map_or("base", |own| &own.name), layer.digest().clone(), layer.size(), action)
    };
    report.note_actions(copier.into_layers().into_iter().map(named).collect());
    Ok(report)
}
