//! Signs and attests an image that is in the store. Each step adds only what is missing.

use futures_util::future::try_join_all;
use serde_json::Value;

use crate::http::Payload;
use crate::image::attachment::CosignTag;
use crate::image::signature::words::{CYCLONEDX, PROVENANCE, SIGNATURE, STATEMENT};
use crate::image::signature::{Signed, Signers, write};
use crate::image::{Contents, Descriptor, Manifest, Published, Record, describe};
use crate::input::keys::SigningKey;
use crate::plan::provenance::{self, Origin};
use crate::policy::replacement::Attestations;
use crate::store::{Form, Selector, Store, TagLock};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, failed};
use crate::support::limits;
use crate::support::log::step;
use crate::tags::Tag;

struct Signer<'a> {
    key: &'a SigningKey,
    target: &'a Store,
    lock: &'a TagLock,
}

/// What is said of an image just before tags name it.
pub struct Statements<'a> {
    pub tags: &'a [Tag],
    pub attestations: Attestations,
    pub origin: &'a Origin,
    /// One that is known to describe the image.
    pub sbom: Option<&'a Descriptor>,
}

pub async fn sign_and_attest(
    key: Option<&SigningKey>,
    (target, lock): (&Store, &TagLock),
    image: &Published,
    Statements { tags, attestations, origin, sbom }: Statements<'_>,
) -> Result<()> {
    let (subject, record) = (&image.top.digest, image.record.as_ref());
    let predicate = record.filter(|_| attestations.provenance).map(|record| provenance::predicate(record, origin));
    let Some(key) = key else {
        return match predicate {
            Some(predicate) => attach_provenance(target, lock, &image.top, &predicate).await,
            None => Ok(()),
        };
    };
    let signer = Signer { key, target, lock };
    signer.sign(image, tags).await?;
    if let Some(predicate) = predicate {
        signer.attest_provenance(subject, &predicate).await?;
    }
    // An image that this run did not make has its SBOM in the store already.
    let noted = match record.and_then(Record::sbom).filter(|_| sbom.is_none() && attestations.sbom) {
        Some(noted) if target.has_blob(noted.digest()).await? => Some(noted),
        _ => None,
    };
    // The signature covers an SBOM that the record notes. Only an attestation vouches for another.
    match sbom.or(noted.as_ref()).filter(|sbom| attestations.sbom || !record.is_some_and(|record| record.notes(sbom))) {
        Some(sbom) => signer.attest_sbom(subject, sbom).await,
        None => Ok(()),
    }
}

/// Whether signing the image for these tags would vouch for something new.
pub async fn lacks_signature(key: &SigningKey, target: &Store, image: &Published, tags: &[Tag]) -> Result<bool> {
    let subject = &image.top.digest;
    let present = target.cosign_blobs(CosignTag::Signatures, subject).await?;
    Ok(tags.iter().any(|tag| !is_among(key, &present, &payload_for(target, tag, subject))))
}

fn is_among(key: &SigningKey, signatures: &[Descriptor], payload: &[u8]) -> bool {
    let (digest, size) = (Digest::of(payload), payload.len() as u64);
    let mut same = signatures.iter().filter(|blob| (blob.digest(), blob.size()) == (&digest, size));
    same.any(|blob| Signed::read(blob, payload).is_some_and(|it| it.is_by(&key.public)))
}

fn payload_for(target: &Store, tag: &Tag, image: &Digest) -> Vec<u8> {
    write::payload(&target.signed_name(), tag, image)
}

/// Without a key, the bare statement becomes a referrer.
async fn attach_provenance(target: &Store, lock: &TagLock, image: &Manifest, predicate: &Value) -> Result<()> {
    let present = target.attached_bytes(&image.digest, STATEMENT, limits::ATTESTATION_BYTES).await?;
    let mut statements = present.iter().filter_map(|bytes| serde_json::from_slice::<Value>(bytes).ok());
    if statements.any(|statement| provenance::is_architects(&statement["predicate"])) {
        return Ok(());
    }
    let statement =
        write::statement(&target.signed_name(), &image.digest, PROVENANCE, predicate.to_string().as_bytes())?;
    let document = describe(STATEMENT, &statement);
    target.put_blob(document.digest(), &Payload::Memory(statement.into()), "provenance").await?;
    target.attach(lock, image, &document).await
}

impl Signer<'_> {
    /// podman and CRI-O want a signature for the very name that they pull, on the image of their own platform.
    async fn sign(&self, image: &Published, tags: &[Tag]) -> Result<()> {
        let mut subjects = vec![image.top.digest.clone()];
        if let Contents::Index(index) = image.top.contents()? {
            subjects.extend(index.manifests().iter().map(|entry| entry.digest().clone()));
        }
        subjects.sort_by(|first, second| first.hex().cmp(second.hex()));
        subjects.dedup();
        let one = async |subject| tokio::try_join!(self.sign_names(subject, tags), self.sign_as_bundle(subject));
        let signed = try_join_all(subjects.iter().map(one)).await;
        let short = image.top.digest.short();
        if signed
            .map_err(|error| error.context(format_args!("cannot sign {short}")))?
            .iter()
            .any(|(is_new, ())| *is_new)
        {
            step!("Signed {short}");
        }
        Ok(())
    }

    /// Says whether a signature was missing.
    async fn sign_names(&self, subject: &Digest, tags: &[Tag]) -> Result<bool> {
        let present = self.target.cosign_blobs(CosignTag::Signatures, subject).await?;
        let unless_signed = async |tag: &Tag| {
            let payload = payload_for(self.target, tag, subject);
            if is_among(self.key, &present, &payload) {
                // The registry may have lost the payload.
                self.target.put_blob(&Digest::of(&payload), &Payload::Memory(payload.into()), "signature").await?;
                return Ok(None);
            }
            let new = write::signature(self.key, &payload)?;
            self.target
                .put_new_blob(new.digest(), &Payload::Memory(payload.into()), "signature")
                .await
                .map(|()| Some(new))
        };
        let new: Vec<Descriptor> = try_join_all(tags.iter().map(unless_signed)).await?.into_iter().flatten().collect();
        if !new.is_empty() {
            self.target.add_cosign_blobs(self.lock, CosignTag::Signatures, subject, &new).await?;
        }
        Ok(!new.is_empty())
    }

    /// Once anyone has given an image a bundle, cosign 3 looks at nothing else.
    async fn sign_as_bundle(&self, subject: &Digest) -> Result<()> {
        self.target.forget_referrers(subject);
        if self.target.bundles(subject).await?.is_empty() {
            return Ok(());
        }
        self.attest(subject, &[Form::Bundle], SIGNATURE, |_| true, b"{}").await
    }

    async fn attest_provenance(&self, subject: &Digest, predicate: &Value) -> Result<()> {
        let text = predicate.to_string().into_bytes();
        let attested = self.attest(subject, self.forms(subject).await?, PROVENANCE, provenance::is_architects, &text);
        attested.await.map_err(|error| error.context("cannot attest the provenance"))
    }

    async fn attest_sbom(&self, subject: &Digest, sbom: &Descriptor) -> Result<()> {
        let attested = async {
            let bytes = self.target.small_blob(sbom, limits::SBOM_BYTES).await?;
            let bytes = bytes.ok_or_else(|| failed!("the repository has lost it. Run the build again with --sbom."))?;
            // A scanner may have attested an SBOM of its own with the same key.
            let content: Value = serde_json::from_slice(&bytes).unwrap_or_default();
            self.attest(subject, self.forms(subject).await?, CYCLONEDX, |attested| *attested == content, &bytes).await
        };
        attested.await.map_err(|error| error.context("cannot attest the SBOM"))
    }

    async fn forms(&self, subject: &Digest) -> Result<&'static [Form]> {
        Ok(if self.target.bundles(subject).await?.is_empty() { &[Form::Tag] } else { &[Form::Tag, Form::Bundle] })
    }

    async fn attest(
        &self,
        subject: &Digest,
        forms: &[Form],
        kind: &str,
        fits: impl Fn(&Value) -> bool,
        predicate: &[u8],
    ) -> Result<()> {
        let own = Signers { own: Some(&self.key.public), ..Signers::default() };
        let mut statement = write::statement(&self.target.signed_name(), subject, kind, predicate)?;
        for &form in forms {
            // The earlier one may have seen more of the image's making, and both forms should say the same.
            if let Some(earlier) = self.target.statement(subject, (form, kind), own, &fits).await? {
                statement = earlier;
                continue;
            }
            let wrap = if form == Form::Tag { write::attestation } else { write::bundle };
            let (blob, bytes) = wrap(self.key, kind, &statement)?;
            self.target.put_new_blob(blob.digest(), &Payload::Memory(bytes.into()), "attestation").await?;
            match form {
                Form::Tag => self.target.add_cosign_blobs(self.lock, CosignTag::Attestations, subject, &[blob]).await?,
                Form::Bundle => {
                    let manifest = self.target.manifest(Selector::Digest(subject)).await?;
                    let manifest =
                        manifest.ok_or_else(|| failed!("the repository has lost {subject}. Build it again."))?;
                    self.target.attach(self.lock, &manifest, &blob).await?;
                }
            }
        }
        Ok(())
    }
}
