//! Shows what an image is made of, and whether its base tag has moved since.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::execute::{LayerReport, Repository, TrustReader};
use crate::fleet::SignatureStatus;
use crate::fleet::selection::{BaseRegistry, RecordedBases, pin_of};
use crate::image::record::{Settings, Upgrade};
use crate::image::{Descriptor, ImageName, Published, RecordedBase, RecordedBundle, attachment};
use crate::input::metadata::Technology;
use crate::plan::trust::{Certificate, TrustStore};
use crate::policy::staleness::Unmanaged;
use crate::store::{Access, Attached, Stores, WithdrawalNote};
use crate::support::digest::Digest;
use crate::support::error::Result;
use crate::support::log::{self, warning};

pub struct InspectRequest {
    pub image: ImageName,
    pub base_registry: BaseRegistry,
}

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
    /// The kind of Java artifact, unless it was a Delivery Bundle.
    pub kind: Option<String>,
    /// What flags said of the image.
    pub settings: Option<Settings>,
    pub platforms: Vec<String>,
    pub base: Option<InspectedBase>,
    pub bundle: Option<InspectedBundle>,
    pub upgrades: Vec<Upgrade>,
    pub layers: Vec<InspectedLayer>,
    pub sbom: Option<Digest>,
    pub signature: SignatureStatus,
    /// Those that the build added. `None` where they cannot be read.
    pub certificates: Option<Vec<Certificate>>,
    /// Those in force in its repository. `None` where they cannot be read.
    pub withdrawals: Option<Vec<WithdrawalNote>>,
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

impl InspectedBase {
    pub fn new(base: &RecordedBase, now: Option<RecordedBase>) -> Self {
        let (current_version, current_digest) = now.map(|now| (now.version, now.digest)).unzip();
        Self {
            moved: current_digest.as_ref().map(|current| *current != base.digest),
            name: base.name.clone(),
            version: base.version.clone(),
            digest: base.digest.clone(),
            current_version,
            current_digest,
        }
    }
}

impl Inspection {
    pub fn new(
        name: &ImageName,
        image: &Published,
        base_now: Option<RecordedBase>,
        attachments: &[Descriptor],
    ) -> Self {
        let record = image.record.as_ref();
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
            technology: record.and_then(|record| record.facts()).map(|facts| facts.technology()),
            kind: record.and_then(|record| record.kind()).map(str::to_owned),
            settings: record.map(|record| record.settings.clone()),
            platforms: record.map(|record| record.platforms.clone()).unwrap_or_default(),
            base: record.map(|record| InspectedBase::new(&record.base, base_now)),
            bundle: record.map(|record| record.bundle.clone()).map(
                |RecordedBundle { coordinates, artifact, checksums, .. }| InspectedBundle {
                    coordinates,
                    artifact,
                    checksums,
                },
            ),
            upgrades: record.map(|record| record.upgrades.jars.clone()).unwrap_or_default(),
            layers: layers.collect(),
            sbom: attachment::find(attachments, attachment::SBOM).map(|sbom| sbom.digest().clone()),
            signature: SignatureStatus::default(),
            certificates: None,
            withdrawals: None,
        }
    }
}

pub async fn inspect(stores: &Stores, request: &InspectRequest) -> Result<Inspection> {
    let name = &request.image;
    let store = stores.open(&name.location, Access::DryRun)?;
    let image = store.named(name).await?;
    let base_now = async {
        if image.record.is_none() {
            warning!("{name} has no build record that this Architect can read, so little is known about it");
            return None;
        }
        let current = log::SUBJECT
            .scope(name.to_string(), RecordedBases::new(stores, &request.base_registry).current(&name.location, &image))
            .await;
        let current = current.map_err(|error| warning!("cannot tell whether the base has moved: {error}")).ok()?;
        if image.belies(&current.base) {
            warning!("{name}: {}.", Unmanaged::Changed);
        }
        match pin_of(stores, &current).await {
            Ok(pin) => pin.iter().for_each(|pin| warning!("{name} is pinned: {pin}.")),
            Err(error) => warning!("{error}"),
        }
        Some(current.base.recorded())
    };
    let certificates = async {
        let trust = TrustReader::default().added(&store, image.record.as_ref()?).await;
        Some(trust.map_err(|error| warning!("{error}")).ok()?.iter().flat_map(TrustStore::certificates).collect())
    };
    let (repository, attachments) =
        (Repository::new(stores, &store), store.attachments(&image.top.digest, &attachment::INHERITED));
    let (attachments, base_now, certificates, withdrawals) =
        tokio::join!(attachments, base_now, certificates, repository.notes());
    let withdrawals = withdrawals.map_err(|error| warning!("cannot tell what is withdrawn: {error}")).ok();
    let Attached { documents, refusal } = attachments?;
    refusal.iter().for_each(|refusal| warning!("cannot tell whether an SBOM is attached: {refusal}."));
    let signature = SignatureStatus::of(stores.signing(), &store, &image.top.digest).await;
    Ok(Inspection { signature, certificates, withdrawals, ..Inspection::new(name, &image, base_now, &documents) })
}
