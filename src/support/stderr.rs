//! Writes to stderr from a thread of its own, so that a reader who stalls stops neither the work, a timeout nor a signal.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, OnceLock, mpsc};
use std::time::{Duration, Instant};

use console::Term;
use indicatif::TermLike;
use tokio::sync::watch;

use super::limits;

/// What a waiting write takes in memory beside its text.
const WRITE_BYTES: u64 = 64;
/// How long other output waits for the lines that should come before it.
const ORDER_PATIENCE: Duration = Duration::from_secs(1);

type QueuedWrite = Box<dyn FnOnce() -> io::Result<()> + Send>;

#[derive(Clone, Copy)]
struct Backlog {
    bytes: u64,
    /// When the write that is under way began.
    since: Instant,
}

static WRITER: OnceLock<mpsc::Sender<(u64, QueuedWrite)>> = OnceLock::new();
static BACKLOG: LazyLock<watch::Sender<Backlog>> =
    LazyLock::new(|| watch::Sender::new(Backlog { bytes: 0, since: Instant::now() }));
/// The lines that were dropped since the last one that was kept.
static DROPPED: AtomicU64 = AtomicU64::new(0);

/// Starts the thread. Until then, callers write themselves. Whoever calls this awaits `caught_up` before the exit.
pub fn detach() {
    let (sender, writes) = mpsc::channel::<(u64, QueuedWrite)>();
    let serve = move || {
        for (bytes, write) in writes {
            // A closed stderr must not stop a build half-way through its tags.
            let _ = write();
            BACKLOG.send_modify(|backlog| *backlog = Backlog { bytes: backlog.bytes - bytes, since: Instant::now() });
        }
    };
    if std::thread::Builder::new().spawn(serve).is_ok() {
        WRITER.get_or_init(|| sender);
    }
}

/// `text` ends with a line break.
pub fn line(text: String, is_vital: bool) {
    if is_full() && !is_vital {
        DROPPED.fetch_add(1, Ordering::Relaxed);
        return;
    }
    tell_of_dropped();
    queue(text.len(), move || io::stderr().write_all(text.as_bytes()));
}

/// Waits until all is written, or until one write has been stuck for `patience`.
pub async fn caught_up(patience: Duration) {
    tell_of_dropped();
    let mut changes = BACKLOG.subscribe();
    loop {
        let Backlog { bytes, since } = *changes.borrow_and_update();
        let left = patience.saturating_sub(since.elapsed());
        if bytes == 0 || tokio::time::timeout(left, changes.changed()).await.is_err() {
            return;
        }
    }
}

/// Comes before output that may go to the same place by another way, such as the result or a command's own.
pub async fn keep_order() {
    let _ = tokio::time::timeout(ORDER_PATIENCE, caught_up(ORDER_PATIENCE)).await;
}

fn is_full() -> bool {
    BACKLOG.borrow().bytes > limits::LOG_BACKLOG_BYTES
}

fn tell_of_dropped() {
    if let count @ 1.. = DROPPED.swap(0, Ordering::Relaxed) {
        queue(0, move || writeln!(io::stderr(), "warning: {count} lines are lost here, since stderr was not read."));
    }
}

fn queue(length: usize, write: impl FnOnce() -> io::Result<()> + Send + 'static) {
    let Some(writer) = WRITER.get() else { return drop(write()) };
    let bytes = length as u64 + WRITE_BYTES;
    BACKLOG.send_modify(|backlog| {
        if backlog.bytes == 0 {
            backlog.since = Instant::now();
        }
        backlog.bytes += bytes;
    });
    let _ = writer.send((bytes, Box::new(write)));
}

/// Where progress bars are drawn, in turn with the lines. A terminal stalls too, as after Ctrl-S.
#[derive(Debug)]
pub struct QueuedTerminal(Term);

impl QueuedTerminal {
    pub fn new() -> Self {
        Self(Term::buffered_stderr())
    }

    fn draw(&self, length: usize, draw: impl FnOnce(&Term) -> io::Result<()> + Send + 'static) -> io::Result<()> {
        if !is_full() {
            let terminal = self.0.clone();
            queue(length, move || draw(&terminal));
        }
        Ok(())
    }
}

impl TermLike for QueuedTerminal {
    fn width(&self) -> u16 {
        self.0.size().1
    }

    fn height(&self) -> u16 {
        self.0.size().0
    }

    fn move_cursor_up(&self, count: usize) -> io::Result<()> {
        self.draw(0, move |terminal| terminal.move_cursor_up(count))
    }

    fn move_cursor_down(&self, count: usize) -> io::Result<()> {
        self.draw(0, move |terminal| terminal.move_cursor_down(count))
    }

    fn move_cursor_right(&self, count: usize) -> io::Result<()> {
        self.draw(0, move |terminal| terminal.move_cursor_right(count))
    }

    fn move_cursor_left(&self, count: usize) -> io::Result<()> {
        self.draw(0, move |terminal| terminal.move_cursor_left(count))
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        let text = text.to_owned();
        self.draw(text.len(), move |terminal| terminal.write_line(&text))
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        let text = text.to_owned();
        self.draw(text.len(), move |terminal| terminal.write_str(&text))
    }

    fn clear_line(&self) -> io::Result<()> {
        self.draw(0, Term::clear_line)
    }

    fn flush(&self) -> io::Result<()> {
        self.draw(0, Term::flush)
    }
}
