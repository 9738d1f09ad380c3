//! A repository's tags at one moment. Each question is asked once; to look again, take a new `TagCache`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::try_join_all;
use tokio::sync::OnceCell;

use super::Store;
use crate::image::{Published, Record};
use crate::support::error::{Kind, Result};
use crate::tags::version::{AppVersion, GivenVersion};
use crate::tags::{Named, Tag, earlier};

type Lookup = Rc<OnceCell<Result<Option<Rc<Published>>>>>;

pub struct TagCache<'a> {
    pub store: &'a Store,
    tags: OnceCell<Vec<String>>,
    images: RefCell<BTreeMap<Tag, Lookup>>,
}

impl<'a> TagCache<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, tags: OnceCell::new(), images: RefCell::default() }
    }

    pub async fn tags(&self) -> Result<&[String]> {
        Ok(self.tags.get_or_try_init(|| self.store.tags()).await?)
    }

    pub async fn image(&self, tag: &Tag) -> Result<Option<Rc<Published>>> {
        let lookup = Rc::clone(self.images.borrow_mut().entry(tag.clone()).or_default());
        // That an image is withheld is an answer, where any other error is the lack of one.
        let ask = async || match self.store.tagged(tag).await {
            Err(error) if error.kind != Kind::Withheld => Err(error),
            answer => Ok(answer),
        };
        lookup.get_or_try_init(ask).await?.clone()
    }

    pub async fn named(&self, tag: &Tag) -> Result<Named> {
        match self.image(tag).await {
            Err(error) if error.kind == Kind::Withheld => Ok(Named::Withheld),
            image => Ok(image?.map(|image| image.summary()).into()),
        }
    }

    /// For an image that it would be useful to know, but that can be done without.
    pub async fn image_unless_withheld(&self, tag: &Tag) -> Result<Option<Rc<Published>>> {
        self.listed_image(tag).await.or_else(|error| if error.kind == Kind::Withheld { Ok(None) } else { Err(error) })
    }

    /// The tags that have been asked for in vain.
    pub fn withheld(&self) -> Vec<Tag> {
        let lookups = self.images.borrow();
        lookups.iter().filter(|(_, lookup)| matches!(lookup.get(), Some(Err(_)))).map(|(tag, _)| tag.clone()).collect()
    }

    /// Saves the request for a tag that the list lacks. Some registries cache their lists, so the answer is sure only
    /// for a tag that has been asked for by name.
    pub async fn listed_image(&self, tag: &Tag) -> Result<Option<Rc<Published>>> {
        let is_asked_for = self.images.borrow().contains_key(tag);
        if is_asked_for || self.tags().await?.iter().any(|listed| listed == tag.as_str()) {
            self.image(tag).await
        } else {
            Ok(None)
        }
    }

    /// Asks for the list and for these tags in one round trip.
    pub async fn look_ahead(&self, tags: impl IntoIterator<Item = &Tag>) -> Result<()> {
        tokio::try_join!(self.tags(), try_join_all(tags.into_iter().map(|tag| self.named(tag)))).map(drop)
    }

    /// An image of this very version that has a record. Without `version`, a snapshot's newest.
    pub async fn build_of(&self, given: &GivenVersion, version: Option<&AppVersion>) -> Result<Option<Rc<Published>>> {
        let builds = match version {
            Some(version) => earlier::builds_of(version, self.tags().await?),
            None => Vec::new(),
        };
        let following = earlier::following(given);
        for tag in following.iter().chain(&builds) {
            let image = self.image_unless_withheld(tag).await?;
            // A temporary tag can start like an AuroraVersion, and its candidate binds nobody.
            let is_own_tag = |record: &&Record| following.as_ref() == Some(tag) || record.aurora_version == *tag;
            let record = image.as_ref().and_then(|image| image.record.as_ref()).filter(is_own_tag);
            if record.is_some_and(|record| version.is_none_or(|version| record.version() == *version)) {
                return Ok(image);
            }
        }
        Ok(None)
    }
}
