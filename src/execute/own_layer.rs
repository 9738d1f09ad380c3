//! Looks into one of the layers that Architect has put in an image.

use crate::image::Record;
use crate::input::bundle::{self, Bundle};
use crate::store::Store;
use crate::support::error::Result;
use crate::support::threads;

/// `None` if the image has no such layer, or the store has lost it.
pub async fn read<T: Send + 'static>(
    store: &Store,
    record: &Record,
    name: &'static str,
    look: impl FnOnce(&Bundle) -> Result<T> + Send + 'static,
) -> Result<Option<T>> {
    let Some(layer) = record.layers.iter().find(|layer| layer.name == name) else { return Ok(None) };
    let Some(file) = store.layer(&layer.blob(), false).await? else {
        return Ok(None);
    };
    let digest = layer.digest.clone();
    threads::compute(move || {
        look(
            &bundle::open_part(&file, digest, "u01")
                .map_err(|error| error.context(format_args!("cannot use the layer {name}")))?,
        )
    })
    .await
    .map(Some)
}
