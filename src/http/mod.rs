//! One attempt at one request, under the rules that registries and Maven repositories share: credentials stay with
//! their origin, a transfer may be slow but not stand still, and no query or password reaches a message.

mod download;
mod reply;
mod retry;
mod tls;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use base64::Engine;
use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, NoProxy, Proxy, StatusCode};
use url::Url;

use crate::error::{Error, Result, failed, input, transient};
use crate::limits;
use crate::log::detail;
use crate::spool::Span;
pub use download::Download;
pub use reply::Reply;
pub use retry::retrying;
pub use tls::Authority;

/// A registry may still be storing a blob long after its last byte has arrived.
const PATIENCE_AFTER_UPLOAD: u32 = 4;

pub struct Settings {
    pub authorities: Vec<Authority>,
    pub verify: bool,
    pub http_proxy: Option<Url>,
    pub https_proxy: Option<Url>,
    pub no_proxy: String,
    /// How long a connection may go without progress.
    pub stall: Duration,
}

pub struct Client {
    verified: reqwest::Client,
    unverified: reqwest::Client,
    verify: bool,
    stall: Duration,
}

/// A user name and a password. It has no `Debug`, so that it cannot end in a log.
#[derive(Clone)]
pub struct Password {
    pub user: String,
    pub secret: String,
}

impl Password {
    pub fn basic(&self) -> Result<HeaderValue> {
        secret_header("Basic", &base64::prelude::BASE64_STANDARD.encode(format!("{}:{}", self.user, self.secret)))
    }
}

pub fn secret_header(scheme: &str, secret: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("{scheme} {secret}"))
        .map_err(|_| failed!("a token holds characters that HTTP cannot send"))?;
    value.set_sensitive(true);
    Ok(value)
}

/// Bytes that can be sent any number of times.
#[derive(Clone)]
pub enum Payload {
    Memory(Bytes),
    File(Span),
}

impl Payload {
    pub fn size(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(span) => span.size(),
        }
    }

    pub fn chunks(&self) -> Box<dyn Iterator<Item = std::io::Result<Bytes>> + Send> {
        match self {
            Self::Memory(bytes) => Box::new(std::iter::once(Ok(bytes.clone()))),
            Self::File(span) => Box::new(span.chunks()),
        }
    }
}

#[derive(Clone)]
pub struct Call {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    /// Sent to the origin of `url` alone.
    pub authorization: Option<HeaderValue>,
    pub body: Option<Payload>,
    /// The host is configured as insecure, whatever the client's setting.
    pub insecure: bool,
    pub bar: Option<indicatif::ProgressBar>,
}

impl Call {
    pub fn new(method: Method, url: Url) -> Self {
        Self { method, url, headers: HeaderMap::new(), authorization: None, body: None, insecure: false, bar: None }
    }

    pub fn header(mut self, name: HeaderName, value: &str) -> Result<Self> {
        let value = HeaderValue::try_from(value).map_err(|_| failed!("{value:?} cannot be sent as {name}"))?;
        self.headers.insert(name, value);
        Ok(self)
    }

    pub fn body(self, payload: Payload) -> Self {
        Self { body: Some(payload), ..self }
    }
}

impl Client {
    pub fn new(settings: &Settings) -> Result<Self> {
        let build = |verify: bool| {
            let mut builder = reqwest::Client::builder()
                .user_agent(concat!("architect/", env!("CARGO_PKG_VERSION")))
                .tls_backend_preconfigured(tls::config(&settings.authorities, verify)?)
                .redirect(reqwest::redirect::Policy::none())
                .no_proxy();
            let direct = NoProxy::from_string(&format!("localhost,127.0.0.1,::1,{}", settings.no_proxy));
            let proxies =
                [settings.http_proxy.clone().map(Proxy::http), settings.https_proxy.clone().map(Proxy::https)];
            for proxy in proxies.into_iter().flatten() {
                builder = builder
                    .proxy(proxy.map_err(|_| input!("a proxy variable holds no usable URL"))?.no_proxy(direct.clone()));
            }
            builder.build().map_err(|error| failed!("cannot set up HTTP: {}", causes(&error)))
        };
        Ok(Self { verified: build(true)?, unverified: build(false)?, verify: settings.verify, stall: settings.stall })
    }

    pub fn verifies(&self) -> bool {
        self.verify
    }

    /// Follows redirects. A status that may pass, such as 503, comes back as a transient error.
    pub async fn send(&self, call: &Call) -> Result<Reply> {
        let mut url = call.url.clone();
        for _ in 0..=limits::REDIRECTS {
            let reply = self.send_to(call, &url).await?;
            let keeps_method = matches!(reply.status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
            let follow = keeps_method || (reply.status.is_redirection() && call.method.is_safe());
            match reply.header(LOCATION).filter(|_| follow) {
                Some(location) => url = reply.resolve(location)?,
                None => return reply.unless_transient().await,
            }
        }
        Err(failed!(
            "{} redirects more than the limit of {} times. Check the server's address.",
            shown(&call.url),
            limits::REDIRECTS
        ))
    }

    async fn send_to(&self, call: &Call, url: &Url) -> Result<Reply> {
        let insecure = !self.verify || (call.insecure && url.host() == call.url.host());
        check_scheme(url, insecure)?;
        let client = if insecure { &self.unverified } else { &self.verified };
        let mut request = client.request(call.method.clone(), url.clone()).headers(call.headers.clone());
        if let Some(authorization) = call.authorization.as_ref().filter(|_| url.origin() == call.url.origin()) {
            request = request.header(AUTHORIZATION, authorization);
        }
        let deadline = Arc::new(Mutex::new(Instant::now() + self.stall));
        if let Some(payload) = &call.body {
            request = request.header(CONTENT_LENGTH, payload.size()).body(self.watched(
                payload,
                call.bar.clone(),
                Arc::clone(&deadline),
            ));
        }
        let what = format!("{} {}", call.method, shown(url));
        let mut sending = std::pin::pin!(request.send());
        let response = loop {
            let due = *deadline.lock().unwrap_or_else(PoisonError::into_inner);
            if due <= Instant::now() {
                return Err(stalled(&what, self.stall));
            }
            if let Ok(response) = tokio::time::timeout_at(due.into(), &mut sending).await {
                break response.map_err(|error| explain(&what, error))?;
            }
        };
        detail!("{what}: {}", response.status());
        Ok(Reply::new(response, what, self.stall))
    }

    /// A body that moves `deadline` on each time the connection takes more of it.
    fn watched(
        &self,
        payload: &Payload,
        bar: Option<indicatif::ProgressBar>,
        deadline: Arc<Mutex<Instant>>,
    ) -> reqwest::Body {
        let (stall, size, mut sent) = (self.stall, payload.size(), 0);
        reqwest::Body::wrap_stream(futures_util::stream::iter(payload.chunks().inspect(move |chunk| {
            sent += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
            bar.iter().for_each(|bar| bar.set_position(sent));
            let patience = if sent == size { stall * PATIENCE_AFTER_UPLOAD } else { stall };
            *deadline.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now() + patience;
        })))
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub fn check_scheme(url: &Url, insecure: bool) -> Result<()> {
    match url.scheme() {
        "https" => Ok(()),
        "http" if insecure || is_loopback(url) => Ok(()),
        "http" => Err(input!(
            "{} is plain HTTP. Use https, or allow it with --tls-verify=false or TLS_VERIFY=false.",
            shown(url)
        )),
        _ => Err(input!("{} is not an http or https URL.", shown(url))),
    }
}

/// A URL without the parts that can hold secrets.
pub fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
}

fn stalled(what: &str, stall: Duration) -> Error {
    transient!("{what}: no progress for {} s. Check the server, or raise ARCHITECT_STALL_TIMEOUT.", stall.as_secs_f64())
}

fn explain(what: &str, error: reqwest::Error) -> Error {
    let error = error.without_url();
    match tls::certificate_fault(&error) {
        Some(fault) => input!("{what}: {fault}"),
        None => transient!("{what}: {}. Check the address and the network.", causes(&error)),
    }
}

fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes: Vec<String> =
        std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    causes.dedup();
    causes[causes.len().saturating_sub(2)..].join(": ")
}
