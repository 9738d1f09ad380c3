//! Plans the image: which layers it has, and everything in its record but their digests.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use oci_spec::image::{ANNOTATION_AUTHORS, ANNOTATION_TITLE, ANNOTATION_VERSION};
use serde_json::Value;

use super::context::Context;
use super::obtain::{Material, Obtained};
use crate::commands::publish::layers::{self, Wanted};
use crate::image::record::{Needs, RECORD_FORMAT};
use crate::image::{Platforms, Record, Unknown};
use crate::input::bundle::{Bundle, Entry};
use crate::input::metadata::{self, Metadata, Technology};
use crate::plan::trust::TrustStore;
use crate::plan::{self, Analysis, PlanOptions};
use crate::store::ResolvedBase;
use crate::support::error::{Error, Result, input};
use crate::support::problems::Problems;
use crate::support::threads;

pub struct Draft {
    pub source: Rc<ResolvedBase>,
    /// Without its layers, its attachments and the start check's part.
    pub record: Record,
    pub needs: Needs,
    pub layers: Vec<Wanted>,
}

impl Draft {
    pub async fn check_own_jars(&self) -> Result<()> {
        let specs = self.layers.iter().filter_map(|layer| match layer {
            Wanted::Spec { spec, from_bundle: true, .. } => Some(Arc::clone(spec)),
            _ => None,
        });
        let specs: Vec<_> = specs.collect();
        threads::compute(move || specs.iter().try_for_each(|spec| plan::check_own_jars(spec))).await
    }
}

impl Context<'_> {
    pub(super) async fn draft(&self, obtained: &Obtained) -> Result<Draft> {
        let request = self.request;
        let mut problems = Problems::default();
        let metadata = request.given.read_metadata(&obtained.metadata_text, request.technology, &mut problems);
        problems.settle()?;
        let metadata = Arc::new(metadata.ok_or_else(|| input!("{} cannot be read", metadata::PATH))?);
        let technology = self.technology(&metadata);
        request.base.check_variables(&metadata)?;
        if let Some(word) = &request.unknown_type {
            check_is_java(word, &metadata)?;
        }

        let (source, planned) = tokio::join!(self.base(&metadata), async {
            Ok::<_, Error>(match &obtained.material {
                Material::Bundle(bundle) => {
                    let Analysis { facts, needs, layers } =
                        self.analyze_bundle(obtained, bundle, &metadata, problems).await?;
                    (facts, needs, layers.into_iter().map(|spec| Wanted::spec(spec, true)).collect::<Vec<_>>())
                }
                Material::Recorded { facts, needs, .. } => {
                    let layers =
                        obtained.earlier.iter().flat_map(|image| &image.record).flat_map(|record| &record.layers);
                    (
                        (**facts).clone(),
                        (**needs).clone(),
                        layers.filter(|layer| layer.from_bundle).cloned().map(Wanted::Recorded).collect(),
                    )
                }
            })
        });
        let source = source.map_err(|error| match (&obtained.material, &planned) {
            (Material::Bundle(bundle), Ok((_, needs, _))) if self.lacks_default_base(&metadata, &error) => {
                input!("{error}\nA public base that fits its classes: {}", plan::suggested_base(bundle, needs))
            }
            _ => error,
        })?;
        let (facts, needs, bundle_layers) = planned?;
        // A Doozer image gets no trust store, so there the certificates are no input.
        let trust = request.trust.as_ref().filter(|_| technology != Technology::Doozer);
        let (layers, launch, needs) = layers::around_bundle(&metadata, &facts, trust, needs, bundle_layers)?;

        let base = &source.base;
        let record = Record {
            format: RECORD_FORMAT,
            layering: plan::layering_format(technology),
            given_version: obtained.given_version.clone(),
            app_version: obtained.version.to_string(),
            builder_version: request.builder_version.clone(),
            aurora_version: base.aurora_version(&obtained.version, &request.builder_version)?,
            extra_tags: request.extra_tags.words(),
            latest_for_snapshot: request.latest_for_snapshot,
            padded_release: obtained.version.is_padded(),
            temporary: request.temporary.is_some(),
            bundle: obtained.origin.clone(),
            base: base.recorded(),
            platforms: base.platforms(),
            index: base.images.len() > 1 || request.platforms == Platforms::All,
            trust: trust.map(TrustStore::fingerprint),
            labels: labels(obtained, &metadata, &request.labels),
            metadata: obtained.metadata_text.clone(),
            settings: request.given.settings.clone(),
            facts: serde_json::json!(facts),
            layers: Vec::new(),
            attachments: None,
            needs: Value::Null,
            base_facts: Value::Null,
            cds: None,
            launch,
            unknown: Unknown::new(),
        };
        self.archiver.check(&record, base)?;
        Ok(Draft { source, record, needs, layers })
    }

    fn lacks_default_base(&self, metadata: &Metadata, error: &Error) -> bool {
        let is_default = self.request.base.named.is_none() && metadata.docker.base_image.get().is_none();
        is_default && self.technology(metadata) == Technology::Java && error.exit_status() == 2
    }

    async fn analyze_bundle(
        &self,
        obtained: &Obtained,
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
        let is_war = bundle.application.as_ref().is_some_and(|application| application.entry == Entry::Tomcat);
        let source = if is_war { self.base(metadata).await.ok() } else { None };
        let tomcat = source.map_or(Some(plan::usual_tomcat()), |source| source.base.tomcat());
        let (bundle, metadata, added) = (Arc::clone(bundle), Arc::clone(metadata), self.request.given.added.clone());
        let (artifact, version) = (obtained.origin.artifact.clone(), obtained.given_version.unpinned());
        threads::compute(move || {
            let options = PlanOptions {
                artifact: artifact.as_deref(),
                version: Some(&version),
                base_destination: destination.as_deref(),
                base: base.as_ref().and_then(|base| base.platforms.values().next()),
                tomcat: tomcat.as_ref(),
                added: added.as_deref(),
                thorough: false,
            };
            let analysis = plan::analyze_bundle(technology, &metadata, &bundle, &options, &mut problems)?;
            problems.settle()?;
            analysis.ok_or_else(|| input!("the bundle cannot be built. Run `architect check` on it."))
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
fn labels(obtained: &Obtained, metadata: &Metadata, asked: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let (maintainer, version) = (metadata.docker.maintainer.get(), obtained.version.to_string());
    let standard = [
        (ANNOTATION_TITLE, obtained.origin.artifact.as_deref()),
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
