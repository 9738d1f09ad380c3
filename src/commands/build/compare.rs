//! Tells whether an image that nobody vouches for is the very one that this build makes.

use crate::image::{Base, Published, Record, compose};
use crate::store::Store;
use crate::support::error::{Error, Result, input};
use crate::support::log::step;

/// `made` has layers that owe nothing to `existing`. The digests must be equal, so every byte is compared.
pub fn check_is_same(target: &Store, base: &Base, made: &Record, existing: &Published, doubt: &Error) -> Result<()> {
    let aurora = &made.aurora_version;
    let difference = match existing.record.as_ref().zip(existing.summary().created) {
        Some((theirs, created)) => {
            // The time, a start as a candidate and the lack of an SBOM change nothing that runs.
            let has_no_attachments = theirs.attachments.as_ref().is_none_or(Vec::is_empty);
            let attachments = if has_no_attachments { &theirs.attachments } else { &made.attachments };
            let same = Record { temporary: theirs.temporary, attachments: attachments.clone(), ..made.clone() };
            if compose(base, &same, created, target.is_layout()).top.digest == existing.top.digest {
                step!("{aurora} exists, and {doubt}. It is the same as this build makes, so it is kept");
                return Ok(());
            }
            let digests = |record: &Record| Vec::from_iter(record.layers.iter().map(|layer| layer.digest.clone()));
            if digests(theirs) == digests(made) {
                "its config or its base's layers differ"
            } else {
                "its layers differ"
            }
        }
        None => "it has no build record",
    };
    Err(input!(
        "{aurora} exists, and may be anyone's work: {doubt}. It is not what this build makes, since {difference}. Use a \
         new builder version, or if you know the image to be yours, adopt it once with --trust-unsigned."
    ))
}
