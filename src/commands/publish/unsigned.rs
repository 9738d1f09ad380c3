//! Notices when a run without a key takes tags from a signed image.

use std::collections::HashMap;

use super::signer::payload_for;
use crate::image::Published;
use crate::image::attachment::CosignTag;
use crate::store::{Store, TagCache};
use crate::support::digest::{Digest, Hashed};
use crate::support::log::warning;
use crate::tags::Tag;

/// `before` has looked `moving` up already. A warning is worth no failure, so a fault here counts as "not signed".
pub async fn warn_of_lost_signatures(before: &TagCache<'_>, image: &Published, moving: &[Tag]) {
    let (store, new) = (before.store, &image.top.digest);
    let (mut is_signed, mut losing) = (HashMap::new(), Vec::new());
    for tag in moving {
        let (Ok(Some(old)), Ok(listed)) = (before.image_unless_withheld(tag).await, before.tags().await) else {
            continue;
        };
        let old = &old.top.digest;
        if old != new && !is_signed.contains_key(old) {
            is_signed.insert(old.clone(), store.looks_signed(old, listed).await.unwrap_or(false));
        }
        losing.extend((is_signed.get(old) == Some(&true)).then(|| (tag, old.clone())));
    }
    if losing.is_empty() {
        return;
    }
    // The command of `--verify` may just have signed it.
    store.forget_referrers(new);
    if !store.is_signed(new).await.unwrap_or(false) {
        let tags = Vec::from_iter(losing.iter().map(|(tag, _)| tag.as_str())).join(", ");
        return warning!(
            "a signed image loses {tags} to an unsigned one, which a cluster that demands signatures will refuse. Give --sign-key."
        );
    }
    for (tag, old) in losing {
        if is_signed_as(store, &old, tag).await && !is_signed_as(store, new, tag).await {
            return warning!(
                "the image is signed, but not for {tag} as the one before was, so podman and CRI-O may refuse that name. Give --sign-key."
            );
        }
    }
}

async fn is_signed_as(store: &Store, image: &Digest, tag: &Tag) -> bool {
    let blobs = store.cosign_blobs(CosignTag::Signatures, image).await.unwrap_or_default();
    blobs.iter().any(|blob| blob.digest().matches(&payload_for(store, tag, image)))
}
