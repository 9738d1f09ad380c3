//! Promotes a temporary build: the tested digest gets the tags that its record asks for.

use crate::execute::{ImageReport, Options, Publication, ReadyImage, Repository};
use crate::image::ImageName;
use crate::plan::provenance::Origin;
use crate::policy::Goal;
use crate::store::Stores;
use crate::support::error::{Result, failed};
use crate::support::log::warning;
use crate::tags::Claim;

pub struct RetagRequest {
    pub image: ImageName,
    pub overwrite: bool,
    pub options: Options,
}

pub async fn retag(stores: &Stores, request: &RetagRequest) -> Result<ImageReport> {
    let RetagRequest { image: name, overwrite, options } = request;
    let store = stores.open(&name.location, options.access())?;
    let repository = Repository::new(stores, &store);
    let image = store.named(name).await?;
    let ready =
        async { ReadyImage::as_it_is(&repository, &image, &options.choices).await.map_err(|it| it.context(name)) };
    let (ready, is_complete) = tokio::try_join!(ready, store.is_complete(&image))?;
    if !is_complete {
        return Err(failed!("{name} has lost some of its layers. Build it again."));
    }

    let record = image.require_record()?;
    let goal = Goal::Release(Claim { overwrite: *overwrite, ..record.claim() });
    let report = Publication::new(&repository, options, ready, (record, goal, Origin::Record)).publish().await?;
    if report.digest != image.top.digest {
        warning!(
            "{} exists, built from the same inputs, and never changes. Its image is kept in place of {name}.",
            record.aurora_version
        );
    }
    Ok(report)
}
