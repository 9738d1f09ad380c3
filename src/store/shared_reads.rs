//! What the jobs of one repository read and check only once between them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::image::Published;
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::support::shared::Memo;
use crate::tags::Tag;

/// So long the images of a fleet share one look at what they do not change.
pub const LOOK_STANDS: Duration = Duration::from_secs(1);

type LookAtTag = Look<Option<Rc<Published>>>;

#[derive(Default)]
pub struct SharedReads {
    /// Which blobs are there, once asked.
    pub blobs: Memo<Digest, bool>,
    /// The blobs that have been brought from another repository.
    pub brought: Memo<Digest, ()>,
    pub may_push: Memo<(), ()>,
    pub list: Look<Rc<[String]>>,
    tagged: RefCell<HashMap<Tag, Rc<LookAtTag>>>,
}

impl SharedReads {
    pub fn tagged(&self, tag: &Tag) -> Rc<LookAtTag> {
        let mut all = self.tagged.borrow_mut();
        all.retain(|_, look| Rc::strong_count(look) > 1 || look.stands());
        Rc::clone(all.entry(tag.clone()).or_default())
    }
}

/// The last answer to one question, and when that was asked.
pub struct Look<T>(Mutex<Option<(Instant, T)>>);

impl<T> Default for Look<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Look<T> {
    /// An answer that was asked for at most `age` before `moment`. All who wait for one answer share the next.
    pub async fn within(&self, age: Duration, moment: Instant, ask: impl AsyncFnOnce() -> Result<T>) -> Result<T> {
        let mut last = self.0.lock().await;
        if let Some((_, answer)) = last.as_ref().filter(|(asked, _)| *asked + age >= moment) {
            return Ok(answer.clone());
        }
        let asked = Instant::now();
        Ok(last.insert((asked, ask().await?)).1.clone())
    }

    fn stands(&self) -> bool {
        self.0.try_lock().is_ok_and(|last| last.as_ref().is_some_and(|(asked, _)| asked.elapsed() < LOOK_STANDS))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::future::try_join_all;

    use super::*;

    #[tokio::test]
    async fn an_answer_is_never_older_than_its_question_allows() {
        let (look, asked) = (Look::default(), Cell::new(0));
        let ask = async || {
            asked.set(asked.get() + 1);
            tokio::time::sleep(Duration::from_millis(2)).await;
            Ok(asked.get())
        };
        let fresh = async || look.within(Duration::ZERO, Instant::now(), ask).await;
        assert_eq!(try_join_all([fresh(), fresh(), fresh()]).await.unwrap(), [1, 2, 2]);
        assert_eq!(look.within(Duration::from_secs(3600), Instant::now(), ask).await.unwrap(), 2);
        assert_eq!(fresh().await.unwrap(), 3);
    }
}
