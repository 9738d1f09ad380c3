//! Bounds the time of a build, or of one image among many.

use std::time::{Duration, Instant};

use super::error::{Result, failed};

tokio::task_local! {
    static DEADLINE: Instant;
}

pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let work = DEADLINE.scope(Instant::now() + timeout, Box::pin(work));
    tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| {
        Err(failed!(
            "timed out after {} s. Run it again, or raise the timeout with --timeout or BUILD_TIMEOUT_IN_S.",
            timeout.as_secs_f64()
        ))
    })
}

/// For a step that can say more of its own overrun than the timeout would.
pub fn time_left() -> Duration {
    DEADLINE.try_with(|deadline| deadline.saturating_duration_since(Instant::now())).unwrap_or(Duration::MAX)
}
