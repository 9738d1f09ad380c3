//! What an image that exists needs and stands on, also where its record does not say.

use crate::commands::own_layer;
use crate::image::record::{BaseFacts, BundleFacts, Compiled, Needs, PlatformFacts};
use crate::image::{Platforms, Published, Record};
use crate::plan;
use crate::store::{Layers, Store, Stores};
use crate::support::error::{Kind, Result};

/// What the layers under the image's own hold. For another tool's image, that is all of its layers.
pub async fn facts_under(stores: &Stores, store: &Store, image: &Published) -> Result<BaseFacts> {
    if let Some(facts) = image.record.as_ref().and_then(Record::base_facts) {
        return Ok(facts);
    }
    let name = store.name_of(&image.top.digest);
    let mut base = store.base(&name, image.top.clone(), &Platforms::All).await?;
    if let Some(record) = &image.record {
        base.digest = record.base.digest.clone();
        for (_, image) in &mut base.images {
            image.layers.truncate(image.layers.len().saturating_sub(record.layers.len()));
        }
    }
    stores.base_reader.read(store, &base, Layers::UnderImage).await
}

/// Adds to `needs` which Java the application of `image` takes, as far as that matters on the base `new`.
///
/// Where the record does not say, the Java that it has been on is enough until a base has a lower one. Only then is the
/// application's layer downloaded and looked into.
pub async fn needs_on(
    stores: &Stores,
    store: &Store,
    image: &Published,
    mut needs: Needs,
    new: &BaseFacts,
) -> Result<Needs> {
    let lowest = |facts: &BaseFacts| facts.platforms.values().filter_map(PlatformFacts::java_major).min();
    let (Some(java), Some(record), Some(major)) = (&mut needs.java, &image.record, lowest(new)) else {
        return Ok(needs);
    };
    if java.own.is_some() {
        return Ok(needs);
    }
    if record.needs.is_null() {
        let is_same_base = record.base.digest == new.digest;
        java.ran_on = if is_same_base { Some(major) } else { lowest(&facts_under(stores, store, image).await?) };
    }
    if java.ran_on.is_some_and(|before| before > major) {
        java.own = newest_own_class(store, record).await?;
    }
    Ok(needs)
}

/// What an image needs that is to get tags as it is. Where the record does not say which Java, its classes do.
pub async fn needs_of(store: &Store, record: &Record) -> Result<Option<Needs>> {
    let mut needs = plan::needs_of(record);
    if let Some(java) = needs.as_mut().and_then(|needs| needs.java.as_mut()).filter(|_| record.needs.is_null()) {
        java.own = newest_own_class(store, record).await?;
    }
    Ok(needs)
}

async fn newest_own_class(store: &Store, record: &Record) -> Result<Option<Compiled>> {
    let Some(BundleFacts::Java(facts)) = record.facts() else { return Ok(None) };
    match own_layer::read(store, record, "application", move |layer| plan::newest_own_class(layer, &facts)).await {
        Err(error) if error.kind == Kind::Input => Ok(None),
        found => found.map(Option::flatten),
    }
}
