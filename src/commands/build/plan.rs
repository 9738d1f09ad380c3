//! Plans the image of a build.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use oci_spec::image::{ANNOTATION_AUTHORS, ANNOTATION_TITLE, ANNOTATION_VERSION};

use super::context::{Artifact, Build, Source};
use crate::image::record::{Launch, Needs, RECORD_FORMAT, Upgrades};
use crate::image::{Platforms, RecordedBuild, Unknown, check_label};
use crate::input::bundle::{Bundle, EntryPoint};
use crate::input::metadata::{self, Metadata, Technology};
use crate::plan::{self, Analysis, ImagePlan, PlanOptions, PlannedLayer};
use crate::store::ResolvedBase;
use crate::support::error::{Error, Result, input};
use crate::support::problems::Problems;
use crate::support::threads;

impl Build<'_> {
    pub(super) async fn plan(&self, artifact: &Artifact) -> Result<(ImagePlan, Rc<ResolvedBase>)> {
        let request = self.request;
        let (temporary_tag, mut problems) = (request.temporary_tag(&artifact.version)?, Problems::default());
        let metadata = request.given.read_metadata(&artifact.metadata_text, request.technology, &mut problems);
        problems.settle()?;
        let metadata = Arc::new(metadata.ok_or_else(|| input!("{} cannot be read", metadata::PATH))?);
        let technology = self.technology(&metadata);
        if technology == Technology::Doozer && request.is_trust_by_flag {
            return Err(input!(
                "--trust-cert has no effect on a Doozer image, which trusts what its base does. Leave it out, or bring the file with --add."
            ));
        }
        request.base.check_variables(&metadata)?;
        if let Some(word) = &request.unknown_type {
            check_is_java(word, &metadata)?;
        }

        let (source, planned) = tokio::join!(self.base(&metadata), async {
            Ok::<_, Error>(match &artifact.source {
                Source::Bundle(bundle) => {
                    let Analysis { facts, needs, layers } =
                        self.analyze_bundle(artifact, bundle, &metadata, problems).await?;
                    (facts, needs, layers.into_iter().map(Arc::new).map(PlannedLayer::OfBundle).collect())
                }
                Source::Recorded { facts, needs, .. } => {
                    let record = artifact.earlier.as_ref().and_then(|image| image.record.as_ref());
                    ((**facts).clone(), (**needs).clone(), record.map(PlannedLayer::of_bundle_in).unwrap_or_default())
                }
            })
        });
        let source = source.map_err(|error| match (&artifact.source, &planned) {
            (Source::Bundle(bundle), Ok((_, needs, _))) if self.lacks_default_base(&metadata, &error) => {
                input!("{error}\nA public base that fits its classes: {}", plan::suggested_base(bundle, needs))
            }
            _ => error,
        })?;
        let (facts, needs, bundle_layers) = planned?;
        let source = self.base_of_rerun(source, &artifact.version).await?;
        if let Some(places) = plan::places_of_java(&metadata)
            && let Some(held) =
                self.base_facts(&source, &Needs { programs: places.into_iter().collect(), ..Needs::default() }).await?
        {
            plan::check_java_on_path(&metadata, request.given.added.as_deref(), &held)?;
        }
        let base = &source.base;
        let build = RecordedBuild {
            format: RECORD_FORMAT,
            layering: plan::layering_format(technology),
            given_version: artifact.given_version.clone(),
            app_version: artifact.version.to_string(),
            builder_version: request.builder_version.clone(),
            aurora_version: base.aurora_version(&artifact.version, &request.builder_version)?,
            extra_tags: request.extra_tags.words(),
            latest_for_snapshot: request.latest_for_snapshot,
            temporary: temporary_tag.is_some(),
            temporary_tag,
            bundle: artifact.origin.clone(),
            base: base.recorded(),
            platforms: base.platforms(),
            index: base.images.len() > 1 || request.platforms == Platforms::All,
            trust: None,
            labels: labels(artifact, &metadata, &request.labels),
            metadata: artifact.metadata_text.clone(),
            settings: request.given.settings.clone(),
            upgrades: Upgrades::default(),
            facts: serde_json::json!(facts),
            launch: Launch::default(),
            unknown: Unknown::new(),
        };
        build.labels.iter().try_for_each(|(name, value)| check_label(name, value))?;
        let plan =
            ImagePlan::around_bundle((&metadata, &facts), (bundle_layers, needs), request.trust.as_ref(), build)?;
        self.archiver.check(&plan.build, base)?;
        Ok((plan, source))
    }

    fn lacks_default_base(&self, metadata: &Metadata, error: &Error) -> bool {
        let is_default = self.request.base.named.is_none() && metadata.docker.base_image.get().is_none();
        is_default && self.technology(metadata) == Technology::Java && error.exit_status() == 2
    }

    async fn analyze_bundle(
        &self,
        artifact: &Artifact,
        bundle: &Arc<Bundle>,
        metadata: &Arc<Metadata>,
        mut problems: Problems,
    ) -> Result<Analysis> {
        let technology = self.technology(metadata);
        let (destination, base) = match technology {
            Technology::Doozer => {
                let source = self.base(metadata).await?;
                (source.base.destination().map(str::to_owned), self.base_facts(&source, &Needs::default()).await?)
            }
            Technology::Java | Technology::Web => (None, None),
        };
        // A base that cannot be had is told of by the caller, with what the analysis finds.
        let is_war = bundle.application.as_ref().is_some_and(|application| application.entry == EntryPoint::Tomcat);
        let source = if is_war { self.base(metadata).await.ok() } else { None };
        let tomcat = source.map_or(Some(plan::usual_tomcat()), |source| source.base.tomcat());
        let (bundle, metadata, given) = (Arc::clone(bundle), Arc::clone(metadata), self.request.given.clone());
        let (name, version) = (artifact.origin.artifact.clone(), artifact.given_version.unpinned());
        threads::compute(move || {
            let options = PlanOptions {
                artifact: name.as_deref(),
                version: Some(&version),
                base_destination: destination.as_deref(),
                base: base.as_ref().and_then(|base| base.platforms.values().next()),
                tomcat: tomcat.as_ref(),
                added: given.added.as_deref(),
                flags: Some(&given.settings),
                thorough: false,
            };
            let analysis = plan::analyze_bundle(technology, &metadata, &bundle, &options, &mut problems)?;
            problems.settle()?;
            analysis.ok_or_else(|| input!("the artifact cannot be built. Run `architect check` on it."))
        })
        .await
    }
}

/// A bundle that says how its Java starts is Java, whatever other sections it has.
fn check_is_java(word: &str, metadata: &Metadata) -> Result<()> {
    let (section, known) = match Technology::of(metadata) {
        _ if metadata.java.main_class.get().or(metadata.java.start_script.get()).is_some() => return Ok(()),
        Technology::Java => return Ok(()),
        Technology::Web => ("web", "nodejs"),
        Technology::Doozer => ("doozer", "doozer"),
    };
    Err(input!(
        "APPLICATION_TYPE={word} means Java, but {} has a {section} section. Set APPLICATION_TYPE={known}, or remove the variable.",
        metadata::PATH
    ))
}

/// The build's own labels win over the metadata's, and those over the standard ones.
fn labels(artifact: &Artifact, metadata: &Metadata, asked: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let (maintainer, version) = (metadata.docker.maintainer.get(), artifact.version.to_string());
    let standard = [
        (ANNOTATION_TITLE, artifact.origin.artifact.as_deref()),
        (ANNOTATION_VERSION, Some(&version)),
        (ANNOTATION_AUTHORS, maintainer),
        ("maintainer", maintainer),
    ];
    let standard = standard.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
    let from_metadata = metadata
        .docker
        .labels
        .iter()
        .filter(|(name, _)| !name.is_empty())
        .map(|(name, value)| (name.clone(), value.0.clone()));
    standard.chain(from_metadata).chain(asked.clone()).collect()
}
