//! The checksums that Maven repositories publish, and the threads that compute them while a download goes on.

use std::collections::BTreeMap;

use bytes::Bytes;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::support::error::Result;

/// From weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha256,
    Sha512,
}

/// Lower-case hex, by algorithm.
pub type Checksums = BTreeMap<Algorithm, String>;

impl Algorithm {
    pub const ALL: [Self; 4] = [Self::Md5, Self::Sha1, Self::Sha256, Self::Sha512];

    pub fn name(self) -> &'static str {
        ["md5", "sha1", "sha256", "sha512"][self as usize]
    }

    /// Finds the value in a checksum file, whichever tool wrote it.
    pub fn find_in(self, text: &str) -> Option<String> {
        let length = [32, 40, 64, 128][self as usize];
        // In `SHA1(name)= value`, the name may look like a value too.
        let text = text.rsplit_once(")=").or(text.rsplit_once(") =")).map_or(text, |(_, value)| value);
        let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        words
            .find(|word| word.len() == length && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .map(str::to_ascii_lowercase)
    }

    fn compute(self, chunks: mpsc::Receiver<Bytes>) -> String {
        fn with<D: sha2::Digest>(mut chunks: mpsc::Receiver<Bytes>) -> String {
            let mut hasher = D::new();
            while let Some(chunk) = chunks.blocking_recv() {
                hasher.update(chunk);
            }
            hex::encode(hasher.finalize())
        }
        match self {
            Self::Md5 => with::<md5::Md5>(chunks),
            Self::Sha1 => with::<sha1::Sha1>(chunks),
            Self::Sha256 => with::<sha2::Sha256>(chunks),
            Self::Sha512 => with::<sha2::Sha512>(chunks),
        }
    }
}

/// Whether both name the same bytes, by the strongest algorithm that they share. MD5 is too weak to say so.
pub fn agree(first: &Checksums, second: &Checksums) -> bool {
    let mut shared =
        first.iter().rev().filter_map(|(algorithm, value)| Some((algorithm, value, second.get(algorithm)?)));
    shared.next().is_some_and(|(algorithm, first, second)| *algorithm > Algorithm::Md5 && first == second)
}

/// One thread for each algorithm.
pub struct Summer(Vec<(Algorithm, mpsc::Sender<Bytes>, JoinHandle<String>)>);

impl Summer {
    pub fn new(algorithms: &[Algorithm]) -> Self {
        let start = |&algorithm: &Algorithm| {
            let (sender, receiver) = mpsc::channel(8);
            (algorithm, sender, tokio::task::spawn_blocking(move || algorithm.compute(receiver)))
        };
        Self(algorithms.iter().map(start).collect())
    }

    pub async fn add(&self, chunk: &Bytes) {
        for (_, sender, _) in &self.0 {
            // A thread that is gone is reported by `finish`.
            let _ = sender.send(chunk.clone()).await;
        }
    }

    pub async fn finish(self) -> Result<Checksums> {
        let mut checksums = Checksums::new();
        for (algorithm, sender, thread) in self.0 {
            drop(sender);
            checksums.insert(algorithm, thread.await.map_err(std::io::Error::from)?);
        }
        Ok(checksums)
    }
}
