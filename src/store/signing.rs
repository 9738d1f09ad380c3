//! The keys of a run, and the signatures that they are checked against. `policy::trust` decides what a failure means.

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
        if let Some(failure) = verdict.map_err(|error| error.context("cannot read its signatures"))? {
            let remedy = "Have its publisher sign that digest, or check the key.";
            return Err(input!("no --base-key has signed {name}: {failure}. {remedy}").with_kind(failure.kind));
        }
        step!("A --base-key has signed {name}");
        Ok(())
    }

    /// Why none of the keys is known to have signed `image`, without a remedy. With a `tag`, the signing key counts only
    /// for that name.
    pub async fn verification_failure(
        &self,
        store: &Store,
        image: &Published,
        tag: Option<&Tag>,
    ) -> Result<Option<Error>> {
        let (digest, name) = (&image.top.digest, store.name_of(&image.top.digest));
        let verify = async || {
            let failure = store.verify(digest, Signers { own_tag: tag, ..self.sources() }).await;
            let failure =
                failure.map_err(|error| error.context(format_args!("cannot read the signatures of {name}")))?;
            match &failure {
                Some(failure) if self.trust_unsigned => {
                    warning!("--trust-unsigned takes {name} for your own, although {failure}.")
                }
                Some(failure) => detail!("Taking nothing from {name}: {failure}"),
                None => {}
            }
            Ok(failure)
        };
        store.verifications.get((digest.clone(), tag.cloned()), verify).await
    }
}
