//! Holds a jar's entries against their CRCs in the background, while the build goes on.

use std::sync::{Arc, OnceLock};
use std::{panic, thread};

use super::{Content, check_entries};
use crate::support::error::{Result, failed};

#[derive(Clone, Debug)]
pub struct EntryCheck(Arc<OnceLock<Result<()>>>);

impl EntryCheck {
    pub fn start(jar: Content) -> Result<Self> {
        let outcome = Arc::new(OnceLock::new());
        let check = Self(Arc::clone(&outcome));
        thread::Builder::new().spawn(move || {
            // Whoever waits must get an answer.
            let found = panic::catch_unwind(panic::AssertUnwindSafe(|| check_entries(&jar)));
            outcome.get_or_init(|| found.unwrap_or_else(|_| Err(failed!("the check of its entries broke off"))));
        })?;
        Ok(check)
    }

    pub fn wait(&self) -> Result<()> {
        self.0.wait().clone()
    }
}
