//! HTTP/1.1 messages, held whole and with their targets byte for byte, so that tests can look at them and bend them.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

#[derive(Clone, Debug, Default)]
pub struct Headers(pub Vec<(String, String)>);

impl Headers {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(key, _)| !key.eq_ignore_ascii_case(name));
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.remove(name);
        self.0.push((name.into(), value.to_string()));
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Path and query, as sent.
    pub target: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Request {
    pub fn new(method: &str, target: impl Into<String>) -> Self {
        Self { method: method.into(), target: target.into(), headers: Headers::default(), body: Vec::new() }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.set(name, value);
        self
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self
    }

    /// Whether it has this method, and `part` somewhere in its target.
    pub fn is(&self, method: &str, part: &str) -> bool {
        self.method == method && self.target.contains(part)
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    /// The values of a parameter in the query or in a posted form.
    pub fn params(&self, name: &str) -> Vec<String> {
        let query = self.target.split_once('?').map_or("", |(_, query)| query).as_bytes();
        let is_form = self.headers.get("content-type").is_some_and(|kind| kind.contains("form-urlencoded"));
        let pairs = url::form_urlencoded::parse(if is_form { &self.body } else { query });
        pairs.filter(|(key, _)| key == name).map(|(_, value)| value.into_owned()).collect()
    }

    pub(super) fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let (line, headers) = read_head(stream)?;
        let [method, target, _] = line.split(' ').collect::<Vec<_>>()[..] else {
            return Err(io::Error::other(format!("not a request line: {line:?}")));
        };
        let body = read_body(stream, &headers, false)?;
        Ok(Self { method: method.into(), target: target.into(), headers, body })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut headers = self.headers.clone();
        headers.set("Content-Length", self.body.len());
        encode(&format!("{} {} HTTP/1.1", self.method, self.target), headers, &self.body)
    }

    /// Sends it to `host:port` on a connection of its own.
    pub fn try_send(&self, host: &str) -> io::Result<Response> {
        let mut request = self.clone().header("Connection", "close");
        if request.headers.get("host").is_none() {
            request.headers.set("Host", host);
        }
        let mut stream = TcpStream::connect(host)?;
        // A server may answer, and close, before it has read the whole body.
        let _ = stream.write_all(&request.to_bytes());
        let mut stream = BufReader::new(stream);
        let (line, mut headers) = read_head(&mut stream)?;
        let status = line.split(' ').nth(1).and_then(|code| code.parse().ok()).ok_or(io::Error::other(line))?;
        let body = if self.method == "HEAD" { Vec::new() } else { read_body(&mut stream, &headers, true)? };
        headers.remove("connection");
        Ok(Response { status, headers, body })
    }

    #[track_caller]
    pub fn send(&self, host: &str) -> Response {
        self.try_send(host).unwrap_or_else(|error| panic!("{} {host}{}: {error}", self.method, self.target))
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16) -> Self {
        Self { status, headers: Headers::default(), body: Vec::new() }
    }

    /// A failure as registries word it.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::new(status).json(&serde_json::json!({"errors": [{"code": code, "message": message}]}))
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.set(name, value);
        self
    }

    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self.headers.remove("content-length");
        self
    }

    pub fn json(self, value: &serde_json::Value) -> Self {
        self.header("Content-Type", "application/json").body(value.to_string())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    /// A `Content-Length` that is already set stays, as an answer to `HEAD` needs.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut headers = self.headers.clone();
        if headers.get("content-length").is_none() {
            headers.set("Content-Length", self.body.len());
        }
        encode(&format!("HTTP/1.1 {} Status", self.status), headers, &self.body)
    }
}

fn encode(line: &str, mut headers: Headers, body: &[u8]) -> Vec<u8> {
    headers.remove("transfer-encoding");
    let fields: String = headers.0.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    [format!("{line}\r\n{fields}\r\n").as_bytes(), body].concat()
}

fn read_line(stream: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    // A TLS greeting holds no line end to wait for.
    if stream.fill_buf()?.first() == Some(&0x16) || stream.read_line(&mut line)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(line.trim_end().into())
}

fn read_head(stream: &mut impl BufRead) -> io::Result<(String, Headers)> {
    let first = read_line(stream)?;
    let mut headers = Headers::default();
    while let Some((name, value)) = read_line(stream)?.split_once(':') {
        headers.0.push((name.into(), value.trim().into()));
    }
    Ok((first, headers))
}

fn read_body(stream: &mut impl BufRead, headers: &Headers, may_end_with_stream: bool) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    if headers.get("transfer-encoding").is_some() {
        loop {
            let length = usize::from_str_radix(&read_line(stream)?, 16).map_err(io::Error::other)?;
            append(stream, &mut body, length)?;
            read_line(stream)?;
            if length == 0 {
                break;
            }
        }
    } else if let Some(length) = headers.get("content-length") {
        append(stream, &mut body, length.parse().map_err(io::Error::other)?)?;
    } else if may_end_with_stream {
        stream.read_to_end(&mut body)?;
    }
    Ok(body)
}

fn append(stream: &mut impl Read, body: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let mut part = vec![0; length];
    stream.read_exact(&mut part)?;
    body.append(&mut part);
    Ok(())
}
