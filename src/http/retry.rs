//! Repeats a whole operation, the reading of its reply included, while its faults may pass.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};

use crate::error::{Error, Kind, Result};
use crate::log::step;

const TRIES: usize = 6;
const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub async fn retrying<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    // Jitter keeps hundreds of builds that failed together from coming back together.
    let mut waits =
        ExponentialBuilder::new().with_min_delay(FIRST_WAIT).with_max_times(TRIES - 1).with_jitter().build();
    loop {
        match attempt().await {
            Err(Error { kind: Kind::Transient(asked), message }) => {
                let Some(wait) = waits.next() else {
                    return Err(Error {
                        kind: Kind::Failed,
                        message: format!("{message} Gave up after {TRIES} tries."),
                    });
                };
                let wait = wait.max(asked.unwrap_or_default().min(LONGEST_WAIT));
                step!("Trying again in {:.1} s: {message}", wait.as_secs_f64());
                tokio::time::sleep(wait).await;
            }
            outcome => return outcome,
        }
    }
}
