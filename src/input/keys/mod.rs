//! The keys that sign and verify images, as cosign and OpenSSL write them. No message here quotes a key.

mod encrypted;
mod private;
mod public;

pub use private::SigningKey;
pub use public::PublicKey;

/// What leads to the signing key, and so is kept from other programs. A Build holds all its variables too.
pub const SECRET_VARIABLES: [&str; 3] = ["SIGN_KEY", "COSIGN_PASSWORD", "BUILD"];
