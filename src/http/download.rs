//! Receives a large body into a spool, hashing it on the way, and resumes where a connection broke.

use reqwest::StatusCode;
use reqwest::header::{CONTENT_RANGE, ETAG, HeaderMap, HeaderValue, IF_RANGE, LAST_MODIFIED, RANGE};

use super::Reply;
use super::retry::Retries;
use crate::support::checksum::{Algorithm, Checksums, Summer};
use crate::support::error::{Result, transient};
use crate::support::log;
use crate::support::spool::{Span, Spool};

pub struct Download {
    algorithms: Vec<Algorithm>,
    spool: Spool,
    summer: Summer,
    /// Proof for the server that the rest belongs to the same file.
    validator: Option<HeaderValue>,
}

impl Download {
    pub fn new(algorithms: &[Algorithm]) -> Result<Self> {
        Ok(Self {
            algorithms: algorithms.to_vec(),
            spool: Spool::new()?,
            summer: Summer::new(algorithms),
            validator: None,
        })
    }

    /// Repeats `attempt` while its faults may pass. A try that gets further than any before does not count.
    pub async fn retrying<T>(&mut self, mut attempt: impl AsyncFnMut(&mut Self) -> Result<T>) -> Result<T> {
        let (mut retries, mut furthest) = (Retries::new(), 0);
        loop {
            let error = match attempt(self).await {
                Err(error) => error,
                done => return done,
            };
            if self.validator.is_some() && self.spool.size() > furthest {
                (retries, furthest) = (Retries::new(), self.spool.size());
            }
            retries.wait_after(error).await?;
        }
    }

    /// The headers that ask for what is still missing.
    pub fn resume_headers(&self) -> HeaderMap {
        let range =
            HeaderValue::try_from(format!("bytes={}-", self.spool.size())).ok().filter(|_| self.spool.size() > 0);
        range
            .zip(self.validator.clone())
            .into_iter()
            .flat_map(|(range, validator)| [(RANGE, range), (IF_RANGE, validator)])
            .collect()
    }

    /// Whether `receive` can take a reply of this status.
    pub fn accepts(status: StatusCode) -> bool {
        matches!(status, StatusCode::OK | StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE)
    }

    /// `check_size` may refuse the declared size, or the size so far.
    pub async fn receive(
        &mut self,
        mut reply: Reply,
        label: &str,
        check_size: impl Fn(u64) -> Result<()>,
    ) -> Result<()> {
        let mut total = reply.length();
        if reply.status == StatusCode::OK {
            if self.spool.size() > 0 {
                *self = Self::new(&self.algorithms)?;
            }
            let strong_tag = reply.headers().get(ETAG).filter(|tag| !tag.as_bytes().starts_with(b"W/"));
            self.validator = strong_tag.or(reply.headers().get(LAST_MODIFIED)).cloned();
        } else {
            let continuation = format!("bytes {}-", self.spool.size());
            let Some(rest) = reply.header(CONTENT_RANGE).and_then(|range| range.strip_prefix(&continuation)) else {
                self.validator = None;
                return Err(transient!("{}: the server did not resume where the transfer broke.", reply.what));
            };
            total = rest.split_once('/').and_then(|(_, total)| total.parse().ok());
        }
        check_size(total.unwrap_or(0))?;
        let bar = log::transfer_bar(label, total.unwrap_or(0));
        while let Some(chunk) = reply.chunk().await? {
            check_size(self.spool.size() + chunk.len() as u64)?;
            self.summer.add(&chunk).await;
            self.spool.append(&chunk)?;
            bar.set_position(self.spool.size());
        }
        match total {
            Some(total) if total != self.spool.size() => Err(transient!("{}: the reply ended early.", reply.what)),
            _ => Ok(()),
        }
    }

    pub async fn finish(self) -> Result<(Span, Checksums)> {
        Ok((self.spool.finish()?, self.summer.finish().await?))
    }
}
