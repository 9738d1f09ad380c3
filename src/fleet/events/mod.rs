//! Tells a sink when each piece of work starts and ends. The work only queues its events, and never waits for them.

mod event;
mod sink;

use std::cell::{OnceCell, RefCell};
use std::pin::pin;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::http;
use crate::support::error::{Result, failed};
use crate::support::limits;
use event::EventSubject;
pub use sink::Destination;
use sink::Sink;

/// As many as a fleet may have jobs.
const AT_ONCE: usize = 64;

/// The two events of one piece of work, which are posted in this order.
struct Pair {
    started: String,
    finished: oneshot::Receiver<String>,
}

pub struct Events {
    sink: OnceCell<Sink>,
    queue: RefCell<Option<mpsc::Sender<Pair>>>,
}

/// Work that has been announced. Dropped before `finish`, as by a signal, it reports a failure.
pub struct Started(Option<(EventSubject, oneshot::Sender<String>)>);

impl Events {
    /// Runs `work` while its events are posted, and then gives those that are left a moment.
    pub async fn beside<T>(work: impl AsyncFnOnce(&Self) -> T) -> T {
        let (sender, mut receiver) = mpsc::channel(limits::EVENTS_WAITING);
        let events = Self { sink: OnceCell::new(), queue: RefCell::new(Some(sender)) };
        let post = async |Pair { started, finished }| {
            let Some(sink) = events.sink.get() else { return };
            sink.post(started).await;
            if let Ok(finished) = finished.await {
                sink.post(finished).await;
            }
        };
        let mut posting =
            pin!(stream::poll_fn(|context| receiver.poll_recv(context)).for_each_concurrent(AT_ONCE, post));
        let outcome = tokio::select! {
            biased;
            outcome = work(&events) => outcome,
            // The queue stays open for as long as the work lasts.
            never = async { (&mut posting).await; std::future::pending().await } => never,
        };
        let waiting = events.queue.take().map_or(0, |queue| queue.max_capacity() - queue.capacity());
        if let Some(sink) = events.sink.get() {
            sink.wait_for(posting, waiting).await;
        }
        outcome
    }

    pub fn are_sent(&self) -> bool {
        self.sink.get().is_some()
    }

    /// Until this is called, no event is made.
    pub fn send_to(&self, destination: Destination, settings: &http::HttpSettings) {
        let _ = self.sink.set(Sink::new(destination, settings));
    }

    pub fn start(&self, command: &'static str, subject: &impl ToString) -> Started {
        let Some(sink) = self.sink.get() else { return Started(None) };
        let Ok(random) = ring::rand::generate::<[u8; 16]>(&ring::rand::SystemRandom::new()) else {
            sink.warn("the system gives no random numbers for its id");
            return Started(None);
        };
        let (id, extensions) = (hex::encode(random.expose()), sink.destination.extensions.clone());
        let work = EventSubject { id, command, subject: subject.to_string(), extensions };
        let (sender, finished) = oneshot::channel();
        let pair = Pair { started: work.started(Timestamp::now()), finished };
        if self.queue.borrow().as_ref().is_none_or(|queue| queue.try_send(pair).is_err()) {
            sink.warn(format_args!("those of {} images are waiting already", limits::EVENTS_WAITING));
            return Started(None);
        }
        Started(Some((work, sender)))
    }

    /// For work whose report is its whole result.
    pub async fn around<T: Serialize>(
        &self,
        command: &'static str,
        subject: &impl ToString,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mut started = self.start(command, subject);
        let outcome = work.await;
        match &outcome {
            Ok(report) => started.finish(report, 0),
            Err(error) => started.end(|work| work.failed(Timestamp::now(), error)),
        }
        outcome
    }
}

impl Started {
    pub fn finish(mut self, report: &impl Serialize, exit_status: u8) {
        self.end(|work| work.finished(Timestamp::now(), json!(report), exit_status));
    }

    fn end(&mut self, event: impl FnOnce(&EventSubject) -> String) {
        if let Some((work, sender)) = self.0.take() {
            let _ = sender.send(event(&work));
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        self.end(|work| work.failed(Timestamp::now(), &failed!("cancelled. Run the command again to finish it.")));
    }
}
