//! Gets each layer into the store by the cheapest way: known from an earlier image, found there, or made and uploaded.

use std::cmp::Reverse;
use std::sync::Arc;

use futures_util::future::try_join_all;
use tokio::sync::oneshot;

use super::report::LayerReport;
use crate::http::Payload;
use crate::image::layer::{self, Layer, LayerSpec};
use crate::image::record::{BundleFacts, Launch, Needs};
use crate::image::{RecordedLayer, Unknown};
use crate::input::metadata::Metadata;
use crate::plan::start_check::needs;
use crate::plan::trust::TrustStore;
use crate::plan::{self, RuntimeFiles};
use crate::store::{Action, Store};
use crate::support::error::{Error, Result};
use crate::support::log::step;
use crate::support::spool::Span;
use crate::support::{text, threads};

/// A layer that has changed is seldom there already, and one of this size is sent in about the time that asking takes.
const NOT_WORTH_ASKING: u64 = 1024 * 1024;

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
                spec.entries().filter_map(|(_, node)| node.content()).map(|content| content.size()).sum()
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
    put_all_beside(target, wanted, earlier, async |layers| Ok(layers)).await
}

/// `with_digests` runs as soon as every layer is made, while they are still on their way.
pub async fn put_all_beside<T>(
    target: &Store,
    wanted: &[Wanted],
    earlier: &[RecordedLayer],
    with_digests: impl AsyncFnOnce(Vec<RecordedLayer>) -> Result<T>,
) -> Result<(T, Vec<LayerReport>)> {
    let (senders, receivers): (Vec<_>, Vec<_>) = wanted.iter().map(|_| oneshot::channel()).unzip();
    // The largest start first, so that no core is left alone with one at the end.
    let mut order: Vec<_> = wanted.iter().zip(senders).enumerate().collect();
    order.sort_by_cached_key(|(_, (wanted, _))| Reverse(wanted.weight()));
    let uploads = try_join_all(order.into_iter().map(async |(position, (wanted, sender))| {
        let (layer, bytes) = match wanted {
            Wanted::Recorded(layer) => (layer.clone(), None),
            Wanted::Spec { spec, from_bundle, .. } => make(target, spec, *from_bundle, earlier).await?,
        };
        let _ = sender.send(layer.clone());
        let action = match bytes {
            Some(bytes) => upload(target, &layer, bytes, earlier).await?,
            None => Action::Present,
        };
        let mut report = LayerReport::new(&layer.name, layer.digest, layer.size, action);
        if let Wanted::Spec { spec, shows_text, .. } = wanted
            && target.is_dry()
        {
            report.list_files(spec, *shows_text);
        }
        Ok::<_, Error>((position, report))
    }));
    let beside = async {
        match try_join_all(receivers).await {
            Ok(layers) => with_digests(layers).await,
            // That layer's own error ends the wait.
            Err(_) => std::future::pending().await,
        }
    };
    let (mut reports, result) = tokio::try_join!(uploads, beside)?;
    reports.sort_by_key(|(position, _)| *position);
    Ok((result, reports.into_iter().map(|(_, report)| report).collect()))
}

/// With no bytes if an earlier image has the same layer, and it is still there.
async fn make(
    target: &Store,
    spec: &Arc<LayerSpec>,
    from_bundle: bool,
    earlier: &[RecordedLayer],
) -> Result<(RecordedLayer, Option<Span>)> {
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
        return Ok((RecordedLayer { name, from_bundle, ..same.clone() }, None));
    }
    let shared = Arc::clone(spec);
    let Layer { bytes, digest, diff_id } = match made {
        Some(made) => made,
        None => threads::compute(move || layer::write(&shared)).await?,
    };
    let (size, unknown) = (bytes.size(), Unknown::new());
    Ok((RecordedLayer { name, from_bundle, fingerprint, digest, size, diff_id, unknown }, Some(bytes)))
}

async fn upload(target: &Store, layer: &RecordedLayer, bytes: Span, earlier: &[RecordedLayer]) -> Result<Action> {
    let RecordedLayer { name, digest, size, .. } = layer;
    let has_changed = earlier.iter().any(|old| old.name == *name) && earlier.iter().all(|old| old.digest != *digest);
    let action = if has_changed && *size <= NOT_WORTH_ASKING && !target.is_layout() {
        target.put_new_blob(digest, &Payload::File(bytes), name).await.map(|()| Action::Uploaded)?
    } else {
        target.put_blob(digest, &Payload::File(bytes), name).await?
    };
    if action == Action::Uploaded && !target.is_dry() {
        step!("Uploaded {name} ({})", text::size(*size));
    }
    Ok(action)
}
