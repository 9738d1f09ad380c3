//! Stands before a real server, records what passes, and produces the faults that the real server cannot.

use super::http::{Request, Response};
use super::pki::Identity;
use super::server::{Reply, Server};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

type Hook = dyn Fn(Request, &Upstream) -> Reply + Send + Sync;

/// The real server, as a hook sees it.
pub struct Upstream {
    host: String,
}

impl Upstream {
    pub fn ask(&self, request: &Request) -> Response {
        request.try_send(&self.host).unwrap_or_else(|error| Response::new(502).body(error.to_string()))
    }

    pub fn pass(&self, request: &Request) -> Reply {
        self.ask(request).into()
    }
}

/// One request and what the client got for it.
#[derive(Clone, Debug)]
pub struct Seen {
    /// Without its body.
    pub request: Request,
    /// `None` until a whole response is sent.
    pub status: Option<u16>,
    pub uploaded: usize,
    pub downloaded: usize,
}

struct State {
    hook: Arc<Hook>,
    log: Vec<Arc<Mutex<Seen>>>,
    /// The faults that must fire, each with whether it has.
    faults: Vec<(String, Arc<AtomicBool>)>,
}

pub struct Proxy {
    pub host: String,
    pub url: String,
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    /// Before the plain HTTP server at `host:port`.
    pub fn before(upstream: &str) -> Self {
        Self::start(upstream, None)
    }

    /// Clients speak TLS to it, if `tls` is given.
    pub fn start(upstream: &str, tls: Option<&Identity>) -> Self {
        let state = Arc::new(Mutex::new(State {
            hook: Arc::new(|r, upstream| upstream.pass(&r)),
            log: Vec::new(),
            faults: Vec::new(),
        }));
        let (shared, upstream, is_tls) = (state.clone(), Upstream { host: upstream.into() }, tls.is_some());
        let server = Server::start(tls, move |mut request| {
            let body = std::mem::take(&mut request.body);
            let seen = Seen { request: request.clone(), status: None, uploaded: body.len(), downloaded: 0 };
            let seen = Arc::new(Mutex::new(seen));
            let hook = {
                let mut state = shared.lock().unwrap();
                state.log.push(seen.clone());
                state.hook.clone()
            };
            if is_tls {
                request.headers.set("X-Forwarded-Proto", "https");
            }
            let reply = hook(request.body(body), &upstream);
            if let Reply::Send(response) | Reply::Trickle(response, ..) = &reply {
                let mut seen = seen.lock().unwrap();
                (seen.status, seen.downloaded) = (Some(response.status), response.body.len());
            }
            reply
        });
        Self { host: server.host.clone(), url: server.url.clone(), server, state }
    }

    /// Lets `hook` answer every request from now on.
    pub fn hook(&self, hook: impl Fn(Request, &Upstream) -> Reply + Send + Sync + 'static) {
        self.state.lock().unwrap().hook = Arc::new(hook);
    }

    /// Lets `hook` answer the requests with this method and `part` in their target. Earlier hooks keep the rest.
    /// The test fails if no such request comes.
    pub fn on(&self, method: &str, part: &str, hook: impl Fn(Request, &Upstream) -> Reply + Send + Sync + 'static) {
        self.on_first(usize::MAX, method, part, hook);
    }

    /// As [`Proxy::on`], for the first `times` such requests.
    pub fn on_first(
        &self,
        times: usize,
        method: &str,
        part: &str,
        hook: impl Fn(Request, &Upstream) -> Reply + Send + Sync + 'static,
    ) {
        let fired = Arc::new(AtomicBool::new(times == 0));
        self.state.lock().unwrap().faults.push((format!("{method} {part}"), fired.clone()));
        self.add(times, method, part, move |request, upstream| {
            fired.store(true, SeqCst);
            hook(request, upstream)
        });
    }

    /// As [`Proxy::on`], for a server's habit that the run under test may have no reason to meet.
    pub fn if_asked(
        &self,
        method: &str,
        part: &str,
        hook: impl Fn(Request, &Upstream) -> Reply + Send + Sync + 'static,
    ) {
        self.add(usize::MAX, method, part, hook);
    }

    fn add(
        &self,
        times: usize,
        method: &str,
        part: &str,
        hook: impl Fn(Request, &Upstream) -> Reply + Send + Sync + 'static,
    ) {
        let (method, part, turns) = (method.to_owned(), part.to_owned(), Mutex::new(0..times));
        let earlier = self.state.lock().unwrap().hook.clone();
        self.hook(move |request, upstream| {
            let is_mine = request.is(&method, &part) && turns.lock().unwrap().next().is_some();
            if is_mine { hook(request, upstream) } else { earlier(request, upstream) }
        });
    }

    /// Drops the hooks and the log.
    pub fn reset(&self) {
        self.assert_fired();
        self.hook(|request, upstream| upstream.pass(&request));
        self.clear_log();
    }

    fn assert_fired(&self) {
        let faults = std::mem::take(&mut self.state.lock().unwrap().faults);
        let idle = Vec::from_iter(faults.iter().filter(|(_, fired)| !fired.load(SeqCst)).map(|(what, _)| what));
        assert!(idle.is_empty(), "these faults never fired, so the test has not shown what it says: {idle:?}");
    }

    pub fn clear_log(&self) {
        self.state.lock().unwrap().log.clear();
    }

    /// In order of arrival.
    pub fn log(&self) -> Vec<Seen> {
        self.state.lock().unwrap().log.iter().map(|seen| seen.lock().unwrap().clone()).collect()
    }

    /// The requests with this method and `part` in their target.
    pub fn seen(&self, method: &str, part: &str) -> Vec<Seen> {
        self.log().into_iter().filter(|seen| seen.request.is(method, part)).collect()
    }

    pub fn count(&self, method: &str, part: &str) -> usize {
        self.seen(method, part).len()
    }

    /// Bytes of request bodies.
    pub fn uploaded(&self) -> usize {
        self.log().iter().map(|seen| seen.uploaded).sum()
    }

    /// Bytes of response bodies.
    pub fn downloaded(&self) -> usize {
        self.log().iter().map(|seen| seen.downloaded).sum()
    }

    pub fn connections(&self) -> usize {
        self.server.connections()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.assert_fired();
        }
    }
}
