//! Finds an image's signatures and attestations in both of cosign's forms.

use futures_util::future::try_join_all;
use oci_spec::image::MediaType;
use serde::Deserialize;
use serde_json::Value;

use super::{Selector, Store};
use crate::image::attachment::{self, Attachments, CosignTag};
use crate::image::signature::words::{self, CYCLONEDX, PROVENANCE, SIGNATURE, SIMPLE_SIGNING, STATEMENT};
use crate::image::signature::{Says, Signed, Signers, VerificationFailure};
use crate::image::{Descriptor, Published};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result, failed, input};
use crate::support::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Under `sha256-….sig` or `….att`. All that podman and CRI-O read.
    Tag,
    /// A Sigstore bundle among the referrers, as cosign 3 writes.
    Bundle,
}

impl Store {
    /// The blobs under one of cosign's tags, the newest first.
    pub async fn cosign_blobs(&self, kind: CosignTag, subject: &Digest) -> Result<Vec<Descriptor>> {
        let manifest = self.manifest(Selector::Tag(&kind.of(subject)?)).await?;
        let layers = manifest.map(|manifest| manifest.entries("layers")).unwrap_or_default();
        Ok(layers.iter().rev().filter_map(|layer| Descriptor::deserialize(layer).ok()).collect())
    }

    pub async fn bundles(&self, subject: &Digest) -> Result<Vec<Descriptor>> {
        self.bundles_among(&self.referrers(subject).await?.entries).await
    }

    /// One more than the limit, if there are so many.
    async fn bundles_among(&self, referrers: &[Value]) -> Result<Vec<Descriptor>> {
        // Under the fallback tag, cosign lists a bundle with the type of its empty config.
        let may_be_one = |kind: &str| words::is_bundle(kind) || kind == MediaType::EmptyJSON.as_ref();
        let entries = referrers.iter().rev().filter(|entry| entry["artifactType"].as_str().is_none_or(may_be_one));
        let entries = entries.filter_map(|entry| Descriptor::deserialize(entry).ok()).take(limits::SIGNATURES + 1);
        let documents = try_join_all(entries.map(async |entry| self.document(entry.digest()).await)).await?;
        Ok(documents.into_iter().flatten().filter(|blob| words::is_bundle(blob.media_type().as_ref())).collect())
    }

    async fn signed(&self, blob: &Descriptor, limit: u64) -> Result<Option<Signed>> {
        let bytes = if blob.size() <= limit { self.small_blob(blob, limit).await? } else { None };
        Ok(bytes.and_then(|bytes| Signed::read(blob, &bytes)))
    }

    /// Whether it has anything that looks like a signature, by whoever.
    pub async fn is_signed(&self, subject: &Digest) -> Result<bool> {
        let tagged = self.cosign_blobs(CosignTag::Signatures, subject).await?;
        if tagged.iter().any(|blob| blob.media_type().as_ref() == SIMPLE_SIGNING)
            || has_signature(&self.bundles(subject).await?)
        {
            return Ok(true);
        }
        self.unlisted(subject).await?.map_or(Ok(false), Err)
    }

    /// What stands beside an image. Where the whole tag list shows that the repository has none of cosign's tags, those
    /// are not asked for.
    pub async fn attachments_of(&self, image: &Published, (tags, is_whole): (&[String], bool)) -> Result<Attachments> {
        let subject = &image.top.digest;
        let tagged = async |kind: CosignTag| {
            let may_exist = !is_whole || tags.iter().any(|tag| tag.ends_with(kind.ending()));
            if may_exist { self.cosign_blobs(kind, subject).await } else { Ok(Vec::new()) }
        };
        let (signatures, statements, listing) =
            tokio::try_join!(tagged(CosignTag::Signatures), tagged(CosignTag::Attestations), self.referrers(subject))?;
        let bundles = self.bundles_among(&listing.entries).await?;
        let is_attested = |kind: &str| statements.iter().chain(&bundles).any(|blob| words::kind_of(blob) == Some(kind));
        let is_attached = |kind: &str| listing.entries.iter().any(|entry| entry["artifactType"] == kind);
        let noted = image.record.iter().flat_map(|record| record.attachments.iter().flatten());
        Ok(Attachments {
            is_signed: signatures.iter().any(|blob| blob.media_type().as_ref() == SIMPLE_SIGNING)
                || has_signature(&bundles),
            payloads: signatures.iter().map(|blob| blob.digest().clone()).collect(),
            has_provenance: is_attested(PROVENANCE) || is_attached(STATEMENT),
            has_sbom: is_attached(attachment::SBOM) || { noted }.any(|it| it.media_type == attachment::SBOM),
            has_attested_sbom: is_attested(CYCLONEDX),
        })
    }

    async fn unlisted(&self, subject: &Digest) -> Result<Option<Error>> {
        let refusal = self.referrers(subject).await?.refusal.clone();
        Ok(refusal.map(|refusal| failed!("the registry will not list its signatures: {refusal}")))
    }

    /// Why none of `signers` is known to have signed `subject`, without a remedy. `None` if one has.
    pub async fn verify(&self, subject: &Digest, signers: Signers<'_>) -> Result<Option<Error>> {
        let (mut worst, mut is_over_limit) = (VerificationFailure::Unsigned, false);
        for form in [Form::Tag, Form::Bundle] {
            let blobs = self.blobs_in(form, CosignTag::Signatures, subject).await?;
            is_over_limit |= blobs.len() > limits::SIGNATURES;
            for blob in blobs.iter().take(limits::SIGNATURES) {
                let failure = match words::may_be(blob, SIGNATURE) {
                    true => match self.signed(blob, limits::SIGNATURE_BYTES).await? {
                        Some(signed) => signers.failure(&signed, subject, &self.location),
                        None => Some(VerificationFailure::Unreadable),
                    },
                    false => Some(VerificationFailure::OnlyAttested),
                };
                let Some(failure) = failure else { return Ok(None) };
                worst = worst.max(failure);
            }
        }
        if worst == VerificationFailure::Unsigned
            && !self.cosign_blobs(CosignTag::Attestations, subject).await?.is_empty()
        {
            worst = VerificationFailure::OnlyAttested;
        }
        Ok(Some(match self.unlisted(subject).await? {
            Some(refusal) => failed!("as far as can be seen {worst}, and {refusal}"),
            None if is_over_limit => input!("it has more signatures than the limit of {}", limits::SIGNATURES),
            None => input!("{worst}"),
        }))
    }

    async fn blobs_in(&self, form: Form, tag: CosignTag, subject: &Digest) -> Result<Vec<Descriptor>> {
        match form {
            Form::Tag => self.cosign_blobs(tag, subject).await,
            Form::Bundle => self.bundles(subject).await,
        }
    }

    /// The newest statement of this kind about `subject` that one of `signers` made, and whose predicate `fits`.
    pub async fn statement(
        &self,
        subject: &Digest,
        (form, kind): (Form, &str),
        signers: Signers<'_>,
        fits: impl Fn(&Value) -> bool,
    ) -> Result<Option<Vec<u8>>> {
        let blobs = self.blobs_in(form, CosignTag::Attestations, subject).await?;
        for blob in blobs.iter().filter(|blob| words::may_be(blob, kind)).take(limits::SIGNATURES) {
            let signed = self.signed(blob, limits::ATTESTATION_BYTES).await?;
            if let Some(signed) = signed.filter(|signed| signed.is_about(subject) && signers.made(signed))
                && let Says::Statement { kind: stated, bytes } = signed.says
                && stated == kind
                && serde_json::from_slice::<Value>(&bytes).is_ok_and(|statement| fits(&statement["predicate"]))
            {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }
}

fn has_signature(bundles: &[Descriptor]) -> bool {
    bundles.iter().any(|bundle| words::may_be(bundle, SIGNATURE))
}
