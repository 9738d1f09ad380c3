//! Gives an image its signatures and its provenance, or warns that it has none, just before tags name it.

use super::signer::{Signer, attach_provenance};
use super::unsigned::warn_of_lost_signatures;
use crate::image::{Descriptor, Published};
use crate::plan::provenance::{self, Origin};
use crate::store::{Signing, Store, TagCache};
use crate::support::error::Result;
use crate::support::log::warning;
use crate::tags::Tag;

/// `tags` are all that will name the image, and `before` knows what they name now.
pub async fn sign(signing: &Signing, before: &TagCache<'_>, image: &Published, tags: &[Tag]) -> Result<()> {
    match &signing.key {
        Some(_) if before.store.is_dry() => {}
        Some(key) => Signer { key, target: before.store }.sign(image, tags).await?,
        None => warn_of_lost_signatures(before, image, tags).await,
    }
    Ok(())
}

pub async fn is_due(signing: &Signing, target: &Store, image: &Published, tags: &[Tag]) -> Result<bool> {
    match &signing.key {
        Some(key) => Signer { key, target }.lacks_any(image, tags).await,
        None => Ok(false),
    }
}

/// `sbom` must be known to describe the image. Says whether the image has provenance now.
pub async fn attest(
    signing: &Signing,
    target: &Store,
    image: &Published,
    origin: &Origin,
    sbom: Option<&Descriptor>,
) -> Result<bool> {
    let Some(record) = &image.record else {
        if signing.provenance {
            warning!("the image has no build record, so it gets no provenance.");
        }
        return Ok(false);
    };
    let (subject, predicate) = (&image.top.digest, signing.provenance.then(|| provenance::predicate(record, origin)));
    match (signing.key.as_ref().map(|key| Signer { key, target }), &predicate) {
        _ if target.is_dry() => {}
        (Some(signer), _) => {
            if let Some(predicate) = &predicate {
                signer.attest_provenance(subject, predicate).await?;
            }
            // The signature covers an SBOM that the record notes. Only an attestation tells another from a stranger's.
            if let Some(sbom) = sbom.filter(|sbom| signing.provenance || !record.notes(sbom)) {
                signer.attest_sbom(subject, sbom).await?;
            }
        }
        (None, Some(predicate)) => attach_provenance(target, &image.top, predicate).await?,
        (None, None) => {}
    }
    Ok(signing.provenance)
}
