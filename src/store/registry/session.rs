//! Sends one request to a repository: finds out whether its registry speaks TLS, and answers its challenges.
//!
//! No request is spent on asking first. The first real ones go out together and learn both things.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use reqwest::StatusCode;
use reqwest::header::{HeaderValue, WWW_AUTHENTICATE};
use tokio::sync::{Mutex, OnceCell};
use url::Url;

use super::logins::{self, Login, Secret};
use super::token::{Challenge, TokenRequest};
use crate::error::{Error, Kind, Result, input};
use crate::http::{self, Call, Client, Reply};
use crate::image::{DOCKER_HUB, Host};

/// What has been learnt about a registry, shared by all its repositories.
#[derive(Default)]
pub struct Endpoint {
    scheme: Cell<Option<&'static str>>,
    challenge: RefCell<Option<Challenge>>,
}

pub struct Session {
    pub host: Host,
    pub name: String,
    client: Rc<Client>,
    endpoint: Rc<Endpoint>,
    insecure: bool,
    actions: &'static str,
    login_files: Vec<PathBuf>,
    login: OnceCell<Option<Login>>,
    /// By the other repository that the token also covers. The lock makes concurrent requests share one token.
    tokens: Mutex<HashMap<Option<String>, HeaderValue>>,
}

pub struct SessionSettings {
    pub insecure: bool,
    pub push: bool,
    pub login_files: Vec<PathBuf>,
}

impl Session {
    pub fn new(
        client: Rc<Client>,
        endpoint: Rc<Endpoint>,
        host: Host,
        name: String,
        settings: SessionSettings,
    ) -> Self {
        Self {
            insecure: settings.insecure || !client.verifies(),
            actions: if settings.push { "pull,push" } else { "pull" },
            login_files: settings.login_files,
            login: OnceCell::new(),
            tokens: Mutex::default(),
            host,
            name,
            client,
            endpoint,
        }
    }

    /// The URL of `path` under this repository.
    pub fn url(&self, path: &str) -> Result<Url> {
        let host = if self.host.as_str() == DOCKER_HUB { "registry-1.docker.io" } else { self.host.as_str() };
        let scheme = self.endpoint.scheme.get().unwrap_or("https");
        format!("{scheme}://{host}/v2/{}/{path}", self.name)
            .parse()
            .map_err(|error| input!("{host} is no valid host: {error}"))
    }

    /// One attempt, apart from getting a token. `source` is a repository to mount from, which the token must cover too.
    pub async fn send(&self, mut call: Call, source: Option<&str>) -> Result<Reply> {
        call.insecure = self.insecure;
        let (mut rejected, mut renewed) = (None, false);
        loop {
            let is_own = self.endpoint.scheme.get().is_none() || call.url.origin() == self.url("")?.origin();
            call.authorization = if is_own { self.authorization(source, rejected.as_ref()).await? } else { None };
            let knew_challenge = self.endpoint.challenge.borrow().is_some();
            let reply = self.send_in_any_scheme(&mut call).await?;
            if reply.status != StatusCode::UNAUTHORIZED || reply.url().origin() != self.url("")?.origin() || renewed {
                return Ok(reply);
            }
            let headers = reply.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
            let Some(challenge) = Challenge::parse(headers).or(self.endpoint.challenge.borrow().clone()) else {
                return Ok(reply);
            };
            self.endpoint.challenge.replace(Some(challenge));
            // A token may have expired, so it is renewed once. Having asked without one does not count.
            renewed = knew_challenge;
            rejected = call.authorization.take();
            reply.discard().await;
        }
    }

    /// For a request whose refusal does not matter enough to renew a token.
    pub async fn send_once(&self, mut call: Call) -> Result<Reply> {
        if call.url.origin() == self.url("")?.origin() {
            call.authorization = self.authorization(None, None).await?;
        }
        self.client.send(&Call { insecure: self.insecure, ..call }).await
    }

    async fn send_in_any_scheme(&self, call: &mut Call) -> Result<Reply> {
        let schemes = match self.endpoint.scheme.get() {
            Some(_) => return self.client.send(call).await,
            None if http::is_loopback(&call.url) => ["http", "https"],
            None if self.insecure => ["https", "http"],
            None => {
                self.endpoint.scheme.set(Some("https"));
                return self.client.send(call).await;
            }
        };
        let mut failure: Option<Error> = None;
        let address = format!("{}{}", self.host, &call.url[url::Position::BeforePath..]);
        for scheme in schemes {
            call.url = format!("{scheme}://{address}").parse().map_err(|error| input!("{address}: {error}"))?;
            let error = match self.client.send(call).await {
                // This is how a TLS server answers plain HTTP.
                Ok(reply) if reply.status == StatusCode::BAD_REQUEST && scheme == "http" => reply.into_error().await,
                Ok(reply) => {
                    self.endpoint.scheme.set(Some(scheme));
                    return Ok(reply);
                }
                Err(error) => error,
            };
            let weight = |error: &Error| {
                [Kind::Failed, Kind::Transient(None)].iter().position(|kind| *kind == error.kind).unwrap_or(2)
            };
            failure = failure.filter(|first| weight(first) >= weight(&error)).or(Some(error));
        }
        Err(failure.unwrap_or_else(|| input!("{} cannot be reached", self.host)))
    }

    async fn authorization(&self, source: Option<&str>, rejected: Option<&HeaderValue>) -> Result<Option<HeaderValue>> {
        let Some(challenge) = self.endpoint.challenge.borrow().clone() else { return Ok(None) };
        let login = self.login.get_or_try_init(|| logins::find(&self.login_files, &self.host, &self.name)).await?;
        let secret = login.as_ref().map(|login| &login.secret);
        let Challenge::Bearer { realm, service } = challenge else {
            return if let Some(Secret::Password(password)) = secret { password.basic().map(Some) } else { Ok(None) };
        };
        let mut tokens = self.tokens.lock().await;
        let key = source.map(str::to_owned);
        if let Some(token) = tokens.get(&key).filter(|token| Some(*token) != rejected) {
            return Ok(Some(token.clone()));
        }
        let mut scopes = vec![format!("repository:{}:{}", self.name, self.actions)];
        scopes.extend(source.map(|source| format!("repository:{source}:pull")));
        let request = TokenRequest {
            realm: &realm,
            service: service.as_deref(),
            scopes: &scopes,
            secret,
            insecure: self.insecure,
        };
        let refused = || self.refused(format_args!("The token service {} said no.", http::shown(&realm)));
        let token = request.send(&self.client).await?.ok_or_else(refused)?;
        tokens.insert(key, token.clone());
        Ok(Some(token))
    }

    /// The error for a reply that the caller cannot use.
    pub async fn failure(&self, reply: Reply) -> Error {
        let is_refusal = matches!(reply.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let error = reply.into_error().await;
        if is_refusal { self.refused(error) } else { error }
    }

    fn refused(&self, evidence: impl std::fmt::Display) -> Error {
        let Self { host, name, .. } = self;
        let action = if self.actions == "pull" { "pull from" } else { "push to" };
        match self.login.get().and_then(Option::as_ref) {
            Some(Login { source, .. }) => input!(
                "the login from {source} was refused: it may not {action} {host}/{name}. Check the name, the password and the login's rights. {evidence}"
            ),
            None => input!(
                "no login was found to {action} {host}/{name}. Log in with `podman login {host}` or `docker login {host}`, \
                 set REGISTRY_AUTH_FILE, or give the build a secret. {evidence}"
            ),
        }
    }
}
