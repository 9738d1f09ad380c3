//! Runs hashing and inflating off the thread that serves the network, a few jobs at a time.

use std::sync::LazyLock;

use futures_util::future::{Either, select};
use tokio::sync::Semaphore;

use crate::support::error::Result;

/// More jobs than cores would only add memory.
const MOST_JOBS: usize = 8;

static JOBS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from).min(MOST_JOBS)));

/// Jobs start in the order in which they are first awaited.
pub async fn compute<T: Send + 'static>(job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let turn = JOBS.acquire().await;
    let running = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        job()
    });
    running.await.map_err(std::io::Error::from)?
}

/// Runs `work`, and beside it `background` for as long as both last.
pub async fn with_background<T>(
    work: impl Future<Output = T> + Unpin,
    background: impl Future<Output = ()> + Unpin,
) -> T {
    match select(work, background).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(((), work)) => work.await,
    }
}
