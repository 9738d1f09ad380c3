//! Cancelling drops the work where it stands, which removes its temporary files. Tags only ever name whole images,
//! so any moment is a safe one.

use crate::support::error::{Result, failed};

pub async fn unless_cancelled<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        biased;
        () = cancellation() => Err(failed!("cancelled by a signal. Run the command again to finish it.")),
        outcome = work => outcome,
    }
}

#[cfg(unix)]
async fn cancellation() {
    use tokio::signal::unix::{SignalKind, signal};
    let (Ok(mut term), Ok(mut interrupt)) = (signal(SignalKind::terminate()), signal(SignalKind::interrupt())) else {
        return std::future::pending().await;
    };
    tokio::select! {
        _ = term.recv() => {}
        _ = interrupt.recv() => {}
    }
}

#[cfg(not(unix))]
async fn cancellation() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
