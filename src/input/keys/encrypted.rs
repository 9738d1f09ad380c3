//! Opens the key of `cosign generate-key-pair`: PKCS#8 in a NaCl secret box, under a password stretched by scrypt.

use base64::prelude::{BASE64_STANDARD, Engine};
use crypto_secretbox::aead::Aead;
use crypto_secretbox::{KeyInit, XSalsa20Poly1305};
use serde_json::Value;

use crate::support::error::{Result, input};
use crate::support::{limits, text};

pub fn decrypt(document: &[u8], password: &str) -> Result<Vec<u8>> {
    let damaged = || input!("it is not a key as cosign writes them. Copy the whole file again.");
    let document: Value = serde_json::from_slice(document).map_err(|_| damaged())?;
    let (kdf, cipher) = (&document["kdf"], &document["cipher"]);
    let bytes = |field: &Value| field.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()).ok_or_else(damaged);
    let number = |name: &str| kdf["params"][name].as_u64().and_then(|it| u32::try_from(it).ok()).ok_or_else(damaged);
    let (rounds, blocks, lanes) = (number("N")?, number("r")?, number("p")?);
    let (salt, sealed) = (bytes(&kdf["salt"])?, bytes(&document["ciphertext"])?);
    let nonce: [u8; XSalsa20Poly1305::NONCE_SIZE] = bytes(&cipher["nonce"])?.try_into().map_err(|_| damaged())?;
    if kdf["name"] != "scrypt" || cipher["name"] != "nacl/secretbox" || !rounds.is_power_of_two() {
        return Err(damaged());
    }
    if [rounds, blocks, lanes].into_iter().map(u128::from).product::<u128>() * 128 > limits::SCRYPT_BYTES.into() {
        let limit = text::size(limits::SCRYPT_BYTES);
        return Err(input!("opening it takes more than the limit of {limit}. Make a key with cosign."));
    }

    let mut secret = [0; XSalsa20Poly1305::KEY_SIZE];
    let cost = scrypt::Params::new(rounds.ilog2() as u8, blocks, lanes, secret.len()).map_err(|_| damaged())?;
    scrypt::scrypt(password.as_bytes(), &salt, &cost, &mut secret).map_err(|_| damaged())?;
    XSalsa20Poly1305::new(&secret.into()).decrypt(&nonce.into(), &sealed[..]).map_err(|_| match password {
        "" => input!("it has a password, and none is given. Set COSIGN_PASSWORD."),
        _ => input!("the password does not open it. Check COSIGN_PASSWORD, or cosign.password beside the key."),
    })
}
