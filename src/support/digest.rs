//! Content addresses. A `Digest` is always well formed, so it is safe in a URL and as a file name.

use oci_spec::image::DigestAlgorithm;
use sha2::{Digest as _, Sha256, Sha512};

use super::error::{Result, input};

pub use oci_spec::image::Digest;

/// What Architect does with a digest, beyond naming content by it.
pub trait Hashed: Sized {
    fn of(bytes: &[u8]) -> Self;

    /// Takes only the algorithms that content can be verified with.
    fn parse(text: &str) -> Result<Self>;

    fn hex(&self) -> &str;

    /// The twelve digits by which people tell images apart.
    fn short(&self) -> &str;

    /// A hasher of this digest's algorithm, to verify content with.
    fn hasher(&self) -> Hasher;

    fn matches(&self, bytes: &[u8]) -> bool;
}

impl Hashed for Digest {
    fn of(bytes: &[u8]) -> Self {
        let mut hasher = Hasher::default();
        hasher.update(bytes);
        hasher.finish()
    }

    fn parse(text: &str) -> Result<Self> {
        let digest = text.parse::<Self>().ok();
        digest
            .filter(|digest| matches!(digest.algorithm(), DigestAlgorithm::Sha256 | DigestAlgorithm::Sha512))
            .ok_or_else(|| input!("{text:?} is not a digest. Write sha256: and 64 lower-case hex digits."))
    }

    fn hex(&self) -> &str {
        self.digest()
    }

    fn short(&self) -> &str {
        self.hex().get(..12).unwrap_or(self.hex())
    }

    fn hasher(&self) -> Hasher {
        if *self.algorithm() == DigestAlgorithm::Sha512 { Hasher::Sha512(Sha512::new()) } else { Hasher::default() }
    }

    fn matches(&self, bytes: &[u8]) -> bool {
        let mut hasher = self.hasher();
        hasher.update(bytes);
        hasher.finish() == *self
    }
}

pub enum Hasher {
    Sha256(Sha256),
    Sha512(Sha512),
}

impl Default for Hasher {
    fn default() -> Self {
        Self::Sha256(Sha256::new())
    }
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Sha256(hasher) => hasher.update(bytes),
            Self::Sha512(hasher) => hasher.update(bytes),
        }
    }

    /// Adds one of several values, with its length, so that no two lists of values hash alike.
    pub fn field(&mut self, bytes: &[u8]) {
        self.update(&(bytes.len() as u64).to_le_bytes());
        self.update(bytes);
    }

    pub fn finish(self) -> Digest {
        let text = match self {
            Self::Sha256(hasher) => format!("sha256:{}", hex::encode(hasher.finalize())),
            Self::Sha512(hasher) => format!("sha512:{}", hex::encode(hasher.finalize())),
        };
        Digest::try_from(text).expect("a hash in lower-case hex is a digest")
    }
}
