//! Images as values: their names, manifests, configs and build records. Nothing here does I/O.

mod compose;
mod config;
mod manifest;
mod platform;
mod record;
mod reference;

pub use compose::{Composed, compose};
pub use config::Config;
pub use manifest::{Contents, Descriptor, Family, Manifest, accepted_types};
pub use platform::{Platform, Platforms};
pub use record::{RECORD_FORMAT, Record, RecordedBase, RecordedBundle, RecordedLayer};
pub use reference::{DOCKER_HUB, Host, ImageName, Location};

use crate::digest::Digest;
use crate::error::{Result, input};
use crate::plan::DESTINATION_LABEL;
use crate::tags::{ExtraTags, Seen, Tag};
use crate::version::AppVersion;

/// The image of one platform.
#[derive(Clone, Debug)]
pub struct Image {
    pub manifest: Manifest,
    pub config: Config,
    pub layers: Vec<Descriptor>,
}

/// A base as it was when its name was resolved.
#[derive(Debug)]
pub struct Base {
    pub name: ImageName,
    /// Of what the name stood for, which may be an index.
    pub digest: Digest,
    /// The chosen platforms, sorted. Never empty.
    pub images: Vec<(Platform, Image)>,
}

/// Whatever a tag of the output's repository names.
#[derive(Debug)]
pub struct Published {
    pub top: Manifest,
    /// For an index, its first image. `None` for something that is no image.
    pub image: Option<Image>,
    pub record: Option<Record>,
}

impl Base {
    pub fn recorded(&self) -> RecordedBase {
        let version = self.images.iter().find_map(|(_, image)| image.config.env("BASE_IMAGE_VERSION"));
        RecordedBase {
            name: self.name.following().to_string(),
            version: version.unwrap_or(self.digest.short()).to_owned(),
            digest: self.digest.clone(),
        }
    }

    pub fn aurora_version(&self, app: &AppVersion, builder: &str) -> Result<Tag> {
        Tag::aurora_version(app, builder, &self.name.location.short_name(), &self.recorded().version)
    }

    pub fn platforms(&self) -> Vec<String> {
        self.images.iter().map(|(platform, _)| platform.normalized().to_string()).collect()
    }

    /// Where Doozer puts its files by default. Its layer is shared, so all platforms must agree.
    pub fn destination(&self) -> Option<&str> {
        let mut labels = self.images.iter().map(|(_, image)| image.config.label(DESTINATION_LABEL));
        let first = labels.next()?;
        first.filter(|_| labels.all(|other| other == first))
    }

    /// The layers that a registry holds, each once.
    pub fn layers(&self) -> Vec<&Descriptor> {
        let mut seen = std::collections::BTreeSet::new();
        self.images.iter().flat_map(|(_, image)| &image.layers).filter(|layer| seen.insert(&layer.digest)).collect()
    }
}

impl Published {
    pub fn new(top: Manifest, image: Option<Image>) -> Self {
        let record = image.as_ref().and_then(|image| Record::read(&image.config, &image.layers));
        Self { top, image, record }
    }

    pub fn env(&self, name: &str) -> Option<&str> {
        self.image.as_ref()?.config.env(name)
    }

    pub fn require_record(&self) -> Result<&Record> {
        self.record.as_ref().ok_or_else(|| {
            input!("the image has no build record that this Architect can read. Build it once with `architect build`.")
        })
    }

    /// Images from other builders count too, by their variables.
    pub fn seen(&self) -> Seen {
        let config = self.image.as_ref().map(|image| &image.config);
        let labelled_base =
            || config?.label(oci_client::annotations::ORG_OPENCONTAINERS_IMAGE_BASE_DIGEST)?.parse().ok();
        let asked = || ExtraTags::parse(config?.raw_env("PUSH_EXTRA_TAGS")?).ok();
        let record = self.record.as_ref();
        Seen {
            digest: self.top.digest.clone(),
            version: record.map(Record::version).or_else(|| self.env("APP_VERSION").map(AppVersion::parse)),
            aurora_version: record.map(|record| record.aurora_version.clone()),
            builder_version: record.map(|record| record.builder_version.clone()),
            base_name: record.map(|record| record.base.name.clone()),
            base_digest: record.map(|record| record.base.digest.clone()).or_else(labelled_base),
            extra_tags: record.map(|record| record.extra_tags.clone()).or_else(asked).unwrap_or_default(),
            latest_for_snapshot: record.is_some_and(|record| record.latest_for_snapshot),
            created: config.and_then(Config::created),
        }
    }
}
