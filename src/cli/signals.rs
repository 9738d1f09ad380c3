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
    use futures_util::future::select_all;
    use tokio::signal::unix::{SignalKind, signal};

    // Once this is caught, a write past `ulimit -f` fails as one to a full disk does. Tokio never removes a handler.
    let _ = signal(SignalKind::from_raw(libc::SIGXFSZ));
    let kinds = [SignalKind::terminate(), SignalKind::interrupt()].into_iter();
    let kinds = kinds.chain(would_end_on_hangup().then(SignalKind::hangup));
    let mut signals: Vec<_> = kinds.filter_map(|kind| signal(kind).ok()).collect();
    if signals.is_empty() {
        return std::future::pending().await;
    }
    select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
}

/// Catching HUP would undo `nohup`, so it is left alone unless the system says that it is not ignored.
#[cfg(unix)]
fn would_end_on_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (libc::SIGHUP - 1)) == 0)
}

#[cfg(not(unix))]
async fn cancellation() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
