//! The keys that signatures are checked with: ECDSA P-256, which cosign makes, and RSA, which some vendors sign bases with.

use der::asn1::{BitStringRef, ObjectIdentifier};
use der::{Decode, Encode};
use ring::signature::{ECDSA_P256_SHA256_ASN1, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey, VerificationAlgorithm};
use x509_cert::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};

use crate::input::pem_blocks;
use crate::support::digest::{Digest, Hashed};
use crate::support::error::{Error, Result, input};

const ELLIPTIC: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");

const P256_POINT_BYTES: usize = 65;
/// The modulus, and the exponent and the framing around it.
const RSA_BYTES: std::ops::RangeInclusive<usize> = 256 + 12..=1024 + 16;

pub struct PublicKey {
    key: UnparsedPublicKey<Vec<u8>>,
    /// Of its DER form, as cosign names a key.
    pub fingerprint: Digest,
}

impl PublicKey {
    /// Every key of a file.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        let blocks = pem_blocks::parse(text)?;
        if blocks.iter().any(|block| block.tag().ends_with("PRIVATE KEY")) {
            return Err(input!("it is a private key. Give the public one, such as cosign.pub."));
        }
        let keys =
            blocks.iter().filter(|block| block.tag() == "PUBLIC KEY").map(|block| Self::from_der(block.contents()));
        Some(keys.collect::<Result<Vec<_>>>()?)
            .filter(|keys| !keys.is_empty())
            .ok_or_else(|| input!("it holds no PUBLIC KEY block. Give a file such as cosign.pub."))
    }

    pub(super) fn of_p256(point: &[u8]) -> Result<Self> {
        let info = SubjectPublicKeyInfoRef {
            algorithm: AlgorithmIdentifierRef { oid: ELLIPTIC, parameters: Some((&P256).into()) },
            subject_public_key: BitStringRef::from_bytes(point).map_err(damaged)?,
        };
        Self::from_der(&info.to_der().map_err(damaged)?)
    }

    fn from_der(der: &[u8]) -> Result<Self> {
        let info = SubjectPublicKeyInfoRef::from_der(der).map_err(damaged)?;
        let bytes = info.subject_public_key.raw_bytes();
        let algorithm: &dyn VerificationAlgorithm = match (info.algorithm.oid, info.algorithm.parameters_oid()) {
            (ELLIPTIC, Ok(P256)) if bytes.len() != P256_POINT_BYTES => {
                return Err(input!(
                    "its point is compressed. Convert it with `openssl ec -pubin -conv_form uncompressed`."
                ));
            }
            (RSA, _) if !RSA_BYTES.contains(&bytes.len()) => {
                return Err(input!("it is an RSA key of under 2,048 or over 8,192 bits. Ask its owner for another."));
            }
            (ELLIPTIC, Ok(P256)) => &ECDSA_P256_SHA256_ASN1,
            (RSA, _) => &RSA_PKCS1_2048_8192_SHA256,
            _ => return Err(input!("it is neither an ECDSA P-256 nor an RSA key. Verify with cosign instead.")),
        };
        let key = UnparsedPublicKey::new(algorithm, bytes.to_vec());
        Ok(Self { key, fingerprint: Digest::of(der) })
    }

    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        self.key.verify(message, signature).is_ok()
    }
}

fn damaged(_: der::Error) -> Error {
    input!("its public key is damaged. Copy the whole file again.")
}
