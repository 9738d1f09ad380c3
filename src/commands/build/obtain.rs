//! Gets hold of the bundle, or finds that an earlier image holds all that is needed of it.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::context::Context;
use super::request::{BundleSource, LocalSource, MavenSource};
use crate::commands::settings::Given;
use crate::image::record::{BundleFacts, Needs, Settings};
use crate::image::{Descriptor, Location, Published, RecordedBundle, attachment};
use crate::input::artifact;
use crate::input::bundle::{Bundle, Named};
use crate::input::maven::{self, Candidate};
use crate::input::metadata::Technology;
use crate::plan;
use crate::plan::start_check::{Mismatch, compare};
use crate::store::Attached;
use crate::support::checksum::{self, Algorithm, Checksums};
use crate::support::digest::Hashed;
use crate::support::error::{Result, input};
use crate::support::log::step;
use crate::support::problems::Problems;
use crate::support::threads;
use crate::tags::earlier;
use crate::tags::version::{AppVersion, GivenVersion};

pub struct Obtained {
    pub given_version: GivenVersion,
    pub version: AppVersion,
    pub origin: RecordedBundle,
    pub metadata_text: String,
    pub material: Material,
    /// An image whose layers may be reused.
    pub earlier: Option<Rc<Published>>,
}

pub enum Material {
    Bundle(Arc<Bundle>),
    /// The bundle's layers are those of `earlier`, and are all in the repository.
    Recorded {
        facts: Box<BundleFacts>,
        needs: Box<Needs>,
        attachments: Vec<Descriptor>,
    },
}

impl Context<'_> {
    pub(super) async fn obtain(&self) -> Result<Obtained> {
        match &self.request.source {
            BundleSource::Local(source) => Ok(tokio::try_join!(self.target.check_push(), self.read_local(source))?.1),
            BundleSource::Maven(source) => {
                let coordinates =
                    maven::resolve(&self.stores.client, &source.repositories, &source.coordinates).await?;
                self.fetch(&MavenSource { coordinates, ..source.clone() }).await
            }
        }
    }

    async fn read_local(&self, source: &LocalSource) -> Result<Obtained> {
        let (path, expected) = (source.path.clone(), self.request.given.expected(self.request.technology));
        let bundle = threads::compute(move || artifact::open_local(&path, expected)).await?;
        check_output_is_outside(&source.path, &bundle, &self.request.output)?;
        let metadata_text = self.request.given.metadata_text(&bundle)?;
        let image_name = self.request.output.short_name();
        let likely = [source.artifact.as_deref().unwrap_or(&image_name)];
        let named = bundle.named(&likely);
        let declared = bundle.application.as_ref().and_then(|application| application.declared.name.as_deref());
        named.as_ref().map_or(Ok(()), |named| source.check_variables(named, declared))?;
        let given_version = source.version.clone().map_or_else(|| Named::certain_version(named.as_ref()), Ok)?;
        let artifact = named.map(|named| named.artifact);
        source.check_version(&given_version)?;
        let checksums = Checksums::from([(Algorithm::Sha256, bundle.sha256.hex().to_owned())]);
        let version = given_version.resolve_with_bundle(None, &bundle.sha256);
        Ok(Obtained {
            origin: RecordedBundle::new(None, source.artifact.clone().or(artifact), checksums),
            earlier: self.nearest_image(&given_version, Some(&version)).await?,
            material: Material::Bundle(Arc::new(bundle)),
            given_version,
            version,
            metadata_text,
        })
    }

    async fn fetch(&self, source: &MavenSource) -> Result<Obtained> {
        let (coordinates, client) = (&source.coordinates, &self.stores.client);
        let given = &coordinates.version;
        let mut tried = Vec::new();
        for repository in &source.repositories {
            for flavour in &source.flavours {
                for candidate in maven::locate(client, repository, coordinates, flavour).await? {
                    if let Some(obtained) = self.recall(source, &candidate).await? {
                        return Ok(obtained);
                    }
                    let known_version = given.resolve(candidate.deployment.as_ref());
                    // With no download to spare, the first write shows soon enough whether pushing is allowed.
                    let ((), download, earlier) = tokio::try_join!(
                        self.target.check_push(),
                        candidate.download(client),
                        self.nearest_image(given, known_version.as_ref())
                    )?;
                    let Ok((file, checksums)) = download.map_err(|place| tried.push(place)) else { continue };
                    let origin = origin(source, checksums);
                    let (sha256, name) = (origin.sha256()?, candidate.file_name);
                    let expected = self.request.given.expected(self.request.technology);
                    let bundle = threads::compute(move || artifact::open_file(file, sha256, &name, expected)).await?;
                    return Ok(Obtained {
                        given_version: given.clone(),
                        version: given.resolve_with_bundle(candidate.deployment.as_ref(), &bundle.sha256),
                        metadata_text: self.request.given.metadata_text(&bundle)?,
                        material: Material::Bundle(Arc::new(bundle)),
                        origin,
                        earlier,
                    });
                }
            }
        }
        let error = maven::not_found(coordinates, &source.repositories, &tried);
        Err(match &self.request.unknown_type {
            Some(word) => error.context(format_args!("APPLICATION_TYPE={word} means Java, unlike nodejs and doozer")),
            None => error,
        })
    }

    /// The build from an earlier image of this very bundle. Whatever is amiss with that image means a download.
    async fn recall(&self, source: &MavenSource, candidate: &Candidate<'_>) -> Result<Option<Obtained>> {
        // A dry run lists the bundle's files, which no record holds.
        if !self.request.reuse || self.request.dry_run {
            return Ok(None);
        }
        let (given, deployment) = (&source.coordinates.version, candidate.deployment.as_ref());
        let holds_bundle = |image: &Rc<Published>| {
            image
                .record
                .as_ref()
                .is_some_and(|record| checksum::agree(&record.bundle.known_checksums(), &candidate.published))
        };
        let image = match self.tag_cache.build_of(given, given.resolve(deployment).as_ref()).await?.filter(holds_bundle)
        {
            Some(image) => Some(image),
            None => self.temporary_image().await?.filter(holds_bundle),
        };
        let image = self.trusted(image).await?;
        let Some((image, record)) = image.as_ref().and_then(|image| Some((image, image.record.as_ref()?))) else {
            return Ok(None);
        };
        let Some((facts, metadata)) = record.facts().zip(record.read_metadata(&mut Problems::default())) else {
            return Ok(None);
        };
        let origin = origin(source, record.bundle.known_checksums());
        let Given { settings, metadata: file, .. } = &self.request.given;
        let is_set_alike = Settings { cds: settings.cds, ..record.settings.clone() } == *settings
            && file.as_ref().is_none_or(|file| file.text == record.metadata);
        let is_divided_alike = record.layering == plan::layering_format(facts.technology())
            && facts.technology() == self.technology(&metadata)
            && (&record.bundle.artifact, record.given_version.unpinned()) == (&origin.artifact, given.unpinned());
        if !is_set_alike || !is_divided_alike {
            return Ok(None);
        }

        let bundle_layers = record.layers.iter().filter(|layer| layer.from_bundle).map(|layer| &layer.digest);
        let kinds = Vec::from_iter(self.request.sbom.then_some(attachment::SBOM));
        // On the same base that image is likely to be kept, so what that takes is asked now.
        let base = async {
            let source = self.base(&metadata).await?;
            if source.base.digest == record.base.digest && record.builder_version == self.request.builder_version {
                self.is_whole(image).await?;
            }
            Ok(source)
        };
        let (base, present, Attached { documents: attachments, .. }) = tokio::try_join!(
            base,
            self.target.has_blobs(bundle_layers),
            self.target.attachments(&image.top.digest, &kinds)
        )?;
        if !present || plan::check_fit(&facts, &base.base).is_err() || attachments.len() < kinds.len() {
            return Ok(None);
        }
        // No signature covers an SBOM that the record does not note.
        if self.stores.signing().checks_sources() && !attachments.iter().all(|document| record.notes(document)) {
            return Ok(None);
        }
        let Some(needs) = plan::needs_of(record) else { return Ok(None) };
        // A Doozer image's files may have to go elsewhere on this base.
        if facts.technology() == Technology::Doozer
            && let Some(holds) = self.base_facts(&base, &needs).await?
            && compare(&needs, &holds).mismatches.iter().any(Mismatch::is_of_a_link)
        {
            return Ok(None);
        }
        step!("The bundle is the one in {}, so it is not downloaded", record.aurora_version);
        Ok(Some(Obtained {
            given_version: given.clone(),
            version: given.resolve_with_bundle(deployment, &origin.sha256()?),
            metadata_text: record.metadata.clone(),
            material: Material::Recorded { facts: Box::new(facts), needs: Box::new(needs), attachments },
            earlier: Some(Rc::clone(image)),
            origin,
        }))
    }

    async fn temporary_image(&self) -> Result<Option<Rc<Published>>> {
        match &self.request.temporary {
            Some(tag) => self.tag_cache.image_unless_withheld(tag).await,
            None => Ok(None),
        }
    }

    /// The image with a record that probably shares most layers with this build.
    async fn nearest_image(&self, given: &GivenVersion, version: Option<&AppVersion>) -> Result<Option<Rc<Published>>> {
        if !self.request.reuse {
            return Ok(None);
        }
        if let Some(image) = self.trusted(self.tag_cache.build_of(given, version).await?).await? {
            return Ok(Some(image));
        }
        let own_tags = self.request.temporary.clone().into_iter().chain(earlier::following(given));
        for tag in own_tags.chain(self.tag_cache.neighbours(given).await?) {
            let image = self.tag_cache.image_unless_withheld(&tag).await?.filter(|image| image.record.is_some());
            if let Some(image) = self.trusted(image).await? {
                return Ok(Some(image));
            }
        }
        Ok(None)
    }
}

/// Whether a directory is packed whole, or stands for one file in it, is known only once it is read.
fn check_output_is_outside(source: &Path, bundle: &Bundle, output: &Location) -> Result<()> {
    let (Location::Layout(output) | Location::Archive(output)) = output else { return Ok(()) };
    let source = std::path::absolute(source)?;
    if output.starts_with(&source) && source.file_name().and_then(|name| name.to_str()) == bundle.file_name.as_deref() {
        return Err(input!(
            "the output lies inside the bundle, and would be packed into the next image. Put it elsewhere."
        ));
    }
    Ok(())
}

fn origin(source: &MavenSource, checksums: Checksums) -> RecordedBundle {
    let coordinates = &source.coordinates;
    RecordedBundle::new(Some(coordinates.to_string()), Some(coordinates.artifact.as_str().to_owned()), checksums)
}
