//! One repository in a registry, by the OCI distribution specification.
//!
//! The requests go through `reqwest`, and `oci-client` gives the media types and the error format. Its own client
//! cannot renew a token, honour `Retry-After`, follow `Link`, mount with two scopes or bound a reply's size.

mod blobs;
pub mod logins;
mod rules;
mod session;
pub mod token;

use std::collections::HashSet;

use reqwest::header::{ACCEPT, CONTENT_TYPE, LINK};
use reqwest::{Method, StatusCode};
use serde::Deserialize;

use super::Selector;
use crate::digest::Digest;
use crate::error::{Kind, Result, failed, transient};
use crate::http::{Call, Payload, Reply, retrying};
use crate::image::{Manifest, accepted_types};
use crate::limits;
pub use blobs::Mount;
pub use rules::{Mirror, Rule, Rules};
pub use session::{Endpoint, Session, SessionSettings};

const DIGEST_HEADER: &str = "docker-content-digest";

pub struct Registry(pub Session);

impl Registry {
    pub async fn manifest(&self, selector: Selector<'_>) -> Result<Option<Manifest>> {
        self.document(&format!("manifests/{selector}"), selector.digest()).await
    }

    /// The index of what refers to `digest`. `None` where the registry lacks that API.
    pub async fn referrers(&self, digest: &Digest) -> Result<Option<Manifest>> {
        match self.document(&format!("referrers/{digest}"), None).await {
            // Registries older than the API answer it in many ways.
            Err(error) if error.kind == Kind::Input || error.message.contains("answered 40") => Ok(None),
            answer => answer,
        }
    }

    async fn document(&self, path: &str, expected: Option<&Digest>) -> Result<Option<Manifest>> {
        retrying(async || {
            let call = Call::new(Method::GET, self.0.url(path)?).header(ACCEPT, &accepted_types())?;
            let Some(mut reply) = self.found(self.0.send(call, None).await?).await? else { return Ok(None) };
            let bytes = reply.bytes(limits::MANIFEST_BYTES).await?;
            let manifest = Manifest::new(bytes, reply.header(CONTENT_TYPE).unwrap_or_default());
            // The digest of a signed schema 1 manifest is not that of its bytes.
            let stated = stated_digest(&reply).filter(|_| !manifest.media_type.ends_with("+prettyjws"));
            match expected.cloned().or(stated) {
                Some(digest) if !digest.matches(&manifest.bytes) => Err(wrong_digest(&reply.what, &digest)),
                _ => Ok(Some(Manifest { digest: expected.cloned().unwrap_or(manifest.digest), ..manifest })),
            }
        })
        .await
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
        let reply = retrying(async || {
            let call = Call::new(Method::PUT, self.0.url(&format!("manifests/{selector}"))?);
            self.0
                .send(
                    call.header(CONTENT_TYPE, &manifest.media_type)?.body(Payload::Memory(manifest.bytes.clone())),
                    None,
                )
                .await
        })
        .await?;
        if reply.status.is_success() {
            return match stated_digest(&reply).filter(|stated| !stated.matches(&manifest.bytes)) {
                Some(stated) => {
                    Err(failed!("{}: the registry stored {stated} in place of {}", reply.what, manifest.digest))
                }
                None => Ok(reply.header("oci-subject").is_some()),
            };
        }
        // A repository with immutable tags also refuses the very image that it has.
        let error = self.0.failure(reply).await;
        match self.manifest(selector).await {
            Ok(Some(present)) if present.digest == manifest.digest => Ok(false),
            _ => Err(error),
        }
    }

    /// All tags, or an error: with a page missing, a floating tag could go backwards.
    pub async fn tags(&self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Page {
            #[serde(deserialize_with = "Option::deserialize")]
            tags: Option<Vec<String>>,
        }
        let (mut tags, mut visited, mut allowance) = (Vec::new(), HashSet::new(), limits::TAG_LIST_BYTES);
        let mut next = None;
        loop {
            let page = retrying(async || {
                let url = next.clone().map_or_else(|| self.0.url("tags/list"), Ok)?;
                let reply = self.0.send(Call::new(Method::GET, url), None).await?;
                let Some(mut reply) = self.found(reply).await? else { return Ok(None) };
                let bytes = reply.bytes(limits::TAG_LIST_BYTES).await?;
                let page: Page = serde_json::from_slice(&bytes)
                    .map_err(|_| transient!("{}: the reply is not a tag list.", reply.what))?;
                Ok(Some((page, bytes.len() as u64, reply)))
            });
            let unknown = |why: &dyn std::fmt::Display| {
                failed!("cannot list the tags of {}/{}, so no tag can safely move: {why}", self.0.host, self.0.name)
            };
            let (page, size, reply) = match page.await {
                Ok(Some(page)) => page,
                Ok(None) if next.is_none() => return Ok(tags),
                Ok(None) => return Err(unknown(&"a later page is missing.")),
                Err(error) if next.is_none() && error.kind == Kind::Input => return Err(error),
                Err(error) => return Err(unknown(&error)),
            };
            tags.extend(page.tags.unwrap_or_default());
            allowance = allowance
                .checked_sub(size)
                .ok_or_else(|| unknown(&"the list is larger than the limit. Delete old tags."))?;
            visited.insert(reply.url().clone());
            let links = reply.headers().get_all(LINK).iter().filter_map(|value| value.to_str().ok());
            let Some(link) = links.into_iter().find_map(next_link) else { return Ok(tags) };
            let url = reply.resolve(link)?;
            if visited.contains(&url) {
                return Err(unknown(&"the registry repeats a page."));
            }
            if visited.len() >= limits::TAG_PAGES {
                return Err(unknown(&format_args!(
                    "it has more than the limit of {} pages. Delete old tags.",
                    limits::TAG_PAGES
                )));
            }
            next = Some(url);
        }
    }
}

/// The target of `rel="next"` in a `Link` header.
pub fn next_link(header: &str) -> Option<&str> {
    header.split('<').skip(1).find_map(|link| {
        let (target, parameters) = link.split_once('>')?;
        let relation = parameters.split([';', ',']).find_map(|parameter| {
            parameter
                .split_once('=')
                .filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))
                .map(|(_, value)| value)
        })?;
        relation.split([' ', '"']).any(|word| word.eq_ignore_ascii_case("next")).then_some(target)
    })
}

fn stated_digest(reply: &Reply) -> Option<Digest> {
    reply.header(DIGEST_HEADER)?.parse().ok()
}

fn wrong_digest(what: &str, digest: &Digest) -> crate::error::Error {
    transient!("{what}: the content does not match its digest {digest}.")
}
