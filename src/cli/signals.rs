//! Cancelling drops the work where it stands, which removes its temporary files. Tags only ever name whole images,
//! so any moment is a safe one.

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};

use crate::support::error::{Result, failed};
use crate::support::{limits, system};

/// Remembers a signal, from the start of the work to the exit.
pub struct Cancellation(Shared<LocalBoxFuture<'static, ()>>);

impl Cancellation {
    pub fn new() -> Self {
        Self(system::cancellation().boxed_local().shared())
    }

    pub async fn stops<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.0.clone() => Err(failed!("cancelled by a signal. Run the command again to finish it.")),
            outcome = work => outcome,
        }
    }

    /// For what is still worth a short wait after a signal.
    pub async fn hurries(&self, work: impl Future<Output = ()>) {
        tokio::select! {
            () = self.0.clone().then(|()| tokio::time::sleep(limits::STOP_GRACE)) => {}
            () = work => {}
        }
    }
}
