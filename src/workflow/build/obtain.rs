//! Gets hold of the bundle, or finds that an earlier image holds all that is needed of it.

use std::rc::Rc;
use std::sync::Arc;

use super::Build;
use crate::bundle::{self, Bundle};
use crate::checksum::{self, Algorithm, Checksums};
use crate::error::{Result, input};
use crate::image::{Descriptor, Published, RecordedBundle};
use crate::log::step;
use crate::maven::{self, Candidate};
use crate::plan::{DIVISION_FORMAT, Findings};
use crate::problems::Problems;
use crate::request::{LocalSource, MavenSource, Source};
use crate::tags::earlier;
use crate::version::{AppVersion, GivenVersion};
use crate::{metadata, sbom, threads};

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
        findings: Box<Findings>,
        sbom: Option<Descriptor>,
    },
}

impl Build<'_> {
    pub(super) async fn obtain(&self) -> Result<Obtained> {
        match &self.request.source {
            Source::Local(source) => self.read_local(source).await,
            Source::Maven(source) => self.fetch(source).await,
        }
    }

    async fn read_local(&self, source: &LocalSource) -> Result<Obtained> {
        let path = source.path.clone();
        let bundle = threads::compute(move || bundle::open_local(&path)).await?;
        let metadata_text = bundle.metadata_text()?;
        let image_name = self.request.output.short_name();
        let likely = [source.artifact.as_deref().unwrap_or(&image_name)];
        let (artifact, named_version) =
            bundle::artifact_and_version(bundle.file_name.as_deref(), bundle.top_directory.as_deref(), &likely).unzip();
        let given_version = source.version.clone().or(named_version).ok_or_else(|| {
            input!("the bundle's name shows no version, or not where it starts. Give --app-version or set VERSION, or name it like app-1.2.3-Leveransepakke.zip.")
        })?;
        source.check_version(&given_version)?;
        let checksums = Checksums::from([(Algorithm::Sha256, bundle.sha256.hex().to_owned())]);
        let version = given_version.resolve_with_bundle(None, &bundle.sha256);
        Ok(Obtained {
            origin: RecordedBundle { coordinates: None, artifact: source.artifact.clone().or(artifact), checksums },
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
                let following = earlier::following(given);
                let (candidate, ()) = tokio::try_join!(
                    maven::locate(client, repository, coordinates, flavour),
                    self.moment.look_ahead(&following)
                )?;
                if let Some(obtained) = self.recall(source, &candidate).await? {
                    return Ok(obtained);
                }
                let known_version = given.resolve(candidate.deployment.as_ref());
                let (download, earlier) =
                    tokio::try_join!(candidate.download(client), self.nearest_image(given, known_version.as_ref()))?;
                let Some((file, checksums)) = download else {
                    tried.push(candidate.url());
                    continue;
                };
                let origin = origin(source, checksums);
                let (sha256, name) = (origin.sha256()?, candidate.file_name);
                let bundle = threads::compute(move || bundle::open_file(&file, sha256, &name)).await?;
                return Ok(Obtained {
                    given_version: given.clone(),
                    version: given.resolve_with_bundle(candidate.deployment.as_ref(), &bundle.sha256),
                    metadata_text: bundle.metadata_text()?,
                    material: Material::Bundle(Arc::new(bundle)),
                    origin,
                    earlier,
                });
            }
        }
        Err(maven::not_found(coordinates, &source.repositories, &tried))
    }

    /// The build from an earlier image of this very bundle. Whatever is amiss with that image means a download.
    async fn recall(&self, source: &MavenSource, candidate: &Candidate<'_>) -> Result<Option<Obtained>> {
        // A dry run lists the bundle's files, which no record holds.
        if !self.request.reuse || self.request.dry_run {
            return Ok(None);
        }
        let (given, deployment) = (&source.coordinates.version, candidate.deployment.as_ref());
        let holds_bundle = |image: &Rc<Published>| {
            image.record.as_ref().is_some_and(|record| checksum::agree(&record.bundle.checksums, &candidate.published))
        };
        let image = match self.moment.build_of(given, given.resolve(deployment).as_ref()).await?.filter(holds_bundle) {
            Some(image) => Some(image),
            None => self.temporary_image().await?.filter(holds_bundle),
        };
        let Some((image, record)) = image.as_ref().and_then(|image| Some((image, image.record.as_ref()?))) else {
            return Ok(None);
        };
        let Some((findings, metadata)) =
            record.findings().zip(metadata::read(&record.metadata, &mut Problems::default()))
        else {
            return Ok(None);
        };
        let origin = origin(source, record.bundle.checksums.clone());
        let is_divided_alike = record.division == DIVISION_FORMAT
            && findings.technology() == self.technology(&metadata)
            && (&record.bundle.artifact, record.given_version.unpinned()) == (&origin.artifact, given.unpinned());
        if !is_divided_alike {
            return Ok(None);
        }

        let bundle_layers = record.layers.iter().filter(|layer| layer.from_bundle).map(|layer| &layer.digest);
        let sbom = async {
            if self.request.sbom { self.target.attachment(&image.top.digest, sbom::MEDIA_TYPE).await } else { Ok(None) }
        };
        let (base, present, sbom) = tokio::try_join!(self.base(&metadata), self.target.has_blobs(bundle_layers), sbom)?;
        if !present || !findings.fit(base.base.destination()) || self.request.sbom != sbom.is_some() {
            return Ok(None);
        }
        step!("The bundle is the one in {}, so it is not downloaded", record.aurora_version);
        Ok(Some(Obtained {
            given_version: given.clone(),
            version: given.resolve_with_bundle(deployment, &origin.sha256()?),
            metadata_text: record.metadata.clone(),
            material: Material::Recorded { findings: Box::new(findings), sbom },
            earlier: Some(Rc::clone(image)),
            origin,
        }))
    }

    async fn temporary_image(&self) -> Result<Option<Rc<Published>>> {
        match &self.request.temporary {
            Some(tag) => self.moment.listed_image(tag).await,
            None => Ok(None),
        }
    }

    /// The image with a record that probably shares most layers with this build.
    async fn nearest_image(&self, given: &GivenVersion, version: Option<&AppVersion>) -> Result<Option<Rc<Published>>> {
        if !self.request.reuse {
            return Ok(None);
        }
        if let Some(image) = self.moment.build_of(given, version).await? {
            return Ok(Some(image));
        }
        let own_tags = self.request.temporary.clone().into_iter().chain(earlier::following(given));
        for tag in own_tags.chain(earlier::neighbours(given, self.moment.tags().await?)) {
            if let Some(image) = self.moment.listed_image(&tag).await?.filter(|image| image.record.is_some()) {
                return Ok(Some(image));
            }
        }
        Ok(None)
    }
}

fn origin(source: &MavenSource, checksums: Checksums) -> RecordedBundle {
    let coordinates = &source.coordinates;
    RecordedBundle {
        coordinates: Some(coordinates.to_string()),
        artifact: Some(coordinates.artifact.as_str().to_owned()),
        checksums,
    }
}
