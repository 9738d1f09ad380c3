//! A repository's tags at one moment. Each question is asked once; to ask again, take a new `TagCache`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::try_join_all;
use tokio::sync::OnceCell;

use super::Store;
use super::images::not_found;
use super::shared_reads::LOOK_STANDS;
use crate::image::{ImageName, Published};
use crate::support::error::{Kind, Result};
use crate::tags::version::AppVersion;
use crate::tags::{Named, Tag};

type Lookup = Rc<OnceCell<Result<Option<Rc<Published>>>>>;

/// A clone shares what has been read.
#[derive(Clone)]
pub struct TagCache<'a> {
    pub store: &'a Store,
    /// With whether it is the whole list.
    first_page: Rc<OnceCell<(Vec<String>, bool)>>,
    tags: Rc<OnceCell<Rc<[String]>>>,
    images: Rc<RefCell<BTreeMap<Tag, Lookup>>>,
    /// A tag that names another version than this one is as good as another job has just seen it.
    only_for: Option<AppVersion>,
}

impl<'a> TagCache<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, first_page: Rc::default(), tags: Rc::default(), images: Rc::default(), only_for: None }
    }

    /// Asks about each tag anew, and keeps the list.
    pub fn with_same_list(&self) -> Self {
        Self { images: Rc::default(), ..self.clone() }
    }

    /// For a job that changes no tag but those that name this version.
    pub fn only_for(self, version: Option<AppVersion>) -> Self {
        Self { only_for: version, ..self }
    }

    /// Takes the list that another job has just read, if there is one.
    pub async fn share_list(&self) -> Result<()> {
        self.tags.get_or_try_init(|| self.store.tags_within(LOOK_STANDS)).await.map(drop)
    }

    pub async fn tags(&self) -> Result<&[String]> {
        match self.first_page.get() {
            Some((tags, true)) => Ok(tags),
            _ => Ok(self.tags.get_or_try_init(|| self.store.tags()).await?),
        }
    }

    /// As much as one request gives or is known already, and whether that is all. It serves for guesses and early checks.
    pub async fn some_tags(&self) -> Result<(&[String], bool)> {
        if let Some(all) = self.tags.get() {
            return Ok((all, true));
        }
        let (tags, is_whole) = self.first_page.get_or_try_init(|| self.store.first_tags()).await?;
        Ok((tags, *is_whole))
    }

    /// Whether it has been found that `tag` names an image.
    pub fn has_seen(&self, tag: &Tag) -> bool {
        self.images.borrow().get(tag).is_some_and(|lookup| matches!(lookup.get(), Some(Ok(Some(_)))))
    }

    pub async fn image(&self, tag: &Tag) -> Result<Option<Rc<Published>>> {
        let lookup = Rc::clone(self.images.borrow_mut().entry(tag.clone()).or_default());
        // That an image is withheld is an answer, where any other error is the lack of one.
        let ask = async || match self.ask(tag).await {
            Err(error) if error.kind != Kind::Withheld => Err(error),
            answer => Ok(answer),
        };
        lookup.get_or_try_init(ask).await?.clone()
    }

    async fn ask(&self, tag: &Tag) -> Result<Option<Rc<Published>>> {
        match &self.only_for {
            Some(version) => Box::pin(self.store.tagged_for(version, tag)).await,
            None => Box::pin(self.store.tagged(tag)).await,
        }
    }

    /// The image that the user named.
    pub async fn given(&self, name: &ImageName) -> Result<Rc<Published>> {
        // A layout may hold it under a longer name.
        match name.tag.as_ref().filter(|_| name.digest.is_none() && !self.store.is_layout()) {
            Some(tag) => self.image(tag).await?.ok_or_else(|| not_found(name)),
            None => self.store.named(name).await,
        }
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
        let may_be_there = |(tags, is_whole): (&[String], bool)| !is_whole || tags.iter().any(|it| it == tag.as_str());
        if is_asked_for || may_be_there(self.some_tags().await?) { self.image(tag).await } else { Ok(None) }
    }

    /// Asks for the list and for these tags in one round trip.
    pub async fn look_ahead(&self, tags: impl IntoIterator<Item = &Tag>) -> Result<()> {
        tokio::try_join!(self.tags(), try_join_all(tags.into_iter().map(|tag| self.named(tag)))).map(drop)
    }
}
