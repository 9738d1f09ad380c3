//! Finds out what a base holds: from the document attached to it, else from its layers. A run does that once for each base.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, stream};
use tokio::sync::Semaphore;

use super::Store;
use crate::image::contents::{Reader, describe};
use crate::image::record::{BASE_FACTS_FORMAT, BaseFacts, PlatformFacts};
use crate::image::{Base, Image, attachment, is_foreign};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Kind, Result, failed};
use crate::support::log::{detail, step};
use crate::support::shared::Shared;
use crate::support::{limits, threads};

/// Each reading holds a file tree in memory.
const READINGS_AT_ONCE: usize = 2;
/// Layers are read in order, while the next ones download.
const LAYERS_AHEAD: usize = 4;

type Memo<T> = RefCell<HashMap<String, Rc<Shared<T>>>>;

pub struct BaseReader {
    turns: Semaphore,
    attached: Memo<Option<BaseFacts>>,
    read: Memo<PlatformFacts>,
}

/// Whose layers are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Layers {
    /// A base's. With `keep`, they are about to be copied too, so their downloads are kept for that.
    OfBase { keep: bool },
    /// Those under an image in the output's repository, which may have lost some.
    UnderImage,
}

fn memo<T>(memo: &Memo<T>, key: String) -> Rc<Shared<T>> {
    Rc::clone(memo.borrow_mut().entry(key).or_default())
}

impl BaseReader {
    pub fn new() -> Self {
        Self { turns: Semaphore::new(READINGS_AT_ONCE), attached: Memo::default(), read: Memo::default() }
    }

    /// The attached facts, if they cover the platforms of `base`. They only save time, so no fault here is a failure.
    pub async fn attached(&self, store: &Store, base: &Base) -> Option<BaseFacts> {
        let fetch = async || {
            let found = store.attached_bytes(&base.digest, attachment::BASE_FACTS, limits::BASE_FACTS_BYTES).await;
            let documents =
                found.inspect_err(|error| detail!("Passing over what is attached to {}: {error}", base.name))?;
            let all = documents.iter().filter_map(|bytes| serde_json::from_slice::<BaseFacts>(bytes).ok());
            let fitting = all.filter(|facts| facts.format == BASE_FACTS_FORMAT && facts.digest == base.digest);
            Ok(fitting.reduce(|mut first, other| {
                first.platforms.extend(other.platforms);
                first
            }))
        };
        let place = memo(&self.attached, base.digest.to_string());
        place.get(fetch).await.ok()?.as_ref()?.for_platforms(&base.platforms())
    }

    pub async fn read(&self, store: &Store, base: &Base, layers: Layers) -> Result<BaseFacts> {
        let one = async |(platform, (_, image)): (String, &(_, Image))| {
            // An image's config is not quite its base's, so the two are remembered apart.
            let place = memo(&self.read, format!("{} {platform} {}", base.digest, layers == Layers::UnderImage));
            let read = async || {
                let _turn = self.turns.acquire().await;
                step!("Reading the layers of {} for {platform}", base.name);
                read_image(store, image, layers).await
            };
            let facts = place.get(read).await?.clone();
            Ok::<_, Error>((platform, facts))
        };
        let platforms = try_join_all(base.platforms().into_iter().zip(&base.images).map(one)).await?;
        Ok(BaseFacts {
            format: BASE_FACTS_FORMAT,
            digest: base.digest.clone(),
            platforms: platforms.into_iter().collect(),
        })
    }
}

async fn read_image(store: &Store, image: &Image, layers: Layers) -> Result<PlatformFacts> {
    let unreadable = |why: String| Ok(PlatformFacts { unreadable: Some(why), ..PlatformFacts::default() });
    if let Some(foreign) = image.layers.iter().find(|layer| is_foreign(layer)) {
        return unreadable(format!("its layer {} is kept outside the registry", foreign.digest().short()));
    }
    let download = async |layer| {
        let _turn = store.transfers.turns.acquire().await;
        (layer, store.layer(layer, layers == Layers::OfBase { keep: true }).await)
    };
    // Two futures, so that the next downloads go on while a layer is read.
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    let downloads = async move {
        let mut files = stream::iter(&image.layers).map(download).buffered(LAYERS_AHEAD);
        while let Some(file) = files.next().await {
            if sender.send(file).await.is_err() {
                break;
            }
        }
        drop(sender);
        std::future::pending().await
    };
    let reading = async {
        let mut reader = Reader::new(&image.config);
        while let Some((layer, file)) = receiver.recv().await {
            let digest: &Digest = layer.digest();
            let file = match file? {
                Some(file) => file,
                None if layers == Layers::UnderImage => {
                    return unreadable(format!("its layer {} is lost", digest.short()));
                }
                None => {
                    return Err(failed!("the base {} lacks its layer {digest}. Push the base again.", store.location));
                }
            };
            reader = match threads::compute(move || reader.apply(file.reader()).map(|()| reader)).await {
                Err(error) if error.kind == Kind::Input => {
                    return unreadable(format!("layer {}: {error}", digest.short()));
                }
                reader => reader?,
            };
        }
        let config = image.config.clone();
        threads::compute(move || Ok(describe(&reader, &config))).await
    };
    tokio::select! {
        facts = reading => facts,
        never = downloads => never,
    }
}
