//! An image as a repository holds it, with its build record.

use oci_spec::image::{ANNOTATION_BASE_IMAGE_DIGEST, MediaType};

use super::record::{Record, RecordedBuild, labels};
use super::{Base, Config, Contents, Descriptor, Image, Manifest, Platform, is_of_type};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Result, failed, input};
use crate::tags::version::AppVersion;
use crate::tags::{ExtraTags, ImageSummary};

/// Whatever a tag of the output's repository names.
#[derive(Debug)]
pub struct Published {
    pub top: Manifest,
    /// For an index, its first image. `None` for something that is no image.
    /// Its config lacks the history and the record's text, which `record` and the summary stand for.
    pub image: Option<Image>,
    pub record: Option<Record>,
    summary: ImageSummary,
}

impl Published {
    pub fn new(top: Manifest, mut image: Option<Image>) -> Self {
        let record = image.as_ref().and_then(read_record);
        let summary = summarize(&top, image.as_ref().map(|image| &image.config), record.as_ref());
        // These are most of its memory, and a repository may have thousands of images.
        if let Some(Image { config, .. }) = &mut image {
            config.remove_history();
            config.remove_labels(labels::is_part);
        }
        Self { top, image, record, summary }
    }

    pub fn env(&self, name: &str) -> Option<&str> {
        self.image.as_ref()?.config.env(name)
    }

    /// Whether it has a build record's label, which an image inherits from the one that it is built upon.
    pub fn has_record_label(&self) -> bool {
        self.image.as_ref().is_some_and(|image| image.config.label(labels::RECORD_LABEL).is_some())
    }

    /// Whether its record names this base, while other layers lie beneath its own.
    pub fn belies(&self, base: &Base) -> bool {
        let Some((record, image)) = self.record.as_ref().zip(self.image.as_ref()) else { return false };
        let all = image.config.diff_ids();
        let beneath = &all[..all.len().saturating_sub(record.layers.len())];
        record.base.digest == base.digest && !base.images.iter().any(|(_, image)| image.config.diff_ids() == beneath)
    }

    /// For an image that is to be taken as being on the base that its record names.
    pub fn require_true_to(&self, base: &Base) -> Result<()> {
        if self.belies(base) {
            return Err(input!("another tool has changed the layers of its base. Build it again, or give --exclude."));
        }
        Ok(())
    }

    /// The images that its index lists, if it has one. Attestations have a platform that is none.
    pub fn platform_entries(&self) -> Result<Option<Vec<Descriptor>>> {
        let Contents::Index(index) = self.top.contents()? else { return Ok(None) };
        let is_image = |entry: &&Descriptor| entry.platform().as_ref().is_none_or(|it| Platform::from(it).is_real());
        Ok(Some(index.manifests().iter().filter(is_image).cloned().collect()))
    }

    /// The layers that hold the application's own files.
    pub fn bundle_layers(&self) -> impl Iterator<Item = &Descriptor> {
        let recorded = || self.record.iter().flat_map(|record| &record.layers).filter(|layer| layer.from_bundle);
        let all = self.image.iter().flat_map(|image| &image.layers);
        all.filter(move |layer| recorded().any(|own| own.digest == *layer.digest()))
    }

    /// Those beneath Architect's own.
    pub fn base_layers(&self) -> &[Descriptor] {
        let all = self.image.as_ref().map_or(&[][..], |image| &image.layers);
        &all[..all.len().saturating_sub(self.record.as_ref().map_or(0, |record| record.layers.len()))]
    }

    /// Where it runs, whichever tool built it.
    pub fn platforms(&self) -> Result<Vec<Platform>> {
        let named: Vec<Platform> = match (&self.record, self.platform_entries()?) {
            (Some(record), _) => record.platforms.iter().map(|name| Platform::parse(name)).collect::<Result<_>>()?,
            (None, Some(entries)) => entries.iter().flat_map(Descriptor::platform).map(Platform::from).collect(),
            (None, None) => self.image.iter().map(|image| image.config.platform()).collect(),
        };
        Ok(named.iter().filter(|platform| platform.is_real()).map(Platform::normalized).collect())
    }

    pub fn require_record(&self) -> Result<&Record> {
        self.record.as_ref().ok_or_else(|| {
            input!("the image has no build record that this Architect can read. Build it once with `architect build`.")
        })
    }

    /// For an image that is to get its record's tags as it is. Each platform of an index has the whole index's record.
    pub fn require_whole(&self) -> Result<&Record> {
        let record = self.require_record()?;
        if record.index && matches!(self.top.contents()?, Contents::Image(_)) {
            return Err(input!("it is only one platform's part of {}. Name the index.", record.aurora_version));
        }
        Ok(record)
    }

    /// Fails for what has no record only because it is damaged or too new, and so must not pass for another tool's.
    pub fn check_readable(&self) -> Result<()> {
        let Some(image) = &self.image else {
            let should_be_one = match self.top.contents() {
                Ok(Contents::Image(manifest)) => is_of_type(manifest.config(), &MediaType::ImageConfig),
                Ok(Contents::Index(index)) => index
                    .manifests()
                    .iter()
                    .any(|entry| entry.platform().as_ref().is_some_and(|platform| Platform::from(platform).is_real())),
                Err(_) => false,
            };
            return if should_be_one { Err(failed!("its config is lost or damaged. Build it again.")) } else { Ok(()) };
        };
        if self.record.is_none() && labels::is_of_later_format(image.config.labels()) {
            return Err(input!("its build record is from a later Architect. Use that one."));
        }
        Ok(())
    }

    /// Images from other builders count too, by their variables.
    pub fn summary(&self) -> ImageSummary {
        self.summary.clone()
    }
}

fn summarize(top: &Manifest, config: Option<&Config>, record: Option<&Record>) -> ImageSummary {
    let base_created = config.zip(record).and_then(|(config, record)| config.created_before(record.layers.len()));
    let labelled_base = || Digest::parse(config?.label(ANNOTATION_BASE_IMAGE_DIGEST)?).ok();
    let asked = || ExtraTags::parse(config?.raw_env("PUSH_EXTRA_TAGS")?).ok();
    let record = record.map(|record| &record.build);
    ImageSummary {
        digest: top.digest.clone(),
        version: record.map(RecordedBuild::version).or_else(|| config?.env("APP_VERSION").map(AppVersion::parse)),
        aurora_version: record.map(|record| record.aurora_version.clone()),
        builder_version: record.map(|record| record.builder_version.clone()),
        upgrades: record.and_then(|record| record.upgrades.mark()),
        build: record.map(RecordedBuild::id),
        base_name: record.map(|record| record.base.name.clone()),
        base_label: record.map(|record| record.base.label()),
        base_numbers: record.map(|record| record.base.numbers()).unwrap_or_default(),
        base_created,
        base_digest: record.map(|record| record.base.digest.clone()).or_else(labelled_base),
        extra_tags: record.map(RecordedBuild::extra_tags).or_else(asked).unwrap_or_default(),
        latest_for_snapshot: record.is_some_and(|record| record.latest_for_snapshot),
        checksum_tag: record.and_then(RecordedBuild::checksum_tag),
        created: config.and_then(Config::created),
    }
}

/// `None` unless the record is whole and describes this very image. An image built on top of another inherits
/// its label, but not its last layers, or not the end of its history.
fn read_record(Image { config, layers, .. }: &Image) -> Option<Record> {
    let record = labels::read(config.labels())?;
    let first_own =
        layers.len().checked_sub(record.layers.len()).filter(|_| layers.len() == config.diff_ids().len())?;
    let own = layers.iter().zip(config.diff_ids()).skip(first_own);
    let layers_agree = record.layers.iter().zip(own).all(|(recorded, (layer, diff_id))| {
        (&recorded.digest, recorded.size) == (layer.digest(), layer.size()) && *diff_id == recorded.diff_id.to_string()
    });
    let versions_agree = config.env("AURORA_VERSION") == Some(record.aurora_version.as_str())
        && config.env("APP_VERSION") == Some(&record.app_version);
    let whole = record.bundle.sha256().is_ok() && record.layers.iter().any(|layer| layer.from_bundle);
    (whole && layers_agree && versions_agree && !config.has_later_steps()).then_some(record)
}
