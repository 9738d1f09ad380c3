//! Promotes a temporary build: the tested digest gets the tags that its record asks for.

use super::publish::Publication;
use crate::error::{Result, failed};
use crate::log::warning;
use crate::report::ImageReport;
use crate::request::RetagRequest;
use crate::sbom;
use crate::store::{Access, Stores};
use crate::tags::Claim;

pub async fn retag(stores: &Stores, request: &RetagRequest) -> Result<ImageReport> {
    let name = &request.image;
    let target = stores.open(&name.location, Access::write_unless(request.dry_run))?;
    let image = target.named(name).await?;
    let record = image.require_record().map_err(|error| error.context(name))?;
    let (is_complete, sbom) =
        tokio::try_join!(target.is_complete(&image), target.attachment(&image.top.digest, sbom::MEDIA_TYPE))?;
    if !is_complete {
        return Err(failed!("{name} has lost some of its layers. Build it again."));
    }
    let claim = Claim { overwrite: request.overwrite, ..record.claim() };
    let report = Publication { stores, target: &target, wanted: record, claim, sbom }.tag(image.clone()).await?;
    if report.digest != image.top.digest {
        warning!(
            "{} exists, built from the same inputs, and never changes. Its image is kept in place of {name}.",
            record.aurora_version
        );
    }
    Ok(report)
}
