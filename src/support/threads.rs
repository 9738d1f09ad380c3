//! Runs what computes or waits off the thread that serves the network.

use std::io;
use std::sync::LazyLock;

use futures_util::future::{Either, select};
use tokio::sync::Semaphore;

use crate::support::error::Result;

/// More jobs than cores would only add memory.
const MOST_JOBS: usize = 8;

static JOBS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(2, usize::from).min(MOST_JOBS)));

/// For hashing and inflating, a few jobs at a time. They start in the order in which they are first awaited.
pub async fn compute<T: Send + 'static>(job: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let turn = JOBS.acquire().await;
    blocking(move || {
        let _turn = turn;
        job()
    })
    .await
}

/// For a job that mostly waits, as for a disk or a pipe, and so takes no turn.
pub async fn blocking<T: Send + 'static, E: From<io::Error> + Send + 'static>(
    job: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    tokio::task::spawn_blocking(job).await.map_err(io::Error::from)?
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
