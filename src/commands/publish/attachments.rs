//! Finds the documents that go with an image through a promotion or a rebase, so that none is lost in silence.

use serde_json::Value;

use crate::image::record::{Record, RecordedAttachment};
use crate::image::signature::words::CYCLONEDX;
use crate::image::{Descriptor, Published, attachment};
use crate::store::{Attached, Form, Signing, Store};
use crate::support::error::{Result, input};
use crate::support::limits;
use crate::support::log::warning;

pub struct Carried {
    /// Those that the record notes, and then those that were attached later. Their blobs are in the store.
    pub documents: Vec<Descriptor>,
    /// The kind of a document that the record notes and the store lacks.
    lost: Option<String>,
    refusal: Option<String>,
    /// Whether an SBOM was left out, because anyone may have attached it.
    has_strangers: bool,
}

impl Carried {
    pub async fn find(signing: &Signing, store: &Store, image: &Published) -> Result<Self> {
        let (mut documents, mut lost) = (Vec::new(), None);
        for noted in image.record.iter().flat_map(|record| record.attachments.iter().flatten()) {
            if store.has_blob(&noted.digest).await? {
                documents.push(noted.descriptor());
            } else {
                lost = Some(noted.media_type.clone());
            }
        }
        let is_unknown = |kind: &&str| attachment::find(&documents, kind).is_none();
        let kinds: Vec<&str> = attachment::CARRIED.into_iter().filter(is_unknown).collect();
        let Attached { documents: later, refusal } = store.attachments(&image.top.digest, &kinds).await?;
        let mut has_strangers = false;
        for document in later {
            match is_vouched_for(signing, store, image, &document).await? {
                true => documents.push(document),
                false => has_strangers = true,
            }
        }
        let lost = lost.filter(|kind| attachment::find(&documents, kind).is_none());
        Ok(Self { documents, lost, refusal, has_strangers })
    }

    /// Fails if a document is known to be lost, and warns if one may be.
    pub fn check(&self) -> Result<()> {
        if let Some(kind) = &self.lost {
            return Err(input!(
                "it was built with an attachment ({kind}) that is no longer in the repository. Run its build again with \
                 --sbom, which attaches it anew."
            ));
        }
        if let Some(refusal) = &self.refusal {
            warning!("cannot tell whether an SBOM is attached, so the result may lack it: {refusal}.");
        }
        if self.has_strangers {
            warning!(
                "its SBOM was attached later and is not attested, so it may be anyone's. It is not attested now, and \
                 no rebase carries it on. Run the build again with --sbom and the key."
            );
        }
        Ok(())
    }

    /// Makes the record of a rebased image say what goes with it.
    pub fn note_in(&self, record: &mut Record) {
        if record.attachments.is_none() && self.refusal.is_some() {
            return;
        }
        let earlier = record.attachments.take().unwrap_or_default();
        let note = |document: &Descriptor| {
            let noted = earlier.iter().find(|noted| noted.digest == *document.digest());
            noted.cloned().unwrap_or_else(|| RecordedAttachment::of(document))
        };
        record.attachments = Some(self.documents.iter().map(note).collect());
    }
}

/// An image's signature does not cover an SBOM that was attached later. Signing on would vouch for it.
async fn is_vouched_for(signing: &Signing, store: &Store, image: &Published, sbom: &Descriptor) -> Result<bool> {
    if !signing.checks_sources() || signing.trust_unsigned {
        return Ok(true);
    }
    let bytes =
        if sbom.size() <= limits::SBOM_BYTES { store.small_blob(sbom, limits::SBOM_BYTES).await? } else { None };
    let Some(content) = bytes.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok()) else { return Ok(false) };
    for form in [Form::Tag, Form::Bundle] {
        let is_same = |attested: &Value| *attested == content;
        if store.statement(&image.top.digest, (form, CYCLONEDX), signing.sources(), is_same).await?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
