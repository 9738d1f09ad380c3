//! Finds an image's signatures and attestations in both of cosign's forms.

use futures_util::future::try_join_all;
use oci_spec::image::MediaType;
use serde::Deserialize;
use serde_json::Value;

use super::{Selector, Store};
use crate::image::Descriptor;
use crate::image::attachment::{CosignTag, fallback_tag};
use crate::image::signature::words::{self, SIGNATURE, SIMPLE_SIGNING};
use crate::image::signature::{Doubt, Says, Signed, Signers};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result, failed, input};
use crate::support::limits;
use crate::tags::Tag;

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

    /// As `is_signed`, from the repository's `tags` and from what is known already. It makes a request only where
    /// they show that something is attached, so it misses a bundle that only the referrers API lists.
    pub async fn looks_signed(&self, subject: &Digest, tags: &[String]) -> Result<bool> {
        let is_listed = |tag: &Tag| tags.iter().any(|listed| listed == tag.as_str());
        if is_listed(&CosignTag::Signatures.of(subject)?) {
            return Ok(true);
        }
        let (known, fallback) = (self.listings.borrow().get(subject).cloned(), fallback_tag(subject)?);
        let referrers = match known {
            Some(known) => Some(known.entries.clone()),
            None if is_listed(&fallback) => {
                self.manifest(Selector::Tag(&fallback)).await?.map(|index| index.entries("manifests"))
            }
            None => None,
        };
        Ok(has_signature(&self.bundles_among(&referrers.unwrap_or_default()).await?))
    }

    async fn unlisted(&self, subject: &Digest) -> Result<Option<Error>> {
        let refusal = self.referrers(subject).await?.refusal.clone();
        Ok(refusal.map(|refusal| failed!("the registry will not list its signatures: {refusal}")))
    }

    /// Why none of `signers` is known to have signed `subject`, without a remedy. `None` if one has.
    pub async fn verify(&self, subject: &Digest, signers: Signers<'_>) -> Result<Option<Error>> {
        let (mut worst, mut is_over_limit) = (Doubt::Unsigned, false);
        for form in [Form::Tag, Form::Bundle] {
            let blobs = self.blobs_in(form, CosignTag::Signatures, subject).await?;
            is_over_limit |= blobs.len() > limits::SIGNATURES;
            for blob in blobs.iter().take(limits::SIGNATURES) {
                let doubt = match words::may_be(blob, SIGNATURE) {
                    true => match self.signed(blob, limits::SIGNATURE_BYTES).await? {
                        Some(signed) => signers.doubt(&signed, subject, &self.location),
                        None => Some(Doubt::Unreadable),
                    },
                    false => Some(Doubt::OnlyAttested),
                };
                let Some(doubt) = doubt else { return Ok(None) };
                worst = worst.max(doubt);
            }
        }
        if worst == Doubt::Unsigned && !self.cosign_blobs(CosignTag::Attestations, subject).await?.is_empty() {
            worst = Doubt::OnlyAttested;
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
