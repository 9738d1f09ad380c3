//! Cancelling drops the work where it stands, which removes its temporary files. Tags only ever name whole images,
//! so any moment is a safe one.

use crate::support::error::{Result, failed};
use crate::support::system;

pub async fn unless_cancelled<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        biased;
        () = system::cancellation() => Err(failed!("cancelled by a signal. Run the command again to finish it.")),
        outcome = work => outcome,
    }
}
