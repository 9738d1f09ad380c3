//! cosign's formats. A signature is a "simple signing" payload under the tag `sha256-….sig`, or a Sigstore bundle that
//! refers to the image. An attestation is an in-toto statement in a DSSE envelope, under `….att` or in such a bundle.

mod judge;
mod read;
pub mod words;
pub mod write;

pub use judge::{Signers, VerificationFailure};
pub use read::{Says, Signed};
