//! Repeats a whole operation, the reading of its reply included, while its faults may pass.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::support::error::{Error, Kind, Result, failed};
use crate::support::log::step;

const TRIES: usize = 6;
pub const FIRST_WAIT: Duration = Duration::from_millis(100);
pub const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub async fn retrying<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let mut retries = Retries::new();
    loop {
        match attempt().await {
            Err(error) => retries.wait_after(error).await?,
            done => return done,
        }
    }
}

pub struct Retries(ExponentialBackoff);

impl Retries {
    pub fn new() -> Self {
        // Jitter keeps hundreds of builds that failed together from coming back together.
        Self(ExponentialBuilder::new().with_min_delay(FIRST_WAIT).with_max_times(TRIES - 1).with_jitter().build())
    }

    /// Gives the error back if there is to be no further try.
    pub async fn wait_after(&mut self, error: Error) -> Result<()> {
        let wait = self.next_wait(&error)?;
        step!("Trying again in {:.1} s: {error}", wait.as_secs_f64());
        tokio::time::sleep(wait).await;
        Ok(())
    }

    fn next_wait(&mut self, error: &Error) -> Result<Duration> {
        let Kind::Transient(asked) = error.kind else { return Err(error.clone()) };
        let wait = self.0.next().ok_or_else(|| failed!("{error} Gave up after {TRIES} tries."))?;
        Ok(wait.max(asked.unwrap_or_default().min(LONGEST_WAIT)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_that_a_server_asks_for_is_capped() {
        let asking = |seconds| failed!("busy").with_kind(Kind::Transient(Some(Duration::from_secs(seconds))));
        assert_eq!(Retries::new().next_wait(&asking(7)).unwrap().as_secs(), 7);
        assert_eq!(Retries::new().next_wait(&asking(u64::MAX)).unwrap(), LONGEST_WAIT);
    }
}
