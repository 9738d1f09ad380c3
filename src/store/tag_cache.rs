//! A repository's tags at one moment. Each question is asked once; to look again, take a new `TagCache`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::try_join_all;
use tokio::sync::OnceCell;

use super::Store;
use super::images::not_found;
use crate::image::{ImageName, Published, Record};
use crate::support::error::{Kind, Result};
use crate::tags::version::{AppVersion, GivenVersion};
use crate::tags::{Lookalikes, Named, Tag, earlier};

type Lookup = Rc<OnceCell<Result<Option<Rc<Published>>>>>;

/// A clone is the same look.
#[derive(Clone)]
pub struct TagCache<'a> {
    pub store: &'a Store,
    /// With whether it is the whole list.
    first_page: Rc<OnceCell<(Vec<String>, bool)>>,
    tags: Rc<OnceCell<Vec<String>>>,
    images: Rc<RefCell<BTreeMap<Tag, Lookup>>>,
}

impl<'a> TagCache<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, first_page: Rc::default(), tags: Rc::default(), images: Rc::default() }
    }

    /// Asks about each tag anew, and keeps the list.
    pub fn with_same_list(&self) -> Self {
        Self { images: Rc::default(), ..self.clone() }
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

    /// The tags of images that probably share most layers with this version, best first.
    pub async fn neighbours(&self, given: &GivenVersion) -> Result<Vec<Tag>> {
        let (tags, is_whole) = self.some_tags().await?;
        Ok(if is_whole { earlier::neighbours(given, tags) } else { earlier::floating(given) })
    }

    /// Whether this look has found that `tag` names an image.
    pub fn has_seen(&self, tag: &Tag) -> bool {
        self.images.borrow().get(tag).is_some_and(|lookup| matches!(lookup.get(), Some(Ok(Some(_)))))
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

    /// An image of this very version that has a record. Without `version`, a snapshot's newest.
    pub async fn build_of(&self, given: &GivenVersion, version: Option<&AppVersion>) -> Result<Option<Rc<Published>>> {
        let builds = match version {
            Some(version) => earlier::builds_of(version, self.some_tags().await?.0),
            None => Vec::new(),
        };
        let following = earlier::following(given);
        let mut lookalikes = Lookalikes::default();
        for tag in following.iter().chain(&builds) {
            if version.is_some_and(|version| lookalikes.holds(tag, version)) {
                continue;
            }
            let image = self.image_unless_withheld(tag).await?;
            if let Some((version, image)) = version.zip(image.as_ref()) {
                lookalikes.learn(tag, version, &image.summary());
            }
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
