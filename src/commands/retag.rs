//! Promotes a temporary build: the tested digest gets the tags that its record asks for.

use super::start_check::{Mode, examine_published};
use crate::commands::publish::{Carried, ImageReport, Publication, Verifier, check_source};
use crate::image::ImageName;
use crate::plan::provenance::Origin;
use crate::store::{Access, Stores, TagCache};
use crate::support::error::{Result, failed};
use crate::support::log::warning;
use crate::tags::Claim;

pub struct RetagRequest {
    pub image: ImageName,
    pub tagging: Tagging,
}

/// How an image that exists already is given its tags.
pub struct Tagging {
    pub overwrite: bool,
    pub start_check: Option<Mode>,
    pub verify: Option<Verifier>,
    pub dry_run: bool,
}

pub async fn retag(stores: &Stores, request: &RetagRequest) -> Result<ImageReport> {
    let RetagRequest { image: name, tagging } = request;
    let target = stores.open(&name.location, Access::write_unless(tagging.dry_run))?;
    let image = target.named(name).await?;
    let record = image.require_whole().map_err(|error| error.context(name))?;
    check_source(stores, &target, &image).await.map_err(|error| error.context(name))?;
    let (is_complete, carried) =
        tokio::try_join!(target.is_complete(&image), Carried::find(stores.signing(), &target, &image))?;
    if !is_complete {
        return Err(failed!("{name} has lost some of its layers. Build it again."));
    }
    carried.check().map_err(|error| error.context(name))?;
    let start_check = examine_published(stores, &target, &image, tagging.start_check).await?;
    let claim = Claim { overwrite: tagging.overwrite, ..record.claim() };
    let (attachments, verify) = (carried.documents, tagging.verify.as_ref());
    let report = Publication {
        stores,
        target: &target,
        wanted: record,
        attachments,
        start_check,
        verify,
        is_copy: false,
        first_look: TagCache::new(&target),
        origin: Origin::Record,
    }
    .tag(image.clone(), &claim)
    .await?;
    if report.digest != image.top.digest {
        warning!(
            "{} exists, built from the same inputs, and never changes. Its image is kept in place of {name}.",
            record.aurora_version
        );
    }
    Ok(report)
}
