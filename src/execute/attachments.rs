//! The documents that go with an image, and how they pass through a promotion or a rebase without a loss.

use bytes::Bytes;
use serde_json::Value;

use crate::http::Payload;
use crate::image::record::RecordedAttachment;
use crate::image::signature::words::CYCLONEDX;
use crate::image::{Descriptor, Published, Record, attachment, describe};
use crate::plan::libraries::{Inventory, LayerOf};
use crate::plan::sbom;
use crate::policy::{Choices, Droppable};
use crate::store::{Attached, Form, Signing, Store, TagLock};
use crate::support::error::{Result, failed, input};
use crate::support::log::{step, warning};
use crate::support::{limits, threads};

/// Their blobs are in the store, but for `remade`.
#[derive(Default)]
pub struct Documents {
    pub trusted: Vec<Descriptor>,
    /// Attached later, by anyone who can push. They are attached again, but neither recorded nor attested.
    pub unverified: Vec<Descriptor>,
    /// For the record of a new image. `None` where it is not known what the old one had.
    pub noted: Option<Vec<RecordedAttachment>>,
    /// The content of an SBOM that the store does not have yet.
    pub remade: Option<Bytes>,
}

pub struct InheritedAttachments {
    pub documents: Documents,
    /// The kinds of document that the record notes and the store lacks.
    lost: Vec<String>,
    /// The answer of a registry that would not list them.
    refusal: Option<String>,
}

impl Documents {
    pub fn new(trusted: Vec<Descriptor>) -> Self {
        Self { noted: Some(trusted.iter().map(RecordedAttachment::of).collect()), trusted, ..Self::default() }
    }

    pub fn all(&self) -> impl Iterator<Item = &Descriptor> {
        self.trusted.iter().chain(&self.unverified)
    }

    /// Those whose blobs are in the store.
    pub fn stored(&self) -> impl Iterator<Item = &Descriptor> {
        self.all().filter(|document| self.remade.is_none() || document.media_type().as_ref() != attachment::SBOM)
    }

    pub fn sbom(&self) -> Option<&Descriptor> {
        self.trusted_sbom().or(attachment::find(&self.unverified, attachment::SBOM))
    }

    pub fn trusted_sbom(&self) -> Option<&Descriptor> {
        attachment::find(&self.trusted, attachment::SBOM)
    }
}

impl InheritedAttachments {
    /// Those that the record notes, and then those that were attached later.
    pub async fn find(signing: &Signing, store: &Store, image: &Published, choices: &Choices) -> Result<Self> {
        let recorded = image.record.as_ref().and_then(|record| record.attachments.as_ref());
        let is_wanted = |kind: &str| kind != attachment::SBOM || !choices.drops(Droppable::Sbom);
        let (mut documents, mut noted, mut lost) = (Documents::default(), Vec::new(), Vec::new());
        for recorded in recorded.into_iter().flatten().filter(|it| is_wanted(&it.media_type)) {
            if store.has_blob(&recorded.digest).await? {
                documents.trusted.push(recorded.descriptor());
                noted.push(recorded.clone());
            } else {
                lost.push(recorded.media_type.clone());
            }
        }
        let is_unknown = |kind: &&str| is_wanted(kind) && attachment::find(&documents.trusted, kind).is_none();
        let kinds: Vec<&str> = attachment::INHERITED.into_iter().filter(is_unknown).collect();
        let Attached { documents: later, refusal } = store.attachments(&image.top.digest, &kinds).await?;
        for document in later {
            if is_vouched_for(signing, store, image, &document).await? {
                noted.push(RecordedAttachment::of(&document));
                documents.trusted.push(document);
            } else {
                documents.unverified.push(document);
            }
        }
        documents.noted = Some(noted).filter(|_| recorded.is_some() || refusal.is_none());
        lost.retain(|kind| attachment::find(&documents.trusted, kind).is_none());
        Ok(Self { documents, lost, refusal })
    }

    /// Whether the image has an SBOM, or was built with one.
    pub fn has_sbom(&self) -> bool {
        self.documents.sbom().is_some() || self.lost.iter().any(|kind| kind == attachment::SBOM)
    }

    /// For an image that takes the place of `source`, and was made without the SBOM that that has.
    pub fn keep_sbom_of(&mut self, source: &Published, choices: &Choices) {
        if !self.has_sbom()
            && !choices.drops(Droppable::Sbom)
            && source.record.as_ref().and_then(Record::sbom).is_some()
        {
            self.lost.push(attachment::SBOM.to_owned());
        }
    }

    /// For an image whose libraries are no longer those that its SBOM lists.
    pub fn replace_sbom(&mut self, bytes: Vec<u8>) {
        let (document, documents) = (describe(attachment::SBOM, &bytes), &mut self.documents);
        self.lost.retain(|kind| kind != attachment::SBOM);
        for noted in documents.noted.iter_mut() {
            noted.retain(|noted| noted.media_type != attachment::SBOM);
            noted.push(RecordedAttachment::of(&document));
        }
        documents.unverified.clear();
        documents.trusted.retain(|other| other.media_type().as_ref() != attachment::SBOM);
        documents.trusted.push(document);
        documents.remade = Some(bytes.into());
    }

    /// Makes an SBOM again that the registry has collected, and warns if a document may be missing.
    pub async fn complete(&mut self, store: &Store, image: &Published) -> Result<()> {
        for kind in std::mem::take(&mut self.lost) {
            if kind != attachment::SBOM {
                return Err(input!(
                    "it was built with an attachment ({kind}) that is no longer in the repository. Run its build again."
                ));
            }
            self.replace_sbom(remake_sbom(store, image).await?);
        }
        if let Some(refusal) = &self.refusal {
            warning!("cannot tell whether an SBOM is attached, so the result may lack it: {refusal}.");
        }
        if !self.documents.unverified.is_empty() {
            warning!(
                "its SBOM was attached later and is not attested, so it may be anyone's. It is copied, but not \
                 attested. Run the build again with --sbom and the key."
            );
        }
        Ok(())
    }
}

/// The SBOM that the record notes, or one that is made and attached in its place if the registry has collected it.
pub async fn restore_sbom(store: &Store, lock: &TagLock, image: &Published) -> Result<Option<Descriptor>> {
    let Some(noted) = image.record.as_ref().and_then(Record::sbom) else { return Ok(None) };
    if store.has_blob(noted.digest()).await? {
        return Ok(Some(noted));
    }
    let bytes = remake_sbom(store, image).await?;
    let document = describe(attachment::SBOM, &bytes);
    store.put_blob(document.digest(), &Payload::Memory(bytes.into()), "sbom").await?;
    store.attach(lock, &image.top, &document).await?;
    Ok(Some(document))
}

async fn remake_sbom(store: &Store, image: &Published) -> Result<Vec<u8>> {
    step!("Its SBOM is no longer in the repository, so it is made again from the layers");
    sbom_of_layers(store, image).await.map_err(|error| error.context("cannot make its SBOM again"))
}

async fn sbom_of_layers(store: &Store, image: &Published) -> Result<Vec<u8>> {
    let (record, mut all) = (image.require_record()?, Inventory::default());
    for layer in image.bundle_layers() {
        let file = store.layer(layer, false).await?;
        let file = file.ok_or_else(|| failed!("it has lost some of its layers too. Build it again."))?;
        all.add(
            &threads::compute(move || Inventory::of_layer("a layer", file.reader(), LayerOf::Application, None))
                .await?,
        );
    }
    sbom::of_build(&all.settled(&record.upgrades), record, &store.location.short_name())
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
