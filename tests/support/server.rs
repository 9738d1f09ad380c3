//! A small HTTP server that can misbehave on request. Proxies and token servers are built on it.

use super::http::{Request, Response};
use super::pki::Identity;
use std::io::{self, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

/// What becomes of a request.
pub enum Reply {
    Send(Response),
    /// A TCP reset.
    Reset,
    /// Sends these bytes, then closes.
    CloseAfter(Vec<u8>),
    /// Sends these bytes, then nothing until the client gives up.
    StallAfter(Vec<u8>),
    /// Sends the response in this many pieces, with a pause before each.
    Trickle(Response, usize, Duration),
    /// Accepts a `CONNECT`, and joins the client to this loopback address.
    Tunnel(String),
}

impl Reply {
    pub fn stall() -> Self {
        Self::StallAfter(Vec::new())
    }

    /// Half of the body, or half of the head where there is no body.
    pub fn cut_off(response: &Response) -> Self {
        let mut bytes = response.to_bytes();
        let lost = if response.body.is_empty() { bytes.len() } else { response.body.len() }.div_ceil(2);
        bytes.truncate(bytes.len() - lost);
        Self::CloseAfter(bytes)
    }
}

impl From<Response> for Reply {
    fn from(response: Response) -> Self {
        Self::Send(response)
    }
}

pub struct Server {
    /// `127.0.0.1:port`.
    pub host: String,
    /// With the scheme, without a trailing slash.
    pub url: String,
    connections: Arc<AtomicUsize>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(tls: Option<&Identity>, handler: impl Fn(Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let url = format!("{}://{host}", if tls.is_some() { "https" } else { "http" });
        let server = Self { host, url, connections: Arc::default(), stopped: Arc::default() };
        let (connections, stopped) = (server.connections.clone(), server.stopped.clone());
        let (handler, tls) = (Arc::new(handler), tls.map(Identity::server_config));
        thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                connections.fetch_add(1, Ordering::SeqCst);
                let (handler, tls) = (handler.clone(), tls.clone());
                thread::spawn(move || match tls {
                    None => serve(&socket, &socket, &*handler),
                    Some(config) => {
                        let session = rustls::ServerConnection::new(config).unwrap();
                        serve(rustls::StreamOwned::new(session, &socket), &socket, &*handler)
                    }
                });
            }
        });
        server
    }

    /// How many connections clients have opened.
    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(&self.host);
    }
}

fn serve(stream: impl Read + Write, socket: &TcpStream, handler: &dyn Fn(Request) -> Reply) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut stream = BufReader::new(stream);
    loop {
        let request = match Request::read(&mut stream) {
            Ok(request) => request,
            // As real servers do; it is how a client learns that it spoke TLS to a plain port.
            Err(_) if !stream.buffer().is_empty() => return stream.get_mut().write_all(&Response::new(400).to_bytes()),
            Err(error) => return Err(error),
        };
        let is_head = request.method == "HEAD";
        let out = stream.get_mut();
        match handler(request) {
            Reply::Send(response) => {
                let bytes = response.to_bytes();
                out.write_all(&bytes[..bytes.len() - if is_head { response.body.len() } else { 0 }])?;
            }
            Reply::Reset => return socket2::SockRef::from(socket).set_linger(Some(Duration::ZERO)),
            Reply::CloseAfter(bytes) => return out.write_all(&bytes),
            Reply::StallAfter(bytes) => {
                out.write_all(&bytes)?;
                return io::copy(out, &mut io::sink()).map(drop);
            }
            Reply::Trickle(response, pieces, pause) => {
                let bytes = response.to_bytes();
                for piece in bytes.chunks(bytes.len().div_ceil(pieces)) {
                    thread::sleep(pause);
                    out.write_all(piece)?;
                }
            }
            Reply::Tunnel(host) => {
                out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
                return join(socket, &TcpStream::connect(host)?);
            }
        }
    }
}

fn join(client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    let pour = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(std::net::Shutdown::Both)
    };
    thread::scope(|scope| {
        scope.spawn(|| pour(server, client));
        pour(client, server)
    })
}
