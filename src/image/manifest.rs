//! Manifests and indexes, in Docker's and OCI's media types. A manifest keeps its bytes, since they are its identity.

use std::collections::BTreeMap;

use bytes::Bytes;
use oci_client::manifest::{
    IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE,
    IMAGE_DOCKER_LAYER_TAR_MEDIA_TYPE, IMAGE_LAYER_GZIP_MEDIA_TYPE, IMAGE_LAYER_MEDIA_TYPE,
    IMAGE_LAYER_NONDISTRIBUTABLE_GZIP_MEDIA_TYPE, IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Platform;
use crate::digest::Digest;
use crate::error::{Result, input};

const DOCKER_FOREIGN_LAYER: &str = "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip";

/// The same things in Docker's and in OCI's words.
const MANIFEST: [&str; 2] = [IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE];
const INDEX: [&str; 2] = [IMAGE_MANIFEST_LIST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE];
const CONFIG: [&str; 2] = [IMAGE_DOCKER_CONFIG_MEDIA_TYPE, IMAGE_CONFIG_MEDIA_TYPE];
const GZIP_LAYER: [&str; 2] = [IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE, IMAGE_LAYER_GZIP_MEDIA_TYPE];
const LAYERS: [[&str; 2]; 3] = [
    GZIP_LAYER,
    [IMAGE_DOCKER_LAYER_TAR_MEDIA_TYPE, IMAGE_LAYER_MEDIA_TYPE],
    [DOCKER_FOREIGN_LAYER, IMAGE_LAYER_NONDISTRIBUTABLE_GZIP_MEDIA_TYPE],
];

pub fn accepted_types() -> String {
    [INDEX, MANIFEST].concat().join(", ")
}

/// CRI-O refuses an image that mixes the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Docker,
    Oci,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
    /// Annotations, URLs and whatever else a base's descriptor has, passed on untouched.
    #[serde(flatten)]
    pub other: BTreeMap<String, Value>,
}

#[derive(Clone, Debug)]
pub struct Manifest {
    pub media_type: String,
    pub bytes: Bytes,
    pub digest: Digest,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Contents {
    Index { manifests: Vec<Descriptor> },
    Image { config: Descriptor, layers: Vec<Descriptor> },
}

impl Descriptor {
    pub fn new(media_type: &str, digest: Digest, size: u64) -> Self {
        Self { media_type: media_type.to_owned(), digest, size, platform: None, other: BTreeMap::new() }
    }

    pub fn of(media_type: &str, bytes: &[u8]) -> Self {
        Self::new(media_type, Digest::of(bytes), bytes.len() as u64)
    }

    /// A layer that is fetched from its own URLs, and that registries do not hold.
    pub fn is_foreign(&self) -> bool {
        self.other.get("urls").and_then(Value::as_array).is_some_and(|urls| !urls.is_empty())
    }

    pub fn is_image_config(&self) -> bool {
        CONFIG.contains(&self.media_type.as_str())
    }
}

impl Family {
    /// The base's own family, unless one of its layers, such as a zstd one, has no name in Docker's.
    pub fn of(manifest: &Manifest, layers: &[Descriptor]) -> Self {
        let has_docker_name = |layer: &Descriptor| LAYERS.as_flattened().contains(&layer.media_type.as_str());
        if manifest.media_type == IMAGE_MANIFEST_MEDIA_TYPE && layers.iter().all(has_docker_name) {
            Self::Docker
        } else {
            Self::Oci
        }
    }

    pub fn own_layer(self, digest: Digest, size: u64) -> Descriptor {
        Descriptor::new(GZIP_LAYER[self as usize], digest, size)
    }

    pub fn base_layer(self, layer: &Descriptor) -> Descriptor {
        let names = LAYERS.iter().find(|names| names.contains(&layer.media_type.as_str()));
        Descriptor {
            media_type: names.map_or(layer.media_type.as_str(), |names| names[self as usize]).to_owned(),
            ..layer.clone()
        }
    }

    pub fn image(self, config: &[u8], layers: &[Descriptor]) -> Manifest {
        Manifest::from_json(
            MANIFEST[self as usize],
            json!({ "config": Descriptor::of(CONFIG[self as usize], config), "layers": layers }),
        )
    }

    pub fn index(self, manifests: &[Descriptor]) -> Manifest {
        Manifest::from_json(INDEX[self as usize], json!({ "manifests": manifests }))
    }
}

impl Manifest {
    /// The type in the document wins over the one it was served with, which some servers get wrong.
    pub fn new(bytes: Vec<u8>, served_as: &str) -> Self {
        let document: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let media_type = document["mediaType"].as_str().unwrap_or(served_as.split(';').next().unwrap_or_default());
        Self { media_type: media_type.to_owned(), digest: Digest::of(&bytes), bytes: bytes.into() }
    }

    pub fn from_json(media_type: &str, mut document: Value) -> Self {
        document["schemaVersion"] = 2.into();
        document["mediaType"] = media_type.into();
        Self::new(document.to_string().into_bytes(), media_type)
    }

    pub fn descriptor(&self) -> Descriptor {
        Descriptor::new(&self.media_type, self.digest.clone(), self.bytes.len() as u64)
    }

    pub fn contents(&self) -> Result<Contents> {
        serde_json::from_slice(&self.bytes).map_err(|_| {
            input!(
                "the manifest {} ({}) is not a valid OCI or Docker v2 image. Push it again with a current tool.",
                self.digest,
                self.media_type
            )
        })
    }
}
