//! What `inspect` shows. Of an image without a record, only what its variables say.

use std::fmt;

use serde::Serialize;

use super::{LayerReport, joined, row};
use crate::digest::Digest;
use crate::image::{Descriptor, ImageName, Published, RecordedBase, RecordedBundle};
use crate::plan::Technology;
use crate::text;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    image: String,
    digest: Digest,
    created: Option<String>,
    app_version: Option<String>,
    aurora_version: Option<String>,
    builder_version: Option<String>,
    #[serde(rename = "type")]
    technology: Option<Technology>,
    platforms: Vec<String>,
    base: Option<InspectedBase>,
    bundle: Option<RecordedBundle>,
    layers: Vec<InspectedLayer>,
    sbom: Option<Digest>,
}

/// The last three are `None` when the base's tag could not be read.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct InspectedBase {
    #[serde(flatten)]
    built_on: RecordedBase,
    moved: Option<bool>,
    current_version: Option<String>,
    current_digest: Option<Digest>,
}

#[derive(Serialize)]
struct InspectedLayer {
    name: String,
    digest: Digest,
    size: u64,
}

impl Inspection {
    pub fn new(name: &ImageName, image: &Published, base_now: Option<RecordedBase>, sbom: Option<Descriptor>) -> Self {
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
            created: image.seen().created.map(|created| created.to_string()),
            app_version: image.env("APP_VERSION").map(str::to_owned),
            aurora_version: image.env("AURORA_VERSION").map(str::to_owned),
            builder_version: record.map(|record| record.builder_version.clone()),
            technology: record.and_then(|record| record.findings()).map(|findings| findings.technology()),
            platforms: record.map(|record| record.platforms.clone()).unwrap_or_default(),
            base: record.map(|record| InspectedBase {
                moved: current_digest.as_ref().map(|current| *current != record.base.digest),
                built_on: record.base.clone(),
                current_version,
                current_digest,
            }),
            bundle: record.map(|record| record.bundle.clone()),
            layers: layers.collect(),
            sbom: sbom.map(|sbom| sbom.digest),
        }
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        row(formatter, "Image", &self.image)?;
        row(formatter, "Digest", &self.digest)?;
        let platforms = Some(joined(&self.platforms)).filter(|platforms| !platforms.is_empty());
        for (heading, value) in [
            ("Created", &self.created),
            ("Application", &self.app_version),
            ("AuroraVersion", &self.aurora_version),
            ("Builder", &self.builder_version),
            ("Platforms", &platforms),
        ] {
            value.iter().try_for_each(|value| row(formatter, heading, value))?;
        }
        if let Some(InspectedBase { built_on, moved, current_version, .. }) = &self.base {
            row(
                formatter,
                "Base",
                format_args!("{}, version {} ({})", built_on.name, built_on.version, built_on.digest.short()),
            )?;
            let now = match (moved, current_version) {
                (Some(true), Some(version)) => {
                    format!("moved to version {version}; to follow it, run: architect rebase {}", self.image)
                }
                (Some(_), _) => "unchanged".to_owned(),
                (None, _) => "unknown".to_owned(),
            };
            row(formatter, "Base tag", now)?;
        }
        if let Some(bundle) = &self.bundle {
            row(formatter, "Bundle", bundle.coordinates.as_deref().unwrap_or("given as a file"))?;
            bundle
                .checksums
                .iter()
                .try_for_each(|(algorithm, value)| row(formatter, "", format_args!("{}:{value}", algorithm.name())))?;
        }
        self.sbom.iter().try_for_each(|sbom| row(formatter, "SBOM", sbom))?;
        for (index, InspectedLayer { name, digest, size }) in self.layers.iter().enumerate() {
            row(
                formatter,
                if index == 0 { "Layers" } else { "" },
                format_args!("{}  {:>10}  {name}", digest.short(), text::size(*size)),
            )?;
        }
        Ok(())
    }
}
