//! Compares a build with the earlier image of its version.

use std::rc::Rc;

use super::context::Build;
use super::upgrades::holder_of_replaced;
use crate::image::{Published, RecordedBuild};
use crate::input::bundle::{self, Node, Nodes, Opened};
use crate::plan::ImagePlan;
use crate::plan::libraries::NESTED;
use crate::policy::reuse;
use crate::support::digest::Hashed;
use crate::support::error::Result;
use crate::support::log::step;
use crate::support::threads;
use crate::tags::version::{AppVersion, SnapshotBuild};

const CHANGES_SHOWN: usize = 5;

impl Build<'_> {
    async fn earlier(&self, wanted: &RecordedBuild) -> Result<Option<Rc<Published>>> {
        let (given, version) = (&wanted.given_version, wanted.version());
        self.repository.evaluate(|snapshot| Ok(reuse::build_of(snapshot, given, Some(&version))?.cloned())).await
    }

    /// A snapshot from a file is known by its checksum. With other settings it is another snapshot, and needs another one.
    pub(super) async fn version_for_new_settings(&self, wanted: &RecordedBuild) -> Result<Option<AppVersion>> {
        if !matches!(wanted.version(), AppVersion::Snapshot { build: SnapshotBuild::Unnumbered(_), .. }) {
            return Ok(None);
        }
        let earlier = self.earlier(wanted).await?;
        let with_same_builder = earlier.as_ref().and_then(|image| image.record.as_ref()).map(|record| RecordedBuild {
            builder_version: wanted.builder_version.clone(),
            upgrades: wanted.upgrades.clone(),
            ..record.build.clone()
        });
        let differs = with_same_builder.is_some_and(|earlier| earlier.id() != wanted.id());
        Ok(differs.then(|| wanted.given_version.resolve_with_bundle(None, &wanted.id())))
    }

    /// A build tool gives a jar new times whenever it runs. If that is all that has changed, the plan is marked as the
    /// same release. Else this gives a sentence that names the changes.
    pub(super) async fn compare_with_release(&self, plan: &mut ImagePlan) -> Result<String> {
        let is_snapshot = plan.build.given_version.snapshot().is_some();
        let earlier = if is_snapshot { None } else { self.earlier(&plan.build).await? };
        let Some(earlier) = earlier.filter(|it| it.record.as_ref().is_some_and(|it| !it.has_same_bundle(&plan.build)))
        else {
            return Ok(String::new());
        };
        let record = earlier.require_record()?;
        if record.bundle.sha256()? == plan.build.bundle.sha256()? {
            plan.build.bundle.same_as.clone_from(&record.bundle.same_as);
            return Ok(String::new());
        }
        if plan.bundle_specs().next().is_none() {
            return Ok(String::new());
        }
        let Some(mut changes) = self.changed_files(plan, &earlier).await? else { return Ok(String::new()) };
        for jar in &record.upgrades.jars {
            if holder_of_replaced(plan, jar)?.is_some() {
                changes.retain(|path| path.split(NESTED).next() != Some(&jar.path));
            }
        }
        let is_alike = record.layering == plan.build.layering && record.settings == plan.build.settings;
        if changes.is_empty()
            && (record.metadata != plan.build.metadata || (is_alike && record.facts != plan.build.facts))
        {
            changes.push("its manifest or its metadata".to_owned());
        }
        if changes.is_empty() {
            step!("The artifact has the same content as {}", record.aurora_version);
            plan.build.bundle.same_as = record.bundle.identity().cloned();
            return Ok(String::new());
        }
        let more = changes.split_off(changes.len().min(CHANGES_SHOWN)).len();
        let more = if more > 0 { format!(", and {more} more") } else { String::new() };
        Ok(format!(" What differs: {}{more}.", changes.join(", ")))
    }

    /// Reads only the layers that differ. `None` if the earlier image has lost one.
    async fn changed_files(&self, plan: &ImagePlan, earlier: &Rc<Published>) -> Result<Option<Vec<String>>> {
        let specs = Vec::from_iter(plan.bundle_specs().cloned());
        let with_fingerprints = move || specs.into_iter().map(|spec| Ok((spec.fingerprint()?, spec))).collect();
        let mut ours: Vec<_> = threads::compute(with_fingerprints).await?;
        // Only a signature makes a record's word count.
        let recorded = self.repository.if_trusted(earlier).await?.map(|_| earlier.require_record()).transpose()?;
        let mut theirs = Vec::new();
        for layer in earlier.bundle_layers() {
            let known = recorded.iter().flat_map(|it| &it.layers).find(|it| it.digest == *layer.digest());
            match ours.iter().position(|(own, _)| known.is_some_and(|known| known.fingerprint == *own)) {
                Some(same) => drop(ours.swap_remove(same)),
                None => match self.repository.store.layer(layer, false).await? {
                    Some(file) => theirs.push((file, layer.digest().short().to_owned())),
                    None => return Ok(None),
                },
            }
        }
        threads::compute(move || {
            let open = |(file, name)| Opened::file(file, None, Some(name))?.listing.finish();
            let theirs = theirs.into_iter().map(open).collect::<Result<Vec<Nodes>>>()?;
            let theirs = theirs.iter().flatten().map(|(path, node): (_, &Node)| (path.to_string(), node));
            bundle::differences(ours.iter().flat_map(|(_, spec)| spec.entries()), theirs).map(Some)
        })
        .await
    }
}
