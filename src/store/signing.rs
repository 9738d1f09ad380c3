//! The keys of a run, and which images they let it build on.
//!
//! Anyone who can push can write an image with a build record. So once there is a key, nothing is taken from an existing
//! image, and nothing is signed, on the word of its record alone.

use std::rc::Rc;

use super::Store;
use crate::image::Published;
use crate::image::signature::Signers;
use crate::input::keys::{PublicKey, SigningKey};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result, input};
use crate::support::log::{detail, step, warning};
use crate::tags::Tag;

#[derive(Default)]
pub struct Signing {
    pub key: Option<SigningKey>,
    pub provenance: bool,
    pub base_keys: Vec<PublicKey>,
    pub source_keys: Vec<PublicKey>,
    /// Existing images are taken as they are, and get signed.
    pub trust_unsigned: bool,
}

impl Signing {
    /// Whose signature makes an existing image our own work.
    pub fn sources(&self) -> Signers<'_> {
        Signers { keys: &self.source_keys, own: self.key.as_ref().map(|key| &key.public), own_tag: None }
    }

    pub fn checks_sources(&self) -> bool {
        self.key.is_some() || !self.source_keys.is_empty()
    }

    /// No signature covers what is attached to a base, and its findings shape the image.
    pub fn takes_attached_findings(&self) -> bool {
        !self.checks_sources() && self.base_keys.is_empty()
    }

    pub(super) async fn check_base(&self, store: &Store, digest: &Digest) -> Result<()> {
        if self.base_keys.is_empty() {
            return Ok(());
        }
        let verdict = store.verify(digest, Signers { keys: &self.base_keys, ..Signers::default() }).await;
        let name = store.name_of(digest);
        if let Some(doubt) = verdict.map_err(|error| error.context("cannot read its signatures"))? {
            let remedy = "Have its publisher sign that digest, or check the key.";
            return Err(input!("no --base-key has signed {name}: {doubt}. {remedy}").with_kind(doubt.kind));
        }
        step!("A --base-key has signed {name}");
        Ok(())
    }

    /// What speaks against building on `image`, without a remedy.
    async fn doubt(&self, store: &Store, image: &Published) -> Result<Option<Error>> {
        if !self.checks_sources() {
            return Ok(None);
        }
        let digest = &image.top.digest;
        let verify = async || {
            let name = store.name_of(digest);
            let verdict = store.verify(digest, self.sources()).await;
            match verdict.map_err(|error| error.context(format_args!("cannot read the signatures of {name}")))? {
                Some(doubt) if self.trust_unsigned => {
                    warning!("--trust-unsigned takes {name} for your own, although {doubt}.");
                    Ok(None)
                }
                doubt => Ok(doubt),
            }
        };
        store.doubts.get(digest.clone(), verify).await
    }

    /// For an image that saves work, and can be done without.
    pub async fn trusts(&self, store: &Store, image: &Published) -> Result<bool> {
        let doubt = self.doubt(store, image).await?;
        doubt.iter().for_each(|doubt| detail!("Taking nothing from {}: {doubt}", store.name_of(&image.top.digest)));
        Ok(doubt.is_none())
    }

    pub async fn trusted(&self, store: &Store, image: Option<Rc<Published>>) -> Result<Option<Rc<Published>>> {
        let Some(image) = image else { return Ok(None) };
        Ok(self.trusts(store, &image).await?.then_some(image))
    }

    /// As `doubt`, for an image that only its tags show to be released. Whoever can push can give a rejected candidate
    /// such a tag, but not a signature for it.
    pub async fn doubt_of_release(&self, store: &Store, image: &Published) -> Result<Option<Error>> {
        let candidate = image.record.as_ref().filter(|record| record.temporary && self.key.is_some());
        match (self.doubt(store, image).await?, candidate.filter(|_| !self.trust_unsigned)) {
            (None, Some(record)) => {
                let signers = Signers { own_tag: Some(&record.aurora_version), ..self.sources() };
                store.verify(&image.top.digest, signers).await
            }
            (doubt, _) => Ok(doubt),
        }
    }

    /// The same for the image under an AuroraVersion, where another signed image may have been put.
    pub async fn doubt_of_kept(&self, store: &Store, aurora: &Tag, image: &Published) -> Result<Option<Error>> {
        let is_misplaced = !image.require_whole().is_ok_and(|record| record.aurora_version == *aurora);
        let misplaced = is_misplaced && self.checks_sources() && !self.trust_unsigned;
        Ok(self.doubt_of_release(store, image).await?.or(misplaced.then(|| input!("it was not built as {aurora}"))))
    }

    /// For the image that a command works on.
    pub async fn require(&self, store: &Store, image: &Published) -> Result<()> {
        self.doubt(store, image).await?.map_or(Ok(()), |doubt| Err(self.refusal("the image", &doubt)))
    }

    pub async fn require_release(&self, store: &Store, image: &Published) -> Result<()> {
        self.doubt_of_release(store, image).await?.map_or(Ok(()), |doubt| Err(self.refusal("the image", &doubt)))
    }

    pub async fn require_kept(&self, store: &Store, aurora: &Tag, image: &Published) -> Result<()> {
        let doubt = self.doubt_of_kept(store, aurora, image).await?;
        doubt.map_or(Ok(()), |doubt| Err(self.refusal(&format!("the image that {aurora} names already"), &doubt)))
    }

    fn refusal(&self, what: &str, doubt: &Error) -> Error {
        let remedy = match self.key {
            Some(_) => {
                "If another key signed it, give that one's public half with --source-key. If you know it to be yours, adopt it once with --trust-unsigned."
            }
            None => "Check the --source-key, or have the image signed.",
        };
        input!("{what} may be anyone's work: {doubt}. {remedy}").with_kind(doubt.kind)
    }
}
