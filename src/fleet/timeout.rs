//! Bounds the time of a build, or of one image among many.

use std::time::Duration;

use crate::support::error::{Result, failed};

pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(timeout, Box::pin(work)).await.unwrap_or_else(|_| {
        Err(failed!(
            "timed out after {} s. Run it again, or raise the timeout with --timeout or BUILD_TIMEOUT_IN_S.",
            timeout.as_secs_f64()
        ))
    })
}
