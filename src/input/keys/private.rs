//! The key that Architect signs with.

use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};

use super::encrypted;
use super::public::PublicKey;
use crate::input::pem_blocks;
use crate::support::error::{Result, failed, input};

/// It has no `Debug`.
pub struct SigningKey {
    pair: EcdsaKeyPair,
    pub public: PublicKey,
}

impl SigningKey {
    pub fn parse(text: &str, password: &str) -> Result<Self> {
        let blocks = pem_blocks::parse(text)?;
        let private: Vec<_> = blocks
            .iter()
            .map(|block| (block.tag(), block.contents()))
            .filter(|(label, _)| label.ends_with("PRIVATE KEY"))
            .collect();
        match private[..] {
            [("PRIVATE KEY", der)] => Self::from_pkcs8(der),
            [("ENCRYPTED SIGSTORE PRIVATE KEY" | "ENCRYPTED COSIGN PRIVATE KEY", sealed)] => {
                Self::from_pkcs8(&encrypted::decrypt(sealed, password)?)
            }
            [_] => Err(input!(
                "it is neither cosign's kind of key nor plain PKCS#8. Convert it with `openssl pkcs8 -topk8 -nocrypt`, \
                 and give it a password again with `cosign import-key-pair`."
            )),
            [] if blocks.iter().any(|block| block.tag() == "PUBLIC KEY") => {
                Err(input!("it is a public key. Give the private one, such as cosign.key."))
            }
            [] => Err(input!("it holds no private key in PEM. Make one with `cosign generate-key-pair`.")),
            _ => Err(input!("it holds several private keys. Give a file with one.")),
        }
    }

    pub fn from_pkcs8(der: &[u8]) -> Result<Self> {
        let pair = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_ASN1_SIGNING, der, &SystemRandom::new());
        let pair = pair.map_err(|_| {
            input!(
                "it is no ECDSA P-256 key, or lacks its public half. Make one with `cosign generate-key-pair`, or \
                 complete it with `cosign import-key-pair`."
            )
        })?;
        Ok(Self { public: PublicKey::of_p256(pair.public_key().as_ref())?, pair })
    }

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signature = self.pair.sign(&SystemRandom::new(), message);
        Ok(signature.map_err(|_| failed!("the system gives no random numbers. Try again."))?.as_ref().to_vec())
    }
}
