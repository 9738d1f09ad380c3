//! Slows every request to a server that has answered 429, since its limit is on all of them together.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use url::{Origin, Url};

use super::retry::{FIRST_WAIT, LONGEST_WAIT};
use crate::support::log::warning;

const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// The time between two requests doubles at a refusal, and shrinks by this much at each answer.
const RECOVERY: f64 = 0.99;
const FIRST_GAP: Duration = Duration::from_millis(2);
const LONGEST_GAP: Duration = Duration::from_secs(1);
/// Longer than a quota that is counted by the minute keeps a server shut.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Pace(RefCell<HashMap<Origin, Rc<Slowed>>>);

struct Slowed {
    /// Requests go in the order in which they came.
    queue: Mutex<()>,
    state: Cell<State>,
}

#[derive(Clone, Copy)]
struct State {
    next: Instant,
    gap: Duration,
    pause: Duration,
    /// What was sent before this was refused for the same reason.
    paused: Instant,
    /// Since when nothing has been answered.
    shut: Option<Instant>,
}

impl State {
    fn new(now: Instant) -> Self {
        Self { next: now, gap: Duration::ZERO, pause: Duration::ZERO, paused: now, shut: None }
    }

    fn refused(self, now: Instant, asked: Duration) -> Self {
        let (gap, pause) = match self.shut {
            None => ((self.gap * 2).clamp(FIRST_GAP, LONGEST_GAP), FIRST_WAIT),
            Some(_) => (self.gap, (self.pause * 2).min(LONGEST_PAUSE)),
        };
        let state = Self { gap, pause, paused: now, shut: self.shut.or(Some(now)), ..self };
        // Once it is given up on, the rest of a fleet need not wait to fail.
        if state.is_given_up(now) { state } else { Self { next: now + pause.max(asked.min(LONGEST_WAIT)), ..state } }
    }

    fn answered(self) -> Self {
        Self { gap: self.gap.mul_f64(RECOVERY), shut: None, ..self }
    }

    fn is_given_up(&self, now: Instant) -> bool {
        self.shut.is_some_and(|since| now - since > PATIENCE)
    }
}

impl Pace {
    fn of(&self, url: &Url) -> Option<Rc<Slowed>> {
        self.0.borrow().get(&url.origin()).cloned()
    }

    pub async fn wait(&self, url: &Url) {
        let Some(slowed) = self.of(url) else { return };
        let _first = slowed.queue.lock().await;
        while Instant::now() < slowed.state.get().next {
            tokio::time::sleep_until(slowed.state.get().next.into()).await;
        }
        let state = slowed.state.get();
        // A timer cannot keep a shorter gap.
        if state.gap >= FIRST_GAP / 2 {
            slowed.state.set(State { next: Instant::now() + state.gap, ..state });
        }
    }

    /// Whether the server has answered since it last made all requests pause.
    pub fn is_open(&self, url: &Url) -> bool {
        self.of(url).is_none_or(|slowed| slowed.state.get().shut.is_none())
    }

    pub fn note_answer(&self, url: &Url, sent: Instant) {
        if let Some(slowed) = self.of(url).filter(|slowed| sent >= slowed.state.get().paused) {
            slowed.state.set(slowed.state.get().answered());
        }
    }

    /// Says whether the server is worth waiting for.
    pub fn note_refusal(&self, url: &Url, sent: Instant, asked: Option<Duration>) -> bool {
        let slowed = Rc::clone(self.0.borrow_mut().entry(url.origin()).or_insert_with(|| {
            warning!("{} answered 429, so all requests to it slow down", url.origin().ascii_serialization());
            Rc::new(Slowed { queue: Mutex::new(()), state: Cell::new(State::new(sent)) })
        }));
        if sent >= slowed.state.get().paused {
            slowed.state.set(slowed.state.get().refused(Instant::now(), asked.unwrap_or_default()));
        }
        !slowed.state.get().is_given_up(Instant::now())
    }
}

/// For a request that is refused again and again, while others are answered.
pub fn own_wait(refusals: u32, asked: Option<Duration>) -> Duration {
    (FIRST_WAIT * (1 << refusals) / 2).min(LONGEST_PAUSE).max(asked.unwrap_or_default().min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_stays_shut_is_asked_ever_less_often_and_then_given_up() {
        let start = Instant::now();
        let (mut state, mut tries) = (State::new(start), 0);
        while !state.is_given_up(state.next) {
            (state, tries) = (state.refused(state.next, Duration::ZERO), tries + 1);
        }
        assert_eq!((tries, state.gap), (18, FIRST_GAP));
        assert_eq!(state.refused(state.next, LONGEST_WAIT).next, state.next);
        assert!(!state.answered().is_given_up(state.next));
    }
}
