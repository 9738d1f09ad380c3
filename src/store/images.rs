//! Reads whole images from a store: manifest, config and build record.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use oci_spec::image::MediaType;

use super::shared_reads::LOOK_STANDS;
use super::{Backend, Selector, Store};
use crate::image::{
    Base, Config, Contents, Descriptor, Image, ImageName, Manifest, Platform, Platforms, Published, is_foreign,
    is_of_type,
};
use crate::support::digest::Digest;
use crate::support::error::{Error, Result, failed, input};
use crate::support::limits;
use crate::tags::Tag;
use crate::tags::version::AppVersion;

impl Store {
    /// What `name` stands for now. Without a tag it means `latest`, or a layout's only image.
    pub async fn resolve(&self, name: &ImageName) -> Result<Option<Manifest>> {
        let only_image = match &self.backend {
            Backend::Layout(layout) if name.tag.is_none() => layout.only_image().await?,
            _ => None,
        };
        let tag = name.tag.clone().unwrap_or_else(Tag::latest);
        match (name.digest.as_ref().or(only_image.as_ref()), &self.backend) {
            (Some(digest), _) => self.manifest(Selector::Digest(digest)).await,
            (None, Backend::Layout(layout)) => layout.find(&tag).await,
            (None, Backend::Registry(_)) => self.manifest(Selector::Tag(&tag)).await,
        }
    }

    /// As `resolve`, without the manifest where a registry tells its digest.
    pub(super) async fn digest_of(&self, name: &ImageName) -> Result<Option<Digest>> {
        if let (Backend::Registry(registry), None) = (&self.backend, &name.digest)
            && let Some(digest) = registry.stated_digest_of(&name.tag.clone().unwrap_or_else(Tag::latest)).await?
        {
            return Ok(Some(digest));
        }
        Ok(self.resolve(name).await?.map(|top| top.digest))
    }

    /// What `tag` names now.
    pub async fn tagged(&self, tag: &Tag) -> Result<Option<Rc<Published>>> {
        match self.manifest(Selector::Tag(tag)).await? {
            Some(top) => self.published(top).await.map(Some),
            None => Ok(None),
        }
    }

    /// As `tagged`, for a job that changes only images of `version`. If another job has just seen that the tag names some
    /// other version, that is enough.
    pub(super) async fn tagged_for(&self, version: &AppVersion, tag: &Tag) -> Result<Option<Rc<Published>>> {
        let (look, now, ask) = (self.shared.tagged(tag), Instant::now(), async || self.tagged(tag).await);
        match look.within(LOOK_STANDS, now, ask).await? {
            Some(image) if image.summary().version.is_some_and(|named| named != *version) => Ok(Some(image)),
            _ => look.within(Duration::ZERO, now, ask).await,
        }
    }

    /// The image that the user named.
    pub async fn named(&self, name: &ImageName) -> Result<Rc<Published>> {
        let top = self.resolve(name).await?;
        self.published(top.ok_or_else(|| not_found(name))?).await
    }

    /// One platform of an index.
    pub async fn platform_image(&self, entry: &Descriptor) -> Result<Rc<Published>> {
        self.published(self.child(entry).await?).await
    }

    async fn published(&self, top: Manifest) -> Result<Rc<Published>> {
        let place = Rc::clone(self.images.borrow_mut().entry(top.digest.clone()).or_default());
        let read = async || {
            let first = match top.contents() {
                Ok(Contents::Index(index)) => {
                    match index.manifests().iter().find(|entry| platform_of(entry).is_none_or(|it| it.is_real())) {
                        Some(entry) => self.manifest(Selector::Digest(entry.digest())).await?,
                        None => None,
                    }
                }
                _ => Some(top.clone()),
            };
            let image = match first {
                Some(manifest) => self.image(manifest).await?.ok(),
                None => None,
            };
            Ok::<_, Error>(Rc::new(Published::new(top, image)))
        };
        place.get_or_try_init(read).await.cloned()
    }

    /// Saves reading back an image that this build has just made.
    pub fn remember(&self, image: &Rc<Published>) {
        self.images.borrow_mut().insert(image.top.digest.clone(), Rc::new(Rc::clone(image).into()));
    }

    /// The outer error is the store's. The inner one says why the manifest is no usable image.
    async fn image(&self, manifest: Manifest) -> Result<Result<Image>> {
        let (config, layers) = match manifest.contents() {
            Ok(Contents::Image(image)) if is_of_type(image.config(), &MediaType::ImageConfig) => {
                (image.config().clone(), image.layers().clone())
            }
            Ok(_) => return Ok(Err(input!("{} is not a container image. Name one that is.", manifest.digest))),
            Err(error) => return Ok(Err(error)),
        };
        let bytes = self.small_blob(&config, limits::CONFIG_BYTES).await?;
        let bytes = bytes.ok_or_else(|| failed!("its config {} is missing. Push it again.", config.digest()));
        Ok(bytes.and_then(|bytes| Config::parse(&bytes)).map(|config| Image { manifest, config, layers }))
    }

    async fn child(&self, entry: &Descriptor) -> Result<Manifest> {
        let manifest = self.manifest(Selector::Digest(entry.digest())).await?;
        manifest.ok_or_else(|| failed!("its manifest {} is missing. Push it again.", entry.digest()))
    }

    pub async fn base(&self, name: &ImageName, top: Manifest, platforms: &Platforms) -> Result<Base> {
        let digest = top.digest.clone();
        let entries = match top.contents()? {
            Contents::Index(index) => index.manifests().clone(),
            Contents::Image(_) => vec![top.descriptor()],
        };
        let load = async |entry: &Descriptor| {
            let image = self
                .image(if *entry.digest() == top.digest { top.clone() } else { self.child(entry).await? })
                .await??;
            if image.layers.len() != image.config.diff_ids().len() {
                return Err(input!("its manifest and its config list different numbers of layers. Push it again."));
            }
            Ok((platform_of(entry).unwrap_or_else(|| image.config.platform()), image))
        };
        let images = if let [only] = &entries[..]
            && only.platform().is_none()
        {
            let (platform, image) = load(only).await?;
            platforms.choose(std::slice::from_ref(&platform))?;
            vec![(platform, image)]
        } else {
            let offered: Vec<Platform> = entries.iter().map(|entry| platform_of(entry).unwrap_or_default()).collect();
            try_join_all(platforms.choose(&offered)?.into_iter().map(|index| load(&entries[index]))).await?
        };
        Ok(Base { name: name.clone(), digest, images })
    }

    /// Whether every blob that the image needs is still here.
    pub async fn is_complete(&self, image: &Published) -> Result<bool> {
        let manifests = match image.top.contents()? {
            Contents::Index(index) => {
                try_join_all(index.manifests().iter().map(|entry| self.manifest(Selector::Digest(entry.digest()))))
                    .await?
            }
            Contents::Image(_) => vec![Some(image.top.clone())],
        };
        let mut digests = HashSet::new();
        for manifest in manifests {
            let Some(manifest) = manifest else { return Ok(false) };
            if let Contents::Image(image) = manifest.contents()? {
                let blobs = image.layers().iter().filter(|layer| !is_foreign(layer)).chain([image.config()]);
                digests.extend(blobs.map(|blob| blob.digest().clone()));
            }
        }
        self.has_blobs(&digests).await
    }

    pub async fn has_blobs<'a>(&self, digests: impl IntoIterator<Item = &'a Digest>) -> Result<bool> {
        Ok(try_join_all(digests.into_iter().map(|digest| self.has_blob(digest)))
            .await?
            .into_iter()
            .all(|present| present))
    }
}

pub(super) fn not_found(name: &ImageName) -> Error {
    input!("the image {name} was not found. Check its name and tag.")
}

fn platform_of(entry: &Descriptor) -> Option<Platform> {
    entry.platform().as_ref().map(Platform::from)
}
