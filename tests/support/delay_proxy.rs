//! Puts a server at a distance, for the benchmark: `delay-proxy PORT UPSTREAM_PORT MILLISECONDS`, all on loopback.
//!
//! It streams, unlike the tests' proxy, so large bodies keep their speed. A request starts wherever the client speaks
//! first or after the server did. `GET /-/counts` gives `REQUESTS BYTES_UP BYTES_DOWN` since it was last asked.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{env, process, thread};

static REQUESTS: AtomicUsize = AtomicUsize::new(0);
static UP: AtomicUsize = AtomicUsize::new(0);
static DOWN: AtomicUsize = AtomicUsize::new(0);

fn main() -> io::Result<()> {
    let numbers: Result<Vec<u16>, _> = env::args().skip(1).map(|word| word.parse()).collect();
    let Ok(&[port, upstream, delay]) = numbers.as_deref() else {
        eprintln!("Usage: delay-proxy PORT UPSTREAM_PORT MILLISECONDS");
        process::exit(2);
    };
    for client in TcpListener::bind(("127.0.0.1", port))?.incoming().flatten() {
        thread::spawn(move || relay(&client, upstream, Duration::from_millis(delay.into())));
    }
    Ok(())
}

fn relay(mut client: &TcpStream, upstream: u16, delay: Duration) -> io::Result<()> {
    let mut start = [0; 4096];
    let length = client.peek(&mut start)?;
    if start[..length].starts_with(b"GET /-/counts") {
        client.read_exact(&mut start[..length])?;
        let [requests, up, down] = [&REQUESTS, &UP, &DOWN].map(|count| count.swap(0, SeqCst));
        return writeln!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{requests} {up} {down}");
    }
    let server = TcpStream::connect(("127.0.0.1", upstream))?;
    let answered = AtomicBool::new(true);
    thread::scope(|scope| {
        scope.spawn(|| pour(&server, client, &DOWN, || answered.store(true, SeqCst)));
        pour(client, &server, &UP, || {
            if answered.swap(false, SeqCst) {
                REQUESTS.fetch_add(1, SeqCst);
                thread::sleep(delay);
            }
        })
    })
}

fn pour(mut from: &TcpStream, mut to: &TcpStream, bytes: &AtomicUsize, before_each: impl Fn()) -> io::Result<()> {
    to.set_nodelay(true)?;
    let mut buffer = vec![0; 256 * 1024];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        before_each();
        bytes.fetch_add(length, SeqCst);
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    to.shutdown(Shutdown::Both)
}
