//! Work that many jobs need and one does. Only its success is remembered.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use tokio::sync::OnceCell;

use super::error::{Error, Result};

/// One failure is its own job's bad luck. After this many, those who waited through them give up too, so that a server
/// that is down does not fail a fleet one image at a time.
const FAILURES_WAITED_OUT: usize = 2;

struct Shared<T> {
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
    async fn get(&self, work: impl AsyncFnOnce() -> Result<T>) -> Result<&T> {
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

/// Such work, once for each key.
pub struct Memo<K, T>(RefCell<HashMap<K, Rc<Shared<T>>>>);

impl<K, T> Default for Memo<K, T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, T: Clone> Memo<K, T> {
    pub async fn get(&self, key: K, work: impl AsyncFnOnce() -> Result<T>) -> Result<T> {
        let place = Rc::clone(self.0.borrow_mut().entry(key).or_default());
        place.get(work).await.cloned()
    }

    /// For a value that has become known in another way.
    pub fn set(&self, key: K, value: T) {
        self.0.borrow_mut().insert(key, Rc::new(Shared { value: value.into(), failures: RefCell::default() }));
    }

    pub fn known(&self, key: &K) -> Option<T> {
        self.0.borrow().get(key)?.value.get().cloned()
    }

    /// Starts afresh once the values together weigh more than `most`.
    pub fn forget_beyond(&self, most: usize, weight: impl Fn(&T) -> usize) {
        if self.0.borrow().values().filter_map(|place| place.value.get()).map(weight).sum::<usize>() > most {
            self.forget(|_| true);
        }
    }

    /// Work that is under way stays.
    pub fn forget(&self, is_outdated: impl Fn(&T) -> bool) {
        self.0.borrow_mut().retain(|_, place| !place.value.get().is_some_and(&is_outdated));
    }
}
