//! What the keys demand of an image that is tagged or copied as it is.

use crate::image::{Descriptor, Image, ImageName, Platforms, Published};
use crate::store::{Store, Stores};
use crate::support::error::{Result, input};

pub async fn check_source(stores: &Stores, store: &Store, image: &Published) -> Result<()> {
    stores.signing().require(store, image).await?;
    if stores.signing().base_keys.is_empty() {
        return Ok(());
    }
    let record = image.require_record()?;
    let name = ImageName { digest: Some(record.base.digest.clone()), ..ImageName::parse_recorded(&record.base.name)? };
    // Looking a base up verifies it.
    let source = stores.base(&name, &record.platform_choice()?).await?;
    let own = store.base(&store.name_of(&image.top.digest), image.top.clone(), &Platforms::All).await?;
    let stands_on = |image: &Image, base: &Image| {
        let below = &image.layers[..image.layers.len().saturating_sub(record.layers.len())];
        below.iter().map(Descriptor::digest).eq(base.layers.iter().map(Descriptor::digest))
    };
    if !own.images.iter().all(|(_, image)| source.base.images.iter().any(|(_, base)| stands_on(image, base))) {
        return Err(input!("its layers are not those of {name}, which its record names as its base. Build it again."));
    }
    Ok(())
}
