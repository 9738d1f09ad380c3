//! Builds from an earlier image of the same bundle, with no download.

use super::context::{Artifact, Build, Source};
use super::request::MavenSource;
use crate::execute::older_records;
use crate::image::attachment;
use crate::input::maven::Candidate;
use crate::input::metadata::Technology;
use crate::plan::start_check::{Mismatch, compare};
use crate::policy::Droppable;
use crate::policy::reuse::{self, BundleInputs};
use crate::store::Attached;
use crate::support::error::Result;
use crate::support::log::step;

impl Build<'_> {
    /// Else, why the bundle must be downloaded.
    pub(super) async fn reuse_previous(
        &self,
        source: &MavenSource,
        candidate: &Candidate<'_>,
    ) -> Result<Result<Artifact, &'static str>> {
        let (request, store) = (self.request, self.repository.store);
        let (given, deployment) = (&source.coordinates.version, candidate.deployment.as_ref());
        let inputs = BundleInputs {
            checksums: &candidate.published,
            artifact: source.coordinates.artifact.as_str(),
            version: given,
            settings: &request.given.settings,
            metadata: request.given.metadata.as_ref().map(|file| file.text.as_str()),
            technology: request.technology,
        };
        let (version, temporary) = (given.resolve(deployment), request.temporary.as_ref());
        let previous =
            self.repository.evaluate(|snapshot| reuse::previous_build(snapshot, &inputs, version.as_ref(), temporary));
        let (image, facts, metadata) = match previous.await? {
            Ok(previous) => previous,
            Err(reason) => return Ok(Err(reason)),
        };

        let record = image.require_record()?;
        let has_sbom = record.sbom().is_some();
        let needs_sbom = request.sbom || (has_sbom && !request.options.choices.drops(Droppable::Sbom));
        let kinds = Vec::from_iter(needs_sbom.then_some(attachment::SBOM));
        let layers = record.layers.iter().filter(|layer| layer.from_bundle).map(|layer| &layer.digest);
        // On the same base that image is likely to be kept, so what that takes is asked now.
        let base = async {
            let base = self.base(&metadata).await?;
            if base.base.digest == record.base.digest && record.builder_version == request.builder_version {
                self.is_whole(&image).await?;
            }
            Ok(base)
        };
        let (base, has_layers, Attached { documents: attachments, .. }) =
            tokio::try_join!(base, store.has_blobs(layers), store.attachments(&image.top.digest, &kinds))?;
        let verifies = self.repository.stores.signing().checks_sources();
        let stored = reuse::Stored { has_layers, sbom: needs_sbom.then(|| attachments.first()), verifies };
        if let Err(reason) = reuse::can_stand_in(record, &facts, &base.base, &stored) {
            return Ok(Err(reason));
        }
        let Some(needs) = older_records::needs(record) else {
            return Ok(Err("its earlier image's needs are not known"));
        };
        if facts.technology() == Technology::Doozer
            && let Some(holds) = self.base_facts(&base, &needs).await?
            && compare(&needs, &holds).mismatches.iter().any(Mismatch::is_of_a_link)
        {
            return Ok(Err("its files must go elsewhere on this base"));
        }

        let origin = source.origin(record.bundle.known_checksums());
        let version = given.resolve_with_bundle(deployment, &origin.sha256()?);
        let upgraded = self.upgraded_image(given, &version).await?;
        if upgraded.and_then(|image| image.summary().upgrades) != record.upgrades.mark() {
            return Ok(Err("its earlier image has other upgrades"));
        }

        step!("The artifact is the one in {}, so it is not downloaded", record.aurora_version);
        Ok(Ok(Artifact {
            given_version: given.clone(),
            version,
            metadata_text: record.metadata.clone(),
            source: Source::Recorded { facts: Box::new(facts), needs: Box::new(needs), attachments },
            earlier: Some(image.clone()),
            origin,
        }))
    }
}
