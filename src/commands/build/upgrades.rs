//! Gives a build the upgrades that its release has got since it was first built.

use std::sync::Arc;

use super::context::{Artifact, Build, Source};
use crate::execute::Upgrader;
use crate::image::layer::LayerSpec;
use crate::image::record::Upgrade;
use crate::plan::upgrade::{Swap, note_needs, sha256_of, swap_in};
use crate::plan::{ImagePlan, PlannedLayer};
use crate::policy::{Droppable, Trusted, upgrades};
use crate::store::ResolvedBase;
use crate::support::error::{Result, input};
use crate::support::log::{step, warning};
use crate::tags::version::{AppVersion, GivenVersion};

impl Build<'_> {
    pub(super) async fn upgraded_image(&self, given: &GivenVersion, version: &AppVersion) -> Result<Option<Trusted>> {
        if self.request.options.choices.drops(Droppable::Upgrades) {
            return Ok(None);
        }
        self.repository.evaluate(|snapshot| upgrades::upgraded_image(snapshot, given, version)).await
    }

    /// The content is that of the upgraded image, so its links need no new check.
    pub(super) async fn keep_upgrades(
        &self,
        artifact: &Artifact,
        plan: &mut ImagePlan,
        base: &ResolvedBase,
    ) -> Result<Vec<Swap>> {
        let image = self.upgraded_image(&artifact.given_version, &artifact.version).await?;
        let Some(record) =
            image.as_ref().and_then(|it| it.record.as_ref()).filter(|it| it.has_same_bundle(&plan.build))
        else {
            return warn_of_return(artifact, plan).map(|()| Vec::new());
        };
        let (upgrader, mut swaps) = (Upgrader::default(), Vec::new());
        for jar in &record.upgrades.jars {
            step!("Keeping the upgrade of {}: {jar}", record.aurora_version);
            // Else the layers are those of that image.
            if let Source::Bundle(_) = artifact.source {
                let layer = holder_of_replaced(plan, jar)?.ok_or_else(|| {
                    input!("{} has {jar}, and this build has no such file at {}. Give --drop upgrades, and upgrade it again.", record.aurora_version, jar.path)
                })?;
                swaps.push((jar.path.clone(), upgrader.jar_of(self.repository.store, record, jar, &layer.name).await?));
            }
        }
        for layer in &mut plan.layers {
            if let PlannedLayer::OfBundle(spec) = layer {
                swap_in(Arc::make_mut(spec), &swaps);
            }
        }
        note_needs(plan, &swaps);
        plan.set_upgrades(record.upgrades.clone(), &base.base).map(|()| swaps)
    }
}

/// The planned layer that has the very jar that this upgrade has replaced.
pub(super) fn holder_of_replaced<'a>(plan: &'a ImagePlan, jar: &Upgrade) -> Result<Option<&'a LayerSpec>> {
    for spec in plan.bundle_specs() {
        if let Some(content) =
            spec.entries().find(|(path, _)| jar.path.get(1..) == Some(path)).and_then(|it| it.1.content())
        {
            return Ok((sha256_of(content)? == jar.replaced.sha256).then_some(spec));
        }
    }
    Ok(None)
}

/// A new release is what its team has tested, so it gets no upgrade unasked.
fn warn_of_return(artifact: &Artifact, plan: &ImagePlan) -> Result<()> {
    let earlier = artifact.earlier.iter().flat_map(|image| &image.record).filter(|it| !it.has_same_bundle(&plan.build));
    for (record, jar) in earlier.flat_map(|record| record.upgrades.jars.iter().map(move |jar| (record, jar))) {
        if holder_of_replaced(plan, jar)?.is_some() {
            warning!(
                "{} was upgraded to {jar}, and this version brings the old one back. Raise the dependency in the project.",
                record.app_version
            );
        }
    }
    Ok(())
}
