//! Finds out what a base holds: from the document attached to it, else from its layers. A run does that once for each base.

use futures_util::future::{join_all, try_join_all};
use tokio::sync::{Semaphore, oneshot};

use super::Store;
use crate::image::contents::{Reader, Roots, describe};
use crate::image::record::{BASE_FACTS_FORMAT, BaseFacts, PlatformFacts};
use crate::image::{Base, Image, attachment, is_foreign};
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Kind, Result, failed};
use crate::support::log::{detail, step};
use crate::support::shared::Memo;
use crate::support::{limits, threads};

/// Each reading holds a file tree in memory.
const READINGS_AT_ONCE: usize = 2;
/// Layers are read in order, while the next ones download.
const LAYERS_AHEAD: usize = 4;

pub struct BaseReader {
    turns: Semaphore,
    attached: Memo<Digest, Option<BaseFacts>>,
    read: Memo<(Digest, String, bool), (PlatformFacts, Roots)>,
}

/// Whose layers are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Layers {
    /// A base's. With `keep`, they are about to be copied too, so their downloads are kept for that.
    OfBase { keep: bool },
    /// Those under an image in the output's repository, which may have lost some.
    UnderImage,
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
        self.attached.get(base.digest.clone(), fetch).await.ok()??.for_platforms(&base.platforms())
    }

    pub async fn read(&self, store: &Store, base: &Base, layers: Layers) -> Result<BaseFacts> {
        let facts = self.platforms(store, base, layers).await?.into_iter().map(|(facts, _)| facts);
        let platforms = base.platforms().into_iter().zip(facts).collect();
        Ok(BaseFacts { format: BASE_FACTS_FORMAT, digest: base.digest.clone(), platforms })
    }

    /// One for each platform. They are too large for a record, so they always come from the layers.
    pub async fn roots(&self, store: &Store, base: &Base, layers: Layers) -> Result<Vec<Roots>> {
        Ok(self.platforms(store, base, layers).await?.into_iter().map(|(_, roots)| roots).collect())
    }

    async fn platforms(&self, store: &Store, base: &Base, layers: Layers) -> Result<Vec<(PlatformFacts, Roots)>> {
        let one = async |(platform, (_, image)): (String, &(_, Image))| {
            // An image's config is not quite its base's, so the two are remembered apart.
            let key = (base.digest.clone(), platform.clone(), layers == Layers::UnderImage);
            let read = async || {
                let _turn = self.turns.acquire().await;
                step!("Reading the layers of {} for {platform}", base.name);
                read_image(store, image, layers).await
            };
            self.read.get(key, read).await
        };
        try_join_all(base.platforms().into_iter().zip(&base.images).map(one)).await
    }
}

async fn read_image(store: &Store, image: &Image, layers: Layers) -> Result<(PlatformFacts, Roots)> {
    let unreadable = |why: String| {
        let roots = Roots::unreadable(&why);
        Ok((PlatformFacts { unreadable: Some(why), ..PlatformFacts::default() }, roots))
    };
    if let Some(foreign) = image.layers.iter().find(|layer| is_foreign(layer)) {
        return unreadable(format!("its layer {} is kept outside the registry", foreign.digest().short()));
    }
    // Every download is polled all the time. One that lay idle in a buffer could hold the turn that the reading waits for.
    let room = Semaphore::new(LAYERS_AHEAD + 1);
    let (senders, receivers): (Vec<_>, Vec<_>) = image.layers.iter().map(|_| oneshot::channel()).unzip();
    let downloads = async {
        join_all(image.layers.iter().zip(senders).map(async |(layer, sender)| {
            let place = room.acquire().await;
            let _turn = store.transfers.turns.acquire().await;
            let _ = sender.send((place, store.layer(layer, layers == Layers::OfBase { keep: true }).await));
        }))
        .await;
        std::future::pending().await
    };
    let reading = async {
        let mut reader = Reader::new(&image.config);
        for (layer, receiver) in image.layers.iter().zip(receivers) {
            let (_place, file) = receiver.await.map_err(|_| failed!("a download was given up. Run it again."))?;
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
        threads::compute(move || {
            let facts = describe(&reader, &config);
            let roots = Roots::find(&reader, &config, &facts);
            Ok((facts, roots))
        })
        .await
    };
    tokio::select! {
        facts = reading => facts,
        never = downloads => never,
    }
}
