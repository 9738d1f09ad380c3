//! Work that many jobs need and one does. Only its success is remembered.

use std::cell::RefCell;

use tokio::sync::OnceCell;

use super::error::{Error, Result};

/// One failure is its own job's bad luck. After this many, those who waited through them give up too, so that a server
/// that is down does not fail a fleet one image at a time.
const FAILURES_WAITED_OUT: usize = 2;

pub struct Shared<T> {
    value: OnceCell<T>,
    /// How many tries have failed, and how the last one did.
    failures: RefCell<(usize, Option<Error>)>,
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self { value: OnceCell::new(), failures: RefCell::default() }
    }
}

impl<T> Shared<T> {
    pub async fn get(&self, work: impl AsyncFnOnce() -> Result<T>) -> Result<&T> {
        let before = self.failures.borrow().0;
        let attempt = async || {
            let (count, last) = self.failures.borrow().clone();
            match last.filter(|_| count - before >= FAILURES_WAITED_OUT) {
                Some(error) => Err(error),
                None => {
                    work().await.inspect_err(|error| *self.failures.borrow_mut() = (count + 1, Some(error.clone())))
                }
            }
        };
        self.value.get_or_try_init(attempt).await
    }
}
