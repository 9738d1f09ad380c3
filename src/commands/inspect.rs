//! Shows what an image is made of, and whether its base tag has moved since.

use std::collections::BTreeMap;

use serde::Serialize;

use super::publish::LayerReport;
use crate::image::{Descriptor, ImageName, Published, Record, RecordedBase, RecordedBundle, attachment};
use crate::input::metadata::Technology;
use crate::store::{Access, Attached, Stores};
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::support::log::{self, warning};

/// Of an image without a record, only what its variables say.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    pub image: String,
    pub digest: Digest,
    pub created: Option<String>,
    pub app_version: Option<String>,
    pub aurora_version: Option<String>,
    pub builder_version: Option<String>,
    #[serde(rename = "type")]
    pub technology: Option<Technology>,
    pub platforms: Vec<String>,
    pub base: Option<InspectedBase>,
    pub bundle: Option<InspectedBundle>,
    pub layers: Vec<InspectedLayer>,
    pub sbom: Option<Digest>,
}

/// The last three are `None` when the base's tag could not be read.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InspectedBase {
    pub name: String,
    pub version: String,
    pub digest: Digest,
    pub moved: Option<bool>,
    pub current_version: Option<String>,
    pub current_digest: Option<Digest>,
}

#[derive(Serialize)]
pub struct InspectedBundle {
    pub coordinates: Option<String>,
    pub artifact: Option<String>,
    pub checksums: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct InspectedLayer {
    pub name: String,
    pub digest: Digest,
    pub size: u64,
}

impl Inspection {
    pub fn new(
        name: &ImageName,
        image: &Published,
        base_now: Option<RecordedBase>,
        attachments: &[Descriptor],
    ) -> Self {
        let record = image.record.as_ref();
        let (current_version, current_digest) = base_now.map(|now| (now.version, now.digest)).unzip();
        let layers = LayerReport::all_of(image).into_iter().map(|layer| InspectedLayer {
            name: layer.name,
            digest: layer.digest,
            size: layer.size,
        });
        Self {
            image: name.to_string(),
            digest: image.top.digest.clone(),
            created: image.summary().created.map(|created| created.to_string()),
            app_version: image.env("APP_VERSION").map(str::to_owned),
            aurora_version: image.env("AURORA_VERSION").map(str::to_owned),
            builder_version: record.map(|record| record.builder_version.clone()),
            technology: record.and_then(Record::facts).map(|facts| facts.technology()),
            platforms: record.map(|record| record.platforms.clone()).unwrap_or_default(),
            base: record.map(|record| InspectedBase {
                moved: current_digest.as_ref().map(|current| *current != record.base.digest),
                name: record.base.name.clone(),
                version: record.base.version.clone(),
                digest: record.base.digest.clone(),
                current_version,
                current_digest,
            }),
            bundle: record.map(|record| record.bundle.clone()).map(
                |RecordedBundle { coordinates, artifact, checksums, .. }| InspectedBundle {
                    coordinates,
                    artifact,
                    checksums,
                },
            ),
            layers: layers.collect(),
            sbom: attachment::find(attachments, attachment::SBOM).map(|sbom| sbom.digest().clone()),
        }
    }
}

pub async fn inspect(stores: &Stores, name: &ImageName) -> Result<Inspection> {
    let store = stores.open(&name.location, Access::DryRun)?;
    let image = store.named(name).await?;
    let base_now = async {
        let Some(record) = &image.record else {
            warning!("{name} has no build record that this Architect can read, so little is known about it");
            return None;
        };
        let current = log::SUBJECT.scope(name.to_string(), current_base(stores, record)).await;
        current.map_err(|error| warning!("cannot tell whether the base has moved: {error}")).ok()
    };
    let (attachments, base_now) = tokio::join!(store.attachments(&image.top.digest, &attachment::CARRIED), base_now);
    let Attached { documents, refusal } = attachments?;
    refusal.iter().for_each(|refusal| warning!("cannot tell whether an SBOM is attached: {refusal}."));
    Ok(Inspection::new(name, &image, base_now, &documents))
}

async fn current_base(stores: &Stores, record: &Record) -> Result<RecordedBase> {
    let platforms = record.platform_choice()?;
    Ok(stores.base(&ImageName::parse_recorded(&record.base.name)?, &platforms).await?.base.recorded())
}
