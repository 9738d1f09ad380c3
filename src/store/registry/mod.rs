//! One repository in a registry, by the OCI distribution specification.
//!
//! The requests go through `reqwest`. The `oci-client` crate cannot renew a token, honour `Retry-After`, follow `Link`,
//! mount with two scopes or bound a reply's size.

mod blobs;
pub mod lists;
pub mod logins;
mod rules;
mod session;
pub mod token;

use std::cell::Cell;
use std::time::Instant;

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use url::Url;

use super::Selector;
use crate::http::{Call, Payload, Reply, retrying};
use crate::image::{Manifest, accepted_types};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Kind, Result, failed, input, transient};
use crate::support::{limits, text};
pub use blobs::Mount;
pub use lists::Referrers;
pub use rules::{Mirror, Rule, Rules};
pub use session::{Endpoint, Session, SessionPurpose, SessionSettings};

const DIGEST_HEADER: &str = "docker-content-digest";

/// With the upload that showed the right to push, and when it began. The first blob goes there.
pub struct Registry(pub Session, Cell<Option<(Url, Instant)>>);

/// What every manifest has, whatever its kind.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Versioned {
    schema_version: u8,
}

impl Registry {
    pub fn new(session: Session) -> Self {
        Self(session, Cell::new(None))
    }

    pub async fn manifest(&self, selector: Selector<'_>) -> Result<Option<Manifest>> {
        retrying(async || {
            let call = self.manifest_call(Method::GET, selector)?.header(ACCEPT, &accepted_types())?;
            let reply = self.0.send(call, None).await?;
            // Harbor's answer for an image that is vulnerable or unsigned.
            if reply.status == StatusCode::PRECONDITION_FAILED {
                let error = reply.into_error().await;
                let remedy = "Make an exception for it in the registry's policy, or build a new version.";
                return Err(failed!("the registry withholds the image: {error} {remedy}").with_kind(Kind::Withheld));
            }
            let Some(mut reply) = self.found(reply).await? else { return Ok(None) };
            let bytes = reply.bytes(limits::MANIFEST_BYTES).await?;
            // Taken for some other tool's image, such a reply would let its tag be overwritten.
            if !serde_json::from_slice::<Versioned>(&bytes).is_ok_and(|document| document.schema_version > 0) {
                return Err(garbled(&reply, &bytes, "manifest"));
            }
            let manifest = Manifest::new(bytes, reply.header(CONTENT_TYPE).unwrap_or_default());
            // The digest of a signed schema 1 manifest is not that of its bytes.
            let stated = stated_digest(&reply).filter(|_| !manifest.media_type.as_ref().ends_with("+prettyjws"));
            match selector.digest().cloned().or(stated) {
                Some(digest) if !digest.matches(&manifest.bytes) => Err(wrong_digest(&reply.what, &digest)),
                _ => Ok(Some(Manifest { digest: selector.digest().cloned().unwrap_or(manifest.digest), ..manifest })),
            }
        })
        .await
    }

    fn manifest_call(&self, method: Method, selector: Selector<'_>) -> Result<Call> {
        Ok(Call::new(method, self.0.url(&format!("manifests/{selector}"))?))
    }

    /// The reply if it is a 200, and `None` if it is a 404.
    async fn found(&self, reply: Reply) -> Result<Option<Reply>> {
        match reply.status {
            StatusCode::OK => Ok(Some(reply)),
            StatusCode::NOT_FOUND => {
                reply.discard().await;
                Ok(None)
            }
            _ => Err(self.0.failure(reply).await),
        }
    }

    /// Says whether the registry has noted the manifest's `subject` itself.
    pub async fn put_manifest(&self, manifest: &Manifest, selector: Selector<'_>) -> Result<bool> {
        retrying(async || {
            let call = self.manifest_call(Method::PUT, selector)?.header(CONTENT_TYPE, manifest.media_type.as_ref())?;
            let reply = self.0.send(call.body(Payload::Memory(manifest.bytes.clone())), None).await?;
            if !reply.status.is_success() {
                // A repository with immutable tags also refuses the very image that it has.
                let error = self.0.failure(reply).await;
                let present = self.manifest(selector).await.ok().flatten();
                return if present.is_some_and(|present| present.digest == manifest.digest) {
                    Ok(false)
                } else {
                    Err(error)
                };
            }
            match stated_digest(&reply).filter(|stated| !stated.matches(&manifest.bytes)) {
                Some(stated) => {
                    Err(failed!("{}: the registry stored {stated} in place of {}.", reply.what, manifest.digest))
                }
                None => Ok(reply.header("oci-subject").is_some()),
            }
        })
        .await
    }
}

fn stated_digest(reply: &Reply) -> Option<Digest> {
    Digest::parse(reply.header(DIGEST_HEADER)?).ok()
}

fn wrong_digest(what: &str, digest: &Digest) -> Error {
    transient!("{what}: the content does not match its digest {digest}.")
}

fn garbled(reply: &Reply, body: &[u8], expected: &str) -> Error {
    if text::is_html(body) {
        return input!(
            "{}: got an HTML page in place of a {expected}. Check the registry's address and the login.",
            reply.what
        );
    }
    transient!("{}: the reply is not a {expected}.", reply.what)
}
