//! One module for each command. These do the I/O, in the right order and overlapped, and decide as little as they can.

mod admission;
mod assemble;
mod build;
mod check;
mod inspect;
mod moment;
mod publish;
mod rebase;
mod retag;

use std::time::Duration;

use crate::error::{Result, failed};
pub use build::build;
pub use check::check;
pub use inspect::inspect;
pub use rebase::rebase_all;
pub use retag::retag;

pub async fn within<T>(timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(timeout, Box::pin(work)).await.unwrap_or_else(|_| {
        Err(failed!(
            "timed out after {} s. Run it again, or raise the timeout with --timeout or BUILD_TIMEOUT_IN_S.",
            timeout.as_secs_f64()
        ))
    })
}
