//! Gets each layer into the store by the cheapest way: known from an earlier image, found there, or made and uploaded.

use std::cmp::Reverse;
use std::sync::Arc;

use futures_util::future::try_join_all;

use super::report::LayerReport;
use crate::http::Payload;
use crate::image::layer::{self, LayerSpec};
use crate::image::record::{BundleFacts, Launch, Needs};
use crate::image::{RecordedLayer, Unknown};
use crate::input::metadata::Metadata;
use crate::plan::start_check::needs;
use crate::plan::trust::TrustStore;
use crate::plan::{self, RuntimeFiles};
use crate::store::{Action, Store};
use crate::support::error::{Error, Result};
use crate::support::log::step;
use crate::support::{text, threads};

pub enum Wanted {
    Spec {
        spec: Arc<LayerSpec>,
        from_bundle: bool,
        /// Whether a dry run prints the text of its files.
        shows_text: bool,
    },
    /// Known to be in the store.
    Recorded(RecordedLayer),
}

impl Wanted {
    pub fn spec(spec: LayerSpec, from_bundle: bool) -> Self {
        Self::Spec { spec: Arc::new(spec), from_bundle, shows_text: false }
    }

    pub fn generated(spec: LayerSpec) -> Self {
        Self::Spec { spec: Arc::new(spec), from_bundle: false, shows_text: true }
    }

    fn weight(&self) -> u64 {
        match self {
            Self::Spec { spec, .. } => {
                spec.nodes.values().filter_map(|node| node.content()).map(|content| content.size()).sum()
            }
            Self::Recorded(_) => 0,
        }
    }
}

/// Makes Architect's own files, and gives all layers in order, the way to start and all that the image needs.
pub fn around_bundle(
    metadata: &Metadata,
    facts: &BundleFacts,
    trust: Option<&TrustStore>,
    bundle_needs: Needs,
    bundle_layers: Vec<Wanted>,
) -> Result<(Vec<Wanted>, Launch, Needs)> {
    let files = plan::generate_runtime_files(metadata, facts, trust)?;
    let needs = needs::complete(bundle_needs, metadata, facts, &files);
    let RuntimeFiles { common, generated, launch } = files;
    let common = common.map(|spec| Wanted::spec(spec, false));
    Ok((common.into_iter().chain(bundle_layers).chain(generated.map(Wanted::generated)).collect(), launch, needs))
}

pub async fn put_all(
    target: &Store,
    wanted: &[Wanted],
    earlier: &[RecordedLayer],
) -> Result<(Vec<RecordedLayer>, Vec<LayerReport>)> {
    // The largest start first, so that no core is left alone with one at the end.
    let mut order: Vec<usize> = (0..wanted.len()).collect();
    order.sort_by_cached_key(|&position| Reverse(wanted[position].weight()));
    let mut done = try_join_all(order.into_iter().map(async |position| {
        let (layer, action) = match &wanted[position] {
            Wanted::Recorded(layer) => (layer.clone(), Action::Present),
            Wanted::Spec { spec, from_bundle, .. } => put(target, spec, *from_bundle, earlier).await?,
        };
        let mut report = LayerReport::new(&layer.name, layer.digest.clone(), layer.size, action);
        if let Wanted::Spec { spec, shows_text, .. } = &wanted[position]
            && target.is_dry()
        {
            report.list_files(spec, *shows_text);
        }
        Ok::<_, Error>((position, (layer, report)))
    }))
    .await?;
    done.sort_by_key(|(position, _)| *position);
    Ok(done.into_iter().map(|(_, layer)| layer).unzip())
}

async fn put(
    target: &Store,
    spec: &Arc<LayerSpec>,
    from_bundle: bool,
    earlier: &[RecordedLayer],
) -> Result<(RecordedLayer, Action)> {
    let (name, shared) = (spec.name.clone(), Arc::clone(spec));
    let known: Vec<_> = earlier.iter().map(|layer| layer.fingerprint.clone()).collect();
    // One job for both steps, so that a layer's upload can start while others are still being read.
    let (fingerprint, made) = threads::compute(move || {
        let fingerprint = shared.fingerprint()?;
        let made = if known.contains(&fingerprint) { None } else { Some(layer::write(&shared)?) };
        Ok((fingerprint, made))
    })
    .await?;
    if let Some(same) = earlier.iter().find(|layer| layer.fingerprint == fingerprint)
        && target.has_blob(&same.digest).await?
    {
        return Ok((RecordedLayer { name, from_bundle, ..same.clone() }, Action::Present));
    }
    let shared = Arc::clone(spec);
    let made = match made {
        Some(made) => made,
        None => threads::compute(move || layer::write(&shared)).await?,
    };
    let size = made.bytes.size();
    let action = target.put_blob(&made.digest, &Payload::File(made.bytes), &name).await?;
    if action == Action::Uploaded && !target.is_dry() {
        step!("Uploaded {name} ({})", text::size(size));
    }
    Ok((
        RecordedLayer {
            name,
            from_bundle,
            fingerprint,
            digest: made.digest,
            size,
            diff_id: made.diff_id,
            unknown: Unknown::new(),
        },
        action,
    ))
}
