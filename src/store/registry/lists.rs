//! The lists that a registry gives in pages: repositories, tags and referrers. Each comes whole or not at all.

use std::cell::Cell;
use std::collections::HashSet;

use nom_rfc8288::complete::{LinkParam, link_lenient};
use reqwest::header::{CONTENT_TYPE, LINK};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{Registry, garbled};
use crate::http::{Call, Reply, retrying};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, failed};
use crate::support::log::detail;
use crate::support::{limits, text};

/// The most that docker-registry and ECR give.
const PAGE: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
enum ListReading {
    FirstPage,
    All,
}

pub enum Referrers {
    Listed(Vec<Value>),
    NoApi,
    /// With the answer, which may be a passing fault, or a gateway's word for any path that it does not know.
    Refused(String),
}

impl Registry {
    /// With a page missing, a floating tag could go backwards.
    pub async fn tags(&self) -> Result<Vec<String>> {
        Ok(self.tag_pages(ListReading::All).await?.0)
    }

    /// With whether that is all.
    pub async fn first_tags(&self) -> Result<(Vec<String>, bool)> {
        self.tag_pages(ListReading::FirstPage).await
    }

    async fn tag_pages(&self, reading: ListReading) -> Result<(Vec<String>, bool)> {
        #[derive(Deserialize)]
        struct Page {
            /// May be `null`, which `oci-spec`'s `TagList` refuses. But a reply without it is no tag list.
            #[serde(deserialize_with = "Option::deserialize")]
            tags: Option<Vec<String>>,
        }
        let is_absent = |reply: &Reply| reply.status == StatusCode::NOT_FOUND;
        let pages = self.pages::<Page>("tags/list", "tag list", reading, is_absent).await;
        let (pages, is_whole) =
            pages.map_err(|error| error.context("cannot list the tags, so none can safely move"))?;
        Ok((pages.into_iter().flat_map(|page| page.tags).flatten().collect(), is_whole))
    }

    /// The names of all repositories. `None` where the registry has no catalog.
    pub async fn catalog(&self) -> Result<Option<Vec<String>>> {
        #[derive(Deserialize)]
        struct Page {
            #[serde(deserialize_with = "Option::deserialize")]
            repositories: Option<Vec<String>>,
        }
        let has_none = |reply: &Reply| matches!(reply.status.as_u16(), 400 | 404..=406 | 501);
        let (pages, _) = self.pages::<Page>("_catalog", "catalog", ListReading::All, has_none).await?;
        Ok((!pages.is_empty()).then(|| pages.into_iter().flat_map(|page| page.repositories).flatten().collect()))
    }

    /// What refers to `digest`.
    pub async fn referrers(&self, digest: &Digest) -> Result<Referrers> {
        #[derive(Deserialize)]
        struct Page {
            manifests: Option<Vec<Value>>,
        }
        let refusal = Cell::new(None);
        // The specification says 404, but registries older than the API answer it in many ways.
        let has_no_list = |reply: &Reply| match reply.status.as_u16() {
            200 => !reply.header(CONTENT_TYPE).is_some_and(|served_as| served_as.contains("json")),
            400 | 404..=406 | 501 => true,
            401..=499 => {
                refusal.set(Some(format!("{} answered {}", reply.what, reply.status)));
                true
            }
            _ => false,
        };
        let (pages, _) = self
            .pages::<Page>(&format!("referrers/{digest}"), "list of referrers", ListReading::All, has_no_list)
            .await?;
        Ok(match refusal.take() {
            Some(answer) => Referrers::Refused(answer),
            None if pages.is_empty() => Referrers::NoApi,
            None => Referrers::Listed(pages.into_iter().flat_map(|page| page.manifests).flatten().collect()),
        })
    }

    /// With whether they are all. No pages at all if the first reply `is_absent`.
    async fn pages<P: DeserializeOwned>(
        &self,
        path: &str,
        list: &str,
        reading: ListReading,
        is_absent: impl Fn(&Reply) -> bool,
    ) -> Result<(Vec<P>, bool)> {
        let asks_for_more = Cell::new(true);
        let (mut pages, mut visited, mut size, mut next) = (Vec::new(), HashSet::new(), 0, None);
        loop {
            let page = retrying(async || {
                let url = next.clone().map_or_else(|| self.0.url(path), Ok)?;
                let mut reply = self.page(url, &asks_for_more).await?;
                if next.is_none() && is_absent(&reply) {
                    reply.discard().await;
                    return Ok(None);
                }
                if reply.status != StatusCode::OK {
                    return Err(self.0.failure(reply).await);
                }
                let bytes = reply.bytes(limits::TAG_LIST_BYTES).await?;
                let page = serde_json::from_slice(&bytes).map_err(|_| garbled(&reply, &bytes, list))?;
                Ok(Some((page, bytes.len() as u64, reply)))
            });
            let Some((page, page_size, reply)) = page.await? else { return Ok((pages, true)) };
            pages.push(page);
            size += page_size;
            let too_long =
                |limit| failed!("{}: the {list} is longer than the limit of {limit}. Delete old images.", reply.what);
            if size > limits::TAG_LIST_BYTES {
                return Err(too_long(text::size(limits::TAG_LIST_BYTES)));
            }
            let headers = reply.headers().get_all(LINK).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
            let headers = Vec::from_iter(headers);
            let link = headers.iter().find_map(|header| next_link(header)).transpose();
            let link = link.map_err(|error| error.context(&reply.what))?;
            let Some(url) = link.map(|link| reply.resolve(link)).transpose()? else { return Ok((pages, true)) };
            if reading == ListReading::FirstPage {
                return Ok((pages, false));
            }
            if pages.len() == limits::TAG_PAGES {
                return Err(too_long(format!("{} pages", limits::TAG_PAGES)));
            }
            if !visited.insert(Digest::of(url.as_str().as_bytes())) {
                return Err(failed!("{}: the {list} repeats a page. Check the registry and its proxies.", reply.what));
            }
            next = Some(url);
        }
    }

    async fn page(&self, url: Url, asks_for_more: &Cell<bool>) -> Result<Reply> {
        if let Some(larger) = enlarged(&url).filter(|_| asks_for_more.get()) {
            // A refusal may come with any status, and some of those look as if they would pass.
            match self.0.send(Call::new(Method::GET, larger), None).await {
                Ok(reply) if reply.status == StatusCode::OK => return Ok(reply),
                Ok(refusal) => refusal.discard().await,
                Err(error) => detail!("A larger page was not given: {error}"),
            }
            asks_for_more.set(false);
        }
        self.0.send(Call::new(Method::GET, url), None).await
    }
}

/// The first page is asked for with no size: many registries then give all, and only one that links to a next page
/// has shown that it would not cut a list short in silence.
fn enlarged(link: &Url) -> Option<Url> {
    let is_small = |pair: &str| {
        pair.strip_prefix("n=").and_then(|size| size.parse::<usize>().ok()).is_some_and(|size| size < PAGE)
    };
    let (pairs, size) = (link.query()?.split('&'), format!("n={PAGE}"));
    let query: Vec<&str> = pairs.map(|pair| if is_small(pair) { size.as_str() } else { pair }).collect();
    let mut larger = link.clone();
    larger.set_query(Some(&query.join("&")));
    Some(larger).filter(|larger| larger != link)
}

/// The target of `rel="next"` in a `Link` header. One that cannot be read may hide a page, and so is an error.
pub fn next_link(header: &str) -> Option<Result<&str>> {
    let Ok(links) = link_lenient(header) else {
        return Some(Err(failed!(
            "its Link header is malformed, so a page may be missing. Check the registry and its proxies."
        )));
    };
    let is_next = |parameter: &LinkParam<'_>| {
        let mut relations = parameter.val.iter().flat_map(|value| value.split(' '));
        parameter.key.eq_ignore_ascii_case("rel") && relations.any(|relation| relation.eq_ignore_ascii_case("next"))
    };
    links.into_iter().flatten().find(|link| link.params.iter().any(is_next)).map(|link| Ok(link.url))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_others_and_a_malformed_header_is_no_last_page() {
        for (header, next) in [
            (r#"<?a>; rel="prev", <?b,1>; title="<c>; rel=prev"; REL="last next";"#, Some("?b,1")),
            (r#"<?a>; title="x; rel=next ""#, None),
            ("", None),
        ] {
            assert_eq!(next_link(header).transpose().unwrap(), next, "{header}");
        }
        assert!(next_link("/v2/a/tags/list?last=b; rel=next").unwrap().unwrap_err().message.contains("malformed"));
    }
}
